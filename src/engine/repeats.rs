//! Leaves out what Claude Code sends a second time only because we trimmed the first.
//!
//! It tells whether a few attachments have changed by a copy in their row, and blanks that copy when
//! a hook rewrites the row. So on each resume it takes them for changed.

use serde::{Deserialize, Serialize};

use super::Engine;
use super::protocol::AttachmentEvent;
use crate::policy::sentence::fingerprint;

const SENT_AGAIN: [&str; 2] = ["remote_session_change", "session_context"];

/// The newest attachment of one kind, if we changed it. Both texts are given by `body`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Rewritten {
    stock: String,
    sent: String,
}

impl Engine<'_> {
    pub(super) fn is_repeat(&self, attachment: &AttachmentEvent) -> bool {
        let newest = self.record.rewritten.get(&attachment.name);
        let is_same = newest.is_some_and(|newest| newest.stock == body(&attachment.text));
        is_same && self.facts.is_resumed && !attachment.is_subagent
    }

    pub(super) fn note_sent(&mut self, attachment: &AttachmentEvent, sent: &str) {
        if attachment.is_subagent || !SENT_AGAIN.contains(&attachment.name.as_str()) {
            return;
        }
        let rewritten = &mut self.record.rewritten;
        let now = Rewritten { stock: body(&attachment.text), sent: body(sent) };
        // A resume asks about the stored row too, which is nothing newer.
        let is_stored_row = rewritten.get(&attachment.name).is_some_and(|it| it.sent == now.stock);
        if now.stock != now.sent {
            rewritten.insert(attachment.name.clone(), now);
        } else if !is_stored_row {
            rewritten.remove(&attachment.name);
        }
    }
}

/// A fingerprint of all but the first line, which a second copy words differently.
fn body(text: &str) -> String {
    fingerprint(text.split_once('\n').map_or(text, |(_, rest)| rest))
}
