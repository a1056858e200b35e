//! Goes back into a transcript for the two requests of a miss, and reads no more of them than it must.

use std::collections::HashMap;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::messages::Search;
use super::rebuild::{Recording, RequestRow, stand_in};
use super::scan::key;
use crate::cache::cause::{self, RequestChange};
use crate::cache::chain::Difference;
use crate::request::Request;

/// How many differing messages are read, to tell a block that moved from one that changed.
const MESSAGES_READ: usize = 16;

/// A message without a blob takes a pass over the file, so only this many diffs of one file get theirs.
const SEARCHES: usize = 20;

#[derive(Clone, Copy)]
pub struct Span {
    pub offset: u64,
    pub length: usize,
}

/// Where the rows are that record requests, by the key of their id or hash.
#[derive(Default)]
pub struct Index {
    pub requests: HashMap<u64, Span>,
    pub shapes: HashMap<u64, Span>,
    pub blobs: HashMap<u64, Span>,
    recording: Option<Recording>,
    searches: usize,
}

fn read<T: DeserializeOwned>(file: &mut fs_err::File, span: Span) -> Option<T> {
    file.seek(SeekFrom::Start(span.offset)).ok()?;
    let mut bytes = vec![0; span.length];
    file.read_exact(&mut bytes).ok()?;
    serde_json::from_slice(&bytes).ok()
}

impl Index {
    pub fn compare(
        &mut self,
        path: &Path,
        old: u64,
        new: u64,
        with_diffs: bool,
    ) -> Option<Difference> {
        let file = &mut fs_err::File::open(path).ok()?;
        let rows: [RequestRow; 2] =
            [read(file, *self.requests.get(&old)?)?, read(file, *self.requests.get(&new)?)?];
        let mut bodies = rows.each_ref().map(|row| Value::Object(row.params.clone()));
        for (body, row) in bodies.iter_mut().zip(&rows) {
            body["messages"] = json!([]);
            if rows[0].shape_hash != rows[1].shape_hash {
                let mut shape: Value = read(file, *self.shapes.get(&key(&row.shape_hash))?)?;
                ["tools", "system"].into_iter().for_each(|field| {
                    body[field] = shape
                        .pointer_mut(&format!("/shape/{field}"))
                        .map_or(Value::Null, Value::take)
                });
            }
        }
        let between = |bodies: &[Value; 2]| {
            let [old, new] = bodies.clone().map(|body| Request::from_value(body).ok());
            let change = cause::between(&old?, &new?)?;
            Some(RequestChange { texts: change.texts.filter(|_| with_diffs), ..change })
        };
        if let Some(change) =
            between(&bodies).filter(|change| !change.detail.starts_with("possibly"))
        {
            return Some(Difference::Found(change));
        }

        let recording = self.recording.get_or_insert_with(|| {
            let mut spans: Vec<Span> = self.requests.values().copied().collect();
            spans.sort_by_key(|span| span.offset);
            Recording::of_rows(path, spans.into_iter().filter_map(|span| read(file, span)))
        });
        let [before, after] = [
            recording.hashes(recording.position(&rows[0].id)?),
            recording.hashes(recording.position(&rows[1].id)?),
        ];
        let shared = before.iter().zip(&after).take_while(|(old, new)| old == new).count();
        // After a rewind the old ending is gone, and a single new prompt stands in its place.
        if shared > 1
            && shared < before.len()
            && after.len() <= shared + 2
            && after.len() < before.len()
        {
            return Some(Difference::Rewound);
        }
        let differing = || {
            [&before, &after]
                .into_iter()
                .flat_map(|hashes| hashes.iter().skip(shared).take(MESSAGES_READ))
                .filter(|_| shared < before.len())
        };
        let mut search =
            Search::new(differing().filter(|hash| !self.blobs.contains_key(&key(hash))));
        if with_diffs && shared < before.len() && self.searches < SEARCHES {
            self.searches += 1;
            search.look_in(path).ok()?;
        }
        for hash in differing() {
            let blob = self.blobs.get(&key(hash)).and_then(|span| read::<Value>(file, *span));
            search.found.extend(blob.map(|mut blob| (hash.clone(), blob["message"].take())));
        }
        for (body, hashes) in bodies.iter_mut().zip([&before, &after]) {
            body["messages"] = hashes
                .iter()
                .map(|hash| search.found.get(hash).cloned().unwrap_or_else(|| stand_in(hash)))
                .collect();
        }
        between(&bodies).map(Difference::Found)
    }
}
