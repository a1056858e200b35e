//! What the cache's key is made of: the prompt's blocks, and some of the request's parameters.

use serde_json::Value;

use crate::request::prefix::Block;
use crate::request::{Request, text_of};

pub struct Parameter {
    /// What messages to the user call it.
    pub name: &'static str,
    /// The keys that lead to it from the top of the body.
    path: &'static [&'static str],
}

/// A change loses the cached system prompt and messages.
pub const SPEED: Parameter = Parameter { name: "speed", path: &["speed"] };

/// A change loses the cached messages.
pub const MESSAGE_PARAMETERS: [Parameter; 3] = [
    Parameter { name: "effort", path: &["output_config", "effort"] },
    Parameter { name: "thinking", path: &["thinking"] },
    Parameter { name: "tool_choice", path: &["tool_choice"] },
];

/// The API's documentation says that these affect the prompt, but not how much of it.
pub const UNCERTAIN_PARAMETERS: [Parameter; 3] = [
    Parameter { name: "the beta headers", path: &["betas"] },
    Parameter { name: "context_management", path: &["context_management"] },
    Parameter { name: "the output format", path: &["output_config", "format"] },
];

impl Parameter {
    /// Null when the request does not set it.
    pub fn value<'a>(&self, request: &'a Request) -> &'a Value {
        let mut value = request.body().get(self.path[0]).unwrap_or(&Value::Null);
        for key in &self.path[1..] {
            value = &value[key];
        }
        value
    }
}

/// What a block adds to the key. A cache marker is no part of it, and a bare string equals a text block.
pub fn block_key(block: &Block<'_>) -> String {
    let mut value = text_of(block.value).map_or_else(|| block.value.clone(), Value::from);
    if let Some(fields) = value.as_object_mut() {
        fields.shift_remove("cache_control");
    }
    format!("{} {value}", block.role)
}
