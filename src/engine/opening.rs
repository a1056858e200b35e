//! Tells the bridge what to do as a conversation opens, and which events are worth a process.

use std::collections::BTreeSet;

use super::protocol::{OpenAnswer, OpenEvent, Owed};
use super::{Effect, Engine};
use crate::policy::deferral;
use crate::policy::listing::MCP_INSTRUCTIONS;
use crate::policy::own_rules::Action;
use crate::policy::postponed::Postponed;
use crate::policy::rules::{Target, TargetKind};

impl Engine<'_> {
    pub(super) fn open(&mut self, event: &OpenEvent) -> OpenAnswer {
        let mut answer = OpenAnswer::default();
        if let Some(held) = &event.held {
            answer.has_unseen_rows = self.take_up(held);
            // Claude Code announces our tools with the second request. It loads any that it has not.
            answer.describes_tools_first =
                held.replies <= 1 && !self.record.deferred_tools().is_empty();
        }
        if !self.record.is_waiting_over {
            let mut waiting = self.record.waiting.of_agent(None);
            waiting.retain(|text| !self.facts.restated.contains(&text.source().as_str()));
            let as_owed = |it: &Postponed| Owed { delivery: it.delivery(), text: it.text.clone() };
            answer.owed = waiting.into_iter().map(as_owed).collect();
        }
        if !self.facts.is_off {
            answer.allowance_usd = self.allowance_usd();
            self.tell_of_old_host();
        }
        let patterns = if self.facts.is_off { self.watched_when_off() } else { self.watched() };
        for pattern in BTreeSet::from_iter(patterns) {
            // The bridge matches no globs. It asks about all that starts like one.
            match pattern.to_lowercase().split_once('*') {
                Some((prefix, _)) => answer.watched_prefixes.push(prefix.to_owned()),
                None => answer.watched_names.push(pattern.to_lowercase()),
            }
        }
        answer
    }

    fn allowance_usd(&self) -> Option<f64> {
        self.wanted_allowance_usd().filter(|_| !self.facts.lacks_step_hooks)
    }

    fn wanted_allowance_usd(&self) -> Option<f64> {
        self.facts.config.as_ref().unwrap_or(&self.record.config).allowance_usd()
    }

    fn tell_of_old_host(&mut self) {
        let features = [
            (self.record.config.keeps_warm(), "keep-warm, so no ping is sent"),
            (self.wanted_allowance_usd().is_some(), "the brake, so nothing is held"),
        ];
        for (is_on, feature) in features {
            if is_on && self.facts.lacks_step_hooks {
                let line = format!("this Claude Code is too old for {feature}.");
                self.effects.push(Effect::Tell(line));
            }
        }
    }

    fn watched_when_off(&self) -> Vec<String> {
        Vec::from_iter((!self.record.unseen_rows.is_empty()).then(|| "attachment:*".into()))
    }

    fn watched(&self) -> Vec<String> {
        let config = &self.record.config;
        let own = &self.texts.own;
        let kinds = [
            ("compose", true),
            ("prompt", true),
            ("skill", true),
            ("task", true),
            ("pool", own.tools.values().any(|action| *action == Action::Hide)),
            ("rare-tools", own.tools.keys().next().is_some()),
            ("other-tools", own.tools.keys().any(|tool| may_be_foreign(tool))),
            ("other-attachments", !own.attachments.is_empty()),
            ("agent", config.has_role_agents() || !own.agents.is_empty()),
            ("spawn", self.is_default_agent_replaced() || config.subagent_model.is_some()),
            ("compact", true),
            ("reading", true),
            ("brake", self.allowance_usd().is_some()),
            ("step", config.keeps_warm() && !self.facts.lacks_step_hooks),
            ("cache", config.keeps_warm() || config.has_cache_line()),
        ];
        let kinds = kinds.into_iter().filter(|(_, is_watched)| *is_watched);
        kinds.map(|(kind, _)| kind.to_owned()).chain(self.watched_texts()).collect()
    }

    /// Globs for the texts that a rule may change, such as `tool:Bash`.
    fn watched_texts(&self) -> Vec<String> {
        let own = &self.texts.own;
        let is_asked = |kind| matches!(kind, TargetKind::Tool | TargetKind::Attachment);
        let shipped = Target::all().filter(|target| is_asked(target.kind) && target.has_rules());
        let mut patterns: Vec<String> = shipped.map(|target| target.to_string()).collect();
        for tool in deferral::shipped().lean.keys().chain(own.tools.keys()) {
            patterns.push(format!("tool:{tool}"));
        }
        for attachment in own.attachments.keys() {
            patterns.push(format!("attachment:{attachment}"));
        }
        if !own.mcp.is_empty() {
            patterns.push(format!("attachment:{MCP_INSTRUCTIONS}"));
        }
        patterns
    }
}

/// The tools of servers and plugins all have names that start so.
fn may_be_foreign(tool_glob: &str) -> bool {
    const PREFIX: &str = "mcp__";
    let start = tool_glob.split('*').next().unwrap_or_default().to_lowercase();
    start.starts_with(PREFIX) || PREFIX.starts_with(&start)
}
