//! A capture folder as cache chains. A request with no recorded usage gets the cache model's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::History;
use crate::cache::cause::{self, RequestChange};
use crate::cache::chain::{BilledRequest, Chain, Difference, Evidence};
use crate::cache::model::Cache;
use crate::request::origin::Class;
use crate::sources::captures::{self, Upstream};
use crate::sources::loaded::LoadedRequest;
use crate::sources::transcript::scan::key;
use crate::support::error::Result;

/// A chain's files are read again when they explain a miss, so that only two are ever in memory.
#[derive(Default)]
struct Captured {
    chain: Chain,
    paths: Vec<PathBuf>,
    was_compacted: Vec<bool>,
    billing: Option<String>,
}

pub fn load(folder: &Path, with_diffs: bool, history: &mut History) -> Result<()> {
    let mut chains: BTreeMap<(String, String), Captured> = BTreeMap::new();
    let (mut cache, mut predicted, mut recorded, mut agreed, mut has_changing_billing) =
        (Cache::default(), 0, 0, 0, false);
    for path in captures::list(folder)? {
        let loaded = match LoadedRequest::file(&path) {
            Ok(loaded) if loaded.facts.status.is_some_and(|status| status != 200) => continue,
            Ok(loaded) => loaded,
            Err(failure) => {
                history.warnings.push(format!("skipped {failure}"));
                continue;
            }
        };
        let (facts, request, usage) = (&loaded.facts, &loaded.request, loaded.usage());
        let expected = cache.send(
            request,
            facts.time.map_or(0, |time| time.as_second()),
            usage.as_ref().map(|usage| usage.tokens()),
        );
        let mut reply = BilledRequest::new(
            request.model().into(),
            facts.time,
            &usage.clone().unwrap_or_default(),
        );
        reply.message_id = key(facts.message_id.as_deref().unwrap_or(&path.to_string_lossy()));
        if usage.is_some() {
            recorded += 1;
            agreed += usize::from(
                expected.cache_read.abs_diff(reply.tokens.cache_read) <= reply.tokens.prompt() / 20,
            );
        } else {
            (reply.tokens, predicted) = (expected, predicted + 1);
        }

        let header = |name: &str| facts.headers.get(&format!("x-claude-code-{name}")).cloned();
        let session = header("session-id").unwrap_or_default();
        let agent = match loaded.class() {
            Class::Main => String::new(),
            Class::Subagent => header("agent-id").unwrap_or_else(|| "subagent".into()),
            Class::Side => path.display().to_string(),
        };
        let captured = chains.entry((session.clone(), agent.clone())).or_default();
        let billing = request
            .system()
            .first()
            .filter(|block| crate::request::prefix::is_billing(block))
            .map(ToString::to_string);
        has_changing_billing |= facts.upstream == Some(Upstream::Other)
            && captured.billing.is_some()
            && captured.billing != billing;
        captured.billing = billing;
        (captured.chain.file, captured.chain.session, captured.chain.is_subagent) =
            (folder.into(), session, !agent.is_empty());
        captured.chain.replies.push(reply);
        captured.was_compacted.push(header("context-compacted").is_some());
        captured.paths.push(path);
    }

    let between = |old: &Path, new: &Path| {
        let [old, new] =
            [old, new].map(|path| LoadedRequest::file(path).ok().filter(|loaded| loaded.is_whole));
        let change = cause::between(&old?.request, &new?.request)?;
        Some(RequestChange { texts: change.texts.filter(|_| with_diffs), ..change })
    };
    let mut starts: Vec<&PathBuf> =
        chains.values().filter(|c| !c.chain.is_subagent).map(|c| &c.paths[0]).collect();
    starts.sort();
    let unshared = starts.windows(2).filter_map(|pair| Some((pair[1], between(pair[0], pair[1])?)));
    history.warnings.extend(unshared.map(|(path, change)| {
        format!(
            "{} cannot reuse all of the previous conversation's start: {}",
            path.display(),
            change.detail
        )
    }));
    for Captured { mut chain, paths, was_compacted, .. } in chains.into_values() {
        let evidence =
            |_, new: usize| Evidence { was_compacted: was_compacted[new], has_requests: true };
        chain.find_misses(evidence, |old, new| {
            between(&paths[old], &paths[new]).map_or(Difference::Nothing, Difference::Found)
        });
        history.chains.push(chain);
    }
    history.warnings.extend((predicted > 0).then(|| {
        format!(
            "{predicted} requests have no recorded usage, so theirs is the cache model's estimate"
        )
    }));
    history.warnings.extend((agreed < recorded).then(|| format!("the cache model expected {agreed} of {recorded} recorded reads; the recorded usage counts")));
    history.warnings.extend(has_changing_billing.then(|| {
        "the billing block changes from request to request. Anthropic's API ignores it, but another upstream may miss the whole cache".into()
    }));
    Ok(())
}
