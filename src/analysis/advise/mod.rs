//! Replays the user's history under each possible change, and ranks the changes by what they would have saved.

mod cuts;
mod profile;
mod replays;

use rayon::prelude::*;
use serde::Serialize;

use self::profile::Profiler;
pub use self::replays::Lifetimes;
use crate::cache::chain::Chain;
use crate::cache::ledger::Ledger;
use crate::cache::prices::Prices;
use crate::support::terminal::Progress;

const ENOUGH_CONVERSATIONS: usize = 5;
const ENOUGH_REQUESTS: u64 = 50;

#[derive(Debug, Serialize)]
pub struct Suggestion {
    pub id: &'static str,
    pub change: String,
    pub saving_usd: f64,
    /// Of the whole priced bill.
    pub share: f64,
    /// `trimtab.toml`, `settings.json` or `shell`.
    pub paste_into: &'static str,
    pub lines: String,
    pub assumes: &'static str,
}

#[derive(Debug, Serialize)]
pub struct Advice {
    pub conversations: usize,
    pub requests: u64,
    pub bill_usd: Option<f64>,
    pub is_too_short: bool,
    pub unpriced_models: Vec<String>,
    /// Largest saving first. The savings overlap, so they do not add up.
    pub suggestions: Vec<Suggestion>,
    pub lifetimes: Vec<Lifetimes>,
}

impl Suggestion {
    fn new(
        id: &'static str,
        change: String,
        saving_usd: f64,
        (paste_into, lines): (&'static str, String),
        assumes: &'static str,
    ) -> Self {
        Self { id, change, saving_usd, share: 0.0, paste_into, lines, assumes }
    }
}

pub fn advise(chains: &[Chain], prices: &Prices) -> Advice {
    let ledger = Ledger::from_chains(chains, prices);
    let conversations = chains.iter().filter(|chain| !chain.is_subagent).count();
    let is_too_short =
        conversations < ENOUGH_CONVERSATIONS || ledger.totals.requests < ENOUGH_REQUESTS;

    let (progress, profiler) = (Progress::counter("Replaying", chains.len()), Profiler::default());
    let profiles: Vec<_> = chains
        .par_iter()
        .map(|chain| (chain, (profiler.profile(chain), progress.advance()).0))
        .collect();
    let lifetimes: Vec<Lifetimes> = [false, true]
        .into_iter()
        .filter_map(|kind| replays::lifetimes(chains, kind, prices))
        .collect();

    let mut suggestions = cuts::profiles(&profiles, prices);
    if !is_too_short {
        suggestions.extend(cuts::unused(&profiles, prices));
        suggestions.extend(cuts::often_loaded(&profiles, prices));
    }
    suggestions.extend(lifetimes.iter().filter_map(Lifetimes::suggestion));
    suggestions.extend(replays::earlier_compaction(chains, prices));

    let bill = ledger.totals.cost_usd;
    suggestions.retain(|suggestion| suggestion.saving_usd > 1e-9);
    suggestions.iter_mut().for_each(|suggestion| {
        suggestion.share = bill.map_or(0.0, |bill| suggestion.saving_usd / bill)
    });
    suggestions.sort_by(|a, b| b.saving_usd.total_cmp(&a.saving_usd));
    let unpriced_models = ledger.unpriced_models.iter().map(|&model| model.to_owned()).collect();
    Advice {
        conversations,
        requests: ledger.totals.requests,
        bill_usd: bill,
        is_too_short,
        unpriced_models,
        suggestions,
        lifetimes,
    }
}
