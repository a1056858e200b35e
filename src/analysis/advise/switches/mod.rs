//! The changes that `advise` knows. Each file holds one: its id, its drawback, its edits and its effect.

mod ceiling;
mod keep_warm;
mod lifetime;
mod often_loaded;
mod side_requests;
mod subagent_model;
mod trim;
mod unused;

pub use self::lifetime::LifetimeCosts;
pub use self::trim::trim;
use super::pricer::{Pricer, Scenario};
use super::suggestion::Suggestion;
use crate::host::ChainKind;

/// A smaller gain from caching or compacting, as a share of the cost, is within the replay's error.
const WORTH_A_CHANGE: f64 = 0.005;
/// For a trade-off, which only the user can put into the plan.
const NEVER: f64 = f64::INFINITY;

/// The plan takes at most one of its actions.
pub struct Question {
    /// Mildest first.
    pub actions: fn(&Pricer<'_>, &Scenario) -> Vec<Suggestion>,
    pub is_about_rules: bool,
}

pub static QUESTIONS: [Question; 12] = [
    on_rules(|pricer, _| unused::SKILLS.actions(pricer)),
    on_rules(|pricer, _| unused::AGENTS.actions(pricer)),
    on_rules(|pricer, _| unused::SERVERS.actions(pricer)),
    on_rules(|pricer, _| unused::BUILT_IN_TOOLS.actions(pricer)),
    on_rules(|pricer, _| unused::BUILT_IN_SKILLS.actions(pricer)),
    on_rules(|pricer, _| unused::BUILT_IN_AGENTS.actions(pricer)),
    on_rules(often_loaded::actions),
    on_settings(|pricer, scenario| {
        let other_lifetime = lifetime::action(pricer, scenario, ChainKind::Main);
        other_lifetime.into_iter().chain(keep_warm::action(pricer, scenario)).collect()
    }),
    on_settings(|pricer, scenario| {
        Vec::from_iter(lifetime::action(pricer, scenario, ChainKind::Subagents))
    }),
    // It loses detail, so it has to pay on top of all that does not.
    on_settings(|pricer, _| ceiling::actions(pricer)),
    on_settings(|pricer, _| vec![subagent_model::action(pricer)]),
    on_settings(|pricer, _| vec![side_requests::action(pricer)]),
];

const fn on_rules(actions: fn(&Pricer<'_>, &Scenario) -> Vec<Suggestion>) -> Question {
    Question { actions, is_about_rules: true }
}

const fn on_settings(actions: fn(&Pricer<'_>, &Scenario) -> Vec<Suggestion>) -> Question {
    Question { actions, is_about_rules: false }
}
