//! What changed between two requests, and so lost the cache.

use serde::Serialize;
use serde_json::{Value, json};

use super::model::{MESSAGE_PARAMETERS, content, parameter};
use crate::request::parts::{self, PartKind};
use crate::request::prefix::{self, Block, Position};
use crate::request::{Request, UNRESOLVED, json_length, text};
use crate::support::numbers::count;

/// These are named as affecting the prompt, with no word on how much of it.
const LESS_CERTAIN: [(&str, &str); 3] = [
    ("the beta headers", "/betas"),
    ("context_management", "/context_management"),
    ("the output format", "/output_config/format"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum MissCause {
    Expired,
    Model,
    Tools,
    System,
    Messages,
    Params,
    Compaction,
    Unknown,
}

impl MissCause {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::Expired => {
                "Compact or finish before a break; `trimtab advise` says whether a 1-hour lifetime would pay."
            }
            Self::Model => {
                "Choose the model at the start, or switch right after /clear or /compact. A subagent can use another for free."
            }
            Self::Tools => {
                "Keep tool search on, and change deny rules and MCP servers between conversations."
            }
            Self::System => {
                "Change the system prompt, by a flag, a plugin or an upgrade, between conversations."
            }
            Self::Messages => {
                "Something rewrote the history: look for a hook, a plugin, a rewind or an upgrade at that time."
            }
            Self::Params => "Set effort, thinking and fast mode at the start of a conversation.",
            Self::Compaction => {
                "This is the price of compacting, which later requests earn back. /clear is cheaper when the task is done."
            }
            Self::Unknown => {
                "Nothing in the record explains it; `trimtab capture --live` records more."
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct RequestChange {
    pub cause: MissCause,
    pub detail: String,
    /// False when the API does not say that such a change loses the cache.
    pub is_certain: bool,
    /// The text before and after, for a diff.
    pub texts: Option<(String, String)>,
}

impl RequestChange {
    pub fn new(cause: MissCause, detail: impl Into<String>) -> Self {
        Self { cause, detail: detail.into(), is_certain: true, texts: None }
    }
}

/// The first difference in cache order, or `None` when `new` extends `old`.
pub fn between(old: &Request, new: &Request) -> Option<RequestChange> {
    let (before, after) = (prefix::key_blocks(old), prefix::key_blocks(new));
    let [old_tools, new_tools] =
        [&before, &after].map(|blocks| level(blocks, |place| matches!(place, Position::Tool(_))));
    let [old_system, new_system] =
        [&before, &after].map(|blocks| level(blocks, |place| matches!(place, Position::System(_))));
    let [old_messages, new_messages] = [&before, &after]
        .map(|blocks| level(blocks, |place| matches!(place, Position::Message(..))));
    tools(&old_tools, &new_tools)
        .or_else(|| parameters(old, new, &[("speed", "/speed")]))
        .or_else(|| system(&old_system, &new_system))
        .or_else(|| parameters(old, new, &MESSAGE_PARAMETERS))
        .or_else(|| messages(&old_messages, &new_messages))
        .or_else(|| {
            let change = parameters(old, new, &LESS_CERTAIN)?;
            Some(RequestChange {
                detail: format!("possibly: {}", change.detail),
                is_certain: false,
                ..change
            })
        })
}

type Level<'a, 'b> = Vec<(&'b Block<'a>, String)>;

fn level<'a, 'b>(blocks: &'b [Block<'a>], is_in: fn(Position) -> bool) -> Level<'a, 'b> {
    blocks.iter().filter(|block| is_in(block.place)).map(|block| (block, content(block))).collect()
}

fn contents<'l>(level: &'l Level<'_, '_>) -> impl Iterator<Item = &'l String> {
    level.iter().map(|(_, content)| content)
}

fn parameters(old: &Request, new: &Request, named: &[(&str, &str)]) -> Option<RequestChange> {
    named.iter().find_map(|(name, pointer)| {
        let [before, after] = [old, new].map(|request| parameter(request, pointer));
        let shown = |value: &Value| {
            if value.is_null() { "unset".into() } else { value.to_string().replace('"', "") }
        };
        let detail = match before.is_array() || after.is_array() {
            true => format!("{name} changed"),
            false => format!("{name} changed from {} to {}", shown(before), shown(after)),
        };
        (before != after).then(|| RequestChange {
            cause: MissCause::Params,
            detail,
            is_certain: true,
            texts: Some((format!("{before:#}\n"), format!("{after:#}\n"))),
        })
    })
}

fn tools(old: &Level<'_, '_>, new: &Level<'_, '_>) -> Option<RequestChange> {
    if contents(old).eq(contents(new)) {
        return None;
    }
    let name = |block: &Block<'_>| block.value["name"].as_str().unwrap_or("?").to_owned();
    let find = |level: &Level<'_, '_>, block| {
        level
            .iter()
            .find(|(other, _)| name(other) == name(block))
            .map(|(_, content)| content.clone())
    };
    let went = old.iter().filter_map(|(block, content)| match find(new, block) {
        None => Some(format!("tool {} removed", name(block))),
        Some(now) => (now != *content).then(|| format!("tool {} changed", name(block))),
    });
    let came = new
        .iter()
        .filter(|(block, _)| find(old, block).is_none())
        .map(|(block, _)| format!("tool {} added", name(block)));
    let changes: Vec<String> = went.chain(came).collect();
    let detail = match changes.len() {
        0 => "the tools changed their order".into(),
        1..=3 => changes.join(", "),
        all => format!("{}, and {} more", changes[..3].join(", "), all - 3),
    };
    let shown = |level: &Level<'_, '_>| {
        level.iter().map(|(block, _)| format!("{:#}\n", block.value)).collect()
    };
    Some(RequestChange {
        cause: MissCause::Tools,
        detail,
        is_certain: true,
        texts: Some((shown(old), shown(new))),
    })
}

fn system(old: &Level<'_, '_>, new: &Level<'_, '_>) -> Option<RequestChange> {
    let at = (0..old.len().max(new.len()))
        .find(|&at| old.get(at).map(|(_, c)| c) != new.get(at).map(|(_, c)| c))?;
    let [before, after] = [old, new].map(|level| level.get(at).map(|(block, _)| *block));
    let detail = format!("{} changed; the tools hit", changed_part(before, after)?);
    Some(RequestChange {
        cause: MissCause::System,
        detail,
        is_certain: true,
        texts: Some((shown(before), shown(after))),
    })
}

fn messages(old: &Level<'_, '_>, new: &Level<'_, '_>) -> Option<RequestChange> {
    let at =
        (0..old.len()).find(|&at| new.get(at).is_none_or(|(_, content)| *content != old[at].1))?;
    let (before, after) = (old[at].0, new.get(at).map(|(block, _)| *block));
    let moved_to = new
        .iter()
        .skip(at)
        .find(|(_, content)| *content == old[at].1)
        .map(|(block, _)| block.place);
    let what = match moved_to {
        Some(place) => {
            format!("{} moved from {} to {place}", changed_part(Some(before), None)?, before.place)
        }
        None => format!("{} changed in {}", changed_part(Some(before), after)?, before.place),
    };
    let is_sized = new.iter().all(|(block, _)| block.value["type"] != UNRESOLVED);
    let following = new.iter().skip(at).map(|(block, _)| json_length(block.value)).sum::<usize>();
    let size = if is_sized {
        format!(", with {} bytes from there on", count(following))
    } else {
        String::new()
    };
    let detail = format!("{what}{size}; tools and system hit");
    Some(RequestChange {
        cause: MissCause::Messages,
        detail,
        is_certain: true,
        texts: Some((shown(Some(before)), shown(after))),
    })
}

fn shown(block: Option<&Block<'_>>) -> String {
    block.map_or(String::new(), |block| text::of_block(block.value) + "\n")
}

/// The first section, listing entry or reminder in which two blocks differ.
fn changed_part(old: Option<&Block<'_>>, new: Option<&Block<'_>>) -> Option<String> {
    let split = |block: Option<&Block<'_>>| {
        let body = match block? {
            Block { place: Position::System(_), value, .. } => {
                json!({"system": [value], "messages": []})
            }
            Block { role, value, .. } => json!({"messages": [{"role": role, "content": [value]}]}),
        };
        Some(parts::by_source(&Request::from_value(body).ok()?))
    };
    let [before, after] = [old, new].map(|block| split(block).unwrap_or_default());
    let lacks = |parts: &[parts::Part], part: &parts::Part| {
        !parts.iter().any(|other| other.name == part.name && other.text == part.text)
    };
    let mut differing = before
        .iter()
        .filter(|part| lacks(&after, part))
        .chain(after.iter().filter(|part| lacks(&before, part)));
    let known = differing.find(|part| !matches!(part.kind, PartKind::Unknown | PartKind::Framing));
    let place = old.or(new)?.place;
    Some(known.map_or_else(
        || if let Position::System(_) = place { place.to_string() } else { "a message".into() },
        parts::Part::label,
    ))
}
