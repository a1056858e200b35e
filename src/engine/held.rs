//! Reads from what a conversation holds how it has been treated. A fork has a new id and no record,
//! and a record can be lost, but the messages are always there.

use super::Engine;
use super::handoff::{Carried, parse_addition};
use super::protocol::Held;
use crate::policy::deferral::{self, Deferral, LoadHints, NamedIn};
use crate::policy::own_rules::Action;
use crate::policy::rules::{Target, TargetKind};

/// A shorter text of ours could be anyone's.
const SHORTEST_MARK: usize = 40;

/// Whether trimtab has been at work in it. One that began as stock has to stay so, for the cache.
pub fn is_trimmed(held: &Held) -> bool {
    // Under an organisation's guard the only trace is that Claude Code lists a tool that we defer.
    let ours = deferral::shipped().lean;
    has_our_words(held) || offered_tools(held).iter().flatten().any(|tool| ours.contains_key(*tool))
}

fn has_our_words(held: &Held) -> bool {
    let in_messages = Target::all()
        .filter(|target| !matches!(target.kind, TargetKind::Section | TargetKind::Tool));
    let rules = in_messages.flat_map(|target| target.rules().unwrap_or_default().rules);
    let mut marks = rules.map(|rule| rule.with).filter(|ours| ours.len() >= SHORTEST_MARK);
    marks.any(|mark| held.texts.iter().any(|text| text.contains(&mark)))
        || held.texts.iter().any(|text| parse_addition(text).is_some())
}

/// The tools of each list of deferred tools, oldest first.
fn offered_tools(held: &Held) -> Vec<Vec<&str>> {
    let candidates = held.texts.iter().filter(|text| text.contains(deferral::SEARCH_TOOL));
    candidates.filter_map(|text| deferral::offer(text)).map(deferral::names).collect()
}

impl Engine<'_> {
    /// Says whether Claude Code stored the rows of its last compaction without showing them to a hook.
    pub(super) fn take_up(&mut self, held: &Held) -> bool {
        let handoff = held.texts.iter().find_map(|text| Some((text, parse_addition(text)?)));
        let is_new_record = self.record.first_model.is_none();
        // Only an old host that shows no hook the summary has a handoff stand beside a prompt.
        let is_beside_prompt =
            handoff.as_ref().is_some_and(|(text, _)| !text.starts_with("<handoff>"));
        if is_new_record {
            self.record.carried = match handoff {
                Some((_, carried)) => carried,
                None => Carried::without_handoff(&held.texts),
            };
            self.run.has_unnoted_prompts = true;
        }
        // Right after a compaction the next list has yet to come.
        let lists = offered_tools(held);
        if !lists.is_empty() {
            self.record.deferral = Some(self.held_deferral(lists, has_our_words(held)));
            self.record.is_deferral_confirmed = held.replies > 1;
        }
        is_new_record && is_beside_prompt
    }

    /// The tools that the conversation names as deferred, of those that we might have deferred.
    fn held_deferral(&self, lists: Vec<Vec<&str>>, are_lists_edited: bool) -> Deferral {
        let shipped = deferral::shipped();
        let mut tools = LoadHints::new();
        for &tool in lists.iter().flatten().filter(|tool| !tool.starts_with("mcp__")) {
            let is_deferred_by_rule = self.texts.own.tool_placement(tool) == Some(&Action::Defer);
            if let Some(hint) = shipped.hint(tool).or(is_deferred_by_rule.then_some("")) {
                tools.insert(tool.to_owned(), hint.to_owned());
            }
        }
        let mut first = lists.into_iter().next().unwrap_or_default();
        first.retain(|tool| !tools.contains_key(*tool));
        let named_in =
            if are_lists_edited { NamedIn::first_list(&first) } else { NamedIn::ToolSearch };
        Deferral::new(tools, named_in)
    }
}
