//! What the things in a request are called in a report.

use crate::analysis::inspect::{Inspection, Thing, ThingGroup, ThingKind, UseSoFar};
use crate::report::sizes::repeats;
use crate::request::calls::{Subject, SubjectKind, ToolCall};
use crate::request::parts::{Part, PartKind, TOOL_CALLS};
use crate::support::numbers::plural;
use crate::support::text::{end_of, start_of};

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
        (PartKind::Hook, name) => format!("the output of your hook {name}"),
        (PartKind::Instructions, _) => of_part(part, width),
        (PartKind::Unknown, "unknown") => "text of unknown source".into(),
        (PartKind::Unknown, name) => name.into(),
        _ if part.repeats > 0 => format!("{} ({})", part.label(), repeats(part)),
        _ => part.label(),
    }
}

fn of_group(group: &ThingGroup, members: usize) -> String {
    let words = |usage| match usage {
        UseSoFar::InUse => "in use",
        UseSoFar::NotHere => "not used here",
        UseSoFar::Never => "never used",
    };
    match *group {
        ThingGroup::Server { ref name, usage: UseSoFar::InUse } => format!("MCP server {name}"),
        ThingGroup::Server { ref name, usage } => format!("MCP server {name}, {}", words(usage)),
        ThingGroup::Listed { kind, is_built_in, usage } => {
            let origin = if is_built_in { "built-in " } else { "" };
            let noun = format!("{origin}{}", kind.label());
            format!("{}, {}", plural(members, &noun), words(usage))
        }
        ThingGroup::SystemPrompt => "the system prompt".into(),
        ThingGroup::Reminders => "reminders and listings".into(),
    }
}

pub fn of_part(part: &Part, width: usize) -> String {
    if part.kind == PartKind::Instructions { end_of(&part.name, width) } else { part.name.clone() }
}

/// Under a part that is named after the tool, the subject is enough.
pub fn of_item(part: &Part, call: &ToolCall, width: usize) -> String {
    match &call.subject {
        Some(subject) if call.tool == part.name => of_subject(subject, width),
        _ => of_call(call, width),
    }
}

fn of_call(call: &ToolCall, width: usize) -> String {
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
