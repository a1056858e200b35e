//! An instruction file as Claude Code reads it: its front matter, sections, imports and links.
//! Every range is in bytes of the whole text, as it is stored.

pub mod front_matter;
pub mod links;
pub mod outline;

use std::ops::Range;

use pulldown_cmark::{Event, Parser};

/// What follows the front matter, as CommonMark.
fn events(text: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    let start = front_matter::body_start(text);
    let events = Parser::new(&text[start..]).into_offset_iter();
    events.map(move |(event, range)| (event, start + range.start..start + range.end))
}

pub fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// The whole lines that a range touches.
pub fn lines_around(text: &str, range: &Range<usize>) -> Range<usize> {
    let start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
    let rest = &text[range.end..];
    let end = match rest.find('\n') {
        _ if text[range.clone()].ends_with('\n') => range.end,
        Some(at) => range.end + at + 1,
        None => text.len(),
    };
    start.max(front_matter::body_start(text)).min(range.start)..end
}

/// Joins two texts so that the second starts a block of its own.
pub fn append_block(text: &mut String, block: &str, line_end: &str) {
    let is_empty = text[front_matter::body_start(text)..].trim().is_empty();
    if !is_empty && !block.is_empty() {
        if !text.ends_with('\n') {
            *text += line_end;
        }
        if text.lines().next_back().is_some_and(|last| !last.trim().is_empty()) {
            *text += line_end;
        }
    }
    *text += block;
}
