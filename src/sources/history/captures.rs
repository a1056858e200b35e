//! A capture folder as cache chains. A request with no recorded usage gets the cache model's.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{History, capture_timeline};
use crate::cache::cause::{self, RequestChange};
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::miss::{self, ChangedValue, Difference, MissEvidence, Witness};
use crate::cache::model::Cache;
use crate::cache::reply_id::Mark;
use crate::cache::timeline_builder::TimelineBuilder;
use crate::request::Request;
use crate::request::origin::Class;
use crate::request::parts::Arrival;
use crate::sources::captures::{self, Capture, Upstream};
use crate::sources::ids::short_id;
use crate::support::error::Result;
use crate::support::numbers::{count, plural};

const SESSION_HEADER: &str = "x-claude-code-session-id";
const AGENT_HEADER: &str = "x-claude-code-agent-id";
const COMPACTED_HEADER: &str = "x-claude-code-context-compacted";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ChainId {
    session: String,
    /// `None` for the conversation itself.
    agent: Option<String>,
}

/// Holds paths, not requests. A miss reads its two files again, so only two are ever in memory.
#[derive(Default)]
struct CapturedChain {
    replies: Vec<BilledRequest>,
    /// One for each reply.
    files: Vec<CapturedFile>,
    last_billing_block: Option<String>,
    timeline: TimelineBuilder,
    last_arrival: Option<Arrival>,
    is_side: bool,
}

struct CapturedFile {
    path: PathBuf,
    follows_compaction: bool,
    has_other_upstream: bool,
    /// Of Claude Code. Empty if it is not known.
    version: String,
}

struct CaptureWitness {
    files: Vec<CapturedFile>,
    with_diffs: bool,
}

/// Sends the captures through the cache model, in order.
#[derive(Default)]
struct CaptureReplay {
    chains: BTreeMap<ChainId, CapturedChain>,
    cache: Cache,
    /// How many requests have no recorded usage.
    estimated: usize,
    recorded: usize,
    /// How many of the recorded cache reads the model did not expect.
    mispredicted: usize,
    has_changing_billing_block: bool,
}

/// Returns the message ids that several replies have.
pub fn load(folder: &Path, with_diffs: bool, history: &mut History) -> Result<Vec<u64>> {
    let mut replay = CaptureReplay::default();
    for path in captures::list(folder)? {
        match Capture::open(&path) {
            Ok(capture) if capture.status.is_some_and(|status| status != 200) => {}
            Ok(capture) => replay.add(path, &capture),
            Err(failure) => history.warnings.push(format!("skipped {failure}")),
        }
    }
    history.warnings.extend(replay.unshared_start_warnings());
    history.warnings.extend(replay.accuracy_warnings());
    let replies = replay.chains.values().flat_map(|chain| &chain.replies);
    let mut seen_ids = HashSet::new();
    let reused_ids =
        replies.map(|reply| reply.id.message).filter(|id| !seen_ids.insert(*id)).collect();
    for (id, captured) in replay.chains {
        history.chains.push(captured.into_chain(id, folder, with_diffs));
    }
    Ok(reused_ids)
}

impl ChainId {
    fn new(path: &Path, capture: &Capture) -> Self {
        let header = |name: &str| capture.headers.get(name).cloned();
        let agent = match capture.loaded.class {
            Class::Main => None,
            Class::Subagent => Some(header(AGENT_HEADER).unwrap_or_else(|| "subagent".into())),
            // A side call builds on no other request, so each is a chain of its own.
            Class::Side => Some(path.display().to_string()),
        };
        Self { session: header(SESSION_HEADER).unwrap_or_default(), agent }
    }
}

impl CaptureReplay {
    fn add(&mut self, path: PathBuf, capture: &Capture) {
        let reply = self.bill(&path, capture);
        let chain = self.chains.entry(ChainId::new(&path, capture)).or_default();

        let billing_block = cause::billing_block(&capture.loaded.request).map(Value::to_string);
        let has_other_upstream = capture.upstream == Some(Upstream::Other);
        let has_changed =
            chain.last_billing_block.is_some() && chain.last_billing_block != billing_block;
        if has_changed && has_other_upstream {
            self.has_changing_billing_block = true;
        }
        chain.last_billing_block = billing_block;

        let follows_compaction = capture.headers.contains_key(COMPACTED_HEADER);
        let request = &capture.loaded.request;
        let index = chain.replies.len();
        chain.last_arrival = capture_timeline::add(
            &mut chain.timeline,
            index,
            request,
            follows_compaction,
            chain.last_arrival,
        );
        chain.is_side = capture.loaded.class == Class::Side;
        let version = capture.loaded.origin.host.clone().unwrap_or_default();
        chain.files.push(CapturedFile { path, follows_compaction, has_other_upstream, version });
        chain.replies.push(reply);
    }

