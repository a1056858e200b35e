//! The same requests at the same times, under another cache lifetime or an earlier compaction.

use super::suggestion::{ChainKind, Proposal, Suggestion};
use crate::cache::cause::MissCause;
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::prices::Prices;
use crate::policy::fix::Fix;
use crate::request::prefix::Lifetime;

/// The context sizes at which a compaction is tried.
const WINDOWS: [u64; 6] = [100_000, 150_000, 200_000, 300_000, 400_000, 600_000];
const SUMMARY_TOKENS: u64 = 4000;
/// The summary, the kept rounds, and the files that have to be read again.
const TOKENS_AFTER_COMPACTION: u64 = 25_000;
/// A smaller gain, as a share of the cost, is within the replay's error.
const WORTH_A_CHANGE: f64 = 0.005;

/// What the prompts cost as they were, and would have cost under each lifetime.
#[derive(Debug)]
pub struct LifetimeCosts {
    pub chains: ChainKind,
    pub actual_usd: f64,
    pub at_5m_usd: f64,
    pub at_1h_usd: f64,
}

/// `None` when no chain of that kind cost anything.
pub fn lifetime_costs(chains: &[Chain], kind: ChainKind, prices: &Prices) -> Option<LifetimeCosts> {
    let mut costs = LifetimeCosts { chains: kind, actual_usd: 0.0, at_5m_usd: 0.0, at_1h_usd: 0.0 };
    let wants_subagents = kind == ChainKind::Subagents;
    for chain in chains.iter().filter(|chain| chain.is_subagent == wants_subagents) {
        for (index, request) in chain.replies.iter().enumerate() {
            if request.is_uncounted {
                continue;
            }
            let Some(rates) = request.rates(prices) else { continue };
            // Later passes follow at once, so they hit under either lifetime.
            let opening = request.first_pass();
            let cost = |read: u64, lifetime| {
                let written = (opening.cache_read + opening.written()).saturating_sub(read);
                read as f64 * rates.read + written as f64 * rates.write(lifetime)
            };
            let cost_under = |lifetime| cost(tokens_read_under(lifetime, chain, index), lifetime);
            costs.actual_usd += cost(opening.cache_read, written_lifetime(request));
            costs.at_5m_usd += cost_under(Lifetime::FiveMinutes);
            costs.at_1h_usd += cost_under(Lifetime::OneHour);
        }
    }
    (costs.actual_usd > 0.0).then_some(costs)
}

fn written_lifetime(request: &BilledRequest) -> Lifetime {
    request.lifetime().unwrap_or(Lifetime::FiveMinutes)
}

/// How much the request at `index` would have read from a cache with this lifetime.
fn tokens_read_under(lifetime: Lifetime, chain: &Chain, index: usize) -> u64 {
    let request = &chain.replies[index];
    let previous = chain.replies[..index].last();
    let idle_seconds = previous.and_then(|previous| request.idle_since(previous)).unwrap_or(0);
    let expiry = request.miss.as_ref().filter(|miss| miss.change.cause == MissCause::Expired);
    let read = request.first_pass().cache_read;
    if idle_seconds <= lifetime.seconds() {
        return read + expiry.map_or(0, |miss| miss.tokens);
    }
    // A hit after more than an hour was kept alive by something else.
    let owes_hit_to_lifetime = expiry.is_none()
        && idle_seconds <= Lifetime::OneHour.seconds()
        && request.lifetime() != Some(lifetime);
    // What the first request read was kept warm by other conversations.
    let shared = chain.replies[0].first_pass().cache_read;
    if owes_hit_to_lifetime { read.min(shared) } else { read }
}

impl LifetimeCosts {
    pub fn advised(&self) -> Lifetime {
        if self.at_1h_usd < self.at_5m_usd { Lifetime::OneHour } else { Lifetime::FiveMinutes }
    }

    pub(super) fn suggestion(&self) -> Option<Suggestion> {
        let saving = self.actual_usd - self.at_5m_usd.min(self.at_1h_usd);
        if saving <= WORTH_A_CHANGE * self.actual_usd {
            return None;
        }
        let key = match self.chains {
            ChainKind::Main => "promptCacheTtl",
            ChainKind::Subagents => "subagentPromptCacheTtl",
        };
        Some(Suggestion {
            proposal: Proposal::CacheFor { chains: self.chains, lifetime: self.advised() },
            fix: Fix::setting(&[key], self.advised().name()).saving(saving),
            assumes: "the same requests at the same times",
        })
    }
}

pub fn earlier_compaction(chains: &[Chain], prices: &Prices) -> Option<Suggestion> {
    let total_cost = |window| -> f64 {
        let conversations = chains.iter().filter(|chain| !chain.is_subagent);
        conversations.map(|chain| cost_compacting_at(window, chain, prices)).sum()
    };
    let actual_cost = total_cost(u64::MAX);
    let savings = WINDOWS.into_iter().map(|window| (window, actual_cost - total_cost(window)));
    let (window, saving) = savings.max_by(|(_, a), (_, b)| a.total_cmp(b))?;
    if saving <= WORTH_A_CHANGE * actual_cost {
        return None;
    }
    let fix = Fix::setting(&["env", "CLAUDE_CODE_AUTO_COMPACT_WINDOW"], window.to_string());
    Some(Suggestion {
        proposal: Proposal::CompactAt { tokens: window },
        fix: fix.saving(saving).giving_up("the model forgets what a summary leaves out"),
        assumes: "each compaction reads the context, writes a 4,000-token summary, and leaves the start plus 25,000 tokens; \
                  the work then goes on as it did, which leaves out what the model forgets",
    })
}

/// One request of a replay, in tokens.
struct ReplayedRequest {
    prompt: u64,
    read: u64,
    /// The size of the new context, if this request was a compaction.
    compacted_to: Option<u64>,
}

fn cost_compacting_at(window: u64, chain: &Chain, prices: &Prices) -> f64 {
    let Some(first) = chain.replies.first() else { return 0.0 };
    let smallest_context = first.tokens.prompt() + TOKENS_AFTER_COMPACTION;
    let mut context = 0;
    let mut previous_real_prompt = 0;
    let mut total = 0.0;
    for request in &chain.replies {
        let real_prompt = request.tokens.prompt();
        let growth = real_prompt.saturating_sub(previous_real_prompt);
        let prompt = (context + growth).min(real_prompt);
        let cached = if request.miss.is_some() {
            request.first_pass().cache_read.min(context)
        } else {
            context
        };
        let is_compacting = prompt > window && prompt > smallest_context;
        let compacted_to = is_compacting.then_some(smallest_context);
        let replayed = ReplayedRequest { prompt, read: cached.min(prompt), compacted_to };
        if !request.is_uncounted {
            total += replayed.cost(request, prices).unwrap_or(0.0);
        }
        context = compacted_to.unwrap_or(prompt);
        previous_real_prompt = real_prompt;
    }
    total
}

impl ReplayedRequest {
    /// At the rates of the real request that it stands for.
    fn cost(&self, real: &BilledRequest, prices: &Prices) -> Option<f64> {
        let rates = real.rates_at(self.prompt, prices)?;
        let write_rate = rates.write(written_lifetime(real));
        let mut cost =
            self.read as f64 * rates.read + (self.prompt - self.read) as f64 * write_rate;
        if let Some(new_context) = self.compacted_to {
            cost += SUMMARY_TOKENS as f64 * rates.output + new_context as f64 * write_rate;
        }
        Some(cost)
    }
}
