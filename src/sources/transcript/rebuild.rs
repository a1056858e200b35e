//! Rebuilds a past request from the rows that Claude Code has written since 2.1.302.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::layout;
use super::messages::{Search, as_blocks};
use super::row::{self, CacheMarker, RequestRow, RowKind, Shape};
use crate::request::Request;
use crate::request::origin::{Mode, Origin};
use crate::request::usage::Usage;
use crate::sources::loaded::{LoadedRequest, RequestPosition};
use crate::support::error::Result;
use crate::support::numbers::{count, plural};

/// Stands for a message of a base request that is not in the file.
const UNKNOWN_HASH: &str = "";

/// The hashes of a request's messages, from some message on. They are filled in from the end, going
/// back from base to base.
pub(super) struct MessageHashes {
    pub list: Vec<String>,
    first_message: usize,
    /// The index of the first message that is filled in.
    filled_from: usize,
}

impl MessageHashes {
    pub fn new(request: &RequestRow, first_message: usize) -> Self {
        let filled_from = request.message_count();
        let list = vec![UNKNOWN_HASH.to_owned(); filled_from.saturating_sub(first_message)];
        let mut hashes = Self { list, first_message, filled_from };
        hashes.fill_from(request);
        hashes
    }

    pub fn fill_from(&mut self, row: &RequestRow) {
        let kept = usize::from(row.keep).min(self.filled_from);
        for (message, hash) in (kept..self.filled_from).zip(&row.tail) {
            if let Some(index) = message.checked_sub(self.first_message) {
                self.list[index].clone_from(hash);
            }
        }
        self.filled_from = kept;
    }

    pub fn is_full(&self) -> bool {
        self.filled_from <= self.first_message
    }
}

/// The requests of one transcript, without their text.
#[derive(Default)]
pub struct Recording {
    path: PathBuf,
    pub rows: Vec<RequestRow>,
    index_by_id: HashMap<String, usize>,
    usage_by_id: HashMap<String, Usage>,
    mode: Option<Mode>,
    skipped_lines: usize,
}

impl Recording {
    pub fn read(path: &Path) -> Result<Self> {
        let mut recording = Self { path: path.into(), ..Self::default() };
        let mut damaged_requests = 0;
        let damaged_lines = row::read_each(path, |row| {
            if row.kind() == RowKind::Request {
                match row.into_request() {
                    Some(request) => recording.push(request),
                    None => damaged_requests += 1,
                }
            } else if let Some(id) = row.request_ref() {
                recording.mode = row.mode().or(recording.mode);
                if let Some(usage) = row.usage() {
                    recording.usage_by_id.insert(id.into(), usage);
                }
            }
            ControlFlow::Continue(())
        })?;
        recording.skipped_lines = damaged_lines + damaged_requests;
        Ok(recording)
    }

    fn push(&mut self, request: RequestRow) {
        self.index_by_id.insert(request.id.clone(), self.rows.len());
        self.rows.push(request);
    }

    fn message_hashes(&self, mut index: usize) -> Vec<String> {
        let mut hashes = MessageHashes::new(&self.rows[index], 0);
        // A base always comes earlier, which also rules out a loop.
        while !hashes.is_full()
            && let Some(id) = &self.rows[index].base
            && let Some(&base) = self.index_by_id.get(id).filter(|base| **base < index)
        {
            index = base;
            hashes.fill_from(&self.rows[index]);
        }
        hashes.list
    }

    /// A subagent that forked from its conversation also has that one's messages.
    fn files_to_search(&self) -> Vec<PathBuf> {
        let mut files = vec![self.path.clone()];
        if let Some(parent) = layout::parent_transcript(&self.path) {
            files.push(parent);
        }
        files
    }

    fn find_shape(&self, hash: &str) -> Result<Option<Shape>> {
        for path in self.files_to_search() {
            let mut shape = None;
            row::read_each(&path, |row| {
                if row.kind() == RowKind::Shape && row.shape_hash() == Some(hash) {
                    shape = row.into_shape();
                    return ControlFlow::Break(());
                }
                ControlFlow::Continue(())
            })?;
            if shape.is_some() {
                return Ok(shape);
            }
        }
        Ok(None)
    }

    pub fn rebuild(&self, index: usize) -> Result<LoadedRequest> {
        let row = &self.rows[index];
        let hashes = self.message_hashes(index);
        let mut search = Search::new(&hashes);
        for path in self.files_to_search() {
            search.look_in(&path)?;
        }
        let shape = self.find_shape(&row.shape_hash)?;
        let has_shape = shape.is_some();

        let mut body =
            Value::Object(body(row, shape.unwrap_or_default(), search.found.list(&hashes)));
        for marker in &row.cache_control {
            if let Some(block) = marked_block(&mut body, marker) {
                block.insert("cache_control".into(), marker.value.clone());
            }
        }

        let origin = Origin { host: row.version.clone(), mode: self.mode, ..Origin::default() };
        let mut loaded = LoadedRequest::new(Request::from_value(body)?, origin);
        loaded.class = row.class();
        loaded.time = row.timestamp;
        loaded.usage = self.usage_by_id.get(&row.id).cloned();
        loaded.position = Some(RequestPosition { number: index + 1, total: self.rows.len() });
        loaded.unresolved =
            (0..hashes.len()).filter(|&message| !search.found.contains(&hashes[message])).collect();
        loaded.is_whole = has_shape && loaded.unresolved.is_empty();
        loaded.notes.push(format!(
            "rebuilt from the transcript: {} of {} verified by hash; the billing block is not recorded",
            count(hashes.len() - loaded.unresolved.len()),
            plural(hashes.len(), "message")
        ));
        if !has_shape {
            loaded.notes.push("the transcript lacks this request's tools and system prompt".into());
        }
        loaded.note_damaged_lines(self.skipped_lines);
        Ok(loaded)
    }
}

/// A request's body, still without its cache markers.
pub(super) fn body(row: &RequestRow, shape: Shape, messages: Value) -> Map<String, Value> {
    let mut body = row.params.clone();
    body.insert("messages".into(), messages);
    if let Some(system) = shape.system {
        body.insert("system".into(), system);
    }
    if let Some(tools) = shape.tools {
        body.insert("tools".into(), tools);
    }
    body
}

/// The block that a cache marker belongs on. A marked string is sent as a text block, so this makes it one.
fn marked_block<'a>(
    body: &'a mut Value,
    marker: &CacheMarker,
) -> Option<&'a mut Map<String, Value>> {
    let mut node = body;
    for step in &marker.path {
        node = match step {
            Value::String(key) => node.get_mut(key)?,
            index => node.get_mut(usize::try_from(index.as_u64()?).ok()?)?,
        };
        if node.is_string() {
            *node = as_blocks(node).into();
        }
    }
    match node {
        Value::Array(blocks) => blocks.last_mut()?.as_object_mut(),
        block => block.as_object_mut(),
    }
}
