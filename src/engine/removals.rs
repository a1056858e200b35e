//! A conversation's account of what trimtab took out, for `savings`. All sizes are in bytes.
//!
//! It says how much each text lost. The transcript says which requests held that text, so nothing
//! is kept for each agent or request, and the account soon stops changing and needs no more saves.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Engine;
use super::protocol::{AttachmentEvent, SkillEvent, ToolEvent};
use crate::policy::deferral;
use crate::policy::own_rules::Action;
use crate::policy::texts::{Trimmed, bytes_cut};
use crate::request::json_length;

/// Keeps the record small where an attachment has another size each time.
const MOST_SIZES: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Removals {
    /// From the main conversation's system prompt, net of our own sections.
    pub system: Option<Cut>,
    /// Only those that stock Claude Code loads.
    pub tools: BTreeMap<String, ToolCut>,
    /// The hidden tools that are not built in, whose names would have stood in a list.
    pub hidden_name_bytes: usize,
    /// By the attachment's name, and then by its size as it was sent.
    pub attachments: BTreeMap<String, BTreeMap<usize, Cut>>,
    /// By the skill's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub references: BTreeMap<String, ReferenceCut>,
    /// What is added to a subagent's task.
    pub task_note_bytes: usize,
}

/// Negative where the text has grown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cut {
    pub by_profile: i64,
    #[serde(skip_serializing_if = "is_default")]
    pub by_own_rules: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolCut {
    /// The stock description. Claude Code may never show that of a hidden tool.
    pub description_bytes: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub description: Cut,
    #[serde(skip_serializing_if = "is_default")]
    pub withheld: Option<Withheld>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReferenceCut {
    pub stock_bytes: usize,
    pub sent_bytes: usize,
}

/// How a tool's whole definition was kept out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Withheld {
    Deferred,
    Hidden,
}

/// Each call of the hook reads the whole record, so it holds no empty fields.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Cut {
    /// Shares out the bytes that a text has lost.
    pub(super) fn shared(bytes: i64, trimmed: &Trimmed) -> Self {
        Self { by_profile: bytes - trimmed.cut_by_user, by_own_rules: trimmed.cut_by_user }
    }

    pub fn total(self) -> i64 {
        self.by_profile.saturating_add(self.by_own_rules)
    }
}

impl Engine<'_> {
    /// Claude Code keeps the first system prompt with the conversation, and the first tools too.
    pub(super) fn count_system(&mut self, cut: Cut) {
        if let Some(removals) = &mut self.record.removals {
            removals.system.get_or_insert(cut);
        }
    }

    pub(super) fn count_tool(&mut self, stock: &ToolEvent, description: Cut, is_deferred: bool) {
        let withheld = match self.texts.own.tool_placement(&stock.name) {
            Some(Action::Hide) => Some(Withheld::Hidden),
            _ => is_deferred.then_some(Withheld::Deferred),
        };
        let is_changed = withheld.is_some() || description != Cut::default();
        let Some(removals) = &mut self.record.removals else { return };
        if is_changed && !stock.is_deferred {
            let description_bytes = Some(stock.description.len());
            let cut = ToolCut { description_bytes, description, withheld };
            removals.tools.entry(stock.name.clone()).or_insert(cut);
        }
    }

    pub(super) fn count_hidden(&mut self, tools: &[String]) {
        let Some(removals) = &mut self.record.removals else { return };
        let mut name_bytes = 0;
        for tool in tools {
            if tool.starts_with("mcp__") {
                name_bytes += tool.len() + 1;
            } else {
                let cut = ToolCut { withheld: Some(Withheld::Hidden), ..ToolCut::default() };
                removals.tools.entry(tool.clone()).or_insert(cut);
            }
        }
        removals.hidden_name_bytes = removals.hidden_name_bytes.max(name_bytes);
    }

    pub(super) fn count_attachment(&mut self, attachment: &AttachmentEvent, trimmed: &Trimmed) {
        let sent = trimmed.text.as_str();
        let bytes = if attachment.name == deferral::LIST {
            bytes_cut(&self.list_without_our_tools(&attachment.text), sent)
        } else {
            bytes_cut(&attachment.text, sent)
        };
        let cut = Cut::shared(bytes, trimmed);
        let Some(removals) = &mut self.record.removals else { return };
        // A resume asks about the stored rows, and changes none of them.
        if sent == attachment.text || cut == Cut::default() {
            return;
        }
        let sizes = removals.attachments.entry(attachment.name.clone()).or_default();
        if sizes.len() < MOST_SIZES {
            sizes.entry(sent.len()).or_insert(cut);
        }
    }

    /// Stock Claude Code would not have listed the tools that we defer.
    fn list_without_our_tools(&self, list: &str) -> String {
        let is_ours = |tool: &str| {
            let deferral = self.record.deferral.as_ref();
            deferral.is_some_and(|deferral| deferral.tools.contains_key(tool))
                || self.texts.own.hides_tool(tool)
        };
        deferral::without(list, is_ours).unwrap_or_default()
    }

    pub(super) fn count_reference(&mut self, stock: &SkillEvent, sent: &str) {
        if let Some(removals) = &mut self.record.removals {
            let cut = ReferenceCut {
                stock_bytes: json_length(&stock.text),
                sent_bytes: json_length(sent),
            };
            removals.references.insert(stock.name.clone(), cut);
        }
    }

    pub(super) fn count_task_notes(&mut self, notes: &str) {
        if let Some(removals) = &mut self.record.removals {
            removals.task_note_bytes = removals.task_note_bytes.max(notes.len());
        }
    }
}
