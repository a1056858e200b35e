//! Keeping a tool loaded whose loading has cost more than carrying it everywhere would have.

use crate::analysis::advise::pricer::{Pricer, Scenario};
use crate::analysis::advise::suggestion::Suggestion;
use crate::cache::timeline::Feature;
use crate::policy::change::{Change, RuleKind, UserRule};
use crate::policy::deferral;

pub fn actions(pricer: &Pricer<'_>, scenario: &Scenario) -> Vec<Suggestion> {
    let keep_loaded = |tools: &[String]| {
        let rules = tools.iter().map(|tool| UserRule::new(RuleKind::LoadTool, tool));
        Suggestion {
            headline: format!("Keep {} loaded", tools.join(", ")),
            drawback: "every request carries it, used or not",
            assumes: "the model would have done without the requests that only loaded it".into(),
            ..Suggestion::new("often_loaded", Change::Rules(rules.collect()), pricer.situation)
        }
    };
    let shipped = deferral::shipped();
    let mut tools = Vec::from_iter(shipped.lean.into_keys().chain(shipped.other.into_keys()));
    tools.retain(|tool| pricer.situation.evidence.is_used(&Feature::Tool(tool.clone())));
    tools.retain(|tool| {
        let alone = keep_loaded(std::slice::from_ref(tool));
        alone.verdict.is_ok() && pricer.cost(&alone.applied_to(scenario)) < pricer.cost(scenario)
    });
    vec![keep_loaded(&tools)]
}
