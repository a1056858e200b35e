//! Postponed text: which moments have come for an agent, and what is then to reach it.

use super::protocol::{CallAnswer, CallEvent, IntentAnswer, IntentEvent, Owed, ResultAnswer};
use super::{Effect, Engine};
use crate::policy::moments::{self, Call, Moment, Trigger};
use crate::policy::postponed::Postponed;
use crate::policy::prompts::prompt;
use crate::policy::rules::TargetKind;
use crate::policy::texts::Reader;

/// What the system prompt gives up for the first message rides on this attachment. It is the only
/// one that always comes after the system prompt, and it comes again after a compaction.
pub(super) const CARRIER: &str = "date";

impl Engine<'_> {
    /// Trims texts for this agent, and keeps what was postponed of them.
    pub(super) fn for_agent<T>(
        &mut self,
        agent: Option<&str>,
        trim: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let state = self.record.waiting.agent(agent);
        let is_from_first_release = self.is_from_first_release();
        self.texts.reader = Reader {
            is_from_first_release,
            moments_past: state.map(|state| state.moments_past.clone()).unwrap_or_default(),
            by_name: self.listed_by_name(agent).filter(|_| !is_from_first_release),
        };
        self.texts.cut_by_user = 0;
        let first_new = self.texts.seen.len();
        let trimmed = trim(self);
        for postponed in self.texts.seen[first_new..].iter().flat_map(|seen| &seen.postponed) {
            self.effects.push(Effect::Owe(owed(agent, postponed)));
            self.record.waiting.add(agent, postponed.clone());
        }
        trimmed
    }

    /// Tells the bridge of a new process what the main conversation may still lack.
    pub(super) fn recall_owed(&mut self) {
        for postponed in self.record.waiting.own(None) {
            self.effects.push(Effect::Owe(owed(None, postponed)));
        }
    }

    pub(super) fn note_moments(&mut self, agent: Option<&str>, has_come: impl Fn(&Moment) -> bool) {
        for (name, _) in moments::all().iter().filter(|(_, moment)| has_come(moment)) {
            self.record.waiting.agent_mut(agent).moments_past.insert(name.clone());
        }
    }

    /// A compaction takes away what has arrived, so everything waits again.
    pub(super) fn start_over(&mut self, agent: Option<&str>) {
        self.record.waiting.agent_mut(agent).moments_past.clear();
        if agent.is_none() {
            self.record.rewritten.clear();
        }
    }

    pub(super) fn before_prompt(&mut self, event: &IntentEvent) -> IntentAnswer {
        self.note_moments(None, |moment| moment.comes_with_prompt(&event.text));
        // After a compaction the carrier comes later than the prompt, and would bring its text again.
        let is_wanted = |postponed: &Postponed| {
            postponed.moment != moments::START && self.is_due(None, postponed)
        };
        IntentAnswer { texts: self.deliveries(None, is_wanted) }
    }

    pub(super) fn before_call(&mut self, event: &CallEvent) -> CallAnswer {
        let needed = self.triggered(event, |moment| &moment.before);
        let texts = needed.iter().map(Postponed::delivery).collect();
        CallAnswer { texts, refusal: prompt!("postponed/refusal").to_owned() }
    }

    pub(super) fn after_call(&mut self, event: &CallEvent) -> ResultAnswer {
        let agent = event.agent_id.as_deref();
        let triggered = self.triggered(event, |moment| &moment.after);
        let has_come =
            |postponed: &Postponed| self.is_due(agent, postponed) || triggered.contains(postponed);
        ResultAnswer { texts: self.deliveries(agent, has_come) }
    }

    /// What this call is the moment for.
    fn triggered(
        &mut self,
        event: &CallEvent,
        triggers_of: fn(&Moment) -> &Vec<Trigger>,
    ) -> Vec<Postponed> {
        let agent = event.agent_id.as_deref();
        let call = Call { tool: &event.tool, input: &event.input, output: &event.output };
        let mut triggered = Vec::new();
        for postponed in self.record.waiting.lacked_by(agent) {
            let mut triggers = postponed.moment().into_iter().flat_map(triggers_of);
            if triggers.any(|trigger| trigger.matches(&call, &postponed.subject())) {
                triggered.push(postponed.clone());
            }
        }
        for postponed in &triggered {
            if !postponed.moment().is_some_and(Moment::is_for_each_subject) {
                self.record.waiting.agent_mut(agent).moments_past.insert(postponed.moment.clone());
            }
        }
        triggered
    }

    /// The carrier's text, and after it what the system prompt has given up and is due.
    pub(super) fn with_carried_sections(&mut self, text: String) -> String {
        let is_carried = |postponed: &Postponed| {
            let is_due = postponed.moment == moments::START || self.is_due(None, postponed);
            postponed.is_from(TargetKind::Section) && is_due
        };
        let mut texts = self.deliveries(None, is_carried);
        self.record.waiting.agent_mut(None).moments_past.insert(moments::START.into());
        texts.retain(|carried| !text.contains(carried));
        texts.insert(0, text);
        texts.join("\n\n").trim_start().to_owned()
    }

    fn deliveries(
        &self,
        agent: Option<&str>,
        is_wanted: impl Fn(&Postponed) -> bool,
    ) -> Vec<String> {
        let lacked = self.record.waiting.lacked_by(agent).into_iter();
        lacked.filter(|postponed| is_wanted(postponed)).map(Postponed::delivery).collect()
    }

    fn is_due(&self, agent: Option<&str>, postponed: &Postponed) -> bool {
        let state = self.record.waiting.agent(agent);
        let has_come = state.is_some_and(|state| state.moments_past.contains(&postponed.moment));
        if postponed.moment == moments::START {
            // It is the carrier's to bring, and is owed only if that has not come.
            return agent.is_none() && !has_come;
        }
        has_come || postponed.moment().is_none()
    }

    /// Globs for the events that can bring a moment, such as `result:Edit`.
    pub(super) fn watched_for_moments(&self) -> Vec<String> {
        if self.is_from_first_release() {
            return Vec::new();
        }
        let mut patterns = vec!["intent".to_owned(), format!("attachment:{CARRIER}")];
        for moment in moments::all().values() {
            patterns.extend(moment.watched_attachments().map(|id| format!("attachment:{id}")));
            let mut watch = |event: &str, trigger: &Trigger| {
                let tools = trigger.tools.iter().map(|tool| tool.replace("{id}", "*"));
                patterns.extend(tools.map(|tool| format!("{event}:{tool}")));
            };
            for trigger in &moment.before {
                watch("call", trigger);
            }
            for trigger in &moment.after {
                watch("result", trigger);
                if trigger.output.is_some() {
                    watch("output", trigger);
                }
            }
        }
        patterns
    }
}

fn owed(agent: Option<&str>, postponed: &Postponed) -> Owed {
    Owed {
        text: postponed.delivery(),
        agent_id: agent.map(str::to_owned),
        is_for_all: postponed.is_from(TargetKind::Tool),
    }
}
