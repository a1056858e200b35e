//! Rebuilds a past request from the rows that Claude Code has written since 2.1.302.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::messages::{Search, as_blocks};
use super::{find, legacy, lines};
use crate::request::origin::{Class, Mode};
use crate::request::{Request, UNRESOLVED};
use crate::sources::captures::CaptureFacts;
use crate::sources::loaded::{LoadedRequest, Pick};
use crate::support::error::Result;

/// Stands for a message of a base request that is not in the file.
const UNKNOWN_HASH: &str = "";

/// An `api-request` row. Its messages are the first `keep` of request `base`, then `tail`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RequestRow {
    pub id: String,
    pub timestamp: Option<Timestamp>,
    version: Option<String>,
    pub query_source: String,
    pub shape_hash: String,
    pub params: Map<String, Value>,
    base: Option<String>,
    keep: u16,
    tail: Vec<String>,
    cache_control: Vec<Marker>,
}

#[derive(Debug, Deserialize)]
struct Marker {
    path: Vec<Value>,
    value: Value,
}

impl RequestRow {
    pub fn class(&self) -> Class {
        match self.query_source.as_str() {
            source if source.starts_with("agent:") => Class::Subagent,
            source
                if source.is_empty()
                    || source == "sdk"
                    || source.starts_with("repl_main_thread") =>
            {
                Class::Main
            }
            _ => Class::Side,
        }
    }
}

/// The requests of one transcript, without their text.
#[derive(Default)]
pub struct Recording {
    path: PathBuf,
    pub rows: Vec<RequestRow>,
    by_id: HashMap<String, usize>,
    usage: HashMap<String, Value>,
    mode: Option<Mode>,
    skipped_lines: usize,
}

impl Recording {
    pub fn read(path: &Path) -> Result<Self> {
        let mut recording = Self { path: path.into(), ..Self::default() };
        let mut malformed = 0;
        recording.skipped_lines = lines::each_row(path, |row| {
            if row["type"] == "api-request" {
                match RequestRow::deserialize(row) {
                    Ok(request) => recording.push(request),
                    Err(_) => malformed += 1,
                }
            } else if let (Some(id), Some(usage)) =
                (row["requestRef"].as_str(), row["message"].get("usage"))
            {
                recording.usage.insert(id.into(), usage.clone());
                recording.mode = row["entrypoint"].as_str().map(Mode::of_entry_point);
            }
            ControlFlow::Continue(())
        })? + malformed;
        Ok(recording)
    }

    pub fn of_rows(path: &Path, rows: impl Iterator<Item = RequestRow>) -> Self {
        let mut recording = Self { path: path.into(), ..Self::default() };
        rows.for_each(|row| recording.push(row));
        recording
    }

    fn push(&mut self, request: RequestRow) {
        self.by_id.insert(request.id.clone(), self.rows.len());
        self.rows.push(request);
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    /// The hashes of a request's messages, gathered back along its bases.
    pub fn hashes(&self, mut at: usize) -> Vec<String> {
        let mut wanted = usize::from(self.rows[at].keep) + self.rows[at].tail.len();
        let mut hashes = vec![UNKNOWN_HASH.to_owned(); wanted];
        while wanted > 0 {
            let row = &self.rows[at];
            let keep = usize::from(row.keep).min(wanted);
            hashes[keep..wanted]
                .iter_mut()
                .zip(&row.tail)
                .for_each(|(slot, hash)| slot.clone_from(hash));
            // A base always comes earlier, which also rules out a loop.
            let Some(base) =
                row.base.as_deref().and_then(|id| self.position(id)).filter(|&base| base < at)
            else {
                break;
            };
            (at, wanted) = (base, keep);
        }
        hashes
    }

    /// A subagent that forked from its conversation has that one's messages.
    fn files(&self) -> impl Iterator<Item = PathBuf> {
        [self.path.clone()].into_iter().chain(find::parent_of(&self.path))
    }

    fn shape(&self, hash: &str) -> Result<Value> {
        let mut shape = None;
        for path in self.files() {
            lines::each_row(&path, |mut row| {
                if row["type"] == "api-request-shape" && row["shapeHash"] == hash {
                    shape = Some(row["shape"].take());
                }
                if shape.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
        }
        Ok(shape.unwrap_or_default())
    }

    pub fn rebuild(&self, at: usize) -> Result<LoadedRequest> {
        let (row, hashes) = (&self.rows[at], self.hashes(at));
        let mut search = Search::new(&hashes);
        self.files().try_for_each(|path| search.look_in(&path))?;
        let unresolved: Vec<usize> =
            (0..hashes.len()).filter(|&at| !search.found.contains_key(&hashes[at])).collect();
        let message =
            |hash: &String| search.found.get(hash).cloned().unwrap_or_else(|| stand_in(hash));

        let shape = self.shape(&row.shape_hash)?;
        let mut body = row.params.clone();
        body.insert("messages".into(), hashes.iter().map(message).collect());
        body.extend(
            ["system", "tools"]
                .into_iter()
                .filter_map(|key| Some((key.to_owned(), shape.get(key)?.clone()))),
        );
        let mut body = Value::Object(body);
        row.cache_control.iter().for_each(|marker| _ = mark(&mut body, marker));

        let (time, host, usage) =
            (row.timestamp, row.version.clone(), self.usage.get(&row.id).cloned());
        let facts = CaptureFacts {
            time,
            host,
            usage,
            mode: self.mode,
            class: Some(row.class()),
            ..CaptureFacts::default()
        };
        let mut loaded = LoadedRequest::new(Request::from_value(body)?, facts);
        loaded.notes.push(format!(
            "rebuilt from the transcript: {} of {} messages verified by hash; the billing block is not recorded",
            hashes.len() - unresolved.len(),
            hashes.len()
        ));
        loaded.notes.extend(
            shape
                .is_null()
                .then(|| "the transcript lacks this request's tools and system prompt".into()),
        );
        loaded.notes.extend(
            (self.skipped_lines > 0)
                .then(|| format!("{} damaged lines were skipped", self.skipped_lines)),
        );
        let is_whole = unresolved.is_empty() && !shape.is_null();
        Ok(LoadedRequest {
            position: Some((at + 1, self.rows.len())),
            unresolved,
            is_whole,
            ..loaded
        })
    }
}

pub fn stand_in(hash: &str) -> Value {
    json!({"role": "user", "content": [{"type": UNRESOLVED, "hash": hash}]})
}

/// Puts a cache marker back. On the wire, a string that carries one becomes a text block.
fn mark(body: &mut Value, Marker { path, value }: &Marker) -> Option<()> {
    let mut node = body;
    for step in path {
        node = match step {
            Value::String(key) => node.get_mut(key)?,
            index => node.get_mut(usize::try_from(index.as_u64()?).ok()?)?,
        };
        if node.is_string() {
            *node = as_blocks(node).into();
        }
    }
    let block = if node.is_array() { node.as_array_mut()?.last_mut()? } else { node };
    block.as_object_mut()?.insert("cache_control".into(), value.clone());
    Some(())
}

pub fn loaded(path: &Path, pick: Pick) -> Result<Option<LoadedRequest>> {
    let recording = Recording::read(path)?;
    if recording.rows.is_empty() {
        return legacy::loaded(path, pick);
    }
    let classes: Vec<Class> = recording.rows.iter().map(RequestRow::class).collect();
    pick.among(&classes)?.map(|at| recording.rebuild(at)).transpose()
}
