//! A request split by source, in parts whose bytes add up to its prompt bytes exactly.

use std::collections::HashMap;

use super::Request;
pub use super::kind::PartKind;
use super::pieces::{Piece, Split};
use super::split::{self, IDENTITY};
pub use super::split::{BILLING, SUBAGENT_PROMPT};
use crate::policy::listing;

/// What the API adds once to any request with tools.
const TOOL_PREAMBLE_TOKENS: u64 = 286;
/// An image is billed by its pixels, up to about this much; its bytes say little.
const IMAGE_TOKENS: f64 = 1600.0;

#[derive(Clone, Debug)]
pub struct Part {
    pub kind: PartKind,
    pub name: String,
    pub bytes: usize,
    pub estimated_tokens: u64,
    pub server: Option<String>,
    pub description_bytes: Option<usize>,
    pub schema_bytes: Option<usize>,
    /// How often a reminder stands again word for word, and what those copies weigh.
    pub repeats: usize,
    pub repeat_bytes: usize,
    pub text: String,
    /// False for a reminder that we do not know. Its name only quotes its opening words, so no
    /// rule can refer to it.
    pub has_id: bool,
}

impl Part {
    pub fn label(&self) -> String {
        let kind = self.kind.label();
        if self.name == kind { self.name.clone() } else { format!("{kind} {}", self.name) }
    }

    /// The billing block and the identity line, which no plugin can change.
    pub fn is_fixed_header(&self) -> bool {
        self.kind == PartKind::System && [BILLING, IDENTITY].contains(&&*self.name)
    }

    fn add(&mut self, piece: &Piece<'_>) {
        self.bytes += piece.bytes;
        self.has_id = piece.has_id;
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        self.text += &piece.text;
        if let Some(definition) = piece.definition {
            self.description_bytes = Some(definition.description);
            self.schema_bytes = Some(definition.schema);
        }
        if let Some(bytes) = piece.repeat_bytes {
            self.repeats += 1;
            self.repeat_bytes += bytes;
        }
    }

    fn new(kind: PartKind, name: &str) -> Self {
        let server = match kind {
            PartKind::McpInstructions | PartKind::McpToolNames => Some(name),
            _ => listing::mcp_server(name),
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
            text: String::new(),
            has_id: true,
        }
    }
}

/// The parts in the order in which the request first shows them, framing last.
pub fn by_source(request: &Request) -> Vec<Part> {
    let split = split::request(request);
    let mut parts: Vec<Part> = Vec::new();
    // One sum for each part, rounded only at the end.
    let mut token_sums: Vec<f64> = Vec::new();
    let mut indices: HashMap<(PartKind, &str), usize> = HashMap::new();
    for piece in &split.pieces {
        let index = *indices.entry((piece.kind, &piece.name)).or_insert(parts.len());
        if index == parts.len() {
            parts.push(Part::new(piece.kind, &piece.name));
            token_sums.push(0.0);
        }
        parts[index].add(piece);
        token_sums[index] += estimate_tokens(piece, &split);
    }
    for (part, tokens) in parts.iter_mut().zip(token_sums) {
        part.estimated_tokens = tokens.round() as u64;
    }
    parts.push(framing(request, &parts));
    parts
}

/// Whatever the other parts leave over.
fn framing(request: &Request, parts: &[Part]) -> Part {
    let attributed_bytes: usize = parts.iter().map(|part| part.bytes).sum();
    let mut framing = Part::new(PartKind::Framing, "framing");
    framing.bytes = request.bytes().total - attributed_bytes;
    if !request.tools().is_empty() {
        framing.estimated_tokens = TOOL_PREAMBLE_TOKENS;
    }
    framing
}

fn estimate_tokens(piece: &Piece<'_>, split: &Split<'_>) -> f64 {
    match piece.kind {
        PartKind::Image => IMAGE_TOKENS,
        PartKind::DeferredTool if !split.loaded_tools.contains(&*piece.name) => 0.0,
        PartKind::System if piece.name == BILLING => 0.0,
        kind => piece.bytes as f64 / kind.bytes_per_token(),
    }
}

pub fn tokens(parts: &[Part]) -> u64 {
    parts.iter().map(|part| part.estimated_tokens).sum()
}
