//! A resume under `TRIMTAB=off`. Nothing new is trimmed, but what has gone out must go out the same,
//! and what was postponed still arrives.

use super::Engine;
use super::protocol::{Answer, AttachmentAnswer, Event, OpenAnswer, ToolAnswer};
use crate::policy::sentence::fingerprint;

impl Engine<'_> {
    pub(super) fn answer_when_off(&mut self, event: Event) -> Answer {
        match event {
            Event::Open => Answer::Open(self.open_when_off()),
            // Claude Code keeps most tools deferred by itself, but would load Agent again.
            Event::Tool(tool) if self.deferred_tools().contains(&&tool.name) => {
                Answer::Tool(ToolAnswer { description: tool.description, is_deferred: true })
            }
            Event::Attachment(attachment) if !attachment.is_subagent => {
                match self.record.unseen_rows.get(&fingerprint(&attachment.text)) {
                    Some(sent) => Answer::Attachment(AttachmentAnswer::new(sent.clone(), true)),
                    None if self.is_repeat(&attachment) => {
                        Answer::Attachment(AttachmentAnswer::new(String::new(), false))
                    }
                    None => {
                        self.note_sent(&attachment, &attachment.text);
                        Answer::Nothing
                    }
                }
            }
            _ => Answer::Nothing,
        }
    }

    fn open_when_off(&self) -> OpenAnswer {
        let mut patterns = self.watched_for_moments();
        patterns.extend(self.deferred_tools().iter().map(|tool| format!("tool:{tool}")));
        patterns.extend(self.record.rewritten.keys().map(|name| format!("attachment:{name}")));
        if !self.record.unseen_rows.is_empty() {
            patterns.push("attachment:*".into());
        }
        OpenAnswer::watching(patterns)
    }

    fn deferred_tools(&self) -> Vec<&String> {
        match &self.record.deferral {
            Some(deferral) if self.may_defer() => deferral.tools.keys().collect(),
            _ => Vec::new(),
        }
    }
}
