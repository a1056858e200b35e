//! Which agent types the model is offered, which one a call starts, and what a subagent is told.

use super::Engine;
use super::protocol::{AgentAnswer, AgentEvent, SpawnAnswer, SpawnEvent, TaskAnswer, TaskEvent};
use super::waiting::AgentKind;
use crate::policy::listing::DEFAULT_AGENT;
use crate::policy::own_rules::Action;
use crate::policy::prompts::Family;
use crate::policy::rules::{Target, TargetKind};
use crate::policy::texts::ByName;

pub(super) const DEFAULT_ROLE: &str = "trimtab:edit";
/// They search and plan, and hardly ever run a skill.
const READ_ONLY: [&str; 2] = ["Explore", "Plan"];

impl Engine<'_> {
    pub(super) fn offer_agent(&self, agent: &AgentEvent) -> AgentAnswer {
        let is_offered = agent.is_for_subagent || self.is_offered(&agent.name, &agent.source);
        AgentAnswer { is_offered }
    }

    /// A role agent stands in for the built-in default only if the user has hidden that.
    pub(super) fn choose_agent(&self, spawn: &SpawnEvent) -> SpawnAnswer {
        let wants_default = spawn.requested.is_empty() || spawn.requested == DEFAULT_AGENT;
        let has_own_default = spawn.foreign.iter().any(|agent| agent == DEFAULT_AGENT);
        let is_replaced =
            self.record.config.has_role_agents() && !self.is_offered(DEFAULT_AGENT, "built-in");
        let needs_role = wants_default && !has_own_default && is_replaced;
        SpawnAnswer { substitute: needs_role.then(|| DEFAULT_ROLE.to_owned()) }
    }

    pub(super) fn begin_task(&mut self, task: TaskEvent) -> TaskAnswer {
        let family = Family::from_model(&task.model);
        let notes = family.map(|family| family.subagent_notes(&task.agent_type));
        if let Some(agent) = task.agent_id.as_deref() {
            self.note_moments(Some(agent), |moment| moment.comes_with_prompt(&task.task));
            let kind = AgentKind { name: task.agent_type, is_built_in: task.is_built_in };
            self.record.waiting.agent_mut(Some(agent)).kind = Some(kind);
        }
        self.count_task_notes(notes.as_deref().unwrap_or_default());
        TaskAnswer { notes }
    }

    /// The entries that this agent gets by name only.
    pub(super) fn listed_by_name(&self, agent: Option<&str>) -> Option<ByName> {
        let config = &self.record.config;
        if agent.is_none() {
            return config.has_role_agents().then_some(ByName::BuiltInAgents);
        }
        let kind = self.record.waiting.agent(agent)?.kind.as_ref()?;
        let is_read_only = kind.is_built_in && READ_ONLY.contains(&kind.name.as_str());
        let is_wanted = is_read_only || config.profile.definition().subagent_skills_by_name;
        let is_stock = self.texts.own.wants_stock(&Target::new(TargetKind::Agent, &kind.name));
        (is_wanted && !is_stock).then_some(ByName::Skills)
    }

    fn is_offered(&self, name: &str, source: &str) -> bool {
        let has_roles = self.record.config.has_role_agents();
        let is_role = source == "plugin" && name.starts_with("trimtab:");
        match self.texts.own.agent_placement(name) {
            Some((_, Action::Hide)) => false,
            // A glob such as `*` asks for stock agents, and ours are none.
            Some((pattern, _)) if is_role => has_roles || !pattern.contains('*'),
            None if is_role => has_roles,
            _ => true,
        }
    }
}
