//! Walks a request and gives each run of its text a source.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::parts::PartKind;
use super::{
    BILLING_PREFIX, Request, SUMMARY_OPENING, blocks, catalog, json_length, reminders, text_of,
};

pub const BILLING: &str = "billing";

/// System texts that no rules file describes, by their opening words, and whether they fill their block.
const SYSTEM_OPENINGS: [(&str, &str, bool); 9] = [
    (BILLING_PREFIX, BILLING, true),
    ("You are Claude Code,", "identity", false),
    ("You are a Claude agent,", "identity", false),
    ("You are an agent for Claude", "subagent prompt", true),
    ("You are a file search specialist", "subagent prompt", true),
    ("You are a software architect", "subagent prompt", true),
    ("<total_tokens>", "total_tokens", false),
    ("<scope>", "trimtab:shared", false),
    ("<model_notes>", "trimtab:model_notes", false),
];

const OPEN_TAG: &str = "<system-reminder>";
const CLOSE_TAG: &str = "</system-reminder>";

pub struct Piece<'a> {
    pub kind: PartKind,
    pub name: Cow<'a, str>,
    pub text: Cow<'a, str>,
    pub bytes: usize,
    /// For a tool, the bytes of its description and of its schema.
    pub definition: Option<(usize, usize)>,
    /// For the first piece of a reminder that the request already holds, the bytes of all of it.
    pub repeat: Option<usize>,
}

#[derive(Default)]
pub struct Split<'a> {
    pub pieces: Vec<Piece<'a>>,
    /// Deferred tools that a ToolSearch result has loaded.
    pub loaded: HashSet<&'a str>,
    /// The MCP servers whose tools have been seen so far.
    pub(super) servers: HashSet<&'a str>,
    /// The reminders since the last compaction.
    pub(super) reminders: HashSet<&'a str>,
    /// Tool call id -> tool.
    calls: HashMap<&'a str, &'a str>,
}

pub fn request(request: &Request) -> Split<'_> {
    let mut split = Split::default();
    request.tools().iter().for_each(|tool| split.tool(tool));
    request.system().iter().for_each(|block| split.system(block));
    for message in request.messages() {
        match message["role"].as_str() {
            Some(role) => blocks(message.get("content")).iter().for_each(|b| split.block(role, b)),
            None => split.unknown(message),
        }
    }
    split
}

/// The bytes of a text inside a JSON string.
pub(super) fn escaped_length(text: &str) -> usize {
    json_length(text) - 2
}

/// Paragraphs with the blank lines after them, so that they join up to the text again.
pub(super) fn paragraphs(text: &str) -> Vec<&str> {
    let gaps = text.match_indices("\n\n").filter(|(at, _)| !text[..*at].ends_with('\n'));
    let starts = gaps.map(|(at, _)| text.len() - text[at..].trim_start_matches('\n').len());
    let mut bounds: Vec<usize> = [0].into_iter().chain(starts).chain([text.len()]).collect();
    bounds.dedup();
    bounds.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}

impl<'a> Split<'a> {
    pub(super) fn text(&mut self, kind: PartKind, name: impl Into<Cow<'a, str>>, text: &'a str) {
        if !text.is_empty() {
            self.push(kind, name, text.into(), escaped_length(text));
        }
    }

    fn push(
        &mut self,
        kind: PartKind,
        name: impl Into<Cow<'a, str>>,
        text: Cow<'a, str>,
        bytes: usize,
    ) {
        self.pieces.push(Piece {
            kind,
            name: name.into(),
            text,
            bytes,
            definition: None,
            repeat: None,
        });
    }

    /// A whole block. Its cache marker moves from request to request, so that counts as framing.
    fn json(&mut self, kind: PartKind, name: &'a str, block: &Value, text: String) {
        let marker = block.get("cache_control").map_or(0, |marker| {
            let comma = usize::from(block.as_object().is_some_and(|keys| keys.len() > 1));
            r#""cache_control":"#.len() + json_length(marker) + comma
        });
        self.push(kind, name, text.into(), json_length(block) - marker);
    }

    fn unknown(&mut self, block: &Value) {
        self.json(PartKind::Unknown, "unknown", block, block.to_string());
    }

    fn tool(&mut self, tool: &'a Value) {
        let Some(name) = tool["name"].as_str().or_else(|| tool["type"].as_str()) else {
            return self.unknown(tool);
        };
        self.servers.extend(crate::policy::listing::mcp_server(name));
        let description = tool["description"].as_str().unwrap_or_default();
        let schema = tool.get("input_schema").map(Value::to_string).unwrap_or_default();
        let kind =
            if tool["defer_loading"] == true { PartKind::DeferredTool } else { PartKind::Tool };
        self.json(kind, name, tool, format!("{description}\n\n{schema}"));
        if let Some(piece) = self.pieces.last_mut() {
            piece.definition = Some((escaped_length(description), schema.len()));
        }
    }

