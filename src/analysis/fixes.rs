//! The fix for a large part of a request, for a cache miss, and for a model without a price.

use crate::cache::cause::MissCause;
use crate::policy::fix::{Change, Fix, Rule, RuleKind, quoted_key};
use crate::policy::rewrite::rewrite;
use crate::policy::rules::{Target, TargetKind};
use crate::policy::{deferral, listing};
use crate::request::parts::{Part, PartKind};

/// A smaller part is not worth a fix.
const LARGE_PART_BYTES: usize = 1000;
/// Nearly every conversation needs these, so deferring them would only cost requests.
const EVERYDAY_TOOLS: [&str; 6] = ["Bash", "Edit", "Read", "Skill", "ToolSearch", "Write"];

pub fn for_part(part: &Part) -> Option<Fix> {
    if part.bytes < LARGE_PART_BYTES {
        return None;
    }
    if let Some(fix) = off_switch(part) {
        return Some(fix);
    }
    if setup_would_cut(part) {
        return Some(Fix::new(Change::Profile(None)));
    }
    let name = part.name.as_str();
    Some(match part.kind {
        PartKind::Tool if !EVERYDAY_TOOLS.contains(&name) => Fix::rule(RuleKind::DeferTool, name),
        PartKind::McpToolNames => Fix::rules(vec![Rule::hide_server_tools(name)]),
        PartKind::McpInstructions => Fix::rule(RuleKind::CapServer(400), name),
        PartKind::Skill => Fix::rule(RuleKind::CapSkill(160), name),
        PartKind::Agent => Fix::rule(RuleKind::HideAgent, name),
        PartKind::Instructions => Fix::manual("shorten it, or list it in claudeMdExcludes"),
        PartKind::Reminder if is_droppable(part) => Fix::rule(RuleKind::DropAttachment, name),
        PartKind::ToolResult => for_tool_result(part),
        PartKind::History | PartKind::Image => Fix::manual("/compact"),
        _ => return None,
    })
}

/// The setting that removes a part whole.
fn off_switch(part: &Part) -> Option<Fix> {
    match (part.kind, part.name.as_str()) {
        (PartKind::Tool, "Artifact") => Some(Fix::setting(&["enableArtifact"], false)),
        (PartKind::System, "memory") => Some(Fix::setting(&["autoMemoryEnabled"], false)),
        _ => None,
    }
}

fn setup_would_cut(part: &Part) -> bool {
    let kind = match part.kind {
        PartKind::Tool if deferral::shipped().lean.contains_key(&part.name) => return true,
        PartKind::Tool => TargetKind::Tool,
        PartKind::System => TargetKind::Section,
        PartKind::Skill => TargetKind::Skill,
        PartKind::Reminder => TargetKind::Attachment,
        _ => return false,
    };
    let rules = Target::new(kind, &part.name).rules().unwrap_or_default().rules;
    let entry = listing::Piece { name: None, text: &part.text };
    let text = if kind == TargetKind::Skill { entry.description() } else { &part.text };
    rewrite(text, &rules).fired.contains(&true)
}

/// A rule needs an id to name the reminder by, and a listing is cut entry by entry.
fn is_droppable(reminder: &Part) -> bool {
    reminder.repeats > 0 && reminder.has_id && listing::entry_kind(&reminder.name).is_none()
}

fn for_tool_result(part: &Part) -> Fix {
    let variable = match part.name.as_str() {
        "Bash" => "BASH_MAX_OUTPUT_LENGTH",
        "Read" => "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS",
        _ if part.server.is_some() => "MAX_MCP_OUTPUT_TOKENS",
        _ => return Fix::manual("/compact"),
    };
    Fix::manual(format!("lower {variable}"))
}

pub fn for_miss(cause: MissCause) -> Fix {
    Fix::manual(match cause {
        MissCause::Expired => {
            "Compact or finish before a break; `trimtab advise` says whether a 1-hour lifetime would pay."
        }
        MissCause::Model => {
            "Choose the model at the start, or switch right after /clear or /compact. A subagent can use another for free."
        }
        MissCause::Tools => {
            "Keep tool search on, and change deny rules and MCP servers between conversations."
        }
        MissCause::System => {
            "Change the system prompt, by a flag, a plugin or an upgrade, between conversations."
        }
        MissCause::Messages => {
            "Something rewrote the history: look for a hook, a plugin, a rewind or an upgrade at that time."
        }
        MissCause::Params => "Set effort, thinking and fast mode at the start of a conversation.",
        MissCause::Compaction => {
            "This is the price of compacting, which later requests earn back. /clear is cheaper when the task is done."
        }
        MissCause::Unknown => {
            "Nothing in the record explains it; `trimtab capture --live` records more."
        }
    })
}

/// A manual step, since only the user knows the amounts.
pub fn for_unpriced_model(model: &str) -> Fix {
    Fix::manual(format!(
        "Add to trimtab.toml: [prices.{}] with input, output and cache_read, in USD for a million tokens.",
        quoted_key(model)
    ))
}
