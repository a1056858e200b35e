//! Which agent types the model is offered, which one a call starts, and what a subagent is told.

use super::Engine;
use super::protocol::{AgentAnswer, AgentEvent, SpawnAnswer, SpawnEvent, TaskAnswer, TaskEvent};
use crate::policy::listing::DEFAULT_AGENT;
use crate::policy::own_rules::Action;
use crate::policy::prompts::Family;
use crate::policy::rules::{Target, TargetKind};
use crate::policy::texts::ByName;

const DEFAULT_ROLE: &str = "trimtab:edit";
/// They search and plan, and hardly ever run a skill.
const READ_ONLY: [&str; 2] = ["Explore", "Plan"];
/// Keeps the state small. Far fewer than these run at one time.
const MOST_SUBAGENTS: usize = 256;

impl Engine<'_> {
    pub(super) fn offer_agent(&self, agent: &AgentEvent) -> AgentAnswer {
        let is_role = agent.source == "plugin" && agent.name.starts_with("trimtab:");
        let has_roles = self.record.config.has_role_agents();
        let is_listed = match self.texts.own.agent_placement(&agent.name) {
            Some((_, Action::Hide)) => false,
            // A glob such as `*` asks for stock agents, and ours are none.
            Some((pattern, _)) if is_role => has_roles || !pattern.contains('*'),
            None if is_role => has_roles,
            _ => true,
        };
        // A call for it has to get as far as the spawn. It leaves the listing as text.
        let is_replaced = agent.name == DEFAULT_AGENT
            && agent.source == "built-in"
            && self.is_default_agent_replaced();
        AgentAnswer { is_offered: is_listed || is_replaced || agent.is_resuming }
    }

    pub(super) fn hides_agent(&self, name: &str) -> bool {
        matches!(self.texts.own.agent_placement(name), Some((_, Action::Hide)))
    }

    /// A role agent stands in for the built-in default only if the user has hidden that.
    pub(super) fn is_default_agent_replaced(&self) -> bool {
        self.record.config.has_role_agents() && self.hides_agent(DEFAULT_AGENT)
    }

    pub(super) fn choose_agent(&self, spawn: &SpawnEvent) -> SpawnAnswer {
        let wants_default = spawn.is_built_in && spawn.agent_type == DEFAULT_AGENT;
        // A workflow's agent takes no other type.
        if wants_default && self.is_default_agent_replaced() && !spawn.is_in_workflow {
            // That one's definition names its model.
            return SpawnAnswer { substitute: Some(DEFAULT_ROLE.to_owned()), model: None };
        }
        SpawnAnswer { substitute: None, model: self.cheaper_model(spawn) }
    }

    fn cheaper_model(&self, spawn: &SpawnEvent) -> Option<String> {
        let present = self.facts.present.as_ref()?;
        let model = self.record.config.subagent_model.as_ref()?;
        let inherits =
            spawn.model.is_none() && self.facts.inheriting_agents.contains(&spawn.agent_type);
        (inherits && present.prices.is_dearer(&spawn.parent_model, model)).then(|| model.clone())
    }

    pub(super) fn begin_task(&mut self, task: TaskEvent) -> TaskAnswer {
        if self.gets_skills_by_name(&task) {
            let agents = &mut self.run.agents_by_name;
            agents.push(task.agent_id);
            agents.drain(..agents.len().saturating_sub(MOST_SUBAGENTS));
        }
        let family = Family::from_model(&task.model);
        let Some(notes) = family.map(|family| family.subagent_notes(&task.agent_type)) else {
            return TaskAnswer { text: task.text };
        };
        self.count_task_notes(&notes);
        let has_notes = task.text.ends_with(&notes);
        TaskAnswer { text: if has_notes { task.text } else { format!("{}\n\n{notes}", task.text) } }
    }

    fn gets_skills_by_name(&self, task: &TaskEvent) -> bool {
        let is_read_only = task.is_built_in && READ_ONLY.contains(&task.agent_type.as_str());
        let is_for_all = self.record.config.profile.definition().subagent_skills_by_name;
        let agent = Target::new(TargetKind::Agent, &task.agent_type);
        (is_read_only || is_for_all) && !self.texts.own.wants_stock(&agent)
    }

    /// The entries that this agent gets by name only. `None` is the main conversation.
    pub(super) fn listed_by_name(&self, agent: Option<&str>) -> Option<ByName> {
        match agent {
            None => self.record.config.has_role_agents().then_some(ByName::BuiltInAgents),
            Some(id) => self.run.agents_by_name.iter().any(|it| it == id).then_some(ByName::Skills),
        }
    }
}
