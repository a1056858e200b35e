//! What a conversation began with. It is kept across resumes, because a request that differs from
//! the one before it costs the whole cache.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::deferral::{self, Deferral};
use super::event::Answer;
use super::listing::MCP_INSTRUCTIONS;
use super::rules::{Kind, Target};
use crate::config::{Action, Compaction, Config};
use crate::handoff::Carried;

const ROLE_AGENTS: &str = "plugin:trimtab:*";
const BUILT_IN_AGENTS: &str = "built-in:*";
const DEFAULT_ROLE: &str = "trimtab:edit";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub config: Config,
    can_compact: bool,
    watch: Vec<String>,
    /// The model of the first prompt, which chooses the model notes.
    pub(super) first_model: Option<String>,
    pub(super) deferral: Option<Deferral>,
    /// Attachments that went out unchanged. A resume asks about those again, perhaps of newer rules.
    pub(super) passed: BTreeSet<String>,
    pub(super) carried: Carried,
}

impl Conversation {
    pub fn begin(config: Config, can_compact: bool) -> Self {
        let ruled = Target::all().filter(|t| matches!(t.kind, Kind::Tool | Kind::Attachment));
        let deferred =
            deferral::shipped().lean.into_keys().map(|name| Target::new(Kind::Tool, name));
        let mut watch: Vec<String> = ruled.chain(deferred).map(|t| t.to_string()).collect();
        watch.extend(["compose", "task", "handoff"].map(String::from));
        let own = config.rules_in_effect();
        watch.extend(own.tools.keys().map(|pattern| format!("tool:{pattern}")));
        watch.extend(own.attachments.keys().map(|pattern| format!("attachment:{pattern}")));
        watch.extend((!own.mcp.is_empty()).then(|| format!("attachment:{MCP_INSTRUCTIONS}")));
        watch.extend(
            own.tools.values().any(|action| *action == Action::Hide).then(|| "pool".into()),
        );
        if config.compaction == Compaction::Handoff {
            watch.push("compact".into());
        }
        let (first_model, deferral, passed, carried) = Default::default();
        Self { config, can_compact, watch, first_model, deferral, passed, carried }
    }

    /// `None` when the user has switched compaction off.
    pub(super) fn compaction(&self) -> Option<Compaction> {
        self.can_compact.then_some(self.config.compaction)
    }

    pub(super) fn opening(&self) -> Answer {
        let has_roles = self.config.has_role_agents();
        let own = |wanted: Action| -> Vec<String> {
            let rules = self.config.rules.agents.iter().filter(|(_, action)| **action == wanted);
            rules.map(|(pattern, _)| format!("*:{pattern}")).collect()
        };
        let mut hidden_agents = own(Action::Hide);
        hidden_agents.push(if has_roles { BUILT_IN_AGENTS } else { ROLE_AGENTS }.into());
        let mut shown_agents = own(Action::Stock);
        shown_agents.retain(|pattern| pattern.matches('*').count() == 1);
        let keeps_default =
            shown_agents.iter().any(|pattern| pattern.eq_ignore_ascii_case("*:general-purpose"));
        Answer::Open {
            watch: self.watch.clone(),
            hidden_agents,
            shown_agents,
            default_agent: (has_roles && !keeps_default).then_some(DEFAULT_ROLE),
        }
    }
}
