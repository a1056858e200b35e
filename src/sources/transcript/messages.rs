//! Finds the messages of a recorded request among a transcript's rows, by their hashes.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::lines;
use crate::request::{blocks, text_of};
use crate::support::error::Result;

/// Past this many rows between two requests, only runs that reach the last row are tried.
const ROWS_TRIED_IN_FULL: usize = 12;

/// The host's hash: compact JSON with sorted keys, no cache markers, and a string as one text block.
pub fn hash(message: &Value) -> String {
    let mut plain = message.clone();
    if let Some(fields) = plain.as_object_mut() {
        let mut content = as_blocks(&message["content"]);
        content
            .iter_mut()
            .filter_map(Value::as_object_mut)
            .for_each(|block| drop(block.shift_remove("cache_control")));
        fields.insert("content".into(), content.into());
    }
    plain.sort_all_objects();
    hex::encode(Sha256::digest(plain.to_string()))
}

pub fn as_blocks(content: &Value) -> Vec<Value> {
    let block = |block: &Value| {
        if block.is_string() { json!({"type": "text", "text": block}) } else { block.clone() }
    };
    blocks(Some(content)).iter().map(block).collect()
}

/// What an attachment row put before the model.
pub fn rendered(row: &Value) -> impl Iterator<Item = &Value> {
    blocks(row.get("rendered")).iter().map(|part| &part["content"])
}

pub struct Search<'a> {
    wanted: HashSet<&'a str>,
    pub found: HashMap<String, Value>,
    /// Since the last request: each reply's id and blocks, each user row's content, and each reminder's text.
    replies: Vec<(Value, Vec<Value>)>,
    user: Vec<Value>,
    reminders: Vec<String>,
}

impl<'a> Search<'a> {
    pub fn new(hashes: impl IntoIterator<Item = &'a String>) -> Self {
        let (found, replies, user, reminders) = Default::default();
        Self {
            wanted: hashes.into_iter().map(String::as_str).collect(),
            found,
            replies,
            user,
            reminders,
        }
    }

    pub fn look_in(&mut self, path: &Path) -> Result<()> {
        lines::each_row(path, |row| {
            self.take(row);
            if self.wanted.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        self.try_pending();
        Ok(())
    }

    fn take(&mut self, mut row: Value) {
        match row["type"].as_str().unwrap_or_default() {
            "api-request-blob" => {
                let mut message = row["message"].take();
                // A blob is stored in the hashed form; a system message of plain text is sent as a string.
                if let (true, [only]) =
                    (message["role"] == "system", blocks(message.get("content")))
                    && let Some(text) = text_of(only).map(Value::from)
                {
                    message["content"] = text;
                }
                self.offer(message);
            }
            "api-request" => self.try_pending(),
            "user" => self.user.push(row["message"]["content"].clone()),
            "assistant" => {
                let (id, content) = (&row["message"]["id"], as_blocks(&row["message"]["content"]));
                match self.replies.iter_mut().rfind(|(known, _)| known == id) {
                    Some((_, blocks)) => blocks.extend(content),
                    None => self.replies.push((id.clone(), content)),
                }
            }
            "attachment" if row["renderedRole"] == "system" => {
                let untag = |text: &'_ str| {
                    text.trim_start_matches("<system-reminder>\n")
                        .trim_end_matches("\n</system-reminder>")
                        .to_owned()
                };
                self.reminders.extend(rendered(&row).filter_map(Value::as_str).map(untag));
            }
            "attachment" => self.user.extend(rendered(&row).cloned()),
            _ => {}
        }
    }

    /// The host merges neighbouring rows into one message, so each run of them is a candidate.
    fn try_pending(&mut self) {
        for (_, content) in std::mem::take(&mut self.replies) {
            self.offer(json!({"role": "assistant", "content": content}));
        }
        for run in runs(&std::mem::take(&mut self.user)) {
            let merged = || run.iter().flat_map(as_blocks).collect();
            self.offer(json!({"role": "user", "content": if let [only] = run { only.clone() } else { merged() }}));
        }
        for run in runs(&std::mem::take(&mut self.reminders)) {
            self.offer(json!({"role": "system", "content": run.join("\n\n")}));
        }
    }

    fn offer(&mut self, message: Value) {
        let hash = hash(&message);
        if self.wanted.remove(hash.as_str()) {
            self.found.insert(hash, message);
        }
    }
}

fn runs<T>(rows: &[T]) -> impl Iterator<Item = &[T]> {
    let first_end =
        move |start: usize| if rows.len() > ROWS_TRIED_IN_FULL { rows.len() } else { start + 1 };
    let singles = rows.chunks(1).filter(|_| rows.len() > ROWS_TRIED_IN_FULL);
    let starts = 0..rows.len().min(ROWS_TRIED_IN_FULL);
    starts
        .flat_map(move |start| (first_end(start)..=rows.len()).map(move |end| &rows[start..end]))
        .chain(singles)
}
