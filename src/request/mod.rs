//! A Messages request: its size, its parts and its text. Nothing here does I/O.

pub(crate) mod calls;
mod catalog;
mod deliveries;
mod kind;
pub mod origin;
pub mod parts;
mod pieces;
pub mod prefix;
mod reminders;
mod split;
pub mod text;
pub mod usage;

use std::io;

use serde::Serialize;
use serde_json::{Map, Value};

use self::origin::Mode;
use crate::support::error::{Failure, FailureKind, Result};
use crate::support::numbers::MIB;

/// Four times what the Messages API accepts.
pub const BODY_LIMIT: u64 = 128 * MIB;

/// How the first system block of every request from the host starts.
pub const BILLING_PREFIX: &str = "x-anthropic-billing-header:";

/// How the message that holds the host's compaction summary starts.
pub const SUMMARY_OPENING: &str = "This session is being continued";

/// The type of the block that stands for a message which a transcript could not give back.
pub const UNRESOLVED: &str = "trimtab_unresolved";

#[derive(Clone, Debug, PartialEq)]
pub struct Request(Map<String, Value>);

/// Prompt bytes: the UTF-8 length of each field as compact JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bytes {
    pub tools: usize,
    pub system: usize,
    pub messages: usize,
    pub total: usize,
}

impl Request {
    pub fn parse(json: &[u8]) -> Result<Self> {
        Self::from_value(serde_json::from_slice(json)?)
    }

    pub fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Object(body) if body.get("messages").is_some_and(Value::is_array) => {
                Ok(Self(body))
            }
            _ => Err(Failure::new("this is not a Messages request: it has no list of `messages`")
                .kind(FailureKind::Malformed)),
        }
    }

    pub fn body(&self) -> &Map<String, Value> {
        &self.0
    }

    pub fn model(&self) -> &str {
        self.0.get("model").and_then(Value::as_str).unwrap_or_default()
    }

    pub fn tools(&self) -> &[Value] {
        blocks(self.0.get("tools"))
    }

    pub fn system(&self) -> &[Value] {
        blocks(self.0.get("system"))
    }

    pub fn messages(&self) -> &[Value] {
        blocks(self.0.get("messages"))
    }

    pub fn tool(&self, name: &str) -> Option<&Value> {
        self.tools().iter().find(|tool| tool["name"] == name)
    }

    pub fn bytes(&self) -> Bytes {
        let length = |key| self.0.get(key).map_or(0, json_length);
        let tools = length("tools");
        let system = length("system");
        let messages = length("messages");
        Bytes { tools, system, messages, total: tools + system + messages }
    }

    /// The billing block gives the version with one more part, as in `2.1.358.79a`.
    pub fn host_version(&self) -> Option<&str> {
        let version = self.billing_field("cc_version")?;
        Some(version.match_indices('.').nth(2).map_or(version, |(dot, _)| &version[..dot]))
    }

    pub fn mode(&self) -> Option<Mode> {
        self.billing_field("cc_entrypoint").map(Mode::of_entry_point)
    }

    pub fn is_subagent(&self) -> bool {
        self.billing_field("cc_is_subagent") == Some("true")
    }

    pub fn billing_field(&self, name: &str) -> Option<&str> {
        let fields = text_of(self.system().first()?)?.strip_prefix(BILLING_PREFIX)?;
        fields.split(';').find_map(|field| field.trim().strip_prefix(name)?.strip_prefix('='))
    }
}

/// The blocks of a field that may be a list, one bare string, or absent.
pub fn blocks(content: Option<&Value>) -> &[Value] {
    match content {
        None | Some(Value::Null) => &[],
        Some(Value::Array(blocks)) => blocks,
        Some(single) => std::slice::from_ref(single),
    }
}

/// The text of a text block or a bare string.
pub fn text_of(block: &Value) -> Option<&str> {
    block.as_str().or_else(|| block.get("text").filter(|_| block["type"] == "text")?.as_str())
}

pub fn json_length(value: &(impl Serialize + ?Sized)) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(0, |()| counter.0)
}
