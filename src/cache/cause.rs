//! What changed between two requests, and so lost the cache.

use serde_json::{Value, json};

use super::key::{self, MESSAGE_PARAMETERS, Parameter, SPEED, UNCERTAIN_PARAMETERS};
use crate::request::parts::{self, Part, PartKind};
use crate::request::prefix::{self, Block, Position};
use crate::request::{Request, UNRESOLVED, json_length, text};
use crate::support::numbers::plural;

/// How many changed tools a description names.
const TOOLS_NAMED: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MissCause {
    Expired,
    Model,
    /// A change of model that came with another version of Claude Code, as when an alias moves.
    ModelUpgrade,
    Tools,
    System,
    Messages,
    Params,
    Compaction,
    Unknown,
}

impl MissCause {
    pub fn name(self) -> &'static str {
        match self {
            Self::Expired => "expired",
            Self::Model | Self::ModelUpgrade => "model",
            Self::Tools => "tools",
            Self::System => "system",
            Self::Messages => "messages",
            Self::Params => "params",
            Self::Compaction => "compaction",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Debug)]
pub struct RequestChange {
    pub cause: MissCause,
    pub detail: String,
    /// False when the API does not say that such a change loses the cache.
    pub is_certain: bool,
    pub texts: Option<ChangedText>,
}

/// The two sides of a diff.
#[derive(Clone, Debug)]
pub struct ChangedText {
    pub before: String,
    pub after: String,
}

impl RequestChange {
    pub fn new(cause: MissCause, detail: impl Into<String>) -> Self {
        Self { cause, detail: detail.into(), is_certain: true, texts: None }
    }

    /// A change that may or may not have lost the cache.
    pub fn possible(cause: MissCause, detail: &str) -> Self {
        Self { is_certain: false, ..Self::new(cause, format!("possibly: {detail}")) }
    }

    fn with_texts(self, before: String, after: String) -> Self {
        Self { texts: Some(ChangedText { before, after }), ..self }
    }
}

/// The first difference in cache order, or `None` when `new` extends `old`.
pub fn between(old: &Request, new: &Request) -> Option<RequestChange> {
    between_excerpts(old, new, 0)
}

/// The same, for two requests from which the messages before `first_message` were left out.
pub fn between_excerpts(
    old: &Request,
    new: &Request,
    first_message: usize,
) -> Option<RequestChange> {
    let before = KeyedPrompt::new(old, first_message);
    let after = KeyedPrompt::new(new, first_message);
    tool_change(&before.tools, &after.tools)
        .or_else(|| parameter_change(old, new, &[SPEED]))
        .or_else(|| system_change(&before.system, &after.system))
        .or_else(|| parameter_change(old, new, &MESSAGE_PARAMETERS))
        .or_else(|| message_change(&before.messages, &after.messages))
        .or_else(|| uncertain_change(old, new))
}

/// The first message with an accepted role that went from a list of blocks to a string, or back.
/// The text is the same, but not every API takes it so.
pub fn reshaped_message(
    old: &Request,
    new: &Request,
    accepts_role: impl Fn(&str) -> bool,
) -> Option<RequestChange> {
    let form = |message: &Value| if message["content"].is_string() { "a string" } else { "blocks" };
    for (index, (before, after)) in old.messages().iter().zip(new.messages()).enumerate() {
        let role = before["role"].as_str().unwrap_or_default();
        if accepts_role(role) && form(before) != form(after) {
            let detail = format!(
                "the {role} message at messages[{index}] turned from {} into {}",
                form(before),
                form(after)
            );
            let change = RequestChange::possible(MissCause::Messages, &detail);
            return Some(change.with_texts(format!("{before:#}\n"), format!("{after:#}\n")));
        }
    }
    None
}

/// Only Anthropic's API is known to leave the billing block out of its cache key.
pub fn billing_change(old: &Request, new: &Request) -> Option<RequestChange> {
    let text = |request: &Request| Some(text::of_block(billing_block(request)?) + "\n");
    let before = text(old).unwrap_or_default();
    let after = text(new).unwrap_or_default();
    let detail = "the billing block changed, and this upstream is not Anthropic's";
    (before != after)
        .then(|| RequestChange::possible(MissCause::System, detail).with_texts(before, after))
}

pub fn billing_block(request: &Request) -> Option<&Value> {
    request.system().first().filter(|block| prefix::is_billing(block))
}

#[derive(Default)]
struct KeyedPrompt<'a> {
    tools: Vec<KeyedBlock<'a>>,
    system: Vec<KeyedBlock<'a>>,
    messages: Vec<KeyedBlock<'a>>,
}

struct KeyedBlock<'a> {
    block: Block<'a>,
    /// Two blocks are the same to the cache when this is.
    key: String,
}

impl<'a> KeyedPrompt<'a> {
    fn new(request: &'a Request, first_message: usize) -> Self {
        let mut prompt = Self::default();
        for mut block in prefix::key_blocks(request) {
            if let Position::Message(message, _) = &mut block.place {
                *message += first_message;
            }
            let list = match block.place {
                Position::Tool(_) => &mut prompt.tools,
                Position::System(_) => &mut prompt.system,
                Position::Message(..) => &mut prompt.messages,
            };
            list.push(KeyedBlock { key: key::block_key(&block), block });
        }
        prompt
    }
}

impl KeyedBlock<'_> {
    fn tool_name(&self) -> &str {
        self.block.value["name"].as_str().unwrap_or("?")
    }
}

/// The first index at which the lists differ, or at which only one of them goes on.
fn first_difference(old: &[KeyedBlock<'_>], new: &[KeyedBlock<'_>]) -> Option<usize> {
    let shared = old.iter().zip(new).take_while(|(old, new)| old.key == new.key).count();
    (shared < old.len().max(new.len())).then_some(shared)
}

