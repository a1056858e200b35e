//! One pass over one transcript: its replies, by cache chain, with their misses explained.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use super::explain::{Index, Span};
use super::find;
use super::lines::{self, Line};
use crate::cache::cause::{MissCause, RequestChange};
use crate::cache::chain::{BilledRequest, Chain, Difference, Evidence};
use crate::request::usage::Usage;
use crate::support::error::Result;

/// Borrows from the line wherever it has no escapes. A bare `Option<Cow>` would always copy.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

fn text<'a>(field: &'a Option<Text<'_>>) -> Option<&'a str> {
    field.as_ref().map(|text| &*text.0)
}

/// The few fields that matter. The parser checks and skips the rest, which is most of the bytes.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Row<'a> {
    r#type: Option<Text<'a>>,
    subtype: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    version: Option<Text<'a>>,
    is_sidechain: Option<bool>,
    agent_id: Option<Text<'a>>,
    uuid: Option<Text<'a>>,
    id: Option<Text<'a>>,
    hash: Option<Text<'a>>,
    shape_hash: Option<Text<'a>>,
    request_id: Option<Text<'a>>,
    request_ref: Option<Text<'a>>,
    message: Option<Message<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    id: Option<Text<'a>>,
    model: Option<Text<'a>>,
    usage: Option<Usage>,
}

/// A short stand-in for an id.
pub fn key(id: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(id)
}

/// What is known of a reply only while its file is being read.
struct Context {
    request: Option<u64>,
    compactions: u32,
    version: Arc<str>,
}

#[derive(Default)]
struct Open {
    replies: Vec<BilledRequest>,
    contexts: Vec<Context>,
    by_message: HashMap<u64, usize>,
    compactions: u32,
    /// The time of the last row that could have started a request.
    asked_at: String,
}

#[derive(Default)]
pub struct Scanned {
    pub chains: Vec<Chain>,
    pub skipped_lines: usize,
}

#[derive(Default)]
struct Scanner {
    /// By agent id. Old transcripts hold their subagents in the conversation's own file.
    chains: Vec<(Option<u64>, Open)>,
    index: Index,
    /// Models and versions, of which a file has a few.
    names: Vec<Arc<str>>,
    skipped_lines: usize,
}

pub fn file(path: &Path, with_diffs: bool) -> Result<Scanned> {
    let mut scanner = Scanner::default();
    lines::each(fs_err::File::open(path)?, |line| {
        scanner.skipped_lines +=
            usize::from(line.and_then(|line| scanner.take(line, path)).is_none());
        ControlFlow::Continue(())
    })?;

    let Scanner { chains, mut index, skipped_lines, .. } = scanner;
    let session = find::session_of(path);
    let finish = |(agent, Open { mut replies, contexts, .. }): (Option<u64>, Open)| {
        replies.shrink_to_fit();
        let is_subagent = agent.is_some() || find::is_subagent(path);
        let mut chain = Chain { file: path.into(), session: session.clone(), is_subagent, replies };
        let pair = |old: usize, new: usize| contexts[old].request.zip(contexts[new].request);
        let evidence = |old: usize, new: usize| Evidence {
            was_compacted: contexts[old].compactions != contexts[new].compactions,
            has_requests: pair(old, new).is_some(),
        };
        chain.find_misses(evidence, |old, new| {
            match (pair(old, new), &contexts[old].version, &contexts[new].version) {
                (Some((old, new)), ..) => {
                    index.compare(path, old, new, with_diffs).unwrap_or(Difference::Nothing)
                }
                (None, old, new) if old != new => Difference::Found(RequestChange::new(
                    MissCause::System,
                    format!("Claude Code went from {old} to {new}"),
                )),
                _ => Difference::Nothing,
            }
        });
        chain
    };
    Ok(Scanned {
        chains: chains
            .into_iter()
            .filter(|(_, open)| !open.replies.is_empty())
            .map(finish)
            .collect(),
        skipped_lines,
    })
}

impl Scanner {
    /// `None` for a damaged line.
    fn take(&mut self, line: Line<'_>, path: &Path) -> Option<()> {
        #[derive(Deserialize)]
        struct Kind {
            r#type: Option<serde_json::Value>,
        }
        line.bytes.starts_with(b"{").then_some(())?;
        let Ok(row) = serde_json::from_slice::<Row<'_>>(line.bytes) else {
            // A row of another type may use these keys for other things.
            return serde_json::from_slice::<Kind>(line.bytes)
                .ok()
                .filter(|row| row.r#type != Some("assistant".into()))
                .map(drop);
        };
        let span = Span { offset: line.offset, length: line.bytes.len() };
        match text(&row.r#type).unwrap_or_default() {
            "assistant" => self.reply(&row, line.offset, path),
            "api-request-shape" => {
                self.index.shapes.extend(text(&row.shape_hash).map(|hash| (key(hash), span)))
            }
            "api-request-blob" => {
                self.index.blobs.extend(text(&row.hash).map(|hash| (key(hash), span)))
            }
            "system" if text(&row.subtype) == Some("compact_boundary") => {
                self.chain(&row).compactions += 1
            }
            kind @ ("user" | "api-request") => {
                text(&row.timestamp).unwrap_or_default().clone_into(&mut self.chain(&row).asked_at);
                self.index.requests.extend(
                    text(&row.id).filter(|_| kind == "api-request").map(|id| (key(id), span)),
                );
            }
            _ => {}
        }
        Some(())
    }

    fn chain(&mut self, row: &Row<'_>) -> &mut Open {
        let agent = text(&row.agent_id).map(key).or(row.is_sidechain.unwrap_or(false).then_some(0));
        let at = self.chains.iter().rposition(|(known, _)| *known == agent).unwrap_or_else(|| {
            self.chains.push((agent, Open::default()));
            self.chains.len() - 1
        });
        &mut self.chains[at].1
    }

    fn name(&mut self, name: &str) -> Arc<str> {
        self.names.iter().rev().take(8).find(|known| ***known == *name).cloned().unwrap_or_else(
            || {
                self.names.push(name.into());
                self.names[self.names.len() - 1].clone()
            },
        )
    }

    fn reply(&mut self, row: &Row<'_>, offset: u64, path: &Path) {
        let Some(Message { id, model, usage: Some(usage) }) = &row.message else { return };
        let model = text(model).unwrap_or("unknown");
        if model == "<synthetic>" {
            return;
        }
        let id = text(id).or(text(&row.request_id)).or(text(&row.uuid));
        let reply = BilledRequest {
            message_id: id.map_or_else(|| key(&format!("{} {offset}", path.display())), key),
            request_id: text(&row.request_id).map(key),
            ..BilledRequest::new(self.name(model), None, usage)
        };
        let request =
            text(&row.request_ref).map(key).filter(|id| self.index.requests.contains_key(id));
        let version = self.name(text(&row.version).unwrap_or_default());
        let chain = self.chain(row);
        let is_same = |at: &&usize| chain.replies[**at].shares_request_with(&reply);
        if let Some(&at) = chain.by_message.get(&reply.message_id).filter(is_same) {
            return chain.replies[at].absorb(&reply);
        }
        let start = chain.asked_at.parse().ok().or_else(|| text(&row.timestamp)?.parse().ok());
        chain.asked_at.clear();
        chain.by_message.insert(reply.message_id, chain.replies.len());
        chain.contexts.push(Context { request, compactions: chain.compactions, version });
        chain.replies.push(BilledRequest { start, ..reply });
    }
}
