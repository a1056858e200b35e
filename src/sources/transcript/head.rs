//! What the first rows of a transcript say about where it belongs.

use std::ops::ControlFlow;
use std::path::Path;

use jiff::Timestamp;

use super::row::{RowKind, RowSummary};
use super::{layout, records};

/// The working folder in which the conversation began.
pub fn folder(transcript: &Path) -> Option<String> {
    first(transcript, |row| row.folder())
}

pub fn time(transcript: &Path) -> Option<Timestamp> {
    first(transcript, |row| row.time())
}

pub fn git_branch(transcript: &Path) -> Option<String> {
    first(transcript, |row| row.git_branch())
}

/// The slug of the project whose memory the conversation had. A worktree has its repository's.
pub fn memory_slug(transcript: &Path) -> Option<String> {
    first(transcript, |row| {
        let (before, _) = row.skimmed_attachment().split_once("/memory/")?;
        Some(before.rsplit_once("/projects/")?.1.to_owned())
    })
}

/// Old versions kept a subagent's file beside the conversation's, where its path does not say whose it is.
pub fn session_id(transcript: &Path) -> String {
    let is_loose = layout::is_loose_subagent(transcript);
    let recorded = if is_loose { first(transcript, |row| row.session_id()) } else { None };
    recorded.unwrap_or_else(|| layout::session_id(transcript))
}

/// Looks no further than the first reply. A file that cannot be read is reported by whoever wants all of it.
fn first<T>(transcript: &Path, read: impl Fn(&RowSummary<'_>) -> Option<T>) -> Option<T> {
    let mut found = None;
    let file = fs_err::File::open(transcript).ok()?;
    let visited = records::each(file, |record| {
        let line = String::from_utf8_lossy(record.bytes);
        let row = RowSummary::parse(&line)?;
        found = read(&row);
        let is_done = found.is_some() || row.kind() == RowKind::Assistant;
        Some(if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    });
    visited.ok().and(found)
}
