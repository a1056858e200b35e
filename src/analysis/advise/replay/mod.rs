//! Bills the same work at the same times under another scenario.

mod chain;

use rayon::prelude::*;

use self::chain::ChainReplay;
use super::cuts::{Cut, Cutter, Inventory};
use super::profile::Profile;
use super::scenario::Scenario;
use super::suggestion::ChainKind;
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::prices::Prices;
use crate::request::prefix::Lifetime;

/// A chain that was never smaller than this was already long when its record began.
const LARGEST_START: u64 = 60_000;
/// For a history in which no chain shows its start.
const USUAL_START: u64 = 30_000;

/// A chain, with what it carried and used.
pub struct ProfiledChain<'a> {
    pub chain: &'a Chain,
    pub profile: Profile,
    recorded_usd: f64,
    /// The part of that which keep-warm cost.
    pings_usd: f64,
}

impl<'a> ProfiledChain<'a> {
    pub fn new(chain: &'a Chain, profile: Profile, prices: &Prices) -> Self {
        let cost = |request: &BilledRequest| -> f64 {
            request.charges(prices).filter_map(|charge| charge.cost_usd).sum()
        };
        let recorded_usd = chain.billed().map(cost).sum();
        Self { chain, profile, recorded_usd, pings_usd: chain.counted_pings().map(cost).sum() }
    }

    fn kind(&self) -> ChainKind {
        if self.chain.is_subagent { ChainKind::Subagents } else { ChainKind::Main }
    }

    /// The tokens that it had before any work: the tools, the system prompt and the listings.
    fn visible_start(&self) -> Option<u64> {
        let first = self.chain.replies.iter().map(|request| request.first_pass().prompt());
        first.filter(|tokens| *tokens > 0).min().filter(|tokens| *tokens <= LARGEST_START)
    }
}

pub struct Replayer<'a> {
    pub chains: Vec<ProfiledChain<'a>>,
    /// For each chain, what a compaction leaves besides the summary.
    starts: Vec<u64>,
    inventory: Inventory,
    prices: &'a Prices,
}

impl<'a> Replayer<'a> {
    pub fn new(chains: Vec<ProfiledChain<'a>>, prices: &'a Prices) -> Self {
        let conversations = chains.iter().filter(|chain| chain.kind() == ChainKind::Main);
        let mut visible: Vec<u64> =
            conversations.filter_map(ProfiledChain::visible_start).collect();
        visible.sort_unstable();
        let median = visible.get(visible.len() / 2).copied().unwrap_or(USUAL_START);
        let start = |chain: &ProfiledChain<'_>| {
            let carried: f64 = chain.profile.carried.values().map(|size| size.sent).sum();
            chain.visible_start().unwrap_or(median.max(carried as u64))
        };
        let starts = chains.iter().map(start).collect();
        let profiles: Vec<&Profile> = chains.iter().map(|chain| &chain.profile).collect();
        Self { inventory: Inventory::new(&profiles), starts, chains, prices }
    }

    pub fn cost(&self, scenario: &Scenario) -> f64 {
        self.cost_of_kinds(scenario, &ChainKind::ALL)
    }

    pub fn cost_of_kind(&self, scenario: &Scenario, kind: ChainKind) -> f64 {
        self.cost_of_kinds(scenario, &[kind])
    }

    fn cost_of_kinds(&self, scenario: &Scenario, kinds: &[ChainKind]) -> f64 {
        let cutter = scenario.has_plugin.then(|| Cutter::new(&scenario.config, &self.inventory));
        let cost = |(profiled, &start): (&ProfiledChain<'_>, &u64)| {
            let kind = profiled.kind();
            if !kinds.contains(&kind) {
                return 0.0;
            }
            let lacks_pings = kind == ChainKind::Main && profiled.chain.pings.is_empty();
            let replay = ChainReplay {
                requests: &profiled.chain.replies,
                prices: self.prices,
                start,
                cut: cutter
                    .as_ref()
                    .map_or_else(Cut::default, |cutter| cutter.cut(&profiled.profile)),
                lifetime: scenario.lifetime(kind),
                keeps_warm: lacks_pings && scenario.config.keeps_warm(),
                ceiling: scenario.ceiling,
            };
            let has_hour = replay.lifetime == Some(Lifetime::OneHour);
            let unsent_pings_usd = if has_hour { profiled.pings_usd } else { 0.0 };
            profiled.recorded_usd - unsent_pings_usd + replay.added_usd()
        };
        // Summed in order, so that equal replays give equal figures.
        let costs: Vec<f64> = self.chains.par_iter().zip(&self.starts).map(cost).collect();
        costs.iter().fold(0.0, |sum, cost| sum + cost)
    }

    /// The lifetime of the last write in a chain of this kind.
    pub fn latest_lifetime(&self, kind: ChainKind) -> Option<Lifetime> {
        let chains = self.chains.iter().filter(|chain| chain.kind() == kind);
        let writes = chains.flat_map(|profiled| profiled.chain.counted());
        let latest = writes
            .filter(|request| request.lifetime().is_some())
            .max_by_key(|request| request.start);
        latest.and_then(BilledRequest::lifetime)
    }
}
