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
    fn of(marked: Option<&Value>) -> Option<Self> {
        let marker = marked.filter(|marker| marker.is_object())?;
        Some(if marker["ttl"] == "1h" { Self::OneHour } else { Self::FiveMinutes })
    }

    pub fn seconds(self) -> i64 {
        if self == Self::OneHour { 3600 } else { 300 }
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
            Self::Tool(at) => write!(f, "tools[{at}]"),
            Self::System(at) => write!(f, "system[{at}]"),
            Self::Message(message, at) => write!(f, "messages[{message}].content[{at}]"),
        }
    }
}

pub struct Block<'a> {
    pub place: Position,
    pub role: &'a str,
    pub value: &'a Value,
    pub breakpoint: Option<Lifetime>,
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
    let tools =
        request.tools().iter().enumerate().filter(|(_, tool)| tool["defer_loading"] != true);
    let system =
        request.system().iter().enumerate().filter(|(at, block)| *at > 0 || !is_billing(block));
    let messages = request.messages().iter().enumerate().flat_map(|(number, message)| {
        let role = message["role"].as_str().unwrap_or_default();
        blocks(message.get("content"))
            .iter()
            .enumerate()
            .map(move |(at, block)| (Position::Message(number, at), role, block))
    });
    let all = tools
        .map(|(at, tool)| (Position::Tool(at), "", tool))
        .chain(system.map(|(at, block)| (Position::System(at), "", block)));
    let mut blocks: Vec<Block<'_>> = all
        .chain(messages)
        .map(|(place, role, value)| Block {
            place,
            role,
            value,
            breakpoint: Lifetime::of(value.get("cache_control")),
        })
        .collect();

    let can_carry = |block: &&mut Block<'_>| {
        !matches!(block.value["type"].as_str(), Some("thinking" | "redacted_thinking"))
            && text_of(block.value) != Some("")
    };
    if let Some(last) = blocks.iter_mut().rfind(can_carry) {
        last.breakpoint = last.breakpoint.or(Lifetime::of(request.body().get("cache_control")));
    }
    blocks
}

pub fn breakpoints(request: &Request) -> Vec<Breakpoint> {
    let mut prefix_bytes = 0;
    let marked = key_blocks(request).into_iter().filter_map(|block| {
        prefix_bytes += json_length(block.value);
        Some(Breakpoint {
            after: block.place.to_string(),
            lifetime: block.breakpoint?,
            prefix_bytes,
        })
    });
    marked.collect()
}
