//! Which agent types the model is offered, and which one a call starts.

use super::Engine;
use super::protocol::{AgentAnswer, AgentEvent, SpawnAnswer, SpawnEvent};
use crate::policy::own_rules::Action;

const STOCK_DEFAULT: &str = "general-purpose";
const DEFAULT_ROLE: &str = "trimtab:edit";

impl Engine<'_> {
    pub(super) fn offer_agent(&self, agent: &AgentEvent) -> AgentAnswer {
        let is_offered = agent.is_for_subagent || self.is_offered(&agent.name, &agent.source);
        AgentAnswer { is_offered }
    }

    pub(super) fn choose_agent(&self, spawn: &SpawnEvent) -> SpawnAnswer {
        let wants_default = spawn.requested.is_empty() || spawn.requested == STOCK_DEFAULT;
        let has_own_default = spawn.foreign.iter().any(|agent| agent == STOCK_DEFAULT);
        let substitute = self.default_role().filter(|_| wants_default && !has_own_default);
        SpawnAnswer { substitute }
    }

    /// The role agent that stands in when the built-in default is hidden.
    pub(super) fn default_role(&self) -> Option<String> {
        let has_roles = self.record.config.has_role_agents();
        let is_replaced = has_roles && !self.is_offered(STOCK_DEFAULT, "built-in");
        is_replaced.then(|| DEFAULT_ROLE.to_owned())
    }

    fn is_offered(&self, name: &str, source: &str) -> bool {
        let has_roles = self.record.config.has_role_agents();
        let is_role = source == "plugin" && name.starts_with("trimtab:");
        match self.texts.own.agent_placement(name) {
            Some((_, Action::Hide)) => false,
            // A glob such as `*` asks for stock agents, and ours are none.
            Some((pattern, _)) if is_role => has_roles || !pattern.contains('*'),
            Some(_) => true,
            None if is_role => has_roles,
            None => !(has_roles && source == "built-in"),
        }
    }
}
