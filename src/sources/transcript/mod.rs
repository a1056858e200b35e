//! Claude Code's transcripts. Their format is internal to the host, so unknown rows and keys are ignored.

mod explain;
pub mod find;
mod legacy;
pub mod lines;
mod messages;
pub mod rebuild;
pub mod scan;
pub mod start;

use std::io::Read;
use std::path::Path;

use crate::support::error::Result;

/// Whether a file is lines of rows, not one JSON document.
pub fn is_transcript(path: &Path) -> Result<bool> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl")) {
        return Ok(true);
    }
    // Looking into a pipe would use it up.
    if !fs_err::metadata(path)?.is_file() {
        return Ok(false);
    }
    let start = fs_err::File::open(path)?.take(1 << 20);
    let mut first = None;
    lines::each(start, |line| {
        first = line.and_then(|line| serde_json::from_slice::<serde_json::Value>(line.bytes).ok());
        std::ops::ControlFlow::Break(())
    })?;
    Ok(first.is_some_and(|row| row["type"].is_string() && row.get("sessionId").is_some()))
}
