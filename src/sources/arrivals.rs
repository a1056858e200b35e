//! Which kind of span a call or an attachment makes, in a transcript and in a capture alike.

use std::sync::Arc;

use crate::cache::timeline::SpanKind;
use crate::policy::{deferral, listing};
use crate::request::calls::ToolCall;
use crate::request::parts::INSTRUCTIONS;

pub fn kind_of_call(tool: &str) -> SpanKind {
    match tool {
        "Read" | "Edit" | "MultiEdit" | "Write" | "NotebookRead" | "NotebookEdit" => SpanKind::File,
        "Bash" | "BashOutput" | "PowerShell" => SpanKind::Command,
        "Skill" => SpanKind::SkillBody,
        deferral::SEARCH_TOOL => SpanKind::ToolSearch,
        _ => SpanKind::OtherTool,
    }
}

/// A file, a command or a skill goes by itself, and any other call by its tool.
pub fn name_of_call(call: &ToolCall) -> Arc<str> {
    match (kind_of_call(&call.tool), &call.subject) {
        (SpanKind::File | SpanKind::Command | SpanKind::SkillBody, Some(subject)) => {
            subject.name.trim_start_matches(|c| c == '/' && call.tool == "Skill").into()
        }
        _ => call.tool.as_str().into(),
    }
}

pub fn kind_of_attachment(id: &str) -> SpanKind {
    match id {
        INSTRUCTIONS => SpanKind::Instructions,
        "nested_memory" => SpanKind::LaterInstructions,
        deferral::LIST | listing::MCP_INSTRUCTIONS => SpanKind::Listing,
        _ if listing::entry_kind(id).is_some() => SpanKind::Listing,
        "file" | "edited_text_file" | "selected_lines_in_ide" => SpanKind::File,
        "mcp_resource" => SpanKind::OtherTool,
        "invoked_skills" => SpanKind::SkillBody,
        "queued_command" => SpanKind::Prompt,
        _ if id.starts_with("hook_") => SpanKind::Hook,
        _ => SpanKind::Reminder,
    }
}
