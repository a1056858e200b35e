//! Splits what the host injects into the messages: listings, instruction files and reminders.

use super::calls::{self, ToolCall};
use super::kind::PartKind;
use super::pieces::{CLOSE_TAG, OPEN_TAG, Split, TOOL_CALLS, escaped_length, paragraphs};
use super::{catalog, deliveries};
use crate::policy::deferral;
use crate::policy::listing::{self, MCP_INSTRUCTIONS};
use crate::policy::rules::TargetKind;

pub const INSTRUCTIONS: &str = "instructions";
const DATE: &str = "date";

const FILE_HEADING: &str = "Contents of ";

/// Attachments that no rules file describes, by their opening words.
const OPENINGS: [(&str, &str); 12] = [
    ("Codebase and user instructions", INSTRUCTIONS),
    ("Auto-memory is shown below", INSTRUCTIONS),
    (FILE_HEADING, INSTRUCTIONS),
    ("# MCP Server Instructions", MCP_INSTRUCTIONS),
    ("# Output Style:", "output_style"),
    ("# Environment", "environment"),
    ("You are powered by", "model"),
    ("Today's date is", DATE),
    ("<total_tokens>", "total_tokens_reminder"),
    ("New agent types are now", "agent_listing_delta"),
    ("The task tools haven't been", "task_reminder"),
    ("The TodoWrite tool hasn't been", "todo_reminder"),
];

/// Attachments of one paragraph: what follows them is something else.
const ONE_PARAGRAPH: [&str; 5] =
    ["environment", "model", DATE, "total_tokens_reminder", deferral::LIST];

fn recognise(text: &str) -> Option<&'static str> {
    let line = text.trim_start().lines().next()?;
    let by_anchor = OPENINGS.iter().find(|(anchor, _)| line.starts_with(anchor));
    let is_style_note = || line.contains(" output style is active.").then_some("output_style");
    by_anchor.map(|(_, id)| *id).or_else(|| catalog::attachment(line)).or_else(is_style_note)
}

/// What a hook printed or added opens with its event, and with what it matched.
fn hook_name(text: &str) -> Option<&str> {
    const LEAD_INS: [&str; 3] =
        ["hook success:", "hook additional context:", "hook blocking error"];
    let (name, rest) = text.trim_start().split_once(' ')?;
    LEAD_INS.iter().any(|words| rest.starts_with(words)).then_some(name)
}

/// One reminder with its tags, and what is between them.
pub fn tagged<'a>(split: &mut Split<'a>, whole: &'a str, inner: &'a str) {
    if attached_call(split, whole, inner) {
        return;
    }
    deliveries::split_out(split, whole, |split, other| {
        let inner = other.trim().trim_start_matches(OPEN_TAG).trim_end_matches(CLOSE_TAG).trim();
        // Old hosts put the instruction files inside the session context.
        let has_files = inner.contains("\n# claudeMd\n").then_some(INSTRUCTIONS);
        attachment(split, has_files.or_else(|| recognise(inner)), other, inner);
    });
}

/// Takes a reminder that stands for a tool call or for its result, and says whether this is one.
fn attached_call<'a>(split: &mut Split<'a>, whole: &'a str, inner: &'a str) -> bool {
    let first = split.pieces.len();
    let described = ToolCall::described_in(inner);
    let is_call = described.is_some();
    split.calls.extend(described);
    let is_last_call = |tool: &&str| split.calls.last().is_some_and(|call| call.tool == *tool);
    match calls::tool_answering_in(inner).filter(is_last_call) {
        Some(tool) => split.add_text(PartKind::ToolResult, tool, whole),
        None if is_call => split.add_text(PartKind::History, TOOL_CALLS, whole),
        None => return false,
    }
    split.assign_to_call(first, split.calls.len() - 1);
    true
}

/// A system message, where only blank lines divide one attachment from the next.
pub fn untagged<'a>(split: &mut Split<'a>, text: &'a str) {
    let mut start = 0;
    let mut end = 0;
    let mut current = None;
    for paragraph in paragraphs(text) {
        let opened = recognise(paragraph);
        let is_over = current.is_some_and(|id| ONE_PARAGRAPH.contains(&id));
        let is_next = opened != current && (opened.is_some() || is_over);
        if end > start && (is_next || hook_name(paragraph).is_some()) {
            attachment(split, current, &text[start..end], text[start..end].trim());
            start = end;
        }
        if start == end {
            current = opened;
        }
        end += paragraph.len();
    }
    attachment(split, current, &text[start..], text[start..].trim());
}

