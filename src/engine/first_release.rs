//! Serves the plugin of 0.1.0, which stays installed after an upgrade until `trimtab setup` runs.
//! Standing down would change what its conversations have already sent.

use std::collections::BTreeSet;

use super::Engine;
use super::agents::DEFAULT_ROLE;
use super::protocol::{FirstHandoffAnswer, FirstOpenAnswer, HandoffEvent};
use super::record::TrimOnRequest;
use crate::policy::listing::DEFAULT_AGENT;
use crate::policy::own_rules::Action;

pub const VERSION: &str = "0.1.0";

impl Engine<'_> {
    pub(super) fn is_from_first_release(&self) -> bool {
        self.facts.has_first_plugin || self.record.trim_on_request.is_some()
    }

    pub(super) fn open_for_first_plugin(&mut self) -> FirstOpenAnswer {
        let mut watch = self.watched_patterns();
        // That plugin would replace Claude Code's compaction.
        watch.retain(|pattern| pattern != "compact");
        if !self.facts.is_resumed {
            let on_request = TrimOnRequest { watch: watch.clone(), passed: BTreeSet::new() };
            self.record.trim_on_request.get_or_insert(on_request);
        }

        let has_roles = self.record.config.has_role_agents();
        let replaced = if has_roles { "built-in:*" } else { "plugin:trimtab:*" };
        let mut hidden_agents = vec![replaced.to_owned()];
        let mut shown_agents = Vec::new();
        for (pattern, action) in &self.record.config.agents {
            match action {
                Action::Hide => hidden_agents.push(format!("*:{pattern}")),
                Action::Stock if !pattern.contains('*') => {
                    shown_agents.push(format!("*:{pattern}"))
                }
                _ => {}
            }
        }
        let keeps_default = shown_agents.contains(&format!("*:{DEFAULT_AGENT}"));
        let default_agent = (has_roles && !keeps_default).then(|| DEFAULT_ROLE.to_owned());
        FirstOpenAnswer { watch, hidden_agents, shown_agents, default_agent }
    }

    pub(super) fn handoff_for_first_plugin(&mut self, event: HandoffEvent) -> FirstHandoffAnswer {
        let copy_only = HandoffEvent { is_compacting: false, ..event };
        FirstHandoffAnswer { first: (), notice: self.handoff(&copy_only).notice }
    }
}
