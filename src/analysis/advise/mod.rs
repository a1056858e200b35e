//! Bills the user's history under possible changes, and makes one plan of those that pay.

mod planner;
mod pricer;
mod suggestion;
mod switches;
mod text_edits;

use self::planner::Planner;
use self::pricer::{Pricer, Scenario};
pub use self::suggestion::{Standing, Suggestion};
pub use self::switches::LifetimeCosts;
use super::remedies::{self, Habit};
use super::vet::{ENOUGH_CONVERSATIONS, Fix, Reach, Situation, vet};
use crate::cache::brake::BrakeReplay;
use crate::cache::chain::Chain;
use crate::cache::ledger::{HostFigures, Ledger};
use crate::cache::limits::WeeklyRate;
use crate::cache::prices::Prices;
use crate::cache::spending::{self, Spending};
use crate::policy::brake;
use crate::policy::change::Change;
use crate::policy::switches::Group;
use crate::support::error::{Failure, Result};

pub const ENOUGH_REQUESTS: u64 = 50;

pub struct Advice {
    pub conversations: usize,
    pub requests: u64,
    pub bill_usd: Option<f64>,
    /// The replay with no change, which equals the bill.
    pub replayed_usd: f64,
    /// The replay with today's Claude Code and what is set up now. Every saving counts from here.
    pub current_usd: f64,
    /// From one replay with all the plan's changes.
    pub plan_saving_usd: f64,
    pub is_too_short: bool,
    /// False if the history is too young to call anything unused.
    pub can_judge_use: bool,
    pub can_lower_effort: bool,
    pub unpriced_models: Vec<String>,
    pub from_host: HostFigures,
    /// Largest saving first. Each is priced alone, so the savings do not add up.
    pub suggestions: Vec<Suggestion>,
    pub lifetimes: Vec<LifetimeCosts>,
    pub spending: Vec<Spending>,
    pub habits: Vec<Habit>,
    pub brake: BrakeReplay,
    /// `None` if the brake is on, or cannot be had.
    pub brake_fix: Option<Fix>,
    /// The caller adds it.
    pub weekly_rate: Option<WeeklyRate>,
    pub can_apply: bool,
}

impl Advice {
    pub fn share(&self, usd: f64) -> f64 {
        if self.current_usd > 0.0 { usd / self.current_usd } else { 0.0 }
    }

    pub fn planned(&self) -> impl Iterator<Item = &Suggestion> {
        self.suggestions.iter().filter(|suggestion| suggestion.standing == Standing::Planned)
    }

    pub fn planned_changes(&self) -> Vec<&Change> {
        self.planned().map(|suggestion| &suggestion.change).collect()
    }

    pub fn is_plan_upper_bound(&self) -> bool {
        self.planned().any(|suggestion| suggestion.is_upper_bound)
    }

    pub fn require_applicable(&self, situation: &Situation) -> Result<()> {
        let unfit = self.planned().find(|it| !it.verdict.as_ref().is_ok_and(Fix::can_apply));
        let (subject, hint) = match unfit {
            _ if situation.reach == Reach::Part => (
                "advice from a part of your history",
                "leave out the path and --session; --project has to match one project, whose folder still exists",
            ),
            Some(suggestion) => (suggestion.id, "leave out --project"),
            None => return Ok(()),
        };
        let message = format!("{subject} would hold in every project, so nothing was written");
        Err(Failure::new(message).hint(hint))
    }
}

/// With `only`, the plan is just the changes that have those ids.
pub fn advise(
    chains: &[Chain],
    prices: &Prices,
    situation: &Situation,
    only: &[String],
) -> Result<Advice> {
    let ledger = Ledger::from_chains(chains, prices);
    let requests = ledger.totals.requests;
    let has_talked = |chain: &&Chain| !chain.is_subagent && chain.counted().next().is_some();
    let conversations = chains.iter().filter(has_talked).count();
    let is_too_short = conversations < ENOUGH_CONVERSATIONS || requests < ENOUGH_REQUESTS;

    let pricer = Pricer::new(chains, prices, situation);
    let planner = Planner::new(&pricer, is_too_short);
    let mut suggestions = planner.suggestions();
    if !only.is_empty() {
        planner.keep_only(&mut suggestions, only)?;
    }
    suggestions.sort_by(|a, b| b.saving_usd.total_cmp(&a.saving_usd));
    let planned = suggestions.iter().filter(|it| it.standing == Standing::Planned);
    let plan = planned.fold(Scenario::current(situation), |scenario, it| it.applied_to(&scenario));

    let allowance_usd = situation.config.brake_usd.unwrap_or(brake::DEFAULT_USD.into());
    let spending = spending::by_cause(&Vec::from_iter(chains), prices);
    let mut advice = Advice {
        conversations,
        requests,
        bill_usd: ledger.totals.cost_usd,
        replayed_usd: pricer.recorded_usd(),
        current_usd: planner.current_usd,
        plan_saving_usd: planner.current_usd - pricer.cost(&plan),
        is_too_short,
        can_judge_use: situation.evidence.is_enough(),
        can_lower_effort: chains.iter().any(|chain| chain.has_high_effort)
            && !situation.facts.has_set_low_effort(),
        unpriced_models: ledger.unpriced_models().into_iter().map(str::to_owned).collect(),
        from_host: ledger.from_host,
        suggestions,
        lifetimes: LifetimeCosts::all(&pricer),
        habits: remedies::habits(&spending, chains, prices, situation),
        spending,
        brake: BrakeReplay::new(chains, allowance_usd, prices),
        brake_fix: vet(Change::Group(Group::Brake), situation).ok(),
        weekly_rate: None,
        can_apply: false,
    };
    advice.can_apply = advice.require_applicable(situation).is_ok();
    Ok(advice)
}
