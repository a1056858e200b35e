//! The ways to carry less of something that is never used, for `advise` and `inspect` alike.

use super::vet::Situation;
use crate::cache::timeline::Feature;
use crate::policy::change::{RuleKind, UserRule};

/// How many characters of a description are enough to tell what a skill or an agent is for.
pub const CAP: u32 = 160;
const ONLY_THE_START: &str = "the model sees only the start of each description";

pub struct UnusedCut {
    kind: RuleKind,
    /// What the user gives up.
    pub drawback: &'static str,
}

/// Mildest first. An agent is never hidden, since its name alone costs next to nothing.
pub fn cuts_for(feature: &Feature) -> &'static [UnusedCut] {
    match feature {
        Feature::Skill(_) => &[
            UnusedCut { kind: RuleKind::CapSkill(CAP), drawback: ONLY_THE_START },
            UnusedCut {
                kind: RuleKind::CollapseSkill,
                drawback: "the model sees only each name, so it will seldom pick one unless you ask",
            },
        ],
        Feature::Agent(_) => &[
            UnusedCut { kind: RuleKind::CapAgent(CAP), drawback: ONLY_THE_START },
            UnusedCut {
                kind: RuleKind::CollapseAgent,
                drawback: "the model sees only each name, so it will seldom start one unless you ask",
            },
        ],
        Feature::Server(_) => &[
            UnusedCut {
                kind: RuleKind::DeferTool,
                drawback: "the model has to load a server's tools before it calls one",
            },
            UnusedCut {
                kind: RuleKind::HideTool,
                drawback: "no conversation can use such a server until you delete its rules",
            },
        ],
        Feature::Tool(_) => &[UnusedCut {
            kind: RuleKind::DeferTool,
            drawback: "each takes one more request to load",
        }],
        Feature::Memory => &[],
    }
}

impl UnusedCut {
    pub fn rules(&self, feature: &Feature, situation: &Situation) -> Vec<UserRule> {
        let Feature::Server(name) = feature else {
            return vec![UserRule::new(self.kind, feature.name())];
        };
        let mut rules = vec![UserRule { kind: self.kind, ..UserRule::hide_server_tools(name) }];
        let instructions = UserRule::new(RuleKind::CollapseServer, name);
        let is_open = situation.evidence.has_instructions(feature)
            && !situation.facts.has_organisation_guard()
            && situation.config.rules_in_effect().for_server(name).is_none();
        rules.extend((self.kind == RuleKind::HideTool && is_open).then_some(instructions));
        rules
    }
}
