//! The other cache lifetime, for the main conversation or for subagents.

use std::rc::Rc;

use super::{WORTH_A_CHANGE, keep_warm};
use crate::analysis::advise::pricer::{Pricer, Scenario};
use crate::analysis::advise::suggestion::Suggestion;
use crate::host::ChainKind;
use crate::policy::change::Change;
use crate::request::prefix::Lifetime;

/// What one kind of chain costs as it is cached, and would cost with nothing but that changed.
pub struct LifetimeCosts {
    pub chains: ChainKind,
    pub actual_usd: f64,
    pub at_5m_usd: f64,
    pub at_1h_usd: f64,
    /// `None` where keep-warm would send nothing.
    pub kept_warm_usd: Option<f64>,
}

pub fn action(pricer: &Pricer<'_>, scenario: &Scenario, kind: ChainKind) -> Option<Suggestion> {
    let (id, scope) = match kind {
        ChainKind::Main => ("main_lifetime", "the main conversation"),
        ChainKind::Subagents => ("subagent_lifetime", "subagents"),
    };
    let (lifetime, drawback, assumes) = match pricer.lifetime(scenario, kind)? {
        Lifetime::FiveMinutes => (
            Lifetime::OneHour,
            "each cache write costs 60% more",
            "a request that found the cache expired would otherwise have hit, and a terminal stays open for Claude Code to compact a large idle context",
        ),
        Lifetime::OneHour => (
            Lifetime::FiveMinutes,
            "a pause of five minutes loses the cache",
            "the same requests at the same times",
        ),
    };
    let change = Change::setting(&[kind.lifetime_key()], lifetime.name());
    Some(Suggestion {
        headline: format!("Cache for {} in {scope}", lifetime.name()),
        drawback,
        assumes: assumes.into(),
        // Such a request may have had another prefix too, which usage cannot show.
        is_upper_bound: lifetime == Lifetime::OneHour,
        least_to_list: WORTH_A_CHANGE,
        effect: Rc::new(move |scenario| scenario.lifetimes[kind as usize] = Some(lifetime)),
        ..Suggestion::new(id, change, pricer.situation)
    })
}

impl LifetimeCosts {
    /// For each kind of chain that cost anything.
    pub(in crate::analysis::advise) fn all(pricer: &Pricer<'_>) -> Vec<Self> {
        let current = Scenario::current(pricer.situation);
        let stock = Scenario { has_plugin: false, lifetimes: [None; 2], ..current };
        let of_kind = |kind| {
            let cost = |scenario: &Scenario| pricer.cost_of(scenario, &[kind]);
            let cost_at =
                |lifetime| cost(&Scenario { lifetimes: [Some(lifetime); 2], ..stock.clone() });
            let can_ping = kind == ChainKind::Main && pricer.situation.facts.can_ping();
            let pings = keep_warm::action(pricer, &stock).filter(|_| can_ping);
            let with_plugin = Scenario { has_plugin: true, ..stock.clone() };
            let actual_usd = cost(&stock);
            let saving = |pings: Suggestion| {
                let mut unpinged = with_plugin.clone();
                unpinged.config.keep_warm = None;
                cost(&unpinged) - cost(&pings.applied_to(&unpinged))
            };
            (actual_usd > 0.0).then(|| Self {
                chains: kind,
                actual_usd,
                at_5m_usd: cost_at(Lifetime::FiveMinutes),
                at_1h_usd: cost_at(Lifetime::OneHour),
                kept_warm_usd: pings.map(|pings| actual_usd - saving(pings)),
            })
        };
        ChainKind::ALL.into_iter().filter_map(of_kind).collect()
    }

    pub fn advised(&self) -> Lifetime {
        if self.at_1h_usd < self.at_5m_usd { Lifetime::OneHour } else { Lifetime::FiveMinutes }
    }
}
