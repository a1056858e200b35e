//! The texts that Claude Code adds to the messages: reminders and listings.

use super::Engine;
use super::protocol::{AttachmentAnswer, AttachmentEvent};
use crate::policy::rules::{Target, TargetKind};
use crate::policy::sentence::fingerprint;
use crate::policy::texts::{Entries, Trimmed};
use crate::policy::{deferral, listing};

impl Engine<'_> {
    pub(super) fn attachment(&mut self, attachment: &AttachmentEvent) -> AttachmentAnswer {
        if let Some(answer) = self.sent_before(attachment) {
            return answer;
        }
        let trimmed = self.trim_attachment(attachment);
        self.count_attachment(attachment, &trimmed);
        let text = self.report(trimmed);
        let is_unseen = attachment.is_stored_unseen || self.facts.are_rows_unseen;
        let is_on_request = is_unseen && attachment.agent_id.is_none();
        if is_on_request && text != attachment.text {
            self.record.unseen_rows.insert(fingerprint(&attachment.text), text.clone());
        }
        AttachmentAnswer::new(text, is_on_request)
    }

    /// What went out for a row that holds the stock text. It must not change with the rules.
    pub(super) fn sent_before(&self, attachment: &AttachmentEvent) -> Option<AttachmentAnswer> {
        let sent = self.record.unseen_rows.get(&fingerprint(&attachment.text))?;
        attachment.agent_id.is_none().then(|| AttachmentAnswer::new(sent.clone(), true))
    }

    fn trim_attachment(&mut self, attachment: &AttachmentEvent) -> Trimmed {
        let AttachmentEvent { name, text, pool, .. } = attachment;
        let target = Target::new(TargetKind::Attachment, name);
        if let Some(kind) = listing::entry_kind(name) {
            return self.listing(target, kind, attachment);
        }
        if name == listing::MCP_INSTRUCTIONS {
            return self.texts.server_instructions(text, pool);
        }
        let is_ours_to_edit = target.has_rules() && self.texts.own.for_text(&target).is_none();
        let mut trimmed = self.texts.trim(target, text);
        if name == deferral::LIST {
            trimmed.text = self.deferred_list(&trimmed.text, attachment).unwrap_or_default();
        } else if is_ours_to_edit && attachment.agent_id.is_none() {
            // The pool is the main conversation's, and a subagent may lack ToolSearch.
            trimmed.text = self.advise_loading(trimmed.text, pool);
        }
        trimmed
    }

    fn listing(&self, target: Target, kind: TargetKind, attachment: &AttachmentEvent) -> Trimmed {
        let AttachmentEvent { text, foreign, agent_id, .. } = attachment;
        let entries = Entries { kind, foreign, by_name: self.listed_by_name(agent_id.as_deref()) };
        if kind == TargetKind::Skill {
            return self.texts.listing(target, text, &entries);
        }
        // After `/cd` a project can hide an agent that no hook was added for.
        let shown = listing::without(text, foreign, |agent| self.hides_agent(agent));
        self.texts.listing(target, &shown, &entries)
    }
}
