//! What a replayed compaction costs, and what it leaves.

use crate::cache::chain::Chain;
use crate::cache::timeline::{Span, SpanKind};
use crate::request::parts::PartKind;

/// After a compaction the model looks again at what it had known.
pub(super) const STEPS_OF_READING_AGAIN: u64 = 10;
pub(super) const OUTPUT_OF_A_STEP: u64 = 400;

/// All in tokens. The default is for a history that shows neither a start nor a compaction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CompactionModel {
    /// For a chain that was already long when its record began.
    pub usual_start: u64,
    pub summary: u64,
    /// Beyond the start: the summary, the kept rounds, and the files that are attached again.
    pub left: u64,
    /// How many real compactions these are from.
    pub samples: usize,
}

/// Claude Code's own compaction of a large context that is about to lose its 1-hour cache.
#[derive(Clone, Copy)]
pub struct IdleCompaction {
    pub fewest_tokens: u64,
    pub idle_seconds: i64,
}

impl Default for CompactionModel {
    fn default() -> Self {
        Self { usual_start: 30_000, summary: 4000, left: 25_000, samples: 0 }
    }
}

impl CompactionModel {
    /// The medians of what the conversations show.
    pub fn learned_from<'a>(chains: impl IntoIterator<Item = &'a Chain>) -> Self {
        let assumed = Self::default();
        let conversations = Vec::from_iter(chains.into_iter().filter(|chain| !chain.is_subagent));
        let starts = conversations.iter().filter_map(|chain| chain.timeline.start_tokens);
        let usual_start = median(starts.collect()).unwrap_or(assumed.usual_start);
        let mut summaries = Vec::new();
        let mut lefts = Vec::new();
        for Chain { timeline, replies, .. } in conversations {
            for compaction in timeline.compactions.iter().filter(|it| it.request > 0) {
                let Some(first) = replies.get(compaction.request) else { continue };
                let start = timeline.start_tokens.unwrap_or(usual_start);
                lefts.push(first.first_pass().prompt().saturating_sub(start));
                summaries.extend(summary_tokens(timeline.arrivals(compaction.request)));
            }
        }
        let summary = median(summaries).unwrap_or(assumed.summary);
        let samples = lefts.len();
        let left = median(lefts).map_or(assumed.left, |left| left.max(summary));
        Self { usual_start, summary, left, samples }
    }
}

fn summary_tokens(arrivals: &[Span]) -> Option<u64> {
    let summary = arrivals.iter().find(|span| span.kind == SpanKind::Summary && span.bytes > 0)?;
    Some((f64::from(summary.bytes) / PartKind::History.bytes_per_token()) as u64)
}

fn median(mut values: Vec<u64>) -> Option<u64> {
    values.sort_unstable();
    values.get(values.len() / 2).copied()
}