pub fn attachment<'a>(split: &mut Split<'a>, id: Option<&'a str>, whole: &'a str, inner: &'a str) {
    let first = split.pieces.len();
    match id {
        Some(INSTRUCTIONS) => instruction_files(split, whole),
        Some(MCP_INSTRUCTIONS) => server_instructions(split, whole),
        Some(deferral::LIST) => tool_names(split, whole),
        Some(DATE) => date(split, whole),
        Some(id) => match listing::entry_kind(id) {
            Some(TargetKind::Skill) => entries(split, id, PartKind::Skill, whole),
            Some(_) => entries(split, id, PartKind::Agent, whole),
            None => split.add_text(PartKind::Reminder, id, whole),
        },
        None if let Some(hook) = hook_name(inner) => split.add_text(PartKind::Hook, hook, whole),
        None => {
            let follows_date = split.pieces.last().is_some_and(|piece| piece.name == DATE);
            if !(follows_date && deliveries::moved_section(split, whole)) {
                split.add_unknown_reminder(opening_words(inner), whole);
            }
        }
    }
    let is_repeat = !split.reminders.insert(inner);
    if is_repeat && let Some(piece) = split.pieces.get_mut(first) {
        piece.repeat_bytes = Some(escaped_length(whole));
    }
}

/// What 0.2.0 moved out of the system prompt comes right after the date.
fn date<'a>(split: &mut Split<'a>, text: &'a str) {
    let (date, rest) = text.split_at(paragraphs(text).first().map_or(0, |first| first.len()));
    split.add_text(PartKind::Reminder, DATE, date);
    if !deliveries::moved_section(split, rest) {
        split.add_text(PartKind::Reminder, DATE, rest);
    }
}

fn opening_words(text: &str) -> String {
    let words = text.split_whitespace().take(5).collect::<Vec<_>>().join(" ");
    format!("\"{}…\"", &words[..words.floor_char_boundary(40)])
}

/// The text ahead of the first heading is the reminder's own.
fn add_under_headings<'a>(
    split: &mut Split<'a>,
    id: &'a str,
    kind: PartKind,
    pieces: Vec<listing::ListingPiece<'a>>,
) {
    for piece in pieces {
        match piece.name {
            Some(name) => split.add_text(kind, name, piece.text),
            None => split.add_text(PartKind::Reminder, id, piece.text),
        }
    }
}

/// A file as Claude Code puts it among the instructions.
pub fn with_file_heading(path: &str, content: &str) -> String {
    format!("{FILE_HEADING}{path}:\n\n{content}")
}

fn instruction_files<'a>(split: &mut Split<'a>, text: &'a str) {
    let files = listing::by_heading(text, |line| {
        let named = line.strip_prefix(FILE_HEADING)?.strip_suffix(':')?;
        let described = named.rsplit_once(" (").filter(|_| named.ends_with(')'));
        Some(described.map_or(named, |(path, _)| path)).filter(|path| path.contains(['/', '\\']))
    });
    add_under_headings(split, INSTRUCTIONS, PartKind::Instructions, files);
}

fn server_instructions<'a>(split: &mut Split<'a>, text: &'a str) {
    let servers = listing::servers(text, |server| split.servers.contains(server));
    add_under_headings(split, MCP_INSTRUCTIONS, PartKind::McpInstructions, servers);
}

fn tool_names<'a>(split: &mut Split<'a>, text: &'a str) {
    for line in text.split_inclusive('\n') {
        match listing::mcp_server(line) {
            Some(server) => {
                split.servers.insert(server);
                split.add_text(PartKind::McpToolNames, server, line);
            }
            None => split.add_text(PartKind::Reminder, deferral::LIST, line),
        }
    }
}

fn entries<'a>(split: &mut Split<'a>, id: &'a str, kind: PartKind, text: &'a str) {
    for piece in listing::pieces(text, &[]) {
        match piece.name {
            Some(name) => {
                // The line end after an entry is the listing's, so the last entry weighs what the others do.
                let end =
                    piece.text.find("\n</system-reminder>").unwrap_or(piece.text.trim_end().len());
                split.add_text(kind, name, &piece.text[..end]);
                split.add_text(PartKind::Reminder, id, &piece.text[end..]);
            }
            None => split.add_text(PartKind::Reminder, id, piece.text),
        }
    }
}
