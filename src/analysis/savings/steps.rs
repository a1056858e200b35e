//! Reads from a transcript how each request's messages differ from stock.

use std::collections::BTreeSet;

use serde_json::Value;

use super::tally::Cause;
use crate::cache::chain::Chain;
use crate::engine::removals::{Cut, Removals, Withheld};
use crate::policy::prompts::prompt;
use crate::policy::{deferral, postponed};
use crate::request::parts::PartKind;
use crate::request::{blocks, text_of};
use crate::sources::transcript::context::{self, Entry, Opening};
use crate::support::error::Result;

/// The plugin's mark on a stored row that no request carries.
const LEFT_OUT: &str = "<!-- trimtab: left out -->";
/// The attachment in which a plugin's text reaches the model.
const ADDED_CONTEXT: &str = "hook_additional_context";
/// A row can have a frame around the text that was sent.
const FRAME_BYTES: usize = 40;

/// Estimated tokens that stock Claude Code would have sent more. Negative for what trimtab added.
#[derive(Clone, Copy)]
pub struct Difference {
    pub cause: Cause,
    pub tokens: f64,
}

impl Difference {
    pub fn removed(cause: Cause, kind: PartKind, bytes: usize) -> Self {
        Self { cause, tokens: bytes as f64 / kind.bytes_per_token() }
    }

    pub fn added(cause: Cause, kind: PartKind, bytes: usize) -> Self {
        Self { cause, tokens: -(bytes as f64) / kind.bytes_per_token() }
    }

    pub fn of_cut(cut: Cut, kind: PartKind) -> [Self; 2] {
        [(Cause::Trim, cut.by_profile), (Cause::OwnRules, cut.by_own_rules)]
            .map(|(cause, bytes)| Self { cause, tokens: bytes as f64 / kind.bytes_per_token() })
    }
}

/// What came between one reply and the next.
#[derive(Default)]
pub struct Step {
    pub follows_compaction: bool,
    pub follows_automatic_compaction: bool,
    pub opening: Option<Opening>,
    pub differences: Vec<Difference>,
    /// The tools that trimtab deferred, and that the model has just loaded.
    pub loaded_tools: Vec<String>,
    /// The size of the new messages' text.
    pub text_bytes: usize,
    has_refusal: bool,
    has_other_result: bool,
}

impl Step {
    /// Set if stock Claude Code would have done without this request.
    pub fn detour(&self) -> Option<Cause> {
        if self.has_refusal {
            return Some(Cause::Postponed);
        }
        let only_loads = !self.loaded_tools.is_empty() && !self.has_other_result;
        only_loads.then_some(Cause::Loading)
    }

    fn add_attachment(&mut self, id: &str, text: &str, removals: &Removals) {
        let sent_bytes = if text.contains(LEFT_OUT) { 0 } else { text.len() };
        self.text_bytes += sent_bytes;
        if id == ADDED_CONTEXT {
            self.add_deliveries(text);
        }
        let sizes = removals.attachments.get(id).into_iter().flatten();
        let nearest = sizes.min_by_key(|(size, _)| size.abs_diff(sent_bytes));
        if let Some((size, cut)) = nearest
            && size.abs_diff(sent_bytes) <= FRAME_BYTES
        {
            self.differences.extend(Difference::of_cut(*cut, PartKind::Reminder));
        }
    }

    fn add_deliveries(&mut self, mut text: &str) {
        while let Some((_, range)) = postponed::find_delivery(text) {
            let delivery = Difference::added(Cause::Postponed, PartKind::Postponed, range.len());
            self.differences.push(delivery);
            text = &text[range.end..];
        }
    }

    fn add_message(&mut self, content: &Value, removals: &Removals) {
        for block in blocks(Some(content)) {
            if block["type"] == "tool_result" {
                self.add_result(blocks(block.get("content")), removals);
            } else if let Some(text) = text_of(block) {
                self.text_bytes += text.len();
                if self.follows_compaction && text.contains(prompt!("handoff/label")) {
                    let handoff = Difference::added(Cause::Notes, PartKind::History, text.len());
                    self.differences.push(handoff);
                }
            }
        }
    }

    fn add_result(&mut self, content: &[Value], removals: &Removals) {
        self.has_other_result |= content.is_empty();
        for block in content {
            let text = text_of(block).unwrap_or_default();
            let loaded = block["tool_name"].as_str().filter(|name| is_deferred(name, removals));
            if let Some(name) = loaded {
                self.loaded_tools.push(name.to_owned());
            } else if is_refusal(text) {
                self.has_refusal = true;
                let refusal = Difference::added(Cause::Postponed, PartKind::Postponed, text.len());
                self.differences.push(refusal);
            } else {
                self.has_other_result = true;
            }
        }
    }
}

fn is_deferred(tool: &str, removals: &Removals) -> bool {
    removals.tools.get(tool).is_some_and(|cut| cut.withheld == Some(Withheld::Deferred))
}

fn is_refusal(result: &str) -> bool {
    result.trim_start_matches("<tool_use_error>").starts_with(postponed::REFUSAL_OPENING)
}

pub struct Steps {
    /// One ahead of each reply, and one after the last.
    pub list: Vec<Step>,
    /// The built-in tools that Claude Code has named to this agent as deferred.
    pub listed_tools: BTreeSet<String>,
}

pub fn read(chain: &Chain, removals: &Removals) -> Result<Steps> {
    let mut list: Vec<Step> = Vec::new();
    list.resize_with(chain.replies.len() + 1, Step::default);
    let mut listed_tools = BTreeSet::new();
    context::read(&chain.file, |offset, entry| {
        let step = &mut list[chain.replies.partition_point(|reply| reply.offset < offset)];
        match entry {
            Entry::Compaction { is_automatic } => {
                *step = Step {
                    follows_compaction: true,
                    follows_automatic_compaction: is_automatic,
                    ..Step::default()
                };
            }
            Entry::Opening(opening) => step.opening = Some(opening),
            Entry::Message(content) => step.add_message(content, removals),
            Entry::Attachment { id, text } => {
                step.add_attachment(id, text, removals);
                if id == deferral::LIST {
                    let names = deferral::names(text).into_iter();
                    let ours = names.filter(|name| is_deferred(name, removals));
                    listed_tools.extend(ours.map(str::to_owned));
                }
            }
        }
    })?;
    Ok(Steps { list, listed_tools })
}
