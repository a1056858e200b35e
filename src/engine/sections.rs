//! The system prompt: Claude Code's sections, trimmed, and then ours.

use super::Engine;
use super::protocol::{ComposeAnswer, ComposeEvent};
use super::removals::Cut;
use crate::policy::prompts::{Attendance, Family, Section};
use crate::policy::rules::{Target, TargetKind};
use crate::policy::texts::{self, Trimmed};

impl Engine<'_> {
    pub(super) fn compose(&mut self, prompt: ComposeEvent) -> ComposeAnswer {
        let has_trait = |name: &str| prompt.traits.iter().any(|found| found == name);
        if has_trait("bare") {
            return ComposeAnswer { sections: prompt.sections };
        }
        // `/context` composes a prompt only to measure it, perhaps before the model is chosen.
        let is_conversations = !has_trait("analysis") && !has_trait("teammate");
        if is_conversations {
            self.record.first_model.get_or_insert_with(|| prompt.model.clone());
        }
        let first_model = self.record.first_model.as_ref().filter(|_| !has_trait("teammate"));
        let family = Family::from_model(first_model.unwrap_or(&prompt.model));
        let is_alone = has_trait("print") && !self.facts.is_hosted_by_an_app;
        let attendance = if is_alone { Attendance::Unattended } else { Attendance::Attended };

        let stock_bytes = bytes_of(&prompt.sections);
        let mut whole = Trimmed::default();
        let mut sections: Vec<Section> = Vec::new();
        for section in prompt.sections {
            let target = Target::new(TargetKind::Section, &section.id);
            let text = whole.absorb(self.texts.trim(target, &section.text));
            sections.push(Section { text, ..section });
        }
        let for_family = family.map(|family| family.sections(&sections, attendance));
        let shipped = for_family.unwrap_or_default();
        let shipped_bytes = bytes_of(&shipped);
        let mut ours = self.with_own_rules(shipped);
        whole.cut_by_user += shipped_bytes - bytes_of(&ours);
        ours.retain(|our| !sections.iter().any(|section| section.id == our.id));
        sections.extend(ours);
        sections.retain(|section| !section.text.is_empty());
        if is_conversations {
            self.count_system(Cut::shared(stock_bytes - bytes_of(&sections), &whole));
        }
        self.report(whole);
        ComposeAnswer { sections }
    }

    /// Our sections and those that the user appends, after the user's rules on them.
    fn with_own_rules(&self, mut sections: Vec<Section>) -> Vec<Section> {
        let own = &self.texts.own;
        for (name, text) in &own.append {
            sections.push(Section::ours(&format!("append:{name}"), text.clone()));
        }
        for section in &mut sections {
            if let Some(action) = own.for_text(&Target::new(TargetKind::Section, &section.id)) {
                section.text = texts::apply(action, &section.text);
            }
        }
        sections
    }
}

fn bytes_of(sections: &[Section]) -> i64 {
    sections.iter().map(|section| section.text.len() as i64).sum()
}
