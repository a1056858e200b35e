//! One pass over one transcript: its replies, by cache chain, with their misses explained.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use super::explain::{Explainer, RowIndex, Span};
use super::layout;
use super::lines::{self, Line};
use super::row::{RowKind, RowSummary};
use super::title::{self, Title};
use crate::cache::cause::{MissCause, RequestChange};
use crate::cache::chain::{BilledRequest, Chain, Difference, Evidence};
use crate::sources::ids::short_id;
use crate::support::error::Result;

/// Stands for the agent of a subagent's row that names none.
const UNNAMED_AGENT: u64 = 0;

/// How many of the latest names are looked through, so that a file of endless names stays fast.
const NAMES_COMPARED: usize = 8;

pub struct Scanned {
    pub chains: Vec<Chain>,
    pub skipped_lines: usize,
}

pub fn file(path: &Path, with_diffs: bool) -> Result<Scanned> {
    let mut scanner = Scanner::default();
    let mut skipped_lines = 0;
    lines::each(fs_err::File::open(path)?, |line| {
        if let Some(line) = line
            && let Some(row) = RowSummary::parse(line.bytes)
        {
            scanner.add_row(&row, line, path);
        } else {
            skipped_lines += 1;
        }
        ControlFlow::Continue(())
    })?;

    let mut explainer = Explainer::new(path, scanner.index, with_diffs);
    let mut chains = Vec::new();
    for chain in scanner.chains {
        if !chain.replies.is_empty() {
            let folder = scanner.folder.clone();
            chains.push(Chain { folder, ..chain.finish(path, &mut explainer) });
        }
    }
    Ok(Scanned { chains, skipped_lines })
}

#[derive(Default)]
struct Scanner {
    /// Old transcripts hold their subagents in the conversation's own file, so there can be several.
    chains: Vec<OpenChain>,
    index: RowIndex,
    folder: Option<String>,
    /// Models and versions. A file has only a few, which its replies share.
    names: Vec<Arc<str>>,
}

/// A chain whose file is still being read.
#[derive(Default)]
struct OpenChain {
    /// `None` for the conversation itself.
    agent: Option<u64>,
    replies: Vec<BilledRequest>,
    /// One for each reply.
    contexts: Vec<ReplyContext>,
    index_by_message: HashMap<u64, usize>,
    compactions: u32,
    title: Title,
    /// The time of the last row that could have started a request. It is parsed only if a reply follows.
    asked_at: String,
}

/// What is kept of a reply only to explain a miss.
struct ReplyContext {
    /// The short id of its request's row, if the transcript has one.
    request: Option<u64>,
    compactions_before: u32,
    version: Arc<str>,
}

impl Scanner {
    fn add_row(&mut self, row: &RowSummary<'_>, line: Line<'_>, path: &Path) {
        let span = Span { offset: line.offset, length: line.bytes.len() };
        let remember = |spans: &mut HashMap<u64, Span>, id: Option<&str>| {
            if let Some(id) = id {
                spans.insert(short_id(id), span);
            }
        };
        if self.folder.is_none() {
            self.folder = row.cwd.as_deref().filter(|cwd| !cwd.is_empty()).map(str::to_owned);
        }
        match row.kind() {
            RowKind::Assistant => self.add_reply(row, line.offset, path),
            RowKind::User => {
                let chain = self.chain_for(row);
                chain.note_question(row);
                chain.title.add_user_row(line.bytes);
            }
            RowKind::Title => self.chain_for(row).title.add_title_row(line.bytes),
            RowKind::Request => {
                self.chain_for(row).note_question(row);
                remember(&mut self.index.requests, row.id.as_deref());
            }
            RowKind::Shape => remember(&mut self.index.shapes, row.shape_hash.as_deref()),
            RowKind::Blob => remember(&mut self.index.blobs, row.hash.as_deref()),
            RowKind::System if row.is_compact_boundary() => self.chain_for(row).compactions += 1,
            RowKind::System | RowKind::Attachment | RowKind::Other => {}
        }
    }

