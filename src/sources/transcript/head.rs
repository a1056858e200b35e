//! What the first rows of a transcript say about where it belongs.

use std::ops::ControlFlow;
use std::path::Path;

use super::row::{RowKind, RowSummary};
use super::{layout, records};

/// The working folder in which the conversation began.
pub fn folder(transcript: &Path) -> Option<String> {
    first(transcript, |row| row.folder())
}

/// Old versions kept a subagent's file beside the conversation's, where its path does not say whose it is.
pub fn session_id(transcript: &Path) -> String {
    let is_loose = layout::is_loose_subagent(transcript);
    let recorded = if is_loose { first(transcript, |row| row.session_id()) } else { None };
    recorded.unwrap_or_else(|| layout::session_id(transcript))
}

/// Looks no further than the first reply. A file that cannot be read is reported by whoever wants all of it.
fn first(transcript: &Path, read: impl Fn(&RowSummary<'_>) -> Option<String>) -> Option<String> {
    let mut found = None;
    let file = fs_err::File::open(transcript).ok()?;
    let visited = records::each(file, |record| {
        let row = RowSummary::parse(record.bytes)?;
        found = read(&row);
        let is_done = found.is_some() || row.kind() == RowKind::Assistant;
        Some(if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    });
    visited.ok().and(found)
}
