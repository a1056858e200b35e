//! Replays the user's history under possible changes, and makes one plan of those that pay.

mod current;
mod cuts;
mod planner;
mod profile;
mod replay;
mod scenario;
mod suggestion;
mod unused;

use rayon::prelude::*;

pub use self::current::Current;
use self::planner::Planner;
use self::profile::Profiler;
use self::replay::{ProfiledChain, Replayer};
use self::scenario::Scenario;
pub use self::suggestion::{
    ChainKind, ENOUGH_CONVERSATIONS, ENOUGH_REQUESTS, Proposal, Standing, Suggestion, UnusedKind,
};
use crate::cache::chain::Chain;
use crate::cache::ledger::{HostFigures, Ledger};
use crate::cache::prices::Prices;
use crate::policy::fix::Change;
use crate::request::prefix::Lifetime;
use crate::support::error::{Failure, Result};
use crate::support::terminal::Progress;

#[derive(Debug)]
pub struct Advice {
    pub conversations: usize,
    pub requests: u64,
    pub bill_usd: Option<f64>,
    /// The replay with no change, which equals the bill.
    pub replayed_usd: f64,
    /// The replay with what is set up now. Every saving is counted from here.
    pub current_usd: f64,
    /// From one replay with all the plan's changes.
    pub plan_saving_usd: f64,
    pub is_too_short: bool,
    /// False once the effort is set to medium or less.
    pub can_lower_effort: bool,
    pub unpriced_models: Vec<String>,
    pub from_host: HostFigures,
    /// Largest saving first. Each is priced alone, so the savings do not add up.
    pub suggestions: Vec<Suggestion>,
    pub lifetimes: Vec<LifetimeCosts>,
    pub warnings: Vec<String>,
}

/// What one kind of chain cost as it was, and would have cost with nothing but its caching changed.
#[derive(Debug)]
pub struct LifetimeCosts {
    pub chains: ChainKind,
    pub actual_usd: f64,
    pub at_5m_usd: f64,
    pub at_1h_usd: f64,
    /// `None` where keep-warm would send nothing.
    pub kept_warm_usd: Option<f64>,
}

impl Advice {
    /// A stretch of time can leave out the very project that uses what a rule would cut.
    pub fn require_no_rules(&self) -> Result<()> {
        if self.planned_changes().iter().any(|change| matches!(change, Change::Rules(_))) {
            return Err(Failure::new(
                "rules from a part of your history would hold in every project, so nothing was written",
            )
            .hint("leave out --since and --until, or choose the other changes with --only"));
        }
        Ok(())
    }

    pub fn share_of_bill(&self, usd: f64) -> f64 {
        self.bill_usd.filter(|bill| *bill > 0.0).map_or(0.0, |bill| usd / bill)
    }

    pub fn planned(&self) -> impl Iterator<Item = &Suggestion> {
        self.suggestions.iter().filter(|suggestion| suggestion.standing == Standing::Planned)
    }

    pub fn planned_changes(&self) -> Vec<&Change> {
        self.planned().map(|suggestion| &suggestion.fix.change).collect()
    }

    /// A project's plan may hold rules, and the install of the plugin that they need.
    pub fn require_fit_for_project(&self, current: &Current) -> Result<()> {
        let is_fit = |suggestion: &&Suggestion| match suggestion.fix.change {
            Change::Rules(_) => true,
            Change::Profile(profile) => {
                profile.is_none_or(|profile| profile == current.config.profile)
            }
            _ => false,
        };
        let Some(global) = self.planned().find(|suggestion| !is_fit(suggestion)) else {
            return Ok(());
        };
        let message =
            format!("{} would hold in every project, so nothing was written", global.id());
        Err(Failure::new(message).hint("leave out --project"))
    }

    pub fn is_plan_upper_bound(&self) -> bool {
        self.planned().any(Suggestion::is_upper_bound)
    }
}

impl LifetimeCosts {
    pub fn advised(&self) -> Lifetime {
        if self.at_1h_usd < self.at_5m_usd { Lifetime::OneHour } else { Lifetime::FiveMinutes }
    }
}

/// With `only`, the plan is just the changes that have those ids.
pub fn advise(
    chains: &[Chain],
    prices: &Prices,
    current: &Current,
    only: &[String],
) -> Result<Advice> {
    let ledger = Ledger::from_chains(chains, prices);
    let requests = ledger.totals.requests;
    let has_talked = |chain: &&Chain| !chain.is_subagent && chain.counted().next().is_some();
    let conversations = chains.iter().filter(has_talked).count();
    let is_too_short = conversations < ENOUGH_CONVERSATIONS || requests < ENOUGH_REQUESTS;

    let replayer = Replayer::new(profile_all(chains, prices), prices);
    let planner = Planner::new(&replayer, current, is_too_short);
    let mut suggestions = planner.suggestions();
    if !only.is_empty() {
        let installing = (!current.has_plugin).then_some(current.config.profile);
        suggestion::keep_only(&mut suggestions, only, installing)?;
    }
    suggestions.sort_by(|a, b| b.saving_usd().total_cmp(&a.saving_usd()));
    let unread = replayer.chains.iter().filter_map(|chain| chain.profile.failure.as_ref());

    let mut advice = Advice {
        conversations,
        requests,
        bill_usd: ledger.totals.cost_usd,
        replayed_usd: replayer.cost(&Scenario::default()),
        current_usd: planner.current_usd,
        plan_saving_usd: 0.0,
        is_too_short,
        can_lower_effort: current.can_lower_effort(),
        unpriced_models: ledger.unpriced_models().into_iter().map(str::to_owned).collect(),
        from_host: ledger.from_host,
        suggestions,
        lifetimes: ChainKind::ALL
            .into_iter()
            .filter_map(|kind| lifetime_costs(&replayer, kind))
            .collect(),
        warnings: unread
            .map(|failure| format!("not all that was used is known: {failure}"))
            .collect(),
    };
    let planned = advice
        .planned_changes()
        .into_iter()
        .fold(current.scenario(), |scenario, change| scenario.with(change));
    advice.plan_saving_usd = advice.current_usd - replayer.cost(&planned);
    Ok(advice)
}

fn profile_all<'a>(chains: &'a [Chain], prices: &Prices) -> Vec<ProfiledChain<'a>> {
    let progress = Progress::counter("Replaying", chains.len());
    let profiler = Profiler::default();
    let profile_one = |chain| {
        let profiled = ProfiledChain::new(chain, profiler.profile(chain), prices);
        progress.advance();
        profiled
    };
    chains.par_iter().map(profile_one).collect()
}

/// `None` when no chain of that kind cost anything.
fn lifetime_costs(replayer: &Replayer<'_>, kind: ChainKind) -> Option<LifetimeCosts> {
    let cost = |scenario: &Scenario| replayer.cost_of_kind(scenario, kind);
    let recorded = Scenario::default();
    let cost_at = |lifetime| cost(&recorded.with(&kind.lifetime_change(lifetime)));
    let can_keep_warm =
        kind == ChainKind::Main && replayer.latest_lifetime(kind) == Some(Lifetime::FiveMinutes);
    let actual_usd = cost(&recorded);
    (actual_usd > 0.0).then(|| LifetimeCosts {
        chains: kind,
        actual_usd,
        at_5m_usd: cost_at(Lifetime::FiveMinutes),
        at_1h_usd: cost_at(Lifetime::OneHour),
        kept_warm_usd: can_keep_warm.then(|| cost(&recorded.with(&Change::KeepWarm))),
    })
}
