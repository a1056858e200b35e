//! The same requests at the same times, under another cache lifetime or an earlier compaction.

use serde::Serialize;

use super::Suggestion;
use crate::cache::cause::MissCause;
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::prices::Prices;
use crate::request::prefix::Lifetime;
use crate::support::numbers::count;

const WINDOWS: [u64; 6] = [100_000, 150_000, 200_000, 300_000, 400_000, 600_000];
const SUMMARY_TOKENS: u64 = 4000;
/// The summary, the kept rounds, and the files that have to be read again.
const CONTEXT_AFTER: u64 = 25_000;
/// A smaller gain, as a share of the cost, is within the replay's error.
const WORTH_A_CHANGE: f64 = 0.005;

/// What the prompts cost as they were, and would have cost under each lifetime.
#[derive(Debug, Serialize)]
pub struct Lifetimes {
    pub chains: &'static str,
    pub actual_usd: f64,
    pub at_5m_usd: f64,
    pub at_1h_usd: f64,
    pub advised: Lifetime,
}

pub fn lifetimes(chains: &[Chain], of_subagents: bool, prices: &Prices) -> Option<Lifetimes> {
    let mut costs = [0.0; 3];
    for chain in chains.iter().filter(|chain| chain.is_subagent == of_subagents) {
        // What the first request read was kept warm by other conversations.
        let shared = chain.replies[0].tokens.cache_read;
        for (at, reply) in chain.replies.iter().enumerate().filter(|(_, reply)| !reply.is_uncounted)
        {
            let Some(rates) = reply.rates(prices) else { continue };
            let idle = at
                .checked_sub(1)
                .and_then(|before| reply.idle_since(&chain.replies[before]))
                .unwrap_or(0);
            let expired = reply
                .miss
                .as_ref()
                .filter(|miss| miss.change.cause == MissCause::Expired)
                .map(|miss| miss.tokens);
            let read = reply.tokens.cache_read;
            let cost = |read: u64, lifetime| {
                read as f64 * rates.read + (reply.cached() - read) as f64 * rates.write(lifetime)
            };
            let under = |lifetime: Lifetime| match (idle > lifetime.seconds(), expired) {
                (false, expired) => cost(read + expired.unwrap_or(0), lifetime),
                // A hit after more than an hour was kept alive by something else.
                (true, None)
                    if idle <= Lifetime::OneHour.seconds()
                        && reply.lifetime() != Some(lifetime) =>
                {
                    cost(read.min(shared), lifetime)
                }
                (true, _) => cost(read, lifetime),
            };
            let actual = cost(read, reply.lifetime().unwrap_or(Lifetime::FiveMinutes));
            costs = [
                costs[0] + actual,
                costs[1] + under(Lifetime::FiveMinutes),
                costs[2] + under(Lifetime::OneHour),
            ];
        }
    }
    let [actual_usd, at_5m_usd, at_1h_usd] = costs;
    let advised = if at_1h_usd < at_5m_usd { Lifetime::OneHour } else { Lifetime::FiveMinutes };
    let chains = if of_subagents { "subagents" } else { "main" };
    (actual_usd > 0.0).then_some(Lifetimes { chains, actual_usd, at_5m_usd, at_1h_usd, advised })
}

impl Lifetimes {
    pub fn suggestion(&self) -> Option<Suggestion> {
        let saving = self.actual_usd - self.at_5m_usd.min(self.at_1h_usd);
        let (id, key, whom) = match self.chains {
            "main" => ("main_lifetime", "promptCacheTtl", "the main conversation"),
            _ => ("subagent_lifetime", "subagentPromptCacheTtl", "subagents"),
        };
        let (change, line) = (
            format!("Cache for {} in {whom}", self.advised.name()),
            format!("\"{key}\": \"{}\"", self.advised.name()),
        );
        (saving > WORTH_A_CHANGE * self.actual_usd).then(|| {
            Suggestion::new(
                id,
                change,
                saving,
                ("settings.json", line),
                "the same requests at the same times",
            )
        })
    }
}

pub fn earlier_compaction(chains: &[Chain], prices: &Prices) -> Option<Suggestion> {
    let cost = |window| {
        chains
            .iter()
            .filter(|chain| !chain.is_subagent)
            .map(|chain| compacting_at(chain, window, prices))
            .sum::<f64>()
    };
    let as_it_was = cost(u64::MAX);
    let savings = WINDOWS.into_iter().map(|window| (window, as_it_was - cost(window)));
    let (window, saving) = savings
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .filter(|(_, saving)| *saving > WORTH_A_CHANGE * as_it_was)?;
    let line = format!("\"env\": {{ \"CLAUDE_CODE_AUTO_COMPACT_WINDOW\": \"{window}\" }}");
    let assumes = "each compaction reads the context, writes a 4,000-token summary, and leaves the start plus 25,000 tokens; \
                   the work then goes on as it did, which leaves out what the model forgets";
    Some(Suggestion::new(
        "compact_earlier",
        format!("Compact at {} tokens", count(window)),
        saving,
        ("settings.json", line),
        assumes,
    ))
}

fn compacting_at(chain: &Chain, window: u64, prices: &Prices) -> f64 {
    let floor = chain.replies[0].tokens.prompt() + CONTEXT_AFTER;
    let (mut context, mut previous, mut total) = (0, 0, 0.0);
    for reply in &chain.replies {
        let prompt = reply.tokens.prompt();
        let grown = (context + prompt.saturating_sub(previous)).min(prompt);
        let is_compacting = grown > window && grown > floor;
        let next = if is_compacting { floor } else { grown };
        let read =
            if reply.miss.is_some() { reply.tokens.cache_read.min(context) } else { context }
                .min(grown);
        total +=
            step_cost(reply, prices, (read, grown), is_compacting.then_some(next)).unwrap_or(0.0);
        (context, previous) = (next, prompt);
    }
    total
}

/// The prompt of one request, or of the summary's request and then the new context.
fn step_cost(
    reply: &BilledRequest,
    prices: &Prices,
    (read, size): (u64, u64),
    after: Option<u64>,
) -> Option<f64> {
    let rates = prices
        .rates(&reply.model, reply.start, size, reply.terms)
        .filter(|_| !reply.is_uncounted)?;
    let write = rates.write(reply.lifetime().unwrap_or(Lifetime::FiveMinutes));
    let compaction =
        after.map_or(0.0, |after| SUMMARY_TOKENS as f64 * rates.output + after as f64 * write);
    Some(read as f64 * rates.read + (size - read) as f64 * write + compaction)
}
