//! What a profile and the user's rules would do to the texts and tools that a history carried.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use crate::analysis::vet::is_built_in;
use crate::cache::bill::{PromptPlace, Resize, TextEdits};
use crate::cache::chain::Chain;
use crate::cache::model_name;
use crate::cache::timeline::{Feature, SpanKind, Timeline};
use crate::host::HostFacts;
use crate::policy::config::{Compaction, Config};
use crate::policy::listing::mcp_server;
use crate::policy::own_rules::{Action, OwnRules};
use crate::policy::rules::Target;
use crate::policy::texts::Texts;
use crate::policy::{deferral, prompts, stock_sizes};
use crate::request::parts::{IDENTITY, Part, PartKind};

/// Shared parts go by where they lie in memory.
type Address = usize;

pub struct TextEditor<'a> {
    chains: &'a [Chain],
    facts: &'a HostFacts,
    /// Each distinct list of parts, with the bytes that the shipped rules take out of each part.
    shipped_cuts: HashMap<Address, (&'a [Part], Vec<usize>)>,
}

/// What one config does.
struct Treatment<'a> {
    config: &'a Config,
    rules: OwnRules,
    facts: &'a HostFacts,
    deferred_by_trim: deferral::LoadHints,
}

impl<'a> TextEditor<'a> {
    pub fn new(chains: &'a [Chain], facts: &'a HostFacts) -> Self {
        let spans = chains.iter().flat_map(|chain| &chain.timeline.spans);
        let lists: HashMap<Address, &[Part]> =
            spans.map(|it| (address(it.parts()), it.parts())).collect();
        let parts = lists.values().flat_map(|parts| parts.iter());
        let texts: BTreeSet<(Target, &str)> =
            parts.filter_map(|it| Some((it.target()?, it.description()))).collect();
        let trimmer = Texts::new(OwnRules::default(), Some(Compaction::Handoff));
        let cut = |(target, text): &(Target, &'a str)| {
            let left = if target.has_rules() {
                trimmer.trim(target.clone(), text).text.len()
            } else {
                text.len()
            };
            ((target.to_string(), *text), text.len().saturating_sub(left))
        };
        let cuts: HashMap<(String, &str), usize> = texts.par_iter().map(cut).collect();
        let cut_of =
            |part: &Part| part.target().map_or(0, |it| cuts[&(it.to_string(), part.description())]);
        let shipped_cuts =
            lists.into_iter().map(|(at, parts)| (at, (parts, parts.iter().map(cut_of).collect())));
        Self { chains, facts, shipped_cuts: shipped_cuts.collect() }
    }

    /// One for each chain.
    pub fn edits(&self, config: &Config) -> Vec<TextEdits> {
        let treatment = Treatment {
            config,
            rules: config.rules_in_effect(),
            facts: self.facts,
            deferred_by_trim: deferral::shipped().lean,
        };
        let of_list = |(at, (parts, cuts)): (&Address, &(&[Part], Vec<usize>))| {
            (*at, treatment.resizes(parts, cuts))
        };
        let by_list: HashMap<Address, Vec<Resize>> =
            self.shipped_cuts.par_iter().map(of_list).collect();
        let conversations: HashMap<&str, &Chain> = self
            .chains
            .iter()
            .filter(|it| !it.is_subagent)
            .map(|it| (it.session.as_str(), it))
            .collect();
        let of_chain = |chain: &Chain| {
            let mut edits = TextEdits::default();
            for span in &chain.timeline.spans {
                let at_arrival = |resize: &Resize| Resize { request: span.arrival(), ..*resize };
                edits.resizes.extend(by_list[&address(span.parts())].iter().map(at_arrival));
            }
            treatment.add_loading(&chain.timeline, &mut edits);
            for resize in &mut edits.resizes {
                resize.tokens = chain.timeline.scaled(resize.tokens);
            }
            if let Some(main) =
                conversations.get(chain.session.as_str()).filter(|_| chain.is_subagent)
            {
                edits.shared_tokens = treatment.tokens_shared(chain, main);
            }
            edits
        };
        self.chains.par_iter().map(of_chain).collect()
    }
}

