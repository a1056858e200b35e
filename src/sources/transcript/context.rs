//! What enters a conversation's context between its replies, in the order of its transcript.

use std::ops::ControlFlow;
use std::path::Path;

use serde_json::Value;

use super::row::{Row, RowKind, RowSummary, Shape, snapshot_system, snapshot_tool};
use super::{records, skim};
use crate::request::{blocks, json_length, text_of};
use crate::support::error::Result;

pub enum Entry<'a> {
    /// It comes again whenever it changes.
    Opening(Opening),
    Attachment {
        id: &'a str,
        text: &'a str,
    },
    /// The content of a prompt, a tool result or a summary.
    Message(&'a Value),
    Compaction {
        is_automatic: bool,
    },
}

/// What stands ahead of the messages. The sizes are in bytes.
#[derive(Clone, Default)]
pub struct Opening {
    pub tools: Vec<SentTool>,
    pub system_bytes: usize,
}

#[derive(Clone)]
pub struct SentTool {
    pub name: String,
    pub bytes: usize,
    pub description_bytes: usize,
    pub is_deferred: bool,
}

/// `visit` also gets the entry's place in the file. The scan has already reported damaged lines.
pub fn read(path: &Path, mut visit: impl FnMut(u64, Entry<'_>)) -> Result<()> {
    let mut buffer = Vec::new();
    let mut has_shapes = false;
    records::each(fs_err::File::open(path)?, |record| {
        let summary = RowSummary::parse(skim::without_long_strings(record.bytes, &mut buffer))?;
        let mut visit = |entry: Entry<'_>| visit(record.offset, entry);
        match summary.kind() {
            RowKind::System if summary.is_compact_boundary() => {
                let is_automatic = Row::parse(record.bytes)?.is_automatic_compaction();
                visit(Entry::Compaction { is_automatic });
            }
            RowKind::User => visit(Entry::Message(Row::parse(record.bytes)?.content())),
            RowKind::Shape => {
                has_shapes = true;
                let shape = Row::parse(record.bytes)?.into_shape().unwrap_or_default();
                visit(Entry::Opening(Opening::from_shape(&shape)));
            }
            RowKind::Attachment => {
                let row = Row::parse(record.bytes)?;
                if !row.is_prompt_snapshot() {
                    visit(Entry::Attachment {
                        id: row.attachment_id(),
                        text: &row.attachment_text(),
                    });
                } else if !has_shapes && row.snapshot_has_tools() {
                    visit(Entry::Opening(Opening::from_snapshot(&row.into_snapshot())));
                }
            }
            _ => {}
        }
        Some(ControlFlow::Continue(()))
    })?;
    Ok(())
}

impl Opening {
    fn from_shape(shape: &Shape) -> Self {
        let system = blocks(shape.system.as_ref()).iter().filter_map(text_of);
        Self {
            tools: blocks(shape.tools.as_ref()).iter().map(SentTool::new).collect(),
            system_bytes: system.map(str::len).sum(),
        }
    }

    fn from_snapshot(snapshot: &Shape) -> Self {
        let tools = blocks(snapshot.tools.as_ref()).iter().map(snapshot_tool);
        let system = snapshot.system.as_ref().and_then(snapshot_system);
        Self {
            tools: tools.map(|tool| SentTool::new(&tool)).collect(),
            system_bytes: system.map_or(0, |system| system.len()),
        }
    }

    pub fn tool(&self, name: &str) -> Option<&SentTool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// A deferred tool's definition is outside the context.
    pub fn loaded_tool_bytes(&self) -> usize {
        self.tools.iter().filter(|tool| !tool.is_deferred).map(|tool| tool.bytes).sum()
    }
}

impl SentTool {
    fn new(tool: &Value) -> Self {
        Self {
            name: tool["name"].as_str().unwrap_or_default().to_owned(),
            bytes: json_length(tool),
            description_bytes: tool["description"].as_str().map_or(0, str::len),
            is_deferred: tool["defer_loading"] == true,
        }
    }
}
