//! Totals and priced misses over many chains.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::cause::MissCause;
use super::chain::{Chain, Charge};
use super::prices::Prices;
use crate::request::usage::Tokens;

#[derive(Debug, Default, Serialize)]
pub struct Totals {
    pub requests: u64,
    #[serde(flatten)]
    pub tokens: Tokens,
    /// For the priced models only, and `None` when there is none.
    pub cost_usd: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct PricedMiss<'a> {
    pub cause: MissCause,
    pub detail: &'a str,
    pub tokens: u64,
    /// The extra cost over a hit.
    pub cost_usd: Option<f64>,
    pub inferred: bool,
    pub remedy: &'static str,
    pub time: Option<Timestamp>,
    pub model: &'a str,
    pub session: &'a str,
    pub file: &'a Path,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Ledger<'a> {
    pub totals: Totals,
    /// The share of all prompt tokens that was read from the cache.
    pub hit_rate: Option<f64>,
    pub models: BTreeMap<&'a str, Totals>,
    pub unpriced_models: Vec<&'a str>,
    /// Dearest first.
    pub misses: Vec<PricedMiss<'a>>,
}

impl<'a> Ledger<'a> {
    pub fn from_chains(chains: &'a [Chain], prices: &'a Prices) -> Self {
        let mut ledger = Self::default();
        for (chain, reply) in
            chains.iter().flat_map(|chain| chain.counted().map(move |reply| (chain, reply)))
        {
            for (at, Charge { model, tokens, cost_usd: cost }) in reply.charges(prices).enumerate()
            {
                for totals in [&mut ledger.totals, ledger.models.entry(model).or_default()] {
                    totals.requests += u64::from(at == 0);
                    totals.tokens = totals.tokens.combine(tokens, u64::saturating_add);
                    totals.cost_usd =
                        cost.map(|cost| totals.cost_usd.unwrap_or(0.0) + cost).or(totals.cost_usd);
                }
            }
            ledger.misses.extend(reply.miss.as_ref().map(|miss| PricedMiss {
                cause: miss.change.cause,
                detail: &miss.change.detail,
                tokens: miss.tokens,
                cost_usd: reply.miss_cost(prices),
                inferred: miss.is_inferred,
                remedy: miss.change.cause.remedy(),
                time: reply.start,
                model: &reply.model,
                session: &chain.session,
                file: &chain.file,
                diff: miss.change.texts.as_ref().map(|texts| {
                    crate::support::text::unified_diff(
                        &texts.before,
                        &texts.after,
                        ("before", "after"),
                    )
                }),
            }));
        }
        let cost = |miss: &PricedMiss<'_>| miss.cost_usd.unwrap_or(0.0);
        ledger.misses.sort_by(|a, b| cost(b).total_cmp(&cost(a)).then(b.tokens.cmp(&a.tokens)));
        ledger.unpriced_models = ledger
            .models
            .iter()
            .filter(|(_, totals)| totals.cost_usd.is_none())
            .map(|(model, _)| *model)
            .collect();
        let tokens = ledger.totals.tokens;
        ledger.hit_rate =
            (tokens.prompt() > 0).then(|| tokens.cache_read as f64 / tokens.prompt() as f64);
        if ledger.totals.requests == 0 {
            ledger.totals.cost_usd = Some(0.0);
        }
        ledger
    }
}