fn parameter_change(
    old: &Request,
    new: &Request,
    parameters: &[Parameter],
) -> Option<RequestChange> {
    let changed =
        parameters.iter().find(|parameter| parameter.value(old) != parameter.value(new))?;
    let before = changed.value(old);
    let after = changed.value(new);
    let name = changed.name;
    let detail = if before.is_array() || after.is_array() {
        format!("{name} changed")
    } else {
        format!("{name} changed from {} to {}", describe_value(before), describe_value(after))
    };
    let change = RequestChange::new(MissCause::Params, detail);
    Some(change.with_texts(format!("{before:#}\n"), format!("{after:#}\n")))
}

fn describe_value(value: &Value) -> String {
    if value.is_null() { "unset".into() } else { value.to_string().replace('"', "") }
}

fn uncertain_change(old: &Request, new: &Request) -> Option<RequestChange> {
    let change = parameter_change(old, new, &UNCERTAIN_PARAMETERS)?;
    Some(RequestChange {
        texts: change.texts,
        ..RequestChange::possible(change.cause, &change.detail)
    })
}

fn tool_change(old: &[KeyedBlock<'_>], new: &[KeyedBlock<'_>]) -> Option<RequestChange> {
    first_difference(old, new)?;
    let mut changes = Vec::new();
    for tool in old {
        let name = tool.tool_name();
        match new.iter().find(|other| other.tool_name() == name) {
            None => changes.push(format!("tool {name} removed")),
            Some(other) if other.key != tool.key => changes.push(format!("tool {name} changed")),
            Some(_) => {}
        }
    }
    for tool in new {
        let name = tool.tool_name();
        if !old.iter().any(|other| other.tool_name() == name) {
            changes.push(format!("tool {name} added"));
        }
    }
    let detail = match changes.len() {
        0 => "the tools changed their order".into(),
        1..=TOOLS_NAMED => changes.join(", "),
        all => format!("{}, and {} more", changes[..TOOLS_NAMED].join(", "), all - TOOLS_NAMED),
    };
    Some(RequestChange::new(MissCause::Tools, detail).with_texts(tools_text(old), tools_text(new)))
}

fn tools_text(tools: &[KeyedBlock<'_>]) -> String {
    tools.iter().map(|tool| format!("{:#}\n", tool.block.value)).collect()
}

fn system_change(old: &[KeyedBlock<'_>], new: &[KeyedBlock<'_>]) -> Option<RequestChange> {
    let index = first_difference(old, new)?;
    let before = old.get(index).map(|keyed| &keyed.block);
    let after = new.get(index).map(|keyed| &keyed.block);
    let detail = format!("{} changed; the tools stayed cached", changed_part(before, after)?);
    let change = RequestChange::new(MissCause::System, detail);
    Some(change.with_texts(block_text(before), block_text(after)))
}

fn message_change(old: &[KeyedBlock<'_>], new: &[KeyedBlock<'_>]) -> Option<RequestChange> {
    let index = first_difference(old, new)?;
    // If `old` ends here, `new` only extends it.
    let lost = old.get(index)?;
    let before = Some(&lost.block);
    let after = new.get(index).map(|keyed| &keyed.block);
    let rewritten = &new[index..];

    let place = lost.block.place;
    let mut detail = match rewritten.iter().find(|keyed| keyed.key == lost.key) {
        Some(moved) => {
            format!("{} moved from {place} to {}", changed_part(before, None)?, moved.block.place)
        }
        None => format!("{} changed in {place}", changed_part(before, after)?),
    };
    let is_size_known = new.iter().all(|keyed| keyed.block.value["type"] != UNRESOLVED);
    if is_size_known {
        let bytes: usize = rewritten.iter().map(|keyed| json_length(keyed.block.value)).sum();
        detail += &format!(", with {} from there on", plural(bytes, "byte"));
    }
    detail += "; the tools and system prompt stayed cached";
    let change = RequestChange::new(MissCause::Messages, detail);
    Some(change.with_texts(block_text(before), block_text(after)))
}

fn block_text(block: Option<&Block<'_>>) -> String {
    block.map_or(String::new(), |block| text::of_block(block.value) + "\n")
}

/// Names the first section, listing entry or reminder in which two blocks differ.
fn changed_part(old: Option<&Block<'_>>, new: Option<&Block<'_>>) -> Option<String> {
    let before = old.map(split_block).unwrap_or_default();
    let after = new.map(split_block).unwrap_or_default();
    let removed = before.iter().filter(|part| !contains(&after, part));
    let added = after.iter().filter(|part| !contains(&before, part));
    let has_name = |part: &&Part| !matches!(part.kind, PartKind::Unknown | PartKind::Framing);
    if let Some(part) = removed.chain(added).find(has_name) {
        return Some(part.label());
    }
    match old.or(new)?.place {
        place @ Position::System(_) => Some(place.to_string()),
        Position::Tool(_) | Position::Message(..) => Some("a message".into()),
    }
}

fn contains(parts: &[Part], wanted: &Part) -> bool {
    parts.iter().any(|part| part.name == wanted.name && part.text == wanted.text)
}

/// The parts of a request that holds only this block.
fn split_block(block: &Block<'_>) -> Vec<Part> {
    let body = if let Position::System(_) = block.place {
        json!({"system": [block.value], "messages": []})
    } else {
        json!({"messages": [{"role": block.role, "content": [block.value]}]})
    };
    Request::from_value(body).map(|request| parts::by_source(&request)).unwrap_or_default()
}
