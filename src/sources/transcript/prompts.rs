//! The prompts that the user typed, as a transcript tells them from all else on the user's side.

use std::ops::ControlFlow;
use std::path::Path;

use memchr::memmem;
use serde_json::Value;

use super::records;
use crate::request::{blocks, text_of};
use crate::support::error::Result;

/// A row without any of these is none of those sought, and is not parsed.
const MARKS: [&str; 5] = [
    "\"human\"",
    "\"promptSource\"",
    "\"turnOrigin\"",
    "\"queued_command\"",
    "\"compact_boundary\"",
];

/// Those since the last compaction, oldest first, with any that a rewind took back.
pub fn since_compaction(transcript: &Path) -> Result<Vec<String>> {
    let marks = MARKS.map(memmem::Finder::new);
    let mut prompts = Vec::new();
    records::each(fs_err::File::open(transcript)?, |record| {
        if marks.iter().any(|mark| mark.find(record.bytes).is_some()) {
            let row = records::parse(record.bytes)?;
            if row["subtype"] == "compact_boundary" {
                prompts.clear();
            }
            prompts.extend(typed_prompt(&row));
        }
        Some(ControlFlow::Continue(()))
    })?;
    Ok(prompts)
}

fn typed_prompt(row: &Value) -> Option<String> {
    let queued = &row["attachment"];
    let is_queued = queued["type"] == "queued_command" && queued["commandMode"] == "prompt";
    let (about, content) =
        if is_queued { (queued, &queued["prompt"]) } else { (row, &row["message"]["content"]) };
    let texts: Vec<&str> = blocks(Some(content)).iter().filter_map(text_of).collect();
    // A prompt from `claude -p` or the SDK names no origin.
    let is_users = match about["origin"]["kind"].as_str() {
        Some(kind) => kind == "human",
        None => is_queued || row["promptSource"] == "sdk" || is_command_from_sdk(row, &texts),
    };
    let is_seen = about["isMeta"] != true && row["isSidechain"] != true;
    (is_users && is_seen && !texts.is_empty()).then(|| texts.join("\n"))
}

fn is_command_from_sdk(row: &Value, texts: &[&str]) -> bool {
    row["turnOrigin"] == "sdk" && texts.iter().any(|text| text.starts_with("<command-message>"))
}
