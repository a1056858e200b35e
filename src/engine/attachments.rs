//! The texts that Claude Code adds to the messages: reminders, listings and the environment.

use super::Engine;
use super::delivery::CARRIER;
use super::protocol::{AttachmentAnswer, AttachmentEvent};
use crate::policy::rules::{Target, TargetKind};
use crate::policy::sentence::fingerprint;
use crate::policy::{deferral, listing};

impl Engine<'_> {
    pub(super) fn attachment(&mut self, attachment: &AttachmentEvent) -> AttachmentAnswer {
        let stock = fingerprint(&attachment.text);
        let is_on_request = self.record.trim_on_request.is_some()
            || self.record.unseen_rows.contains_key(&stock)
            || attachment.is_stored_unseen;
        let text = match self.sent_before(attachment, &stock) {
            Some(text) => text,
            None if !is_on_request && self.is_repeat(attachment) => String::new(),
            None => {
                let agent = attachment.agent_id.as_deref();
                let AttachmentEvent { name, text, .. } = attachment;
                self.note_moments(agent, |moment| moment.comes_with_attachment(name, text));
                let text = self.for_agent(agent, |engine| engine.trim_attachment(attachment));
                self.count_attachment(attachment, &text);
                self.remember(attachment, stock, &text);
                self.note_sent(attachment, &text);
                text
            }
        };
        AttachmentAnswer::new(text, is_on_request)
    }

    /// What went out for a row that holds the stock text. It must not change with the rules.
    fn sent_before(&self, attachment: &AttachmentEvent, stock: &str) -> Option<String> {
        if attachment.is_subagent {
            return None;
        }
        let on_request = self.record.trim_on_request.as_ref();
        if on_request.is_some_and(|on_request| on_request.passed.contains(stock)) {
            return Some(attachment.text.clone());
        }
        self.record.unseen_rows.get(stock).cloned()
    }

    fn remember(&mut self, attachment: &AttachmentEvent, stock: String, sent: &str) {
        if attachment.is_subagent {
            return;
        }
        let is_changed = sent != attachment.text;
        match &mut self.record.trim_on_request {
            Some(on_request) if !is_changed => {
                on_request.passed.insert(stock);
            }
            None if is_changed && attachment.is_stored_unseen => {
                self.record.unseen_rows.insert(stock, sent.to_owned());
            }
            _ => {}
        }
    }

    fn trim_attachment(&mut self, attachment: &AttachmentEvent) -> String {
        let AttachmentEvent { name, text, is_subagent, pool, foreign, .. } = attachment;
        let agent = attachment.agent_id.as_deref();
        let target = Target::new(TargetKind::Attachment, name);
        if let Some(kind) = listing::entry_kind(name) {
            return self.texts.listing(target, kind, text, foreign);
        }
        match name.as_str() {
            deferral::LIST => {
                let servers = deferral::names(text).into_iter().filter_map(listing::mcp_server);
                let state = self.record.waiting.agent_mut(agent);
                state.deferred_servers.extend(servers.map(str::to_owned));
                self.deferred_list(text, *is_subagent, pool).unwrap_or_default()
            }
            listing::MCP_INSTRUCTIONS => {
                let deferred = &self.record.waiting.agent_mut(agent).deferred_servers;
                self.texts.server_instructions(text, pool, deferred)
            }
            CARRIER if agent.is_none() => {
                let text = self.texts.trim(target, text);
                self.with_carried_sections(text)
            }
            _ if self.texts.own.for_text(&target).is_some() => self.texts.trim(target, text),
            _ => {
                let text = self.texts.trim(target, text);
                self.advise_loading(text, pool)
            }
        }
    }
}