    fn add_reply(&mut self, row: &RowSummary<'_>, offset: u64, path: &Path) {
        let Some(message) = &row.message else { return };
        let Some(usage) = &message.usage else { return };
        if message.is_synthetic() {
            return;
        }
        let model = self.shared_name(message.model.as_deref().unwrap_or("unknown"));
        let mut reply = BilledRequest::new(model, None, usage);
        reply.request_id = row.request_id.as_deref().map(short_id);
        let id = message.id.as_deref().or(row.request_id.as_deref()).or(row.uuid.as_deref());
        reply.message_id = match id {
            Some(id) => short_id(id),
            // A reply without any id is a copy of no other.
            None => short_id(&format!("{} {offset}", path.display())),
        };

        let request = row.request_ref.as_deref().map(short_id);
        let request = request.filter(|id| self.index.requests.contains_key(id));
        let version = self.shared_name(row.version.as_deref().unwrap_or_default());
        let chain = self.chain_for(row);
        let context = ReplyContext { request, compactions_before: chain.compactions, version };
        chain.add_reply(reply, context, row);
    }

    fn chain_for(&mut self, row: &RowSummary<'_>) -> &mut OpenChain {
        let agent = match row.agent_id.as_deref() {
            Some(id) => Some(short_id(id)),
            None if row.is_sidechain == Some(true) => Some(UNNAMED_AGENT),
            None => None,
        };
        let index = match self.chains.iter().rposition(|chain| chain.agent == agent) {
            Some(index) => index,
            None => {
                self.chains.push(OpenChain { agent, ..OpenChain::default() });
                self.chains.len() - 1
            }
        };
        &mut self.chains[index]
    }

    fn shared_name(&mut self, name: &str) -> Arc<str> {
        let mut latest = self.names.iter().rev().take(NAMES_COMPARED);
        if let Some(known) = latest.find(|known| known.as_ref() == name) {
            return known.clone();
        }
        let shared: Arc<str> = name.into();
        self.names.push(shared.clone());
        shared
    }
}

impl OpenChain {
    fn note_question(&mut self, row: &RowSummary<'_>) {
        row.timestamp.as_deref().unwrap_or_default().clone_into(&mut self.asked_at);
    }

    fn add_reply(&mut self, mut reply: BilledRequest, context: ReplyContext, row: &RowSummary<'_>) {
        if let Some(&index) = self.index_by_message.get(&reply.message_id)
            && self.replies[index].shares_request_with(&reply)
        {
            self.replies[index].absorb(&reply);
            return;
        }
        let answered_at = || row.timestamp.as_deref()?.parse().ok();
        reply.start = self.asked_at.parse().ok().or_else(answered_at);
        self.asked_at.clear();
        self.index_by_message.insert(reply.message_id, self.replies.len());
        self.contexts.push(context);
        self.replies.push(reply);
    }

    fn finish(mut self, path: &Path, explainer: &mut Explainer<'_>) -> Chain {
        self.replies.shrink_to_fit();
        let description = if layout::is_subagent(path) { title::of_subagent(path) } else { None };
        let mut chain = Chain {
            file: path.into(),
            session: layout::session_id(path),
            is_subagent: self.agent.is_some() || layout::is_subagent(path),
            title: description.or(self.title.into_text()),
            replies: self.replies,
            ..Chain::default()
        };
        let contexts = self.contexts;
        chain.find_misses(
            |old, new| evidence(&contexts[old], &contexts[new]),
            |old, new| difference(&contexts[old], &contexts[new], explainer),
        );
        chain
    }
}

fn evidence(old: &ReplyContext, new: &ReplyContext) -> Evidence {
    Evidence {
        was_compacted: old.compactions_before != new.compactions_before,
        has_requests: old.request.is_some() && new.request.is_some(),
    }
}

fn difference(old: &ReplyContext, new: &ReplyContext, explainer: &mut Explainer<'_>) -> Difference {
    if let Some(old_request) = old.request
        && let Some(new_request) = new.request
    {
        return explainer.compare(old_request, new_request).unwrap_or(Difference::Nothing);
    }
    if old.version == new.version {
        return Difference::Nothing;
    }
    // Without the requests, the best guess is that the upgrade changed the system prompt.
    let detail = format!("Claude Code went from {} to {}", old.version, new.version);
    Difference::Found(RequestChange::new(MissCause::System, detail))
}
