//! What `--json` prints, and the types that several commands share in it.
//!
//! Scripts rely on these keys, so no inner type is serialised: renaming one of its fields must not
//! change the output.

use serde::Serialize;

use crate::analysis::vet::Fix;
use crate::request::Bytes;
use crate::request::origin::Origin;
use crate::request::parts::{Part, PartKind};
use crate::request::usage::Tokens;
use crate::support::error::Result;
use crate::support::format::Format;
use crate::support::terminal::write_stdout;

pub fn print_json(document: &impl Serialize) -> Result<()> {
    let json = Format::Report.to_json(document)?;
    // JSON escapes the C0 controls but not DEL and the C1 ones, which terminals obey too.
    let is_active = |c: char| ('\u{7f}'..='\u{9f}').contains(&c);
    if !json.contains(is_active) {
        return write_stdout(&json);
    }
    let escape = |c: char| if is_active(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
    write_stdout(&json.chars().map(escape).collect::<String>())
}

#[derive(Serialize)]
pub(super) struct OriginJson<'a> {
    host: Option<&'a str>,
    model: Option<&'a str>,
    mode: Option<String>,
    login: Option<&'a str>,
}

impl<'a> OriginJson<'a> {
    pub fn new(origin: &'a Origin) -> Self {
        Self {
            host: origin.host.as_deref(),
            model: origin.model.as_deref(),
            mode: origin.mode.map(|mode| mode.to_string()),
            login: origin.login.as_deref(),
        }
    }
}

#[derive(Serialize)]
pub(super) struct BytesJson {
    tools: usize,
    system: usize,
    messages: usize,
    total: usize,
}

impl BytesJson {
    pub fn new(bytes: Bytes) -> Self {
        let Bytes { tools, system, messages, total } = bytes;
        Self { tools, system, messages, total }
    }
}

#[derive(Serialize)]
pub(super) struct TokensJson {
    input: u64,
    output: u64,
    cache_read: u64,
    cache_write_5m: u64,
    cache_write_1h: u64,
}

impl TokensJson {
    pub fn new(tokens: Tokens) -> Self {
        let Tokens { input, output, cache_read, cache_write_5m, cache_write_1h } = tokens;
        Self { input, output, cache_read, cache_write_5m, cache_write_1h }
    }
}

#[derive(Serialize)]
pub(super) struct PartJson<'a> {
    kind: &'static str,
    name: &'a str,
    bytes: usize,
    estimated_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    server: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description_bytes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema_bytes: Option<usize>,
    #[serde(skip_serializing_if = "is_zero")]
    repeats: usize,
    #[serde(skip_serializing_if = "is_zero")]
    repeat_bytes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<String>,
}

impl<'a> PartJson<'a> {
    pub fn new(part: &'a Part, fix: Option<&Fix>) -> Self {
        Self {
            kind: kind_id(part.kind),
            name: &part.name,
            bytes: part.bytes,
            estimated_tokens: part.estimated_tokens,
            server: part.server.as_deref(),
            description_bytes: part.description_bytes,
            schema_bytes: part.schema_bytes,
            repeats: part.repeats,
            repeat_bytes: part.repeat_bytes,
            remedy: fix.map(super::fixes::lines),
        }
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

fn kind_id(kind: PartKind) -> &'static str {
    match kind {
        PartKind::Tool => "tool",
        PartKind::DeferredTool => "deferred_tool",
        PartKind::System => "system",
        PartKind::Instructions => "instructions",
        PartKind::Skill => "skill",
        PartKind::Agent => "agent",
        PartKind::McpInstructions => "mcp_instructions",
        PartKind::McpToolNames => "mcp_tool_names",
        PartKind::Reminder => "reminder",
        PartKind::Hook => "hook",
        PartKind::Postponed => "postponed",
        PartKind::History => "history",
        PartKind::ToolResult => "tool_result",
        PartKind::Image => "image",
        PartKind::Framing => "framing",
        PartKind::Unknown => "unknown",
    }
}
