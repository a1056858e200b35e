//! Goes back into a transcript for the two requests of a miss, and reads no more of them than it must.

use std::collections::HashMap;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use fs_err::File;
use serde_json::{Value, json};

use super::messages::{FoundMessages, Search};
use super::rebuild::{self, Recording};
use super::row::{RequestRow, Row, Shape};
use crate::cache::cause::{self, RequestChange};
use crate::cache::chain::Difference;
use crate::request::Request;
use crate::sources::ids::short_id;

/// How many differing messages are read, to tell a block that moved from one that changed.
const MESSAGES_READ: usize = 16;

/// A message without a blob takes a pass over the whole file, so only this many misses get one.
const SEARCHES_PER_FILE: usize = 20;

/// Where a row is in its file.
#[derive(Clone, Copy)]
pub struct Span {
    pub offset: u64,
    pub length: usize,
}

/// Where the rows are that record requests, by the [`short_id`] of their id or hash.
#[derive(Default)]
pub struct RowIndex {
    pub requests: HashMap<u64, Span>,
    pub shapes: HashMap<u64, Span>,
    pub blobs: HashMap<u64, Span>,
}

/// Explains the misses of one transcript.
pub struct Explainer<'a> {
    path: &'a Path,
    index: RowIndex,
    with_diffs: bool,
    /// Read when the first miss needs it.
    recording: Option<Recording>,
    searches_made: usize,
}

impl<'a> Explainer<'a> {
    pub fn new(path: &'a Path, index: RowIndex, with_diffs: bool) -> Self {
        Self { path, index, with_diffs, recording: None, searches_made: 0 }
    }

    /// Takes the short ids of two requests. `None` when they cannot be read or do not differ.
    pub fn compare(&mut self, old_id: u64, new_id: u64) -> Option<Difference> {
        let file = &mut File::open(self.path).ok()?;
        let old_row = read_request(file, *self.index.requests.get(&old_id)?)?;
        let new_row = read_request(file, *self.index.requests.get(&new_id)?)?;

        // The messages cost the most to read, so everything else is compared first.
        let mut old_body = self.body_without_messages(file, &old_row, &new_row)?;
        let mut new_body = self.body_without_messages(file, &new_row, &old_row)?;
        if let Some(change) = self.change_between(old_body.clone(), new_body.clone())
            && change.is_certain
        {
            return Some(Difference::Found(change));
        }

        let recording = self.recording(file);
        let old_hashes = recording.message_hashes(recording.index_of(&old_row.id)?);
        let new_hashes = recording.message_hashes(recording.index_of(&new_row.id)?);
        if is_rewind(&old_hashes, &new_hashes) {
            return Some(Difference::Rewound);
        }
        let messages = self.read_messages(file, &differing_hashes(&old_hashes, &new_hashes))?;
        old_body["messages"] = messages.list(&old_hashes);
        new_body["messages"] = messages.list(&new_hashes);
        self.change_between(old_body, new_body).map(Difference::Found)
    }

    /// Also leaves out the tools and system prompt if the other request has the same.
    fn body_without_messages(
        &self,
        file: &mut File,
        row: &RequestRow,
        other: &RequestRow,
    ) -> Option<Value> {
        let shape = if row.shape_hash == other.shape_hash {
            Shape::default()
        } else {
            let span = self.index.shapes.get(&short_id(&row.shape_hash))?;
            read_row(file, *span)?.into_shape().unwrap_or_default()
        };
        Some(Value::Object(rebuild::body(row, shape, json!([]))))
    }

    fn change_between(&self, old_body: Value, new_body: Value) -> Option<RequestChange> {
        let old = Request::from_value(old_body).ok()?;
        let new = Request::from_value(new_body).ok()?;
        let mut change = cause::between(&old, &new)?;
        if !self.with_diffs {
            change.texts = None;
        }
        Some(change)
    }

    fn recording(&mut self, file: &mut File) -> &Recording {
        self.recording.get_or_insert_with(|| {
            let mut spans: Vec<Span> = self.index.requests.values().copied().collect();
            spans.sort_by_key(|span| span.offset);
            let rows = spans.into_iter().filter_map(|span| read_request(file, span));
            Recording::from_rows(self.path, rows)
        })
    }

    fn read_messages(&mut self, file: &mut File, hashes: &[&String]) -> Option<FoundMessages> {
        let blob_span = |hash: &str| self.index.blobs.get(&short_id(hash)).copied();
        let without_blob = hashes.iter().copied().filter(|hash| blob_span(hash).is_none());
        let mut search = Search::new(without_blob);
        if self.with_diffs && !hashes.is_empty() && self.searches_made < SEARCHES_PER_FILE {
            self.searches_made += 1;
            search.look_in(self.path).ok()?;
        }
        let mut messages = search.found;
        for &hash in hashes {
            if let Some(blob) = blob_span(hash).and_then(|span| read_row(file, span)) {
                messages.insert(hash.clone(), blob.into_message());
            }
        }
        Some(messages)
    }
}

fn shared_length(old: &[String], new: &[String]) -> usize {
    old.iter().zip(new).take_while(|(old, new)| old == new).count()
}

/// After a rewind the old ending is gone, and a single new prompt stands in its place.
fn is_rewind(old: &[String], new: &[String]) -> bool {
    let shared = shared_length(old, new);
    shared > 1 && new.len() < old.len() && new.len() <= shared + 2
}

/// The first messages of both requests from where they part. Empty if `new` only extends `old`.
fn differing_hashes<'a>(old: &'a [String], new: &'a [String]) -> Vec<&'a String> {
    let shared = shared_length(old, new);
    if shared == old.len() {
        return Vec::new();
    }
    let from_old = old[shared..].iter().take(MESSAGES_READ);
    let from_new = new[shared..].iter().take(MESSAGES_READ);
    from_old.chain(from_new).collect()
}

fn read_request(file: &mut File, span: Span) -> Option<RequestRow> {
    RequestRow::parse(&read_line(file, span)?)
}

fn read_row(file: &mut File, span: Span) -> Option<Row> {
    Row::parse(&read_line(file, span)?)
}

fn read_line(file: &mut File, span: Span) -> Option<Vec<u8>> {
    file.seek(SeekFrom::Start(span.offset)).ok()?;
    let mut bytes = vec![0; span.length];
    file.read_exact(&mut bytes).ok()?;
    Some(bytes)
}
