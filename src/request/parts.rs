//! A request split by source, in parts whose bytes add up to its prompt bytes exactly.

use std::collections::HashMap;

use serde::Serialize;

use super::Request;
use super::split::{self, Piece};

/// What the API adds once to any request with tools.
const TOOL_PREAMBLE_TOKENS: f64 = 286.0;
/// An image is billed by its pixels, up to about this much; its bytes say little.
const IMAGE_TOKENS: f64 = 1600.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PartKind {
    Tool,
    /// A definition that goes over the wire, but enters the context only once it is loaded.
    DeferredTool,
    System,
    Instructions,
    Skill,
    Agent,
    McpInstructions,
    /// The names of one MCP server's deferred tools.
    McpToolNames,
    Reminder,
    History,
    ToolResult,
    Image,
    /// The JSON around the text: keys, quotes, brackets and cache markers.
    Framing,
    Unknown,
}

impl PartKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::DeferredTool => "deferred tool",
            Self::System => "system",
            Self::Instructions => "instructions",
            Self::Skill => "skill",
            Self::Agent => "agent",
            Self::McpInstructions => "MCP instructions",
            Self::McpToolNames => "MCP tool names",
            Self::Reminder => "reminder",
            Self::History => "history",
            Self::ToolResult => "tool result",
            Self::Image => "image",
            Self::Framing => "framing",
            Self::Unknown => "unknown",
        }
    }

    /// Measured on the tokenizer of the 4.7 and later models; see `docs/request.md`.
    pub fn bytes_per_token(self) -> f64 {
        match self {
            Self::Tool | Self::DeferredTool | Self::McpToolNames => 2.74,
            Self::ToolResult => 2.53,
            _ => 3.09,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Part {
    pub kind: PartKind,
    pub name: String,
    pub bytes: usize,
    pub estimated_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description_bytes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema_bytes: Option<usize>,
    /// How often a reminder stands again word for word, and what those copies weigh.
    #[serde(skip_serializing_if = "is_zero")]
    pub repeats: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub repeat_bytes: usize,
    /// The rule or setting that would cut it, for a large part.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    #[serde(skip)]
    pub text: String,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Part {
    pub fn label(&self) -> String {
        let kind = self.kind.label();
        if self.name == kind { self.name.clone() } else { format!("{kind} {}", self.name) }
    }

    fn new(kind: PartKind, name: &str) -> Self {
        let server = match kind {
            PartKind::McpInstructions | PartKind::McpToolNames => Some(name),
            _ => crate::policy::listing::mcp_server(name),
        };
        Self {
            kind,
            name: name.to_owned(),
            bytes: 0,
            estimated_tokens: 0,
            server: server.map(str::to_owned),
            description_bytes: None,
            schema_bytes: None,
            repeats: 0,
            repeat_bytes: 0,
            remedy: None,
            text: String::new(),
        }
    }
}

/// The parts in the order in which the request first shows them, framing last.
pub fn by_source(request: &Request) -> Vec<Part> {
    let split = split::request(request);
    let mut parts: Vec<(Part, f64)> = Vec::new();
    let mut index: HashMap<(PartKind, &str), usize> = HashMap::new();
    for piece in &split.pieces {
        let at = *index.entry((piece.kind, &piece.name)).or_insert_with(|| {
            parts.push((Part::new(piece.kind, &piece.name), 0.0));
            parts.len() - 1
        });
        let (part, tokens) = &mut parts[at];
        part.bytes += piece.bytes;
        *tokens += estimate(piece, &split);
        if !part.text.is_empty() && !part.text.ends_with('\n') {
            part.text.push('\n');
        }
        part.text += &piece.text;
        if let Some((description, schema)) = piece.definition {
            (part.description_bytes, part.schema_bytes) = (Some(description), Some(schema));
        }
        if let Some(bytes) = piece.repeat {
            part.repeats += 1;
            part.repeat_bytes += bytes;
        }
    }

    let mut framing = Part::new(PartKind::Framing, "framing");
    framing.bytes = request.bytes().total - parts.iter().map(|(part, _)| part.bytes).sum::<usize>();
    parts.push((framing, if request.tools().is_empty() { 0.0 } else { TOOL_PREAMBLE_TOKENS }));
    let rounded =
        |(part, tokens): (Part, f64)| Part { estimated_tokens: tokens.round() as u64, ..part };
    parts.into_iter().map(rounded).collect()
}

fn estimate(piece: &Piece<'_>, split: &split::Split<'_>) -> f64 {
    match piece.kind {
        PartKind::Image => IMAGE_TOKENS,
        PartKind::DeferredTool if !split.loaded.contains(&*piece.name) => 0.0,
        PartKind::System if piece.name == split::BILLING => 0.0,
        kind => piece.bytes as f64 / kind.bytes_per_token(),
    }
}

pub fn tokens(parts: &[Part]) -> u64 {
    parts.iter().map(|part| part.estimated_tokens).sum()
}
