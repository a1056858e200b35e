//! The billed size of a conversation's first request.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{find, lines};
use crate::request::usage::{Tokens, Usage};
use crate::support::error::Result;

#[derive(Debug, Serialize)]
pub struct Start {
    pub file: PathBuf,
    pub start_tokens: u64,
    pub usage: Tokens,
    pub host: Option<String>,
    pub model: Option<String>,
    pub time: Option<String>,
    /// Bad lines ahead of the first reply, one of which may have been an earlier reply.
    pub skipped_lines: usize,
}

/// Whether a row is part of a reply that the API billed, in the conversation that its file is for.
pub(super) fn is_own_reply(row: &Value, is_subagent: bool) -> bool {
    row["type"] == "assistant"
        && row["message"]["model"] != "<synthetic>"
        && (is_subagent || row["isSidechain"] != true)
}

/// `None` when the transcript has no billed reply.
pub fn read(path: &Path) -> Result<Option<Start>> {
    let (mut start, is_subagent) = (None, find::is_subagent(path));
    let skipped_lines = lines::each_row(path, |row| {
        let usage = Usage::deserialize(&row["message"]["usage"]).unwrap_or_default().tokens();
        if !is_own_reply(&row, is_subagent) || usage.prompt() == 0 {
            return ControlFlow::Continue(());
        }
        let [host, model, time] = [&row["version"], &row["message"]["model"], &row["timestamp"]]
            .map(|v| v.as_str().map(str::to_owned));
        start = Some(Start {
            file: path.into(),
            start_tokens: usage.prompt(),
            usage,
            host,
            model,
            time,
            skipped_lines: 0,
        });
        ControlFlow::Break(())
    })?;
    Ok(start.map(|start| Start { skipped_lines, ..start }))
}
