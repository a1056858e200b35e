//! The system prompt: Claude Code's sections, trimmed, and then ours.

use super::Engine;
use super::protocol::{ComposeAnswer, ComposeEvent};
use crate::policy::prompts::{Attendance, Family, Section};
use crate::policy::rules::{Target, TargetKind};
use crate::policy::texts;

impl Engine<'_> {
    pub(super) fn compose(&mut self, prompt: ComposeEvent) -> ComposeAnswer {
        let has_trait = |name: &str| prompt.traits.iter().any(|found| found == name);
        if has_trait("bare") {
            return ComposeAnswer { sections: prompt.sections };
        }
        let family = Family::from_model(self.record.first_model.as_ref().unwrap_or(&prompt.model));
        // `/context` composes a prompt only to measure it, perhaps before the model is chosen.
        if !has_trait("analysis") {
            self.record.first_model.get_or_insert(prompt.model);
        }

        let stock_bytes = bytes_of(&prompt.sections);
        let mut sections: Vec<Section> = Vec::new();
        for section in prompt.sections {
            let text =
                self.texts.trim(Target::new(TargetKind::Section, &section.id), &section.text);
            sections.push(Section { text, ..section });
        }
        let attendance =
            if has_trait("print") { Attendance::Unattended } else { Attendance::Attended };
        let for_family = family.map(|family| family.sections(&sections, attendance));
        for ours in self.our_sections(for_family.unwrap_or_default()) {
            if !sections.iter().any(|section| section.id == ours.id) {
                sections.push(ours);
            }
        }
        sections.retain(|section| !section.text.is_empty());
        if !has_trait("analysis") {
            self.count_system(stock_bytes - bytes_of(&sections));
        }
        ComposeAnswer { sections }
    }

    /// Our texts for the family and those that the user appends, after the user's rules on them.
    fn our_sections(&mut self, mut sections: Vec<Section>) -> Vec<Section> {
        let shipped_bytes = bytes_of(&sections);
        let own = &self.texts.own;
        for (name, text) in &own.append {
            sections.push(Section::ours(&format!("append:{name}"), text.clone()));
        }
        for section in &mut sections {
            if let Some(action) = own.for_text(&Target::new(TargetKind::Section, &section.id)) {
                section.text = texts::apply(action, &section.text);
            }
        }
        self.texts.cut_by_user += shipped_bytes - bytes_of(&sections);
        sections
    }
}

fn bytes_of(sections: &[Section]) -> i64 {
    sections.iter().map(|section| section.text.len() as i64).sum()
}
