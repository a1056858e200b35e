//! Rules for what a history carried and never used.

use std::collections::HashSet;

use crate::analysis::advise::pricer::Pricer;
use crate::analysis::advise::suggestion::Suggestion;
use crate::analysis::unused_cuts::{UnusedCut, cuts_for};
use crate::analysis::vet::{is_built_in, vet};
use crate::cache::timeline::Feature;
use crate::policy::change::Change;
use crate::support::numbers::plural;

pub struct UnusedKind {
    id: &'static str,
    noun: &'static str,
    is_built_in: bool,
    holds: fn(&Feature) -> bool,
}

pub const SKILLS: UnusedKind = UnusedKind {
    id: "unused_skills",
    noun: "skill",
    is_built_in: false,
    holds: |feature| matches!(feature, Feature::Skill(_)),
};
pub const AGENTS: UnusedKind = UnusedKind {
    id: "unused_agents",
    noun: "agent",
    is_built_in: false,
    holds: |feature| matches!(feature, Feature::Agent(_)),
};
pub const SERVERS: UnusedKind = UnusedKind {
    id: "unused_servers",
    noun: "MCP server",
    is_built_in: false,
    holds: |feature| matches!(feature, Feature::Server(_)),
};
pub const BUILT_IN_TOOLS: UnusedKind = UnusedKind {
    id: "unused_tools",
    noun: "built-in tool",
    is_built_in: true,
    holds: |feature| matches!(feature, Feature::Tool(_)),
};
pub const BUILT_IN_SKILLS: UnusedKind = UnusedKind {
    id: "unused_built_in_skills",
    noun: "built-in skill",
    is_built_in: true,
    ..SKILLS
};
pub const BUILT_IN_AGENTS: UnusedKind = UnusedKind {
    id: "unused_built_in_agents",
    noun: "built-in agent",
    is_built_in: true,
    ..AGENTS
};

impl UnusedKind {
    pub fn actions(&self, pricer: &Pricer<'_>) -> Vec<Suggestion> {
        let situation = pricer.situation;
        let mut spellings = HashSet::new();
        let mut carried = Vec::from_iter(situation.evidence.carried());
        carried.retain(|it| {
            (self.holds)(it)
                && is_built_in(it) == self.is_built_in
                && spellings.insert(it.in_lower_case())
        });
        let suggest = |cut: &UnusedCut| {
            let passes = |feature: &&&Feature| {
                vet(Change::Rules(cut.rules(feature, situation)), situation).is_ok()
            };
            let unused =
                Vec::from_iter(carried.iter().filter(passes).map(|&feature| feature.clone()));
            let rules = unused.iter().flat_map(|feature| cut.rules(feature, situation)).collect();
            let verb = if unused.len() == 1 { "was" } else { "were" };
            Suggestion {
                headline: format!(
                    "Carry less of {} that {verb} never used",
                    plural(unused.len(), self.noun)
                ),
                drawback: cut.drawback,
                assumes:
                    "sizes are estimated from bytes, and what was not used so far stays unused"
                        .into(),
                unused,
                ..Suggestion::new(self.id, Change::Rules(rules), situation)
            }
        };
        carried.first().map_or(&[][..], |any| cuts_for(any)).iter().map(suggest).collect()
    }
}
