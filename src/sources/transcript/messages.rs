//! Finds the messages of a recorded request among a transcript's rows, by their hashes.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::ops::ControlFlow;
use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::row::{self, Row, RowKind};
use crate::request::{UNRESOLVED, blocks, text_of};
use crate::support::error::Result;

/// Up to this many rows between two requests, every run of neighbours is tried as a message.
const ROWS_TRIED_IN_FULL: usize = 12;

/// The rows of a reply stand close together, and a fork begins with thousands of replies.
const REPLIES_COMPARED: usize = 16;

/// Claude Code's hash: compact JSON with sorted keys, no cache markers, and a string as one text block.
fn hash(message: &Value) -> String {
    let mut plain = message.clone();
    if let Some(fields) = plain.as_object_mut() {
        let mut content = as_blocks(&message["content"]);
        for block in content.iter_mut().filter_map(Value::as_object_mut) {
            block.shift_remove("cache_control");
        }
        fields.insert("content".into(), content.into());
    }
    plain.sort_all_objects();
    hex::encode(Sha256::digest(plain.to_string()))
}

/// A message's content as a list, with each bare string as a text block.
pub fn as_blocks(content: &Value) -> Vec<Value> {
    let as_block = |block: &Value| {
        if block.is_string() { json!({"type": "text", "text": block}) } else { block.clone() }
    };
    blocks(Some(content)).iter().map(as_block).collect()
}

/// Messages by their hashes.
#[derive(Default)]
pub struct FoundMessages(HashMap<String, Value>);

impl FoundMessages {
    pub fn insert(&mut self, hash: String, message: Value) {
        self.0.insert(hash, message);
    }

    pub fn contains(&self, hash: &str) -> bool {
        self.0.contains_key(hash)
    }

    /// A request's list of messages, with a placeholder for each that was not found.
    pub fn list(&self, hashes: &[String]) -> Value {
        let message = |hash: &String| match self.0.get(hash) {
            Some(message) => message.clone(),
            None => json!({"role": "user", "content": [{"type": UNRESOLVED, "hash": hash}]}),
        };
        hashes.iter().map(message).collect()
    }
}

#[derive(Default)]
pub struct Search<'a> {
    wanted: HashSet<&'a str>,
    pub found: FoundMessages,
    pending: PendingRows,
}

/// The rows since the last request, which the next request turned into messages.
#[derive(Default)]
struct PendingRows {
    replies: Vec<PendingReply>,
    user_contents: Vec<Value>,
    system_reminders: Vec<String>,
}

struct PendingReply {
    id: Option<String>,
    blocks: Vec<Value>,
}

impl<'a> Search<'a> {
    pub fn new(hashes: impl IntoIterator<Item = &'a String>) -> Self {
        Self { wanted: hashes.into_iter().map(String::as_str).collect(), ..Self::default() }
    }

    pub fn look_in(&mut self, path: &Path) -> Result<()> {
        row::read_each(path, |row| {
            self.add_row(row);
            if self.wanted.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        self.try_pending();
        Ok(())
    }

    fn add_row(&mut self, row: Row) {
        match row.kind() {
            RowKind::Blob => self.keep_if_wanted(as_sent(row.into_message())),
            RowKind::Request => self.try_pending(),
            RowKind::User => self.pending.user_contents.push(row.content().clone()),
            RowKind::Assistant => self.pending.add_reply(&row),
            RowKind::Attachment => self.pending.add_attachment(&row),
            RowKind::System
            | RowKind::Shape
            | RowKind::Title
            | RowKind::Cost
            | RowKind::Progress
            | RowKind::Other => {}
        }
    }

    /// Claude Code merges neighbouring rows into one message, so each run of them is a candidate.
    fn try_pending(&mut self) {
        let pending = mem::take(&mut self.pending);
        for reply in pending.replies {
            self.keep_if_wanted(json!({"role": "assistant", "content": reply.blocks}));
        }
        for run in runs(&pending.user_contents) {
            let content = match run {
                [only] => only.clone(),
                _ => run.iter().flat_map(as_blocks).collect(),
            };
            self.keep_if_wanted(json!({"role": "user", "content": content}));
        }
        for run in runs(&pending.system_reminders) {
            self.keep_if_wanted(json!({"role": "system", "content": run.join("\n\n")}));
        }
    }

    fn keep_if_wanted(&mut self, message: Value) {
        let hash = hash(&message);
        if self.wanted.remove(hash.as_str()) {
            self.found.insert(hash, message);
        }
    }
}

impl PendingRows {
    fn add_reply(&mut self, row: &Row) {
        let id = row.message_id();
        let blocks = as_blocks(row.content());
        let mut latest = self.replies.iter_mut().rev().take(REPLIES_COMPARED);
        match latest.find(|reply| reply.id.as_deref() == id) {
            Some(reply) => reply.blocks.extend(blocks),
            None => self.replies.push(PendingReply { id: id.map(str::to_owned), blocks }),
        }
    }

    fn add_attachment(&mut self, row: &Row) {
        if row.is_rendered_as_system() {
            for text in row.rendered().filter_map(Value::as_str) {
                self.system_reminders.push(row::without_reminder_tags(text).to_owned());
            }
        } else {
            self.user_contents.extend(row.rendered().cloned());
        }
    }
}

/// A blob is stored in the hashed form, but a system message of plain text is sent as a string.
fn as_sent(mut message: Value) -> Value {
    if message["role"] == "system"
        && let [only] = blocks(message.get("content"))
        && let Some(text) = text_of(only)
    {
        message["content"] = Value::from(text);
    }
    message
}

/// The runs of neighbouring rows that are worth trying.
fn runs<T>(rows: &[T]) -> Vec<&[T]> {
    let mut runs = Vec::new();
    if rows.len() <= ROWS_TRIED_IN_FULL {
        for start in 0..rows.len() {
            for end in start + 1..=rows.len() {
                runs.push(&rows[start..end]);
            }
        }
    } else {
        // Trying them all would take too long. These are the longest ones, and each row alone.
        for start in 0..ROWS_TRIED_IN_FULL {
            runs.push(&rows[start..]);
        }
        runs.extend(rows.chunks(1));
    }
    runs
}
