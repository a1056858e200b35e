//! Walks a request and gives each run of its text a source.

use serde_json::Value;

use super::calls::{self, ToolCall};
use super::kind::PartKind;
use super::pieces::{
    Arrival, CLOSE_TAG, DefinitionBytes, OPEN_TAG, Split, TOOL_CALLS, escaped_length, paragraphs,
};
use super::{
    BILLING_PREFIX, Request, SUMMARY_OPENING, UNRESOLVED, blocks, catalog, deliveries, reminders,
    text_of,
};
use crate::policy::listing;

pub const BILLING: &str = "billing";
pub const IDENTITY: &str = "identity";
pub const SUBAGENT_PROMPT: &str = "subagent prompt";

/// A system text that no rules file describes.
struct SystemOpening {
    words: &'static str,
    name: &'static str,
}

/// Each of these fills its block.
const BLOCK_OPENINGS: [SystemOpening; 4] = [
    SystemOpening { words: BILLING_PREFIX, name: BILLING },
    SystemOpening { words: "You are an agent for Claude", name: SUBAGENT_PROMPT },
    SystemOpening { words: "You are a file search specialist", name: SUBAGENT_PROMPT },
    SystemOpening { words: "You are a software architect", name: SUBAGENT_PROMPT },
];

const PARAGRAPH_OPENINGS: [SystemOpening; 7] = [
    SystemOpening { words: "You are Claude Code,", name: IDENTITY },
    SystemOpening { words: "You are a Claude agent,", name: IDENTITY },
    SystemOpening { words: "<total_tokens>", name: "total_tokens" },
    SystemOpening { words: "<scope>", name: "trimtab:shared" },
    SystemOpening { words: "<persistence>", name: "trimtab:shared" },
    SystemOpening { words: "<verification>", name: "trimtab:shared" },
    SystemOpening { words: "<model_notes>", name: "trimtab:model_notes" },
];

pub fn request(request: &Request) -> Split<'_> {
    let mut split = Split::default();
    for definition in request.tools() {
        tool(&mut split, definition);
    }
    for block in request.system() {
        system_block(&mut split, block);
    }
    let mut was_reply = false;
    for entry in request.messages() {
        // An old transcript gives one reply as several messages in a row.
        let is_reply = entry["role"] == "assistant";
        split.replies += usize::from(is_reply && !was_reply);
        was_reply = is_reply;

        let first = split.pieces.len();
        message(&mut split, entry);
        for piece in &mut split.pieces[first..] {
            piece.arrival = Arrival::AfterReplies(split.replies);
        }
    }
    split
}

fn message<'a>(split: &mut Split<'a>, message: &'a Value) {
    let Some(role) = message["role"].as_str() else { return split.add_unknown_block(message) };
    for block in blocks(message.get("content")) {
        message_block(split, role, block);
    }
}

fn tool<'a>(split: &mut Split<'a>, tool: &'a Value) {
    let Some(name) = tool["name"].as_str().or_else(|| tool["type"].as_str()) else {
        return split.add_unknown_block(tool);
    };
    if let Some(server) = listing::mcp_server(name) {
        split.servers.insert(server);
    }
    let description = tool["description"].as_str().unwrap_or_default();
    let schema = tool.get("input_schema").map(Value::to_string).unwrap_or_default();
    let kind = if tool["defer_loading"] == true { PartKind::DeferredTool } else { PartKind::Tool };
    split.add_block(kind, name, tool, format!("{description}\n\n{schema}"));
    if let Some(piece) = split.pieces.last_mut() {
        let description = escaped_length(description);
        piece.definition = Some(DefinitionBytes { description, schema: schema.len() });
    }
}

fn name_by_opening(openings: &[SystemOpening], text: &str) -> Option<&'static str> {
    let text = text.trim_start();
    openings.iter().find(|opening| text.starts_with(opening.words)).map(|opening| opening.name)
}

fn system_block<'a>(split: &mut Split<'a>, block: &'a Value) {
    let Some(text) = text_of(block) else { return split.add_unknown_block(block) };
    if let Some(name) = name_by_opening(&BLOCK_OPENINGS, text) {
        return split.add_text(PartKind::System, name, text);
    }
    let paragraphs = paragraphs(text);
    let sections = catalog::sections(&paragraphs);
    let mut sections_ahead = sections.iter().flatten().copied().peekable();
    let mut previous_section = None;
    for (paragraph, &section) in paragraphs.into_iter().zip(&sections) {
        if section.is_some() {
            previous_section = sections_ahead.next();
        }
        // New text between two paragraphs of one section is part of that section.
        let enclosing = previous_section.filter(|id| sections_ahead.peek() == Some(id));
        let name = section
            .or_else(|| name_by_opening(&BLOCK_OPENINGS, paragraph))
            .or_else(|| name_by_opening(&PARAGRAPH_OPENINGS, paragraph))
            .or(enclosing);
        match name {
            Some(name) => split.add_text(PartKind::System, name, paragraph),
            None => split.add_text(PartKind::Unknown, "unknown", paragraph),
        }
    }
}

