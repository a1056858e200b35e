//! The billed size of a conversation's first request.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::{layout, row};
use crate::request::origin::Origin;
use crate::request::usage::Tokens;
use crate::support::error::Result;

#[derive(Debug)]
pub struct Start {
    pub file: PathBuf,
    pub start_tokens: u64,
    pub usage: Tokens,
    pub origin: Origin,
    /// As the transcript writes it.
    pub time: Option<String>,
    /// Damaged lines ahead of the first reply, one of which may have been an earlier reply.
    pub skipped_lines: usize,
}

/// `None` when the transcript has no billed reply.
pub fn read(path: &Path) -> Result<Option<Start>> {
    let is_subagent = layout::is_subagent(path);
    let mut first_reply = None;
    let skipped_lines = row::read_each(path, |row| {
        let is_billed = row.usage().is_some_and(|usage| usage.context().prompt() > 0);
        if is_billed && row.is_own_reply(is_subagent) {
            first_reply = Some(row);
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    })?;
    let Some(reply) = first_reply else { return Ok(None) };
    let usage = reply.usage().unwrap_or_default().context();
    Ok(Some(Start {
        file: path.into(),
        start_tokens: usage.prompt(),
        usage,
        origin: reply.origin(),
        time: reply.timestamp().map(str::to_owned),
        skipped_lines,
    }))
}
