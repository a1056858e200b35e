//! Approximates a request from a transcript that is too old to record its requests.

use std::ops::ControlFlow;
use std::path::Path;

use serde_json::{Value, json};

use super::row::{self, Row, RowKind, Shape};
use super::{layout, records, scan};
use crate::request::origin::{Class, Origin};
use crate::request::usage::Usage;
use crate::request::{Request, blocks};
use crate::sources::loaded::{LoadedRequest, Pick, RequestPosition};
use crate::support::error::{Failure, Result};

/// What a first pass over the file finds.
#[derive(Default)]
struct Outline {
    /// Where each reply is in the file. It stands for the request that it answered.
    reply_offsets: Vec<u64>,
    snapshot: Shape,
    skipped_lines: usize,
}

/// The messages that led to a reply, and what the reply says about their request.
#[derive(Default)]
struct LegacyRequest {
    messages: Vec<Value>,
    origin: Origin,
    usage: Option<Usage>,
}

pub fn load_request(path: &Path, pick: Pick) -> Result<Option<LoadedRequest>> {
    let outline = Outline::read(path)?;
    let total = outline.reply_offsets.len();
    if total == 0 {
        return Err(Failure::new("this transcript holds no request and no reply")
            .hint("name another conversation"));
    }
    let class = if layout::is_subagent(path) { Class::Subagent } else { Class::Main };
    let Some(index) = pick.among(&vec![class; total])? else { return Ok(None) };
    let exchange = LegacyRequest::read(path, outline.reply_offsets[index])?;

    let mut body = json!({"model": exchange.origin.model, "messages": exchange.messages});
    let system = outline.snapshot.system.as_ref().and_then(row::snapshot_system);
    let tools = outline.tools();
    let is_whole = system.is_some() && tools.is_some();
    let mut missing = vec!["cache breakpoints"];
    match system {
        Some(system) => body["system"] = system.into(),
        None => missing.extend(["system prompt", "most reminders"]),
    }
    match tools {
        Some(tools) => body["tools"] = blocks(Some(tools)).iter().map(row::snapshot_tool).collect(),
        None => missing.push("tools"),
    }

    let mut loaded = LoadedRequest::new(Request::from_value(body)?, exchange.origin);
    loaded.class = class;
    loaded.usage = exchange.usage;
    loaded.position = Some(RequestPosition { number: index + 1, total });
    loaded.is_whole = is_whole;
    loaded.notes.push(format!(
        "this transcript records no requests (Claude Code has done so since 2.1.302), so the request \
         was put together from the conversation and cannot be verified. Missing: {}",
        missing.join(", ")
    ));
    loaded.note_damaged_lines(outline.skipped_lines);
    Ok(Some(loaded))
}

impl Outline {
    fn read(path: &Path) -> Result<Self> {
        let mut outline = Self { reply_offsets: scan::reply_offsets(path)?, ..Self::default() };
        outline.skipped_lines = row::read_each(path, |row| {
            if row.is_prompt_snapshot() && outline.tools().is_none() {
                outline.snapshot = row.into_snapshot();
            }
            ControlFlow::Continue(())
        })?;
        Ok(outline)
    }

    fn tools(&self) -> Option<&Value> {
        self.snapshot.tools.as_ref().filter(|tools| !tools.is_null())
    }
}

impl LegacyRequest {
    fn read(path: &Path, reply_offset: u64) -> Result<Self> {
        let is_subagent = layout::is_subagent(path);
        let mut exchange = Self::default();
        records::each(fs_err::File::open(path)?, |record| {
            let row = Row::parse(record.bytes)?;
            if record.offset >= reply_offset {
                exchange.origin = row.origin();
                exchange.usage = row.usage();
                return Some(ControlFlow::Break(()));
            }
            if row.is_compact_boundary() {
                exchange.messages.clear();
            } else if is_subagent || !row.is_sidechain() {
                exchange.add_messages(&row);
            }
            Some(ControlFlow::Continue(()))
        })?;
        Ok(exchange)
    }

    fn add_messages(&mut self, row: &Row) {
        let message = |role: &str, content: &Value| json!({"role": role, "content": content});
        match row.kind() {
            RowKind::User => self.messages.push(message("user", row.content())),
            RowKind::Assistant => self.messages.push(message("assistant", row.content())),
            _ => self.messages.extend(row.rendered().map(|content| message("user", content))),
        }
    }
}