fn message_text<'a>(split: &mut Split<'a>, role: &'a str, text: &'a str) {
    if text.starts_with(SUMMARY_OPENING) {
        split.reminders.clear();
    }
    match role {
        "system" if !text.starts_with(OPEN_TAG) => {
            deliveries::split_out(split, text, reminders::untagged)
        }
        "assistant" => split.add_text(PartKind::History, role, text),
        _ => text_with_reminders(split, PartKind::History, role, text),
    }
}

fn message_block<'a>(split: &mut Split<'a>, role: &'a str, block: &'a Value) {
    if let Some(text) = text_of(block) {
        return message_text(split, role, text);
    }
    match block["type"].as_str().unwrap_or_default() {
        "tool_use" | "server_tool_use" | "mcp_tool_use" => tool_call(split, block),
        "thinking" | "redacted_thinking" => {
            let text = block["thinking"].as_str().unwrap_or_default();
            split.add_block(PartKind::History, "thinking", block, text.to_owned());
        }
        "compaction" => {
            split.reminders.clear();
            split.add_block(PartKind::History, "summary", block, block["content"].to_string());
        }
        "tool_addition" | "tool_removal" => {
            split.add_block(PartKind::Reminder, "tool changes", block, block.to_string());
        }
        kind @ ("image" | "document") => {
            split.add_block(PartKind::Image, kind, block, format!("[{kind}]"));
        }
        UNRESOLVED => {
            let text = block["hash"].to_string();
            split.add_block(PartKind::Unknown, "messages not rebuilt", block, text);
        }
        kind if kind.ends_with("tool_result") => tool_result(split, block),
        _ => split.add_unknown_block(block),
    }
}

fn tool_call<'a>(split: &mut Split<'a>, block: &'a Value) {
    let tool = block["name"].as_str().unwrap_or_default();
    let call = split.calls.len();
    split.calls.push(ToolCall::new(tool, &block["input"]));
    if let Some(id) = block["id"].as_str() {
        split.calls_by_id.insert(id, (tool, call));
    }
    let first = split.pieces.len();
    split.add_block(PartKind::History, TOOL_CALLS, block, calls::readable(tool, &block["input"]));
    split.assign_to_call(first, call);
}

fn tool_result<'a>(split: &mut Split<'a>, result: &'a Value) {
    let id = result["tool_use_id"].as_str();
    let Some(&(tool, call)) = id.and_then(|id| split.calls_by_id.get(id)) else {
        return result_content(split, "unmatched call", result);
    };
    let first = split.pieces.len();
    result_content(split, tool, result);
    split.assign_to_call(first, call);
}

fn result_content<'a>(split: &mut Split<'a>, tool: &'a str, result: &'a Value) {
    for block in blocks(result.get("content")) {
        if let Some(text) = text_of(block) {
            text_with_reminders(split, PartKind::ToolResult, tool, text);
        } else if matches!(block["type"].as_str(), Some("image" | "document")) {
            message_block(split, "user", block);
        } else {
            if let Some(loaded_tool) = block["tool_name"].as_str() {
                split
                    .loaded_tools
                    .entry(loaded_tool)
                    .or_insert(Arrival::AfterReplies(split.replies));
            }
            split.add_block(PartKind::ToolResult, tool, block, block.to_string());
        }
    }
}

/// A tag counts only at the start of a line, so that source code which mentions it stays a tool
/// result.
fn text_with_reminders<'a>(split: &mut Split<'a>, kind: PartKind, name: &'a str, text: &'a str) {
    let mut done = 0;
    for (start, _) in text.match_indices(OPEN_TAG) {
        let starts_line = start == done || text[..start].ends_with('\n');
        if start < done || !starts_line {
            continue;
        }
        let Some(length) = text[start..].find(CLOSE_TAG) else { break };
        let after = &text[start + length + CLOSE_TAG.len()..];
        let end = text.len() - after.trim_start_matches('\n').len();
        plain_text(split, kind, name, &text[done..start]);
        let inner = text[start + OPEN_TAG.len()..start + length].trim();
        reminders::tagged(split, &text[start..end], inner);
        done = end;
    }
    plain_text(split, kind, name, &text[done..]);
}

/// A call that 0.2.0 refused got its postponed text as its result.
fn plain_text<'a>(split: &mut Split<'a>, kind: PartKind, name: &'a str, text: &'a str) {
    deliveries::split_out(split, text, |split, other| split.add_text(kind, name, other));
}
