//! What a conversation has cost, and what one token of a request has added to that since it arrived.

use super::conversation::Conversation;
use crate::cache::cause::MissCause;
use crate::cache::chain::BilledRequest;
use crate::cache::ledger::{HostFigures, Ledger};
use crate::cache::prices::{Prices, Rates};
use crate::request::parts::{self, Arrival, Instalment, Part};
use crate::request::usage::Tokens;

/// The conversation's, with its subagents, up to and including the inspected request.
pub struct Bill {
    pub requests: u64,
    /// For the priced models only, and `None` when there is none.
    pub cost_usd: Option<f64>,
    pub unpriced_models: Vec<String>,
    pub from_host: HostFigures,
    pub prices: Prices,
}

impl Bill {
    pub(super) fn new(conversation: &Conversation, prices: Prices) -> Option<Self> {
        conversation.requests_so_far()?;
        let ledger = Ledger::from_chains(&conversation.chains, &prices);
        Some(Self {
            requests: ledger.totals.requests,
            cost_usd: ledger.totals.cost_usd,
            unpriced_models: ledger.unpriced_models().into_iter().map(str::to_owned).collect(),
            from_host: ledger.from_host,
            prices,
        })
    }
}

/// What one token has cost over all the requests that carried it, by when it arrived.
pub struct Carriage {
    prefix_usd: f64,
    /// By the number of replies that came before it.
    message_usd: Vec<f64>,
}

/// One value for each stretch of a request, in the order in which the cache covers them.
#[derive(Clone, Copy, Default)]
struct Stretches {
    /// The tools and the system prompt.
    prefix: f64,
    /// The messages that the request before had too.
    older: f64,
    new: f64,
}

impl Carriage {
    /// `None` when no request so far has a price.
    pub fn new(conversation: &Conversation, parts: &[Part], prices: &Prices) -> Option<Self> {
        let requests = conversation.requests_so_far()?;
        requests.iter().find_map(|request| request.rates(prices))?;
        let (prefix_tokens, mut message_tokens) = tokens_by_arrival(parts);
        if conversation.is_unanswered && message_tokens.len() > 1 {
            message_tokens.pop();
        }
        let replies = message_tokens.len() - 1;
        let start = if conversation.is_compacted { after_compaction(requests, replies) } else { 0 };
        let first_carriers = first_carriers(requests, start, replies);

        let mut new_tokens = vec![0.0; requests.len()];
        for (&carrier, tokens) in first_carriers.iter().zip(message_tokens) {
            new_tokens[carrier] += tokens;
        }
        let mut token_prices = Vec::new();
        let mut older = 0.0;
        for (index, request) in requests.iter().enumerate() {
            let carried = Stretches { prefix: prefix_tokens, older, new: new_tokens[index] };
            let previous = (index > start).then(|| &requests[index - 1]);
            token_prices.push(match request.rates(prices).filter(|_| !request.is_uncounted) {
                Some(rates) => price_stretches(request.tokens, rates, previous, carried),
                None => Stretches::default(),
            });
            older += carried.new;
        }

        // Summed from the end: what a token that came with each request has cost by now.
        let mut since_arrival = vec![0.0; requests.len()];
        let mut in_later_requests = 0.0;
        for (index, price) in token_prices.iter().enumerate().rev() {
            since_arrival[index] = price.new + in_later_requests;
            in_later_requests += price.older;
        }
        Some(Self {
            prefix_usd: token_prices.iter().map(|price| price.prefix).sum(),
            message_usd: first_carriers.iter().map(|&carrier| since_arrival[carrier]).collect(),
        })
    }

    /// The mean over the tokens of these instalments.
    pub fn token_usd(&self, instalments: &[Instalment]) -> f64 {
        let cost = |instalment: &Instalment| {
            let token_usd = match instalment.arrival {
                Arrival::Prefix => self.prefix_usd,
                Arrival::AfterReplies(replies) => {
                    self.message_usd.get(replies).copied().unwrap_or(0.0)
                }
            };
            instalment.tokens * token_usd
        };
        let tokens = parts::instalment_tokens(instalments);
        if tokens > 0.0 { instalments.iter().map(cost).sum::<f64>() / tokens } else { 0.0 }
    }
}

