//! One pass over one transcript: its replies, by cache chain, with their misses explained and
//! with what each held.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use super::explain::{Explainer, RowBytes, RowIndex};
use super::lines::Line;
use super::replies::{Replies, RowFacts};
use super::row::{self, MessageSummary, Row, RowKind, RowSummary, SubagentMetadata};
use super::timeline::{ScannedRow, TimelineReader};
use super::title::{self, Title};
use super::{events, head, layout, records, skim};
use crate::cache::cause::MissCause;
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::host_count::HostCount;
use crate::cache::miss::{self, ChangedValue, Difference, MissEvidence, Witness};
use crate::cache::reply_id::{Mark, ReplyId, Tag};
use crate::request::origin::Mode;
use crate::request::usage::{Tokens, Usage};
use crate::sources::ids::short_id;
use crate::sources::shared_parts::SharedParts;
use crate::support::error::Result;

/// Stands for the agent of a subagent's row that names none.
const UNNAMED_AGENT: u64 = 0;

/// How many of the latest names are looked through, so that a file of endless names stays fast.
const NAMES_COMPARED: usize = 8;

const HIGH_EFFORTS: [&str; 3] = ["high", "xhigh", "max"];

pub struct Scanned {
    pub chains: Vec<Chain>,
    pub skipped_lines: usize,
    /// The message ids that a chain has for several replies.
    pub reused_ids: Vec<u64>,
    pub descent: Descent,
}

/// Orders transcripts so that an original comes before its forks, as far as their rows tell.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Descent {
    /// Claude Code has set the file aside.
    is_orphaned: bool,
    /// The rows that are marked as copies. Older versions mark none.
    copied_rows: usize,
    first_time: Option<Timestamp>,
    /// A fork's first run ends with the replies of its original, and its own.
    replies_of_first_run: usize,
}

/// With `shared`, the timelines have names and parts.
pub fn file(path: &Path, with_diffs: bool, shared: Option<&SharedParts>) -> Result<Scanned> {
    let scanner = Scanner::default().read(path, shared)?;
    let skipped_lines = scanner.skipped_lines;
    let mut descent = Descent { is_orphaned: layout::is_orphaned(path), ..scanner.descent };
    if let Some(main) = scanner.chains.iter().find(|chain| chain.agent.is_none()) {
        let first_count = main.host_counts.first().map(|count| count.replies_before);
        descent.replies_of_first_run = first_count.unwrap_or(main.replies.list.len());
    }
    let chains = Vec::with_capacity(scanner.chains.len());
    let mut scanned = Scanned { chains, skipped_lines, reused_ids: Vec::new(), descent };
    let mut explainer = Explainer::new(path, scanner.index, with_diffs);
    for mut chain in scanner.chains {
        if !chain.replies.list.is_empty() || !chain.host_counts.is_empty() {
            scanned.reused_ids.append(&mut chain.replies.reused_ids);
            let folder = scanner.folder.clone();
            scanned.chains.push(Chain { folder, ..chain.finish(path, &mut explainer) });
        }
    }
    Ok(scanned)
}

/// Where each reply begins in the file, for the conversation or the subagent that the file is for.
pub(super) fn reply_offsets(path: &Path) -> Result<Vec<u64>> {
    let scanner = Scanner { usage_if_missing: Some(Usage::default()), ..Scanner::default() };
    let mut chains = scanner.read(path, None)?.chains;
    chains.retain(|chain| chain.agent.is_none() || layout::is_subagent(path));
    let contexts = chains.iter().flat_map(|chain| &chain.contexts);
    Ok(contexts.map(|context| context.offset).collect())
}

#[derive(Default)]
struct Scanner {
    /// Old transcripts hold their subagents in the conversation's own file, so there can be several.
    chains: Vec<OpenChain>,
    index: RowIndex,
    folder: Option<String>,
    descent: Descent,
    skipped_lines: usize,
    /// Without it, a reply that records no usage is passed over.
    usage_if_missing: Option<Usage>,
    /// Models, versions and efforts. A file has only a few, which its replies share.
    names: Vec<Arc<str>>,
}

/// A chain whose file is still being read.
#[derive(Default)]
struct OpenChain {
    /// `None` for the conversation itself.
    agent: Option<u64>,
    replies: Replies,
    /// One for each reply.
    contexts: Vec<ReplyContext>,
    compactions: u32,
    timeline: TimelineReader,
    /// Its rows are only repeated in another chain's.
    is_repeated: bool,
    agent_type: Option<String>,
    mode: Option<Mode>,
    title: Title,
    host_counts: Vec<HostCount>,
    typed_at: Vec<Timestamp>,
    /// The time of the last row that could have started a request. It is parsed only if it is needed.
    asked_at: String,
}

/// What is kept of a reply only to explain a miss.
struct ReplyContext {
    /// The short id of its request's row, if the transcript has one.
    request: Option<u64>,
    /// Where its first row is in the file.
    offset: u64,
    compactions_before: u32,
    version: Arc<str>,
    effort: Arc<str>,
    diagnosis: Option<MissCause>,
}

