//! What a conversation has cost, and what one token of a request has added to that since it arrived.

use super::conversation::InspectedConversation;
use crate::cache::bill::{MissCosts, carriage};
use crate::cache::cause::MissCause;
use crate::cache::chain::BilledRequest;
use crate::cache::ledger::{HostFigures, Ledger};
use crate::cache::prices::Prices;
use crate::cache::timeline::{Span, SpanKind};
use crate::request::parts::{self, Arrival, Instalment, Part};

/// The conversation's, with its subagents, up to and including the inspected request.
pub struct BillSoFar {
    pub requests: u64,
    /// For the priced models only, and `None` when there is none.
    pub cost_usd: Option<f64>,
    pub unpriced_models: Vec<String>,
    pub from_host: HostFigures,
    pub prices: Prices,
    /// The request lacks what a compaction removed, and what the subagents held.
    pub is_mostly_elsewhere: bool,
    pub session: String,
}

impl BillSoFar {
    pub(super) fn new(conversation: &InspectedConversation, prices: Prices) -> Option<Self> {
        conversation.requests_so_far()?;
        let chains = &conversation.chains;
        let ledger = Ledger::from_chains(chains, &prices);
        Some(Self {
            requests: ledger.totals.requests,
            cost_usd: ledger.totals.cost_usd,
            unpriced_models: ledger.unpriced_models().into_iter().map(str::to_owned).collect(),
            from_host: ledger.from_host,
            prices,
            is_mostly_elsewhere: conversation.is_compacted || chains.len() > 1,
            session: conversation.chain()?.session.clone(),
        })
    }
}

/// What one token has cost: first of the prefix, and then by the number of replies before it.
pub struct TokenCosts(Vec<f64>);

impl TokenCosts {
    /// `None` when no request so far has a price.
    pub fn new(
        conversation: &InspectedConversation,
        parts: &[Part],
        prices: &Prices,
    ) -> Option<Self> {
        let requests = conversation.requests_so_far()?;
        requests.iter().find_map(|request| request.rates(prices))?;
        let mut tokens = tokens_by_arrival(parts);
        if conversation.is_unanswered && tokens.len() > 2 {
            tokens.pop();
        }
        let replies = tokens.len() - 2;
        let start = if conversation.is_compacted { after_compaction(requests, replies) } else { 0 };
        let arrivals = [0].into_iter().chain(first_carriers(requests, start, replies));
        let span =
            |(request, tokens): (usize, &f64)| Span::unnamed(SpanKind::Unknown, *tokens, request);
        let spans = Vec::from_iter(arrivals.zip(&tokens).map(span));
        let costs = carriage(requests, &spans, MissCosts::OnTheSpans, prices).by_span;
        Some(Self(costs.iter().zip(tokens).map(|(usd, tokens)| usd / tokens.max(1.0)).collect()))
    }

    /// The mean over the tokens of these instalments.
    pub fn mean(&self, instalments: &[Instalment]) -> f64 {
        let cost = |it: &Instalment| it.tokens * self.0.get(slot(it.arrival)).unwrap_or(&0.0);
        let tokens = parts::instalment_tokens(instalments);
        if tokens > 0.0 { instalments.iter().map(cost).sum::<f64>() / tokens } else { 0.0 }
    }
}

fn slot(arrival: Arrival) -> usize {
    match arrival {
        Arrival::Prefix => 0,
        Arrival::AfterReplies(replies) => replies + 1,
    }
}

fn tokens_by_arrival(parts: &[Part]) -> Vec<f64> {
    let mut tokens = vec![0.0; 2];
    for part in parts {
        let unscaled = parts::instalment_tokens(&part.instalments);
        let scale = if unscaled > 0.0 { part.estimated_tokens as f64 / unscaled } else { 0.0 };
        for instalment in &part.instalments {
            let slot = slot(instalment.arrival);
            tokens.resize(tokens.len().max(slot + 1), 0.0);
            tokens[slot] += instalment.tokens * scale;
        }
    }
    tokens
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
