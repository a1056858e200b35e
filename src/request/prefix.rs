//! A request as the prompt cache sees it: one run of blocks, some of them breakpoints.

use std::fmt;

use serde_json::Value;

use super::{BILLING_PREFIX, Request, blocks, json_length, text_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lifetime {
    FiveMinutes,
    OneHour,
}

impl Lifetime {
    fn from_marker(marker: Option<&Value>) -> Option<Self> {
        let marker = marker.filter(|marker| marker.is_object())?;
        Some(if marker["ttl"] == "1h" { Self::OneHour } else { Self::FiveMinutes })
    }

    pub const fn seconds(self) -> i64 {
        if matches!(self, Self::OneHour) { 3600 } else { 300 }
    }

    pub fn name(self) -> &'static str {
        if self == Self::OneHour { "1h" } else { "5m" }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Tool(usize),
    System(usize),
    Message(usize, usize),
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tool(index) => write!(f, "tools[{index}]"),
            Self::System(index) => write!(f, "system[{index}]"),
            Self::Message(message, index) => write!(f, "messages[{message}].content[{index}]"),
        }
    }
}

pub struct Block<'a> {
    pub place: Position,
    pub role: &'a str,
    pub value: &'a Value,
    pub breakpoint: Option<Lifetime>,
}

impl<'a> Block<'a> {
    fn new(place: Position, role: &'a str, value: &'a Value) -> Self {
        Self { place, role, value, breakpoint: Lifetime::from_marker(value.get("cache_control")) }
    }

    fn can_be_breakpoint(&self) -> bool {
        let is_thinking =
            matches!(self.value["type"].as_str(), Some("thinking" | "redacted_thinking"));
        !is_thinking && text_of(self.value) != Some("")
    }
}

pub struct Breakpoint {
    pub after: String,
    pub lifetime: Lifetime,
    /// The bytes of the blocks that it covers.
    pub prefix_bytes: usize,
}

pub fn is_billing(block: &Value) -> bool {
    text_of(block).is_some_and(|text| text.starts_with(BILLING_PREFIX))
}

/// The blocks of the cache key, in order. Deferred tools are outside it, as is a leading billing block.
pub fn key_blocks(request: &Request) -> Vec<Block<'_>> {
    let mut key = Vec::new();
    for (index, tool) in request.tools().iter().enumerate() {
        if tool["defer_loading"] != true {
            key.push(Block::new(Position::Tool(index), "", tool));
        }
    }
    for (index, block) in request.system().iter().enumerate() {
        if index > 0 || !is_billing(block) {
            key.push(Block::new(Position::System(index), "", block));
        }
    }
    for (message_index, message) in request.messages().iter().enumerate() {
        let role = message["role"].as_str().unwrap_or_default();
        for (index, block) in blocks(message.get("content")).iter().enumerate() {
            key.push(Block::new(Position::Message(message_index, index), role, block));
        }
    }

    // A marker on the request itself stands for one on its last block.
    if let Some(last) = key.iter_mut().rfind(|block| block.can_be_breakpoint()) {
        let automatic = Lifetime::from_marker(request.body().get("cache_control"));
        last.breakpoint = last.breakpoint.or(automatic);
    }
    key
}

pub fn breakpoints(request: &Request) -> Vec<Breakpoint> {
    let mut breakpoints = Vec::new();
    let mut prefix_bytes = 0;
    for block in key_blocks(request) {
        prefix_bytes += json_length(block.value);
        if let Some(lifetime) = block.breakpoint {
            breakpoints.push(Breakpoint { after: block.place.to_string(), lifetime, prefix_bytes });
        }
    }
    breakpoints
}
