//! Goes back into a transcript for the two requests of a miss, and reads no more of them than it must.

use std::collections::HashMap;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use fs_err::File;
use serde_json::{Value, json};

use super::messages::{FoundMessages, Search};
use super::rebuild::{self, MessageHashes};
use super::row::{RequestRow, Row, Shape};
use crate::cache::cause::{self, RequestChange};
use crate::cache::miss::Difference;
use crate::request::Request;
use crate::sources::ids::short_id;

/// How many differing messages are read, to tell a block that moved from one that changed.
const MESSAGES_READ: usize = 16;

/// A message without a blob takes a pass over the whole file, so only this many misses get one.
const SEARCHES_PER_FILE: usize = 20;

/// Where a row is in its file.
#[derive(Clone, Copy)]
pub struct RowBytes {
    pub offset: u64,
    pub length: usize,
}

/// Where the rows are that record requests, by the [`short_id`] of their id or hash.
#[derive(Default)]
pub struct RowIndex {
    pub requests: HashMap<u64, RowBytes>,
    pub shapes: HashMap<u64, RowBytes>,
    pub blobs: HashMap<u64, RowBytes>,
}

/// Explains the misses of one transcript.
pub struct Explainer<'a> {
    path: &'a Path,
    index: RowIndex,
    with_diffs: bool,
    searches_made: usize,
}

impl<'a> Explainer<'a> {
    pub fn new(path: &'a Path, index: RowIndex, with_diffs: bool) -> Self {
        Self { path, index, with_diffs, searches_made: 0 }
    }

    /// Takes the short ids of two requests. `None` when they cannot be read or do not differ.
    pub fn compare(&mut self, old_id: u64, new_id: u64) -> Option<Difference> {
        let file = &mut File::open(self.path).ok()?;
        let old_row = read_request(file, *self.index.requests.get(&old_id)?)?;
        let new_row = read_request(file, *self.index.requests.get(&new_id)?)?;

        // The messages cost the most to read, so everything else is compared first.
        let mut old_body = self.body_without_messages(file, &old_row, &new_row)?;
        let mut new_body = self.body_without_messages(file, &new_row, &old_row)?;
        if let Some(change) = self.change_between(old_body.clone(), new_body.clone(), 0)
            && change.is_certain
        {
            return Some(Difference::Found(change));
        }

        // Only what follows the messages that they surely share is read, or each miss would cost
        // as much as the whole conversation is long.
        let kept = self.kept_in_common(file, &old_row, &new_row);
        let old_hashes = self.hashes_from(file, &old_row, kept);
        let new_hashes = self.hashes_from(file, &new_row, kept);
        let equal = old_hashes.iter().zip(&new_hashes).take_while(|(old, new)| old == new).count();
        let shared = kept + equal;
        let old_rest = &old_hashes[equal..];
        let new_rest = &new_hashes[equal..];
        // After a rewind the old ending is gone, and a single new prompt stands in its place.
        if shared > 1 && new_rest.len() < old_rest.len() && new_rest.len() <= 2 {
            return Some(Difference::Rewound);
        }
        if !old_rest.is_empty() {
            let wanted =
                first(old_rest, MESSAGES_READ).iter().chain(first(new_rest, MESSAGES_READ));
            let messages = self.read_messages(file, &wanted.collect::<Vec<_>>())?;
            // One more is left as a placeholder, which shows that the request goes on.
            old_body["messages"] = messages.list(first(old_rest, MESSAGES_READ + 1));
            new_body["messages"] = messages.list(first(new_rest, MESSAGES_READ + 1));
        }
        self.change_between(old_body, new_body, shared).map(Difference::Found)
    }

    /// How many messages both requests have kept from one earlier request. They may share more.
    fn kept_in_common(&self, file: &mut File, old: &RequestRow, new: &RequestRow) -> usize {
        let span = |row: &RequestRow| self.index.requests.get(&short_id(&row.id)).copied();
        let mut kept = old.message_count().min(new.message_count());
        let Some((mut one, mut other)) = span(old).zip(span(new)) else { return 0 };
        while one.offset != other.offset && kept > 0 {
            let later = if one.offset > other.offset { &mut one } else { &mut other };
            let Some(row) = read_request(file, *later) else { return 0 };
            let Some(base) = self.base_span(&row) else { return 0 };
            kept = kept.min(row.keep.into());
            *later = base;
        }
        kept
    }

    /// A base always comes earlier, which also rules out a loop.
    fn base_span(&self, row: &RequestRow) -> Option<RowBytes> {
        let own = self.index.requests.get(&short_id(&row.id))?;
        let base = self.index.requests.get(&short_id(row.base.as_ref()?))?;
        (base.offset < own.offset).then_some(*base)
    }

    fn hashes_from(&self, file: &mut File, row: &RequestRow, first_message: usize) -> Vec<String> {
        let mut hashes = MessageHashes::new(row, first_message);
        let mut base = self.base_span(row);
        while !hashes.is_full()
            && let Some(row) = base.and_then(|span| read_request(file, span))
        {
            hashes.fill_from(&row);
            base = self.base_span(&row);
        }
        hashes.list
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

    /// The bodies' messages begin with the one at `first_message`.
    fn change_between(
        &self,
        old_body: Value,
        new_body: Value,
        first_message: usize,
    ) -> Option<RequestChange> {
        let old = Request::from_value(old_body).ok()?;
        let new = Request::from_value(new_body).ok()?;
        let mut change = cause::between_excerpts(&old, &new, first_message)?;
        if !self.with_diffs {
            change.texts = None;
        }
        Some(change)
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

fn first(hashes: &[String], count: usize) -> &[String] {
    &hashes[..count.min(hashes.len())]
}

fn read_request(file: &mut File, span: RowBytes) -> Option<RequestRow> {
    RequestRow::parse(&read_line(file, span)?)
}

fn read_row(file: &mut File, span: RowBytes) -> Option<Row> {
    Row::parse(&read_line(file, span)?)
}

fn read_line(file: &mut File, span: RowBytes) -> Option<Vec<u8>> {
    file.seek(SeekFrom::Start(span.offset)).ok()?;
    let mut bytes = vec![0; span.length];
    file.read_exact(&mut bytes).ok()?;
    Some(bytes)
}
