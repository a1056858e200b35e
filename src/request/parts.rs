//! A request split by source, in parts whose bytes add up to its prompt bytes exactly.

use std::collections::HashMap;

use super::calls::ToolCall;
pub use super::kind::PartKind;
pub use super::pieces::{Arrival, TOOL_CALLS};
use super::pieces::{Piece, Split};
pub use super::reminders::{INSTRUCTIONS, with_file_heading};
use super::split;
pub use super::split::{BILLING, IDENTITY, SUBAGENT_PROMPT};
use super::{Request, deliveries, reminders};
use crate::policy::listing;
use crate::policy::rules::{Target, TargetKind};

/// What the API adds once to any request with tools.
const TOOL_PREAMBLE_TOKENS: u64 = 286;
/// An image is billed by its pixels, up to about this much; its bytes say little.
pub const IMAGE_TOKENS: f64 = 1600.0;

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
    /// Of its pieces. `text` also has line ends between them.
    pub text_bytes: usize,
    /// False for a reminder that we do not know. Its name only quotes its opening words, so no
    /// rule can refer to it.
    pub has_id: bool,
    pub instalments: Vec<Instalment>,
    /// What tool calls brought into this part, by tool and subject.
    pub items: Vec<Item>,
}

/// What all the calls of one tool on one file, command or URL brought into a part.
#[derive(Clone, Debug)]
pub struct Item {
    pub call: ToolCall,
    pub call_count: usize,
    pub bytes: usize,
    pub text: String,
    pub instalments: Vec<Instalment>,
    /// The index of the last call that was counted, since one result may have several blocks.
    last_call: Option<usize>,
}

/// Tokens that joined the conversation together. They are estimated from bytes, and not rounded.
#[derive(Clone, Copy, Debug)]
pub struct Instalment {
    pub arrival: Arrival,
    pub tokens: f64,
}

pub fn instalment_tokens(instalments: &[Instalment]) -> f64 {
    instalments.iter().map(|instalment| instalment.tokens).sum()
}

fn append_line(text: &mut String, more: &str) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    *text += more;
}

impl Item {
    fn new(call: &ToolCall) -> Self {
        Self {
            call: call.clone(),
            call_count: 0,
            bytes: 0,
            text: String::new(),
            instalments: Vec::new(),
            last_call: None,
        }
    }

    fn add(&mut self, piece: &Piece<'_>, instalment: Instalment) {
        self.call_count += usize::from(self.last_call != piece.call);
        self.last_call = piece.call;
        self.bytes += piece.bytes;
        append_line(&mut self.text, &piece.text);
        self.instalments.push(instalment);
    }
}

impl Part {
    pub fn label(&self) -> String {
        let kind = self.kind.label();
        if self.name == kind { self.name.clone() } else { format!("{kind} {}", self.name) }
    }

    /// What a rule would call it.
    pub fn target(&self) -> Option<Target> {
        let kind = match self.kind {
            PartKind::Tool => TargetKind::Tool,
            PartKind::System => TargetKind::Section,
            PartKind::Skill => TargetKind::Skill,
            PartKind::Agent => TargetKind::Agent,
            PartKind::Reminder => TargetKind::Attachment,
            _ => return None,
        };
        Some(Target::new(kind, &self.name))
    }

    /// Its text without a name, a heading or a schema, as a rule is given it.
    pub fn description(&self) -> &str {
        let text = &self.text;
        match self.kind {
            PartKind::Skill | PartKind::Agent => {
                listing::ListingPiece { name: None, text }.description()
            }
            PartKind::Tool => text.rsplit_once("\n\n").map_or("", |(description, _)| description),
            PartKind::McpInstructions => {
                text.split_once('\n').map_or("", |(_, body)| body.trim_end())
            }
            _ => text.trim(),
        }
    }

    /// The billing block and the identity line, which no plugin can change.
    pub fn is_fixed_header(&self) -> bool {
        self.kind == PartKind::System && [BILLING, IDENTITY].contains(&&*self.name)
    }

    fn add(&mut self, piece: &Piece<'_>, instalment: Instalment) {
        self.bytes += piece.bytes;
        self.text_bytes += piece.text.len();
        self.has_id = piece.has_id;
        append_line(&mut self.text, &piece.text);
        self.instalments.push(instalment);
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
            text_bytes: 0,
            has_id: true,
            instalments: Vec::new(),
            items: Vec::new(),
        }
    }
}

/// The parts in the order in which the request first shows them, framing last.
pub fn by_source(request: &Request) -> Vec<Part> {
    let mut parts = gathered(&split::request(request));
    parts.push(framing(request, &parts));
    parts
}

/// The parts of one attachment, whose id a transcript gives.
pub fn of_attachment(id: &str, text: &str) -> Vec<Part> {
    let mut split = Split::default();
    deliveries::split_out(&mut split, text, |split, other| {
        reminders::attachment(split, Some(id), other, other.trim())
    });
    gathered(&split)
}

fn gathered(split: &Split<'_>) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    let mut part_indices: HashMap<(PartKind, &str), usize> = HashMap::new();
    let mut item_indices: HashMap<(usize, &ToolCall), usize> = HashMap::new();
    for piece in &split.pieces {
        let index = *part_indices.entry((piece.kind, &piece.name)).or_insert(parts.len());
        if index == parts.len() {
            parts.push(Part::new(piece.kind, &piece.name));
        }
        let part = &mut parts[index];
        let instalment = instalment(piece, split);
        part.add(piece, instalment);

        let Some(call) = piece.call.map(|call| &split.calls[call]) else { continue };
        let item_index = *item_indices.entry((index, call)).or_insert(part.items.len());
        if item_index == part.items.len() {
            part.items.push(Item::new(call));
        }
        part.items[item_index].add(piece, instalment);
    }
    for part in &mut parts {
        part.estimated_tokens = instalment_tokens(&part.instalments).round() as u64;
    }
    parts
}

/// Whatever the other parts leave over.
fn framing(request: &Request, parts: &[Part]) -> Part {
    let attributed_bytes: usize = parts.iter().map(|part| part.bytes).sum();
    let mut framing = Part::new(PartKind::Framing, "framing");
    framing.bytes = request.bytes().total - attributed_bytes;
    if !request.tools().is_empty() {
        framing.estimated_tokens = TOOL_PREAMBLE_TOKENS;
        let tokens = TOOL_PREAMBLE_TOKENS as f64;
        framing.instalments.push(Instalment { arrival: Arrival::Prefix, tokens });
    }
    framing
}

fn instalment(piece: &Piece<'_>, split: &Split<'_>) -> Instalment {
    let mut arrival = piece.arrival;
    let mut tokens = piece.bytes as f64 / piece.kind.bytes_per_token();
    match piece.kind {
        PartKind::Image => tokens = IMAGE_TOKENS,
        PartKind::DeferredTool => match split.loaded_tools.get(&*piece.name) {
            Some(&loaded) => arrival = loaded,
            None => tokens = 0.0,
        },
        PartKind::System if piece.name == BILLING => tokens = 0.0,
        _ => {}
    }
    Instalment { arrival, tokens }
}

pub fn tokens(parts: &[Part]) -> u64 {
    parts.iter().map(|part| part.estimated_tokens).sum()
}
