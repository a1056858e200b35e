//! Totals and priced misses over many chains.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;

use super::cause::MissCause;
use super::chain::{BilledRequest, Chain, Charge};
use super::prices::Prices;
use crate::request::usage::Tokens;
use crate::support::text::unified_diff;

#[derive(Debug, Default)]
pub struct Ledger<'a> {
    pub totals: Totals,
    pub models: BTreeMap<&'a str, Totals>,
    pub from_host: HostFigures,
    /// Keep-warm's part of the totals.
    pub pings: Totals,
    unpriced_models: BTreeSet<&'a str>,
    /// The most expensive first.
    pub misses: Vec<PricedMiss<'a>>,
}

/// What in a bill rests on Claude Code's own count.
#[derive(Clone, Debug, Default)]
pub struct HostFigures {
    /// The calls that only that count shows.
    pub unlisted: Totals,
    /// The models that have no price of ours, and cost what Claude Code recorded.
    pub priced_models: BTreeSet<String>,
    /// Whether Claude Code may have had no price for one of them either.
    pub has_guessed_price: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub requests: u64,
    pub tokens: Tokens,
    /// For the priced models only, and `None` when there is none.
    pub cost_usd: Option<f64>,
}

#[derive(Debug)]
pub struct PricedMiss<'a> {
    pub cause: MissCause,
    pub detail: &'a str,
    pub tokens: u64,
    /// How far the cache still hit.
    pub read_tokens: u64,
    /// The extra cost over a hit.
    pub cost_usd: Option<f64>,
    pub is_inferred: bool,
    pub time: Option<Timestamp>,
    pub model: &'a str,
    pub session: &'a str,
    /// The conversation's title, if it has one.
    pub title: Option<&'a str>,
    /// The name of the subagent that missed, if one did.
    pub subagent: Option<String>,
    pub file: &'a Path,
    pub diff: Option<String>,
    /// Among the chains of the ledger, and among that chain's counted requests.
    pub chain_index: usize,
    pub request_index: usize,
}

/// All the misses that have one cause.
#[derive(Debug)]
pub struct CauseTotals {
    pub cause: MissCause,
    pub misses: usize,
    pub cost_usd: Option<f64>,
    pub share_of_bill: Option<f64>,
}

impl<'a> Ledger<'a> {
    pub fn from_chains(chains: &'a [Chain], prices: &'a Prices) -> Self {
        let mut ledger = Self::default();
        for (chain_index, chain) in chains.iter().enumerate() {
            for (request_index, request) in chain.billed().enumerate() {
                ledger.add_charges(request, prices);
                let indexes = (chain_index, request_index);
                if let Some(miss) = PricedMiss::find(chain, request, indexes, prices) {
                    ledger.misses.push(miss);
                }
            }
        }
        let cost = |miss: &PricedMiss<'_>| miss.cost_usd.unwrap_or(0.0);
        ledger.misses.sort_by(|a, b| cost(b).total_cmp(&cost(a)).then(b.tokens.cmp(&a.tokens)));
        if ledger.models.is_empty() {
            ledger.totals.cost_usd = Some(0.0);
        }
        ledger
    }

    fn add_charges(&mut self, request: &'a BilledRequest, prices: &'a Prices) {
        for charge in request.charges(prices) {
            self.totals.add(&charge);
            self.models.entry(charge.model).or_default().add(&charge);
            if request.is_ping {
                self.pings.add(&charge);
            }
            if request.is_unlisted {
                self.from_host.unlisted.add(&charge);
            }
            if charge.cost_usd.is_none() {
                self.unpriced_models.insert(charge.model);
            } else if charge.is_priced_by_host {
                self.from_host.priced_models.insert(charge.model.into());
                self.from_host.has_guessed_price |=
                    request.host_prices.as_ref().is_some_and(|prices| prices.has_guessed_price);
            }
        }
    }

    /// The models for which some charge is in no sum.
    pub fn unpriced_models(&self) -> Vec<&'a str> {
        self.unpriced_models.iter().copied().collect()
    }

    pub fn by_cause(&self) -> Vec<CauseTotals> {
        let bill = self.totals.cost_usd.filter(|bill| *bill > 0.0);
        let mut causes = BTreeMap::new();
        for miss in &self.misses {
            let empty =
                CauseTotals { cause: miss.cause, misses: 0, cost_usd: None, share_of_bill: None };
            let totals = causes.entry(miss.cause).or_insert(empty);
            totals.misses += 1;
            totals.cost_usd = add_cost(totals.cost_usd, miss.cost_usd);
            totals.share_of_bill = totals.cost_usd.zip(bill).map(|(cost, bill)| cost / bill);
        }
        causes.into_values().collect()
    }
}

impl Totals {
    /// The share of the prompt tokens that was read from the cache.
    pub fn hit_rate(&self) -> Option<f64> {
        let prompt = self.tokens.prompt();
        (prompt > 0).then(|| self.tokens.cache_read as f64 / prompt as f64)
    }

    pub(super) fn add(&mut self, charge: &Charge<'_>) {
        self.requests += u64::from(charge.is_request);
        self.tokens = self.tokens.combine(charge.tokens, u64::saturating_add);
        self.cost_usd = add_cost(self.cost_usd, charge.cost_usd);
    }
}

/// An unpriced cost leaves the sum as it is.
pub(super) fn add_cost(sum: Option<f64>, cost: Option<f64>) -> Option<f64> {
    match cost {
        Some(cost) => Some(sum.unwrap_or(0.0) + cost),
        None => sum,
    }
}

impl<'a> PricedMiss<'a> {
    fn find(
        chain: &'a Chain,
        request: &'a BilledRequest,
        (chain_index, request_index): (usize, usize),
        prices: &Prices,
    ) -> Option<Self> {
        let miss = request.miss.as_ref()?;
        let texts = miss.change.texts.as_ref();
        Some(Self {
            cause: miss.change.cause,
            detail: &miss.change.detail,
            tokens: miss.tokens,
            read_tokens: request.first_pass().cache_read,
            cost_usd: request.miss_cost(prices),
            is_inferred: miss.is_inferred,
            time: request.start,
            model: &request.model,
            session: &chain.session,
            title: chain.conversation_title.as_deref(),
            subagent: chain.is_subagent.then(|| chain.name()),
            file: &chain.file,
            chain_index,
            request_index,
            diff: texts.map(|texts| unified_diff(&texts.before, &texts.after, ("before", "after"))),
        })
    }
}