    fn bill(&mut self, path: &Path, capture: &Capture) -> BilledRequest {
        let loaded = &capture.loaded;
        let now = loaded.time.map_or(0, |time| time.as_second());
        let usage = loaded.usage.clone().unwrap_or_default();
        let mut reply = BilledRequest::new(loaded.request.model().into(), loaded.time, &usage);
        let recorded = loaded.usage.is_some().then(|| reply.first_pass());
        let expected = self.cache.send(&loaded.request, now, recorded);

        reply.id.message = capture.message_id.as_ref().map_or_else(|| short_id(path), short_id);
        // Each capture is a request of its own, whatever id a relay gave the reply.
        reply.id.mark = Mark::Moment(short_id((loaded.time, path.file_name())).into());
        if let Some(recorded) = recorded {
            self.recorded += 1;
            let tolerance = recorded.prompt() / 20;
            if expected.cache_read.abs_diff(recorded.cache_read) > tolerance {
                self.mispredicted += 1;
            }
        } else {
            self.estimated += 1;
            reply.tokens = expected;
        }
        reply
    }

    /// Conversations that start alike share a cache entry, so a difference there costs too.
    fn unshared_start_warnings(&self) -> Vec<String> {
        let conversations = self.chains.iter().filter(|(id, _)| id.agent.is_none());
        let mut starts: Vec<&PathBuf> =
            conversations.map(|(_, chain)| &chain.files[0].path).collect();
        starts.sort();
        let mut warnings = Vec::new();
        for pair in starts.windows(2) {
            if let Some(change) = change_between(pair[0], pair[1]) {
                warnings.push(format!(
                    "{} cannot reuse all of the previous conversation's start: {}",
                    pair[1].display(),
                    change.detail
                ));
            }
        }
        warnings
    }

    fn accuracy_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.estimated > 0 {
            warnings.push(format!(
                "no usage was recorded for {}, so trimtab's cache model estimated it",
                plural(self.estimated, "request")
            ));
        }
        if self.mispredicted > 0 {
            warnings.push(format!(
                "trimtab's cache model expected another cache read for {} of {}; the report uses the recorded usage",
                count(self.mispredicted),
                plural(self.recorded, "request")
            ));
        }
        if self.has_changing_billing_block {
            warnings.push(
                "the billing block changes from request to request. Anthropic's API ignores it, but another upstream may miss the whole cache".into(),
            );
        }
        warnings
    }
}

impl CapturedChain {
    fn into_chain(self, id: ChainId, folder: &Path, with_diffs: bool) -> Chain {
        let mut chain = Chain {
            file: folder.into(),
            session: id.session,
            is_subagent: id.agent.is_some(),
            is_side: self.is_side,
            project: folder.display().to_string(),
            replies: self.replies,
            ..Chain::default()
        };
        miss::mark_all(&mut chain.replies, &mut CaptureWitness { files: self.files, with_diffs });
        chain.timeline = self.timeline.finish(&chain.replies);
        chain
    }
}

impl Witness for CaptureWitness {
    fn evidence(&self, old: usize, new: usize) -> MissEvidence {
        MissEvidence {
            was_compacted: self.files[new].follows_compaction,
            has_requests: true,
            versions: ChangedValue::between(&self.files[old].version, &self.files[new].version),
            ..MissEvidence::default()
        }
    }

    fn compare(&mut self, old: usize, new: usize) -> Difference {
        let Some(mut change) = change_at_miss(&self.files[old], &self.files[new]) else {
            return Difference::Nothing;
        };
        if !self.with_diffs {
            change.texts = None;
        }
        Difference::Found(change)
    }

    /// A capture holds nothing but its request.
    fn events(&mut self, _old: usize, _new: usize) -> Vec<String> {
        Vec::new()
    }
}

/// Given that the cache missed, a change that usually loses nothing is worth naming too.
fn change_at_miss(old_file: &CapturedFile, new_file: &CapturedFile) -> Option<RequestChange> {
    let old = &read_whole_request(&old_file.path)?;
    let new = &read_whole_request(&new_file.path)?;
    let is_elsewhere = new_file.has_other_upstream;
    cause::between(old, new)
        .or_else(|| cause::billing_change(old, new).filter(|_| is_elsewhere))
        .or_else(|| cause::reshaped_message(old, new, |role| is_elsewhere || role == "system"))
}

fn change_between(old: &Path, new: &Path) -> Option<RequestChange> {
    cause::between(&read_whole_request(old)?, &read_whole_request(new)?)
}

fn read_whole_request(path: &Path) -> Option<Request> {
    let loaded = Capture::open(path).ok()?.loaded;
    loaded.is_whole.then_some(loaded.request)
}