impl Scanner {
    fn read(mut self, path: &Path, shared: Option<&SharedParts>) -> Result<Self> {
        let mut buffer = Vec::new();
        self.skipped_lines = records::each(fs_err::File::open(path)?, |record| {
            let skimmed = skim::as_text(record.bytes, &mut buffer);
            let summary = RowSummary::parse(&skimmed)?;
            let repeated = summary.repeated_row();
            if let Some(repeated) = &repeated {
                self.chain_for(repeated).is_repeated = true;
            }
            let summary = repeated.as_ref().unwrap_or(&summary);
            self.add_row(&ScannedRow { summary, line: record.bytes, shared }, record, path);
            Some(ControlFlow::Continue(()))
        })?;
        Ok(self)
    }

    fn add_row(&mut self, scanned: &ScannedRow<'_>, line: Line<'_>, path: &Path) {
        let row = scanned.summary;
        let span = RowBytes { offset: line.offset, length: line.bytes.len() };
        let remember = |spans: &mut HashMap<u64, RowBytes>, id: Option<&str>| {
            if let Some(id) = id {
                spans.insert(short_id(id), span);
            }
        };
        if self.folder.is_none() {
            self.folder = row.folder();
        }
        if self.descent.first_time.is_none() {
            self.descent.first_time = row.time();
        }
        match row.kind() {
            RowKind::Assistant => self.add_reply(scanned, line.offset, path),
            RowKind::User => self.chain_for(row).add_user_row(scanned),
            RowKind::Title => self.chain_for(row).title.add_title_row(line.bytes),
            RowKind::Cost => self.chain_for(row).add_host_count(line),
            RowKind::Request => {
                self.chain_for(row).add_request_row(row);
                remember(&mut self.index.requests, row.id.as_deref());
            }
            RowKind::Shape => {
                let chain = self.chain_for(row);
                chain.timeline.add_shape(chain.replies.list.len(), scanned);
                remember(&mut self.index.shapes, row.shape_hash.as_deref());
            }
            RowKind::Attachment => {
                let chain = self.chain_for(row);
                chain.timeline.add_attachment(chain.replies.list.len(), scanned);
                if scanned.shared.is_some() && row::may_be_queued_prompt(line.bytes) {
                    chain.note_if_typed(scanned);
                }
            }
            RowKind::Blob => remember(&mut self.index.blobs, row.hash.as_deref()),
            RowKind::System if row.is_compact_boundary() => {
                let chain = self.chain_for(row);
                chain.compactions += 1;
                chain.timeline.add_compaction(chain.replies.list.len(), row);
            }
            RowKind::System | RowKind::Progress | RowKind::Other => {}
        }
    }