/// Those of the prefix, and those of the messages by the number of replies before them.
fn tokens_by_arrival(parts: &[Part]) -> (f64, Vec<f64>) {
    let mut prefix = 0.0;
    let mut messages = vec![0.0];
    for part in parts {
        let unscaled = parts::instalment_tokens(&part.instalments);
        let scale = if unscaled > 0.0 { part.estimated_tokens as f64 / unscaled } else { 0.0 };
        for instalment in &part.instalments {
            match instalment.arrival {
                Arrival::Prefix => prefix += instalment.tokens * scale,
                Arrival::AfterReplies(replies) => {
                    messages.resize(messages.len().max(replies + 1), 0.0);
                    messages[replies] += instalment.tokens * scale;
                }
            }
        }
    }
    (prefix, messages)
}

/// The index of the first request after the last compaction.
fn after_compaction(requests: &[BilledRequest], replies: usize) -> usize {
    let is_compaction = |pair: &[BilledRequest]| {
        let cause = pair[1].miss.as_ref().map(|miss| miss.change.cause);
        cause == Some(MissCause::Compaction)
            || 2 * pair[1].tokens.prompt() < pair[0].tokens.prompt()
    };
    match requests.windows(2).rposition(is_compaction) {
        Some(before) => before + 1,
        None => (requests.len() - 1).saturating_sub(replies),
    }
}

/// For each number of replies, the index of the request that first carried what followed them.
///
/// Each reply took one request, so this counts back from the last. Where there are more requests
/// than replies, the user went back, and the requests on the abandoned branch are the larger ones.
fn first_carriers(requests: &[BilledRequest], start: usize, replies: usize) -> Vec<usize> {
    let size = |index: usize| requests[index].tokens.prompt();
    let mut carrier = requests.len() - 1;
    let mut abandoned = (carrier - start).saturating_sub(replies);
    let mut carriers = vec![start; replies + 1];
    for slot in carriers[1..].iter_mut().rev() {
        *slot = carrier;
        carrier = carrier.saturating_sub(1).max(start);
        while abandoned > 0 && carrier > start && size(carrier) > size(*slot) {
            carrier -= 1;
            abandoned -= 1;
        }
    }
    carriers
}

/// The mean price of a token in each stretch of one request.
fn price_stretches(
    billed: Tokens,
    rates: Rates,
    previous: Option<&BilledRequest>,
    carried: Stretches,
) -> Stretches {
    let end = billed.prompt() as f64;
    if end == 0.0 {
        return Stretches::default();
    }
    let prefix_end = carried.prefix.min(end);
    let older_end =
        previous.map_or(0.0, |previous| previous.tokens.prompt() as f64).clamp(prefix_end, end);
    let mean_price = |from: f64, to: f64| {
        // An empty stretch takes the price of the token beside it.
        let to = to.max(1.0);
        let from = from.min(to - 1.0);
        (cost_of_first(to, billed, rates) - cost_of_first(from, billed, rates)) / (to - from)
    };
    let prefix = mean_price(0.0, prefix_end);
    let older = mean_price(prefix_end, older_end);
    let new = mean_price(older_end, end);

    // The sizes are estimates, and must not add up to more than the request paid.
    let estimated = prefix * carried.prefix + older * carried.older + new * carried.new;
    let paid = cost_of_first(end, billed, rates);
    let limit = if estimated > paid { paid / estimated } else { 1.0 };
    Stretches { prefix: prefix * limit, older: older * limit, new: new * limit }
}

/// A request's tokens are read from the cache first, then written to it, and then uncached.
fn cost_of_first(tokens: f64, billed: Tokens, rates: Rates) -> f64 {
    let read = tokens.min(billed.cache_read as f64);
    let written = (tokens - read).min(billed.written() as f64);
    let uncached = tokens - read - written;
    let all_writes = Tokens { input: 0, output: 0, cache_read: 0, ..billed };
    let write_rate = rates.cost(all_writes) / billed.written().max(1) as f64;
    read * rates.read + written * write_rate + uncached * rates.input
}