    fn system(&mut self, block: &'a Value) {
        let Some(text) = text_of(block) else { return self.unknown(block) };
        let opening = |text: &str| {
            SYSTEM_OPENINGS.into_iter().find(|(anchor, ..)| text.trim_start().starts_with(anchor))
        };
        if let Some((_, name, true)) = opening(text) {
            return self.text(PartKind::System, name, text);
        }
        let paragraphs = paragraphs(text);
        let sections = catalog::sections(&paragraphs);
        let mut known =
            sections.iter().enumerate().filter_map(|(at, id)| Some((at, (*id)?))).peekable();
        let mut previous = None;
        for (at, &paragraph) in paragraphs.iter().enumerate() {
            let own = known.next_if(|&(known_at, _)| known_at == at).map(|(_, id)| id);
            // New text between two paragraphs of one section is part of that section.
            let enclosing =
                previous.filter(|&id| known.peek().is_some_and(|&(_, next)| next == id));
            previous = own.or(previous);
            match own.or(opening(paragraph).map(|(_, name, _)| name)).or(enclosing) {
                Some(name) => self.text(PartKind::System, name, paragraph),
                None => self.text(PartKind::Unknown, "unknown", paragraph),
            }
        }
    }

    fn block(&mut self, role: &'a str, block: &'a Value) {
        if let Some(text) = text_of(block) {
            if text.starts_with(SUMMARY_OPENING) {
                self.reminders.clear();
            }
            return match role {
                "system" if !text.starts_with(OPEN_TAG) => reminders::untagged(self, text),
                "assistant" => self.text(PartKind::History, role, text),
                _ => self.tagged(PartKind::History, role, text),
            };
        }
        match block["type"].as_str().unwrap_or_default() {
            "tool_use" | "server_tool_use" | "mcp_tool_use" => {
                let name = block["name"].as_str().unwrap_or_default();
                self.calls.extend(block["id"].as_str().map(|id| (id, name)));
                self.json(
                    PartKind::History,
                    "tool calls",
                    block,
                    format!("{name} {}", block["input"]),
                );
            }
            "thinking" | "redacted_thinking" => {
                let text = block["thinking"].as_str().unwrap_or_default();
                self.json(PartKind::History, "thinking", block, text.to_owned());
            }
            "compaction" => {
                self.reminders.clear();
                self.json(PartKind::History, "summary", block, block["content"].to_string());
            }
            "tool_addition" | "tool_removal" => {
                self.json(PartKind::Reminder, "tool changes", block, block.to_string());
            }
            kind @ ("image" | "document") => {
                self.json(PartKind::Image, kind, block, format!("[{kind}]"))
            }
            super::UNRESOLVED => self.json(
                PartKind::Unknown,
                "messages not rebuilt",
                block,
                block["hash"].to_string(),
            ),
            kind if kind.ends_with("tool_result") => self.result(block),
            _ => self.unknown(block),
        }
    }

    fn result(&mut self, result: &'a Value) {
        let call = result["tool_use_id"].as_str().and_then(|id| self.calls.get(id));
        let tool = call.copied().unwrap_or("unmatched call");
        for block in blocks(result.get("content")) {
            match (text_of(block), block["type"].as_str()) {
                (Some(text), _) => self.tagged(PartKind::ToolResult, tool, text),
                (_, Some("image" | "document")) => self.block("user", block),
                _ => {
                    self.loaded.extend(block["tool_name"].as_str());
                    self.json(PartKind::ToolResult, tool, block, block.to_string());
                }
            }
        }
    }

    /// Text with reminders in it. A tag counts only at the start of a line, so that source code
    /// which mentions it stays a tool result.
    fn tagged(&mut self, kind: PartKind, name: &'a str, text: &'a str) {
        let mut done = 0;
        for (start, _) in text.match_indices(OPEN_TAG) {
            if start < done || (start > done && !text[..start].ends_with('\n')) {
                continue;
            }
            let Some(length) = text[start..].find(CLOSE_TAG) else { break };
            let after = &text[start + length + CLOSE_TAG.len()..];
            let end = text.len() - after.trim_start_matches('\n').len();
            self.text(kind, name, &text[done..start]);
            let inner = text[start + OPEN_TAG.len()..start + length].trim();
            reminders::tagged(self, &text[start..end], inner);
            done = end;
        }
        self.text(kind, name, &text[done..]);
    }
}
