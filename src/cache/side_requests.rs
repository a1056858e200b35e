//! What prompt suggestions and recaps have cost at most. No row shows them, so they are known only
//! as calls in Claude Code's own count that sent the whole context to the conversation's model.

use super::chain::{BilledRequest, Chain};
use super::model_name;
use super::prices::Prices;
use crate::request::origin::Mode;

pub fn cost_usd(chain: &Chain, prices: &Prices) -> f64 {
    if chain.is_subagent || chain.mode == Some(Mode::Print) {
        return 0.0;
    }
    let has_own_model = |calls: &&BilledRequest| {
        chain.replies.iter().rev().any(|reply| model_name::is_same(&reply.model, &calls.model))
    };
    let unlisted = chain.unlisted.iter().filter(|calls| !calls.is_uncounted).filter(has_own_model);
    let (tokens, usd) = unlisted.fold((0, 0.0), |(tokens, usd), calls| {
        (tokens + calls.tokens.prompt(), usd + calls.cost_usd(prices))
    });
    let resent = tokens.saturating_sub(sent_for_summaries(chain));
    let contexts = chain.replies.iter().map(|reply| reply.tokens.prompt());
    let smallest_context = contexts.filter(|tokens| *tokens > 0).min().unwrap_or(u64::MAX);
    if resent < smallest_context { 0.0 } else { usd * resent as f64 / tokens as f64 }
}

/// A compaction's request has no row either. It holds the last request, and may hold much that came after.
fn sent_for_summaries(chain: &Chain) -> u64 {
    let requests = chain.timeline.compactions.iter().filter_map(|it| it.request.checked_sub(1));
    let last_requests = requests.filter_map(|index| chain.replies.get(index));
    last_requests.map(|request| request.tokens.prompt() / 4 * 5 + request.tokens.output).sum()
}
