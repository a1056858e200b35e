//! Reads a conversation's log. It has an entry on each line and is only added to, so two processes
//! that have the conversation open lose nothing of each other's.

use std::path::Path;

use serde::Deserialize;

use crate::cache::log::LogEntry;
use crate::support::error::{FailureKind, Result};
use crate::support::files;
use crate::support::format::Format;

#[derive(Deserialize)]
struct LogLine {
    #[serde(flatten)]
    entry: LogEntry,
}

/// Passes over a line that a crash has cut short.
pub fn read(path: &Path) -> Result<Vec<LogEntry>> {
    let text = files::read_optional(path)?.unwrap_or_default();
    let mut entries = Vec::new();
    for line in text.lines() {
        match Format::ConversationLog.parse_json(line) {
            Ok(LogLine { entry }) => entries.push(entry),
            Err(failure) if failure.kind == FailureKind::Version => {
                return Err(failure.within(path.display()));
            }
            Err(_) => {}
        }
    }
    Ok(entries)
}
