//! The runs of a request's text that have one source each, as they are collected.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::calls::ToolCall;
use super::json_length;
use super::kind::PartKind;

pub const TOOL_CALLS: &str = "tool calls";
pub const OPEN_TAG: &str = "<system-reminder>";
pub const CLOSE_TAG: &str = "</system-reminder>";

pub struct Piece<'a> {
    pub kind: PartKind,
    pub name: Cow<'a, str>,
    /// False where the name only quotes the opening words.
    pub has_id: bool,
    pub text: Cow<'a, str>,
    pub bytes: usize,
    /// Only a tool has one.
    pub definition: Option<DefinitionBytes>,
    /// For the first piece of a reminder that the request already holds, the bytes of all of it.
    pub repeat_bytes: Option<usize>,
    pub arrival: Arrival,
    /// The index in [`Split::calls`] of the call that this is, or answers.
    pub call: Option<usize>,
}

/// When a text joined the conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Arrival {
    /// With the tools and the system prompt, ahead of all messages.
    Prefix,
    /// With the request that followed this many of the model's replies.
    AfterReplies(usize),
}

#[derive(Clone, Copy)]
pub struct DefinitionBytes {
    pub description: usize,
    pub schema: usize,
}

/// The pieces so far, and what they tell us about the later ones.
#[derive(Default)]
pub struct Split<'a> {
    pub pieces: Vec<Piece<'a>>,
    /// How many of the model's replies the messages so far hold.
    pub replies: usize,
    /// Deferred tools that a ToolSearch result has loaded, and when.
    pub loaded_tools: HashMap<&'a str, Arrival>,
    /// The MCP servers whose tools have been seen so far.
    pub servers: HashSet<&'a str>,
    /// The reminders since the last compaction.
    pub reminders: HashSet<&'a str>,
    pub calls: Vec<ToolCall>,
    /// The tool of each call, and the call's index.
    pub calls_by_id: HashMap<&'a str, (&'a str, usize)>,
}

impl<'a> Split<'a> {
    pub fn add_text(&mut self, kind: PartKind, name: impl Into<Cow<'a, str>>, text: &'a str) {
        if !text.is_empty() {
            self.pieces.push(Piece::new(kind, name.into(), text.into(), escaped_length(text)));
        }
    }

    /// A reminder that we do not know goes by its opening words.
    pub fn add_unknown_reminder(&mut self, opening_words: String, text: &'a str) {
        if !text.is_empty() {
            let bytes = escaped_length(text);
            let piece = Piece::new(PartKind::Reminder, opening_words.into(), text.into(), bytes);
            self.pieces.push(Piece { has_id: false, ..piece });
        }
    }

    /// A whole block. Its cache marker moves from request to request, so that counts as framing.
    pub fn add_block(&mut self, kind: PartKind, name: &'a str, block: &Value, text: String) {
        let bytes = json_length(block) - cache_marker_length(block);
        self.pieces.push(Piece::new(kind, name.into(), text.into(), bytes));
    }

    /// Gives the pieces from index `first` on to a call. A reminder within its result is no part of it.
    pub fn assign_to_call(&mut self, first: usize, call: usize) {
        for piece in &mut self.pieces[first..] {
            if matches!(piece.kind, PartKind::History | PartKind::ToolResult | PartKind::Image) {
                piece.call = Some(call);
            }
        }
    }

    pub fn add_unknown_block(&mut self, block: &Value) {
        self.add_block(PartKind::Unknown, "unknown", block, block.to_string());
    }
}

impl<'a> Piece<'a> {
    fn new(kind: PartKind, name: Cow<'a, str>, text: Cow<'a, str>, bytes: usize) -> Self {
        Self {
            kind,
            name,
            has_id: true,
            text,
            bytes,
            definition: None,
            repeat_bytes: None,
            arrival: Arrival::Prefix,
            call: None,
        }
    }
}

fn cache_marker_length(block: &Value) -> usize {
    let Some(marker) = block.get("cache_control") else { return 0 };
    let has_comma = block.as_object().is_some_and(|keys| keys.len() > 1);
    r#""cache_control":"#.len() + json_length(marker) + usize::from(has_comma)
}

/// The bytes of a text inside a JSON string.
pub fn escaped_length(text: &str) -> usize {
    json_length(text) - 2
}

/// Paragraphs with the blank lines after them, so that they join up to the text again.
pub fn paragraphs(text: &str) -> Vec<&str> {
    let mut paragraphs = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let gap = rest.find("\n\n").unwrap_or(rest.len());
        let next = rest[gap..].trim_start_matches('\n');
        paragraphs.push(&rest[..rest.len() - next.len()]);
        rest = next;
    }
    paragraphs
}
