//! Puts back what a conversation's record says that trimtab took out, and takes out what it added.

use std::collections::{BTreeMap, BTreeSet};

use super::tally::SavingCause;
use crate::cache::bill::{PromptPlace, Resize, TextEdits};
use crate::cache::chain::Chain;
use crate::cache::timeline::{Span, SpanKind};
use crate::engine::removals::{Cut, ReferenceCut, Removals, ToolCut, Withheld};
use crate::policy::config::Config;
use crate::policy::{deferral, stock_sizes};
use crate::request::parts::{Part, PartKind};
use crate::support::paths::ConversationDir;

/// The plugin's mark on a stored row that no request carries.
const LEFT_OUT: &str = "<!-- trimtab: left out -->";
/// A row can have a frame around the text that was sent.
const FRAME_BYTES: usize = 40;
const WORKFLOW_TOOL: &str = "Workflow";

/// How one chain would have differed under stock Claude Code.
pub struct Restoration<'a> {
    config: &'a Config,
    removals: &'a Removals,
    chain: &'a Chain,
    /// Those of our deferred tools that it was told of.
    listed_tools: BTreeSet<&'a str>,
    pub edits: BTreeMap<SavingCause, TextEdits>,
}

/// The bytes that stock would have sent more, and where.
type BytesByPlace = (SavingCause, PartKind, f64);

impl<'a> Restoration<'a> {
    pub fn new(
        config: &'a Config,
        removals: &'a Removals,
        chain: &'a Chain,
        main: Option<&Chain>,
    ) -> Self {
        let timeline = &chain.timeline;
        let lists = timeline.spans.iter().filter(|span| span.name() == deferral::LIST);
        let listed_tools =
            lists.flat_map(Span::parts).flat_map(|it| deferral::names(&it.text)).collect();
        let mut restoration =
            Self { config, removals, chain, listed_tools, edits: BTreeMap::new() };
        restoration.add_openings();
        for request in [0].into_iter().chain(timeline.compactions.iter().map(|it| it.request)) {
            restoration.add(request, restoration.unlisted());
        }
        for span in &timeline.spans {
            restoration.add(span.arrival(), restoration.of_span(span));
            restoration.add_detour(span);
        }
        if chain.is_subagent {
            restoration.add(
                0,
                [(SavingCause::Notes, PartKind::History, -(removals.task_note_bytes as f64))],
            );
            restoration.add_borrowed_tools(main);
        }
        restoration
    }

    fn add(&mut self, request: usize, differences: impl IntoIterator<Item = BytesByPlace>) {
        for (cause, kind, bytes) in differences.into_iter().filter(|(_, _, bytes)| *bytes != 0.0) {
            let place = PromptPlace::of(kind);
            let tokens = self.chain.timeline.scaled(bytes / kind.bytes_per_token());
            self.edits.entry(cause).or_default().resizes.push(Resize { request, place, tokens });
        }
    }

    fn add_openings(&mut self) {
        // Old versions write down the tools only after the first reply.
        let mut held = self.of_opening(self.chain.timeline.first_opening());
        self.add(0, held.clone());
        for (request, opening) in self.chain.timeline.openings.iter().skip(1) {
            let ended = std::mem::replace(&mut held, self.of_opening(opening));
            self.add(*request, ended.into_iter().map(|(cause, kind, bytes)| (cause, kind, -bytes)));
            self.add(*request, held.clone());
        }
    }

    /// `opening` is what went out, if the transcript has it. A cut that it does not show is no cut.
    fn of_opening(&self, opening: &[Part]) -> Vec<BytesByPlace> {
        let rules = self.config.rules_in_effect();
        let mut differences = Vec::new();
        let mut shows_stock_text = false;
        for (name, cut) in &self.removals.tools {
            let sent =
                opening.iter().find(|part| part.kind == PartKind::Tool && part.name == *name);
            match (sent, cut.withheld) {
                (Some(sent), None) if Some(sent.description().len()) == cut.description_bytes => {
                    shows_stock_text |= cut.description.total() != 0;
                }
                (_, None) if sent.is_some() || opening.is_empty() => {
                    differences.extend(of_cut(cut.description, PartKind::Tool));
                }
                (None, Some(withheld)) if self.would_load(name, withheld) => {
                    let is_users = rules.is_placed_by_user(name);
                    let cause = if is_users { SavingCause::OwnRules } else { SavingCause::Trim };
                    differences.push((cause, PartKind::Tool, stock_bytes(name, cut) as f64));
                }
                _ => {}
            }
        }
        if self.chain.is_subagent {
            return differences;
        }
        if let Some(cut) = self.removals.system.filter(|_| !shows_stock_text) {
            differences.extend(of_cut(cut, PartKind::System));
        }
        // Claude Code shows no hook what a setting has switched off.
        let profile = self.config.profile.definition();
        if profile.removes_section("memory") {
            let bytes = stock_sizes::shipped().switched_off.memory;
            differences.push((SavingCause::Trim, PartKind::System, bytes as f64));
        }
        if profile.removes_workflows() && !self.removals.tools.contains_key(WORKFLOW_TOOL) {
            let bytes = stock_sizes::of_tool(WORKFLOW_TOOL).bytes();
            differences.push((SavingCause::Trim, PartKind::Tool, bytes as f64));
        }
        differences
    }

    /// Whether this agent has the tool in stock Claude Code.
    fn would_load(&self, tool: &str, withheld: Withheld) -> bool {
        match withheld {
            _ if !self.chain.is_subagent => true,
            Withheld::Deferred => self.listed_tools.contains(tool),
            Withheld::Hidden => !stock_sizes::of_tool(tool).is_main_only,
        }
    }

