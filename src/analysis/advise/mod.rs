//! Replays the user's history under each possible change, and ranks the changes by what they would have saved.

mod cuts;
mod profile;
mod replays;
mod suggestion;

use rayon::prelude::*;

use self::cuts::ProfiledChain;
use self::profile::Profiler;
pub use self::replays::LifetimeCosts;
pub use self::suggestion::{
    ChainKind, ENOUGH_CONVERSATIONS, ENOUGH_REQUESTS, Proposal, Suggestion, UnusedKind,
};
use crate::cache::chain::Chain;
use crate::cache::ledger::{HostFigures, Ledger};
use crate::cache::prices::Prices;
use crate::policy::config::Profile;
use crate::support::terminal::Progress;

/// A smaller saving is a rounding error.
const LEAST_SAVING_USD: f64 = 1e-9;

#[derive(Debug)]
pub struct Advice {
    pub conversations: usize,
    pub requests: u64,
    pub bill_usd: Option<f64>,
    pub is_too_short: bool,
    pub unpriced_models: Vec<String>,
    pub from_host: HostFigures,
    /// Largest saving first. The savings overlap, so they do not add up.
    pub suggestions: Vec<Suggestion>,
    pub lifetimes: Vec<LifetimeCosts>,
}

impl Advice {
    pub fn share_of_bill(&self, suggestion: &Suggestion) -> f64 {
        self.bill_usd.map_or(0.0, |bill| suggestion.saving_usd() / bill)
    }
}

pub fn advise(chains: &[Chain], prices: &Prices) -> Advice {
    let ledger = Ledger::from_chains(chains, prices);
    let requests = ledger.totals.requests;
    let has_talked = |chain: &&Chain| !chain.is_subagent && chain.counted().next().is_some();
    let conversations = chains.iter().filter(has_talked).count();
    let is_too_short = conversations < ENOUGH_CONVERSATIONS || requests < ENOUGH_REQUESTS;

    let progress = Progress::counter("Replaying", chains.len());
    let profiled = profile_all(chains, prices, &progress);
    let lifetimes: Vec<_> = [ChainKind::Main, ChainKind::Subagents]
        .into_iter()
        .filter_map(|kind| replays::lifetime_costs(chains, kind, prices))
        .collect();

    let mut suggestions =
        vec![cuts::trimming(&profiled, Profile::Lean), cuts::trimming(&profiled, Profile::Minimal)];
    if !is_too_short {
        suggestions.extend(cuts::unused(&profiled));
        suggestions.extend(cuts::often_loaded(&profiled));
    }
    suggestions.extend(lifetimes.iter().filter_map(LifetimeCosts::suggestion));
    suggestions.extend(replays::earlier_compaction(chains, prices));
    suggestions.retain(|suggestion| suggestion.saving_usd() > LEAST_SAVING_USD);
    suggestions.sort_by(|a, b| b.saving_usd().total_cmp(&a.saving_usd()));

    Advice {
        conversations,
        requests,
        bill_usd: ledger.totals.cost_usd,
        is_too_short,
        unpriced_models: ledger.unpriced_models().into_iter().map(str::to_owned).collect(),
        from_host: ledger.from_host,
        suggestions,
        lifetimes,
    }
}

fn profile_all<'a>(
    chains: &'a [Chain],
    prices: &Prices,
    progress: &Progress,
) -> Vec<ProfiledChain<'a>> {
    let profiler = Profiler::default();
    let profile_one = |chain| {
        let profiled = ProfiledChain::new(chain, profiler.profile(chain), prices);
        progress.advance();
        profiled
    };
    chains.par_iter().map(profile_one).collect()
}