    fn add_reply(&mut self, scanned: &ScannedRow<'_>, offset: u64, path: &Path) {
        let row = scanned.summary;
        let Some(message) = &row.message else { return };
        let usage_if_missing = self.usage_if_missing.clone();
        let Some(usage) = message.usage.as_ref().or(usage_if_missing.as_ref()) else { return };
        if message.is_synthetic()
            || (usage.tokens() == Tokens::default() && row::is_brakes_stop(scanned.line))
        {
            return;
        }
        let model = self.shared_name(message.model.as_deref().unwrap_or("unknown"));
        let mut reply = BilledRequest::new(model, None, usage);
        reply.id = reply_id(row, message, &reply, (path, offset));
        let facts = row_facts(row, message, &reply);
        let request = row.request_ref.as_deref().map(short_id);
        let recorded_request = request.filter(|id| self.index.requests.contains_key(id));
        self.descent.copied_rows += usize::from(row.is_copy() || request != recorded_request);

        let version = self.shared_name(row.version.as_deref().unwrap_or_default());
        let effort = self.shared_name(row.effort());
        let chain = self.chain_for(row);
        let index = chain.replies.add_row(reply, facts);
        if index == chain.contexts.len() {
            chain.replies.list[index].start = chain.asked_at.parse().ok().or_else(|| row.time());
            chain.asked_at.clear();
            chain.mode = row.mode().or(chain.mode);
            chain.contexts.push(ReplyContext {
                request: recorded_request,
                offset,
                compactions_before: chain.compactions,
                version,
                effort,
                diagnosis: None,
            });
        }
        let next_request = chain.replies.list.len();
        chain.timeline.add_reply(next_request, scanned, &mut chain.replies.list[index]);
        if let Some(diagnosis) = message.diagnosis() {
            chain.contexts[index].diagnosis = Some(diagnosis);
        }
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

/// `place` is where the row is. It stands in for ids that are missing, so that the row is a copy of no other.
fn reply_id(
    row: &RowSummary<'_>,
    message: &MessageSummary<'_>,
    reply: &BilledRequest,
    place: (&Path, u64),
) -> ReplyId {
    let hash = |id: Option<&str>| id.filter(|id| !id.is_empty()).map(short_id);
    let request = hash(row.request_id.as_deref());
    let reference = hash(row.request_ref.as_deref());
    let message_id = hash(message.id.as_deref()).or(request).or(reference);
    let moment = || short_id((row.timestamp.as_deref(), reply.first_pass().prompt()));
    ReplyId {
        message: message_id
            .or_else(|| hash(row.uuid.as_deref()))
            .unwrap_or_else(|| short_id(place)),
        request: request.map(Tag::from),
        mark: match reference {
            Some(reference) => Mark::Reference(reference.into()),
            None => Mark::Moment(moment().into()),
        },
    }
}

fn row_facts(
    row: &RowSummary<'_>,
    message: &MessageSummary<'_>,
    reply: &BilledRequest,
) -> RowFacts {
    RowFacts {
        fingerprint: row.uuid.as_deref().map(|uuid| short_id((uuid, reply.id))),
        block_index: row.block_index(),
        has_stop_reason: message.has_stop_reason(),
        prompt: reply.first_pass().prompt(),
        has_grown: reply.web_searches > 0 || !reply.inner.is_empty(),
    }
}

impl OpenChain {
    fn note_question(&mut self, row: &RowSummary<'_>) {
        row.timestamp.as_deref().unwrap_or_default().clone_into(&mut self.asked_at);
    }

    fn add_request_row(&mut self, row: &RowSummary<'_>) {
        self.note_question(row);
        if self.agent_type.is_none() {
            self.agent_type = row.agent_type().map(str::to_owned);
        }
    }

    fn add_user_row(&mut self, row: &ScannedRow<'_>) {
        self.note_question(row.summary);
        self.timeline.add_user_row(self.replies.list.len(), row);
        if row.summary.is_meta() {
            return;
        }
        if !row::is_tool_result(row.line) {
            self.replies.turns.prompts += 1;
            if row.shared.is_some() {
                self.note_if_typed(row);
            }
            return self.title.add_user_row(row.line);
        }
        self.replies.turns.results += 1;
        if let Some(last) = self.replies.list.last_mut() {
            last.has_calls = true;
        }
    }

    fn note_if_typed(&mut self, row: &ScannedRow<'_>) {
        if self.agent.is_none() && Row::parse(row.line).is_some_and(|row| row.is_typed_by_user()) {
            self.typed_at.extend(row.summary.time());
        }
    }

    fn add_host_count(&mut self, line: Line<'_>) {
        let Some(count) = Row::parse(line.bytes).and_then(|row| row.host_count()) else { return };
        let replies = &self.replies.list;
        let time = self.asked_at.parse().ok().or_else(|| replies.last()?.start);
        self.host_counts.push(HostCount { time, replies_before: replies.len(), ..count });
    }

    fn finish(self, path: &Path, explainer: &mut Explainer<'_>) -> Chain {
        let is_subagent = self.agent.is_some() || layout::is_subagent(path);
        let mut replies = self.replies.list;
        replies.shrink_to_fit();
        let has_high_effort = self.contexts.iter().any(|it| HIGH_EFFORTS.contains(&&*it.effort));
        let mut witness = ChainWitness { path, is_subagent, contexts: self.contexts, explainer };
        miss::mark_all(&mut replies, &mut witness);
        let metadata = layout::is_subagent(path).then(|| SubagentMetadata::beside(path)).flatten();
        let metadata = metadata.unwrap_or_default();
        Chain {
            file: path.into(),
            session: head::session_id(path),
            is_subagent,
            is_repeated: self.is_repeated,
            is_side: layout::is_side_calls(path),
            is_for_suggestions: layout::is_for_suggestions(path),
            may_have_inherited_model: is_subagent && metadata.may_have_inherited_model(),
            typed_at: self.typed_at,
            title: title::of_subagent(&metadata).or(self.title.into_text()),
            agent_type: metadata.agent_type.or(self.agent_type),
            mode: self.mode,
            has_high_effort,
            timeline: self.timeline.finish(&replies),
            replies,
            host_counts: self.host_counts,
            ..Chain::default()
        }
    }
}

struct ChainWitness<'a, 'path> {
    path: &'a Path,
    is_subagent: bool,
    contexts: Vec<ReplyContext>,
    explainer: &'a mut Explainer<'path>,
}

impl Witness for ChainWitness<'_, '_> {
    fn evidence(&self, old: usize, new: usize) -> MissEvidence {
        let old = &self.contexts[old];
        let new = &self.contexts[new];
        MissEvidence {
            was_compacted: old.compactions_before != new.compactions_before,
            has_requests: old.request.is_some() && new.request.is_some(),
            versions: ChangedValue::between(&old.version, &new.version),
            efforts: ChangedValue::between(&old.effort, &new.effort),
            diagnosis: new.diagnosis,
        }
    }

    fn compare(&mut self, old: usize, new: usize) -> Difference {
        let requests = self.contexts[old].request.zip(self.contexts[new].request);
        let difference = requests.and_then(|(old, new)| self.explainer.compare(old, new));
        difference.unwrap_or(Difference::Nothing)
    }

    fn events(&mut self, old: usize, new: usize) -> Vec<String> {
        let bytes = self.contexts[old].offset..self.contexts[new].offset;
        events::between(self.path, bytes, self.is_subagent).unwrap_or_default()
    }
}
