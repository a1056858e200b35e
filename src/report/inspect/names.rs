//! What the things in a request are called in a report.

use crate::analysis::inspect::{Group, Inspection, Thing, ThingKind};
use crate::report::sizes::repeats;
use crate::request::calls::{Call, Subject, SubjectKind};
use crate::request::parts::{Part, PartKind, TOOL_CALLS};
use crate::support::numbers::plural;

/// `width` is how many characters a path or a command may take.
pub fn of_thing(inspection: &Inspection, thing: &Thing, width: usize) -> String {
    let part = &inspection.parts[thing.place.part].part;
    match &thing.kind {
        ThingKind::Item { call, call_count } => {
            let name = of_call(call, width);
            let name = if part.name == TOOL_CALLS { format!("the input of {name}") } else { name };
            if *call_count > 1 { format!("{name} ({call_count} times)") } else { name }
        }
        ThingKind::OtherItems { call_count, is_whole_part } => {
            let other = if *is_whole_part { "" } else { "other " };
            match part.kind {
                PartKind::ToolResult => {
                    plural(*call_count, &format!("{other}{} result", part.name))
                }
                PartKind::Image => format!("{other}{}s", part.name),
                _ => plural(*call_count, &format!("{other}tool call")),
            }
        }
        ThingKind::Part => of_whole_part(part, width),
        ThingKind::Group { group, members } => of_group(group, *members),
    }
}

fn of_whole_part(part: &Part, width: usize) -> String {
    match (part.kind, part.name.as_str()) {
        (PartKind::History, "user") => "the prompts".into(),
        (PartKind::History, "assistant") => "the model's replies".into(),
        (PartKind::History, name) => format!("the model's {name}"),
        (PartKind::Image, name) => format!("{name}s"),
        (PartKind::ToolResult, name) => format!("{name} results"),
        (PartKind::Tool | PartKind::DeferredTool, name) => format!("the definition of {name}"),
        (PartKind::Instructions, _) => of_part(part, width),
        (PartKind::Unknown, "unknown") => "text of unknown source".into(),
        (PartKind::Unknown, name) => name.into(),
        _ if part.repeats > 0 => format!("{} ({})", part.label(), repeats(part)),
        _ => part.label(),
    }
}

fn of_group(group: &Group, members: usize) -> String {
    let usage = |is_unused| if is_unused { "never used" } else { "in use" };
    match *group {
        Group::Server { ref name, is_unused: true } => format!("MCP server {name}, never called"),
        Group::Server { ref name, is_unused: false } => format!("MCP server {name}"),
        Group::Listed { kind, is_built_in, is_unused } => {
            let origin = if is_built_in { "built-in " } else { "" };
            let noun = format!("{origin}{}", kind.label());
            format!("{}, {}", plural(members, &noun), usage(is_unused))
        }
        Group::SystemPrompt => "the system prompt".into(),
        Group::Reminders => "reminders and listings".into(),
    }
}

pub fn of_part(part: &Part, width: usize) -> String {
    if part.kind == PartKind::Instructions { end_of(&part.name, width) } else { part.name.clone() }
}

/// Under a part that is named after the tool, the subject is enough.
pub fn of_item(part: &Part, call: &Call, width: usize) -> String {
    match &call.subject {
        Some(subject) if call.tool == part.name => of_subject(subject, width),
        _ => of_call(call, width),
    }
}

fn of_call(call: &Call, width: usize) -> String {
    match &call.subject {
        Some(subject) => format!("{} {}", call.tool, of_subject(subject, width)),
        None => call.tool.clone(),
    }
}

/// A path is cut at the front, since its end is what tells it from the others.
fn of_subject(subject: &Subject, width: usize) -> String {
    if subject.kind == SubjectKind::File {
        end_of(&subject.name, width)
    } else {
        start_of(&subject.name, width)
    }
}

fn start_of(text: &str, width: usize) -> String {
    if text.chars().count() <= width {
        return text.into();
    }
    text.chars().take(width - 1).chain(['…']).collect()
}

fn end_of(text: &str, width: usize) -> String {
    let length = text.chars().count();
    if length <= width {
        return text.into();
    }
    ['…'].into_iter().chain(text.chars().skip(length - (width - 1))).collect()
}
