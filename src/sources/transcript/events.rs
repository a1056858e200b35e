//! What a transcript shows between two requests, for a miss that nothing explains.

use std::io::{Read, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};
use std::path::Path;

use super::records;
use super::row::{Row, RowEvent};
use crate::support::error::Result;
use crate::support::numbers::MIB;

const EVENTS_NAMED: usize = 5;
/// Of a longer stretch, only the end is read.
const BYTES_READ: u64 = 8 * MIB;

/// The last few events within these bytes, in order and each once.
pub fn between(path: &Path, bytes: Range<u64>, is_sidechain: bool) -> Result<Vec<String>> {
    let start = bytes.start.max(bytes.end.saturating_sub(BYTES_READ));
    let mut file = fs_err::File::open(path)?;
    file.seek(SeekFrom::Start(start))?;
    let mut events = Vec::new();
    records::each(file.take(bytes.end.saturating_sub(start)), |record| {
        let row = Row::parse(record.bytes)?;
        if is_sidechain || !row.is_sidechain() {
            for event in row.events().into_iter().map(describe) {
                events.retain(|earlier| *earlier != event);
                events.push(event);
                events.drain(..events.len().saturating_sub(EVENTS_NAMED));
            }
        }
        Some(ControlFlow::Continue(()))
    })?;
    Ok(events)
}

fn describe(event: RowEvent<'_>) -> String {
    match event {
        RowEvent::Prompt => "a prompt".into(),
        RowEvent::Command(name) => format!("the command {name}"),
        RowEvent::ToolCall(name) => format!("a call of {name}"),
        RowEvent::ToolResult => "a tool result".into(),
        RowEvent::Image => "an image".into(),
        RowEvent::Attachment(id) => format!("the attachment {id}"),
        RowEvent::Notice(kind) => format!("the notice {kind}"),
        RowEvent::ApiError => "an API error".into(),
    }
}