    /// What is missing from the listings before any hook sees them.
    fn unlisted(&self) -> [BytesByPlace; 2] {
        let opening = self.chain.timeline.first_opening();
        let has_skills = opening.is_empty() || opening.iter().any(|part| part.name == "Skill");
        let is_off = has_skills && self.config.profile.definition().removes_bundled_skills();
        let skills = if is_off { stock_sizes::shipped().switched_off.bundled_skills } else { 0 };
        [
            (SavingCause::Trim, PartKind::Skill, skills as f64),
            (SavingCause::OwnRules, PartKind::McpToolNames, self.removals.hidden_name_bytes as f64),
        ]
    }

    fn of_span(&self, span: &Span) -> Vec<BytesByPlace> {
        let added = |cause, kind, bytes: usize| (cause, kind, -(bytes as f64));
        let name = span.name();
        match span.kind {
            SpanKind::Handoff => {
                vec![added(SavingCause::Notes, PartKind::History, span.bytes as usize)]
            }
            SpanKind::Refusal => {
                vec![added(SavingCause::Postponed, PartKind::Postponed, span.bytes as usize)]
            }
            SpanKind::Hook => {
                let deliveries =
                    span.parts().iter().filter(|part| part.kind == PartKind::Postponed);
                deliveries
                    .map(|part| added(SavingCause::Postponed, part.kind, part.bytes))
                    .collect()
            }
            SpanKind::SkillBody => {
                // The call and its result are spans of the skill too, and so is a text that stayed stock.
                let is_shortened = |cut: &&ReferenceCut| {
                    (cut.sent_bytes / 2..cut.sent_bytes * 2).contains(&(span.bytes as usize))
                };
                let cut = self.removals.references.get(name).filter(is_shortened);
                let bytes = cut.map_or(0.0, |cut| cut.stock_bytes as f64 - cut.sent_bytes as f64);
                vec![(SavingCause::References, PartKind::History, bytes)]
            }
            _ if reads_reference(span) => {
                vec![added(SavingCause::References, PartKind::ToolResult, span.bytes as usize)]
            }
            SpanKind::LoadedTool => {
                let Some(cut) = self.deferred(name) else { return Vec::new() };
                let estimate =
                    stock_bytes(name, cut).saturating_add_signed(-cut.description.total() as isize);
                let bytes = self.chain.timeline.definition_bytes(name).unwrap_or(estimate);
                vec![added(SavingCause::Loading, PartKind::DeferredTool, bytes)]
            }
            SpanKind::Listing | SpanKind::Reminder => {
                let is_left_out = span.parts().iter().any(|part| part.text.contains(LEFT_OUT));
                let sent_bytes = if is_left_out { 0 } else { span.text_bytes() };
                let sizes = self.removals.attachments.get(name).into_iter().flatten();
                let near = sizes.filter(|(size, _)| size.abs_diff(sent_bytes) <= FRAME_BYTES);
                let nearest = near.min_by_key(|(size, _)| size.abs_diff(sent_bytes));
                nearest
                    .map(|(_, cut)| of_cut(*cut, PartKind::Reminder).to_vec())
                    .unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    fn deferred(&self, tool: &str) -> Option<&ToolCut> {
        self.removals.tools.get(tool).filter(|cut| cut.withheld == Some(Withheld::Deferred))
    }

    /// Stock Claude Code would have done without a request that only follows a refusal, a load or
    /// the reading of references.
    fn add_detour(&mut self, span: &Span) {
        let is_only_ours = || {
            let loaded = self.chain.timeline.tools_only_loaded(span.arrival());
            !loaded.is_empty() && loaded.iter().all(|tool| self.deferred(tool).is_some())
        };
        let has_only_references = || {
            let arrivals = self.chain.timeline.arrivals(span.arrival());
            arrivals.iter().filter(|it| it.kind.is_work()).all(reads_reference)
        };
        let cause = match span.kind {
            _ if reads_reference(span) && has_only_references() => SavingCause::References,
            SpanKind::Refusal => SavingCause::Postponed,
            SpanKind::LoadedTool if is_only_ours() => SavingCause::Loading,
            _ => return,
        };
        self.edits.entry(cause).or_default().skipped_requests.push(span.arrival());
    }

    /// Without the tools that only the main conversation has, a subagent can read that one's tools
    /// from the cache. One that reads its system prompt too follows another, as it would in stock.
    fn add_borrowed_tools(&mut self, main: Option<&Chain>) {
        let timeline = &self.chain.timeline;
        let mut withheld = self.removals.tools.iter().filter(|(_, cut)| cut.withheld.is_some());
        let read = self.chain.replies.first().map_or(0, |first| first.first_pass().cache_read);
        let is_borrowed = withheld.any(|(name, _)| stock_sizes::of_tool(name).is_main_only)
            && main.is_some_and(|main| main.timeline.has_same_tools(timeline))
            && read < timeline.system_depth();
        if is_borrowed {
            self.edits.entry(SavingCause::Trim).or_default().shared_tokens = -(read as i64);
        }
    }
}

fn reads_reference(span: &Span) -> bool {
    span.kind == SpanKind::File && ConversationDir::is_reference(span.name().as_ref())
}

fn of_cut(cut: Cut, kind: PartKind) -> [BytesByPlace; 2] {
    [
        (SavingCause::Trim, kind, cut.by_profile as f64),
        (SavingCause::OwnRules, kind, cut.by_own_rules as f64),
    ]
}

/// No hook is shown a schema, so that of an unknown tool counts as nothing.
fn stock_bytes(name: &str, cut: &ToolCut) -> usize {
    let size = stock_sizes::of_tool(name);
    cut.description_bytes.unwrap_or(size.description).saturating_add(size.schema)
}
