//! Serves the plugin of 0.1.0, which stays installed after an upgrade until `trimtab setup` runs.
//! Standing down would change what its conversations have already sent.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Engine;
use super::protocol::HandoffEvent;
use super::record::TrimOnRequest;
use crate::config::Action;

pub const VERSION: &str = "0.1.0";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OpenAnswer {
    watch: Vec<String>,
    /// Globs of the form `<source>:<name>`, and the exceptions to them.
    hidden_agents: Vec<String>,
    shown_agents: Vec<String>,
    default_agent: Option<String>,
}

#[derive(Serialize)]
pub struct HandoffAnswer {
    /// Always null, which makes that plugin leave a compaction to Claude Code.
    first: (),
    notice: String,
}

impl Engine<'_> {
    pub(super) fn open_for_first_plugin(&mut self) -> OpenAnswer {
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
        for (pattern, action) in &self.record.config.rules.agents {
            match action {
                Action::Hide => hidden_agents.push(format!("*:{pattern}")),
                Action::Stock if !pattern.contains('*') => {
                    shown_agents.push(format!("*:{pattern}"))
                }
                _ => {}
            }
        }
        OpenAnswer { watch, hidden_agents, shown_agents, default_agent: self.default_role() }
    }

    pub(super) fn handoff_for_first_plugin(&mut self, event: HandoffEvent) -> HandoffAnswer {
        let copy_only = HandoffEvent { is_compacting: false, ..event };
        HandoffAnswer { first: (), notice: self.handoff(&copy_only).notice }
    }
}
