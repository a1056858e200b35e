//! The text of a built-in skill, as it is loaded.

use super::protocol::{SkillAnswer, SkillEvent};
use super::{Effect, Engine};
use crate::policy::references::{INDEX_FILE, InlineSchema};
use crate::policy::rules::{Target, TargetKind};

impl Engine<'_> {
    pub(super) fn skill(&mut self, skill: &SkillEvent) -> SkillAnswer {
        let answer = self.with_references(skill);
        let answer = answer.unwrap_or(SkillAnswer { text: skill.text.clone(), must_read: None });
        // The pool is the main conversation's, and a subagent may lack ToolSearch.
        if skill.may_be_for_subagent {
            return answer;
        }
        SkillAnswer { text: self.advise_loading(answer.text, &skill.pool), ..answer }
    }

    fn with_references(&mut self, skill: &SkillEvent) -> Option<SkillAnswer> {
        let can_read = skill.pool.iter().any(|tool| tool == "Read");
        let is_off = self.texts.own.wants_stock(&Target::new(TargetKind::Skill, &skill.name));
        if is_off || !can_read || self.texts.own.hides_tool("Read") {
            return None;
        }
        let schema = InlineSchema::find(&skill.text)?;
        let folder = self.facts.references.as_ref()?;
        let text = schema.replaced_in(&skill.text, folder.to_str()?);
        let must_read = folder.join(INDEX_FILE).to_str()?.to_owned();
        self.count_reference(skill, &text);
        self.effects.push(Effect::SaveReferences { folder: folder.clone(), files: schema.files() });
        Some(SkillAnswer { text, must_read: Some(must_read) })
    }
}
