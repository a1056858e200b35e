//! The texts that Claude Code adds to the messages: reminders, listings and the environment.

use super::Engine;
use super::protocol::{AttachmentAnswer, AttachmentEvent};
use crate::trim::rules::{Kind, Target};
use crate::trim::sentence::fingerprint;
use crate::trim::{deferral, listing};

impl Engine<'_> {
    pub(super) fn attachment(&mut self, attachment: AttachmentEvent) -> AttachmentAnswer {
        let stock = fingerprint(&attachment.text);
        if let Some(on_request) = &self.record.trim_on_request
            && !attachment.is_subagent
            && on_request.passed.contains(&stock)
        {
            return AttachmentAnswer { text: Some(attachment.text) };
        }
        let text = self.trim_attachment(&attachment);
        if let Some(on_request) = &mut self.record.trim_on_request
            && !attachment.is_subagent
            && text == attachment.text
        {
            on_request.passed.insert(stock);
        }
        AttachmentAnswer { text: Some(text).filter(|text| !text.is_empty()) }
    }

    fn trim_attachment(&mut self, attachment: &AttachmentEvent) -> String {
        let AttachmentEvent { name, text, is_subagent, pool, foreign } = attachment;
        let target = Target::new(Kind::Attachment, name);
        match listing::entry_kind(name) {
            Some(kind) => self.texts.listing(target, kind, text, foreign),
            None if name == deferral::LIST => {
                self.deferred_list(text, *is_subagent, pool).unwrap_or_default()
            }
            None if name == listing::MCP_INSTRUCTIONS => {
                let capped = self.texts.server_instructions(text, pool);
                self.texts.trim(target, &capped)
            }
            None => self.texts.trim(target, text),
        }
    }
}