impl Treatment<'_> {
    /// At most one for each place, from the request that brings these parts.
    fn resizes(&self, parts: &[Part], shipped_cuts: &[usize]) -> Vec<Resize> {
        let had_tool_search = has_tool(parts, deferral::SEARCH_TOOL);
        let places = [PromptPlace::Tools, PromptPlace::System, PromptPlace::Messages];
        let mut resizes = places.map(|place| Resize { request: 0, place, tokens: 0.0 });
        let mut has_stock_sections = false;
        for (part, &shipped_cut) in parts.iter().zip(shipped_cuts) {
            let place = PromptPlace::of(part.kind);
            let bytes = self.bytes_cut(part, shipped_cut, had_tool_search);
            resizes[place as usize].tokens -= bytes as f64 / part.kind.bytes_per_token();
            has_stock_sections |= place == PromptPlace::System && shipped_cut > 0;
        }
        if has_stock_sections && !self.facts.has_organisation_guard() {
            let added = prompts::shared().len() as f64 / PartKind::System.bytes_per_token();
            resizes[PromptPlace::System as usize].tokens += added;
        }
        resizes.into_iter().filter(|resize| resize.tokens != 0.0).collect()
    }

    fn bytes_cut(&self, part: &Part, shipped_cut: usize, had_tool_search: bool) -> usize {
        let profile = self.config.profile.definition();
        let is_bundled = || is_built_in(&Feature::Skill(part.name.clone()));
        let is_hidden_agent =
            || matches!(self.rules.agent_placement(&part.name), Some((_, Action::Hide)));
        let action = match part.kind {
            PartKind::Tool if self.is_withheld(&part.name, had_tool_search) => return part.bytes,
            // A rule on its text leaves the schema, so only its place counts.
            PartKind::Tool => return shipped_cut,
            PartKind::McpToolNames if self.rules.hides_tool(&format!("mcp__{}__*", part.name)) => {
                return part.bytes;
            }
            PartKind::Agent if is_hidden_agent() => return part.bytes,
            PartKind::System if profile.removes_section(&part.name) => return part.bytes,
            PartKind::Skill if profile.removes_bundled_skills() && is_bundled() => {
                return part.bytes;
            }
            _ if self.facts.has_organisation_guard() => None,
            PartKind::McpInstructions => self.rules.for_server(&part.name),
            _ => part.target().and_then(|target| self.rules.for_text(&target)),
        };
        let text = part.description().len();
        let trimmed = if self.facts.has_organisation_guard() { text } else { text - shipped_cut };
        let left = match action {
            Some(Action::Stock) => text,
            Some(Action::Drop | Action::Collapse) => 0,
            Some(Action::Cap(characters)) => trimmed.min(*characters),
            _ => trimmed,
        };
        let profiles_cap = profile.skill_description_cap().filter(|_| part.kind == PartKind::Skill);
        text - left.min(profiles_cap.unwrap_or(left))
    }

    /// Where Claude Code had no ToolSearch, it has loaded a server's tools for want of it.
    fn is_withheld(&self, tool: &str, had_tool_search: bool) -> bool {
        match self.rules.tool_placement(tool) {
            Some(Action::Hide) => true,
            Some(Action::Defer) if mcp_server(tool).is_some() => had_tool_search,
            Some(Action::Defer) => self.facts.has_tool_search(),
            Some(_) => false,
            None => self.facts.has_tool_search() && self.deferred_by_trim.contains_key(tool),
        }
    }

    /// A tool that is deferred now takes a step at its first use, and one that is kept loaded no longer does.
    fn add_loading(&self, timeline: &Timeline, edits: &mut TextEdits) {
        let opening = timeline.first_opening();
        let had_tool_search = has_tool(opening, deferral::SEARCH_TOOL);
        for (request, used) in &timeline.uses {
            let Feature::Tool(name) = used else { continue };
            let part =
                opening.iter().find(|part| part.kind == PartKind::Tool && part.name == *name);
            if let Some(part) = part.filter(|_| self.is_withheld(name, had_tool_search)) {
                let request = request.saturating_sub(1);
                edits.extra_requests.push(request);
                let tokens = part.estimated_tokens as f64;
                edits.resizes.push(Resize { request, place: PromptPlace::Messages, tokens });
            }
        }
        let kept = self.config.tools.iter().filter(|(_, action)| **action == Action::Load);
        for (tool, _) in kept.filter(|(tool, _)| !opening.is_empty() && !has_tool(opening, tool)) {
            let tokens = definition_tokens(timeline, tool);
            edits.resizes.push(Resize { request: 0, place: PromptPlace::Tools, tokens });
            let loads = timeline
                .spans
                .iter()
                .filter(|it| it.kind == SpanKind::LoadedTool && it.name() == tool);
            for request in loads.map(|span| span.arrival()) {
                edits.resizes.push(Resize {
                    request,
                    place: PromptPlace::Messages,
                    tokens: -tokens,
                });
                if timeline.tools_only_loaded(request) == [tool] {
                    edits.skipped_requests.push(request);
                }
            }
        }
    }

    /// A subagent that is left with the tools of its conversation reads them from the cache.
    fn tokens_shared(&self, subagent: &Chain, main: &Chain) -> i64 {
        let shared_start = |chain: &'_ Chain| -> Vec<(String, usize)> {
            let parts = chain.timeline.first_opening().iter().filter(|part| match part.kind {
                PartKind::Tool => !self.is_withheld(&part.name, true),
                kind => kind == PartKind::System && part.name == IDENTITY,
            });
            parts.map(|part| (part.name.clone(), part.bytes)).collect()
        };
        let Some((first, mains)) = subagent.replies.first().zip(main.replies.first()) else {
            return 0;
        };
        let is_shared = first.first_pass().cache_read == 0
            && model_name::is_same(&first.model, &mains.model)
            && !subagent.timeline.has_same_tools(&main.timeline)
            && shared_start(subagent) == shared_start(main);
        if is_shared { subagent.timeline.tool_tokens() as i64 } else { 0 }
    }
}

fn definition_tokens(timeline: &Timeline, tool: &str) -> f64 {
    let on_file = || stock_sizes::of_tool(tool).bytes();
    timeline.definition_bytes(tool).unwrap_or_else(on_file) as f64
        / PartKind::Tool.bytes_per_token()
}

fn address(parts: &[Part]) -> Address {
    if parts.is_empty() { 0 } else { parts.as_ptr().addr() }
}

fn has_tool(parts: &[Part], tool: &str) -> bool {
    parts.iter().any(|part| part.kind == PartKind::Tool && part.name == tool)
}
