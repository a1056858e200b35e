//! Sets Claude Code's own count for a conversation against the replies in its transcripts.
//!
//! The count only grows, across resumes, and a fork starts from its original's. What it has beyond
//! the replies are *unlisted* calls: those of plugins, titles, summaries, and output that a row lacks.
//! In any doubt a reply is taken to be in the count, so that nothing is billed twice.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::chain::{BilledRequest, Chain};
use super::host_count::{HostCount, HostPrices, Used};
use super::model_name;
use super::prices::{Rates, WEB_SEARCH_USD};

pub struct Reconciled {
    pub unlisted: Vec<BilledRequest>,
    pub prices: Arc<HostPrices>,
    /// `None` when the count stops short of the last reply, or takes in another conversation.
    pub cost_usd: Option<f64>,
}

/// `others` are the rest of the conversation's chains, and `relatives` those of its forks and its
/// original. `None` when `main` has no count.
pub fn reconcile(main: &Chain, others: &[&Chain], relatives: &[&Chain]) -> Option<Reconciled> {
    let first = main.host_counts.first()?;
    let last = main.host_counts.last()?;
    let mut seen = UsageByModel::default();
    for request in relatives.iter().flat_map(|chain| chain.billed()) {
        if request.start.zip(first.time).is_none_or(|(start, counted_at)| start <= counted_at) {
            seen.add_request(request);
        }
    }
    let is_own_count = seen.0.is_empty();

    let mut side_requests: Vec<_> = others.iter().flat_map(|chain| chain.counted()).collect();
    // Claude Code counts a ping as it does any call of a plugin.
    side_requests.extend(main.counted_pings());
    side_requests.sort_by_key(|request| request.start);
    let mut side_requests = side_requests.into_iter().peekable();
    let mut replies_seen = 0;
    let mut unlisted = Vec::new();
    for count in &main.host_counts {
        for reply in &main.replies[replies_seen..count.replies_before] {
            if !reply.is_uncounted {
                seen.add_request(reply);
            }
        }
        replies_seen = count.replies_before;
        // A subagent can outlast the conversation's last row, so only its next request sets a limit.
        let limit = main.replies.get(replies_seen).and_then(|next| next.start);
        let is_in_count = |request: &&BilledRequest| limit.is_none() || request.start < limit;
        while let Some(request) = side_requests.next_if(is_in_count) {
            seen.add_request(request);
        }
        for calls in unlisted_calls(count, &seen) {
            seen.add_request(&calls);
            unlisted.push(calls);
        }
    }
    let is_complete = replies_seen == main.replies.len();
    Some(Reconciled {
        unlisted,
        prices: Arc::new(implied_prices(last, &seen)),
        cost_usd: (is_own_count && is_complete).then_some(last.cost_usd),
    })
}

/// What Claude Code has counted beyond `seen`.
fn unlisted_calls(host_count: &HostCount, seen: &UsageByModel) -> Vec<BilledRequest> {
    let mut excesses = Vec::new();
    for count in host_count.by_model() {
        let excess = count.used.combine(seen.of_model(&count.model), u64::saturating_sub);
        excesses.push((count.model, excess));
    }
    // Claude Code counts under the model that it asked for, and a relay can answer with another.
    // That shows as a large excess which the sum over all models does not have.
    excesses.sort_by_key(|(_, excess)| excess.tokens().prompt());
    let counted = sum(host_count.models.iter().map(|count| count.used));
    let mut room = counted.combine(sum(seen.0.values().copied()), u64::saturating_sub);
    let mut calls = Vec::new();
    for (model, excess) in excesses {
        let used = excess.combine(room, u64::min);
        room = room.combine(used, u64::saturating_sub);
        if !used.is_nothing() {
            calls.push(BilledRequest {
                start: host_count.time,
                model: model.into(),
                tokens: used.tokens(),
                web_searches: used.web_searches.try_into().unwrap_or(u32::MAX),
                is_unlisted: true,
                ..BilledRequest::default()
            });
        }
    }
    calls
}

/// Claude Code records one sum for a model, which is shared out as prices usually are.
fn implied_prices(host_count: &HostCount, seen: &UsageByModel) -> HostPrices {
    let mut rates = BTreeMap::new();
    for count in host_count.by_model() {
        let own = seen.of_model(&count.model);
        let mut used = if count.used.is_nothing() { own } else { count.used };
        if !count.has_lifetimes {
            used.written_1h = own.written_1h;
        }
        let tokens_usd = count.cost_usd - used.web_searches as f64 * WEB_SEARCH_USD;
        let input_usd = tokens_usd / Rates::in_usual_proportions(1.0).cost(used.tokens());
        if input_usd.is_finite() && input_usd > 0.0 {
            let model = model_name::standard(&count.model);
            rates.insert(model, Rates::in_usual_proportions(input_usd));
        }
    }
    HostPrices { rates, has_guessed_price: host_count.has_guessed_price }
}

/// What each model has used, by its name as it was written.
#[derive(Default)]
struct UsageByModel(BTreeMap<String, Used>);

impl UsageByModel {
    fn add(&mut self, model: &str, used: Used) {
        if let Some(sum) = self.0.get_mut(model) {
            *sum = sum.combine(used, u64::saturating_add);
        } else {
            self.0.insert(model.to_owned(), used);
        }
    }

    fn add_request(&mut self, request: &BilledRequest) {
        self.add(&request.model, Used::new(request.tokens, request.web_searches));
        for call in &request.inner {
            self.add(request.model_of(call), Used::new(call.tokens, 0));
        }
    }

    fn of_model(&self, model: &str) -> Used {
        let spellings = self.0.iter().filter(|(name, _)| model_name::is_same(name, model));
        sum(spellings.map(|(_, used)| *used))
    }
}

fn sum(counts: impl Iterator<Item = Used>) -> Used {
    counts.fold(Used::default(), |sum, used| sum.combine(used, u64::saturating_add))
}
