//! How the start of a chain's context differs from stock: its tools, system prompt and listings.

use std::collections::BTreeSet;

use super::steps::Difference;
use super::tally::Cause;
use crate::engine::removals::{Removals, ToolCut, Withheld};
use crate::policy::config::Config;
use crate::policy::own_rules::OwnRules;
use crate::policy::stock_sizes::{self, ToolSize};
use crate::request::parts::PartKind;
use crate::sources::transcript::context::Opening;

const WORKFLOW_TOOL: &str = "Workflow";
const SKILL_TOOL: &str = "Skill";

/// One agent of a conversation.
pub struct Reader<'a> {
    pub config: &'a Config,
    pub removals: &'a Removals,
    pub is_subagent: bool,
    /// Those of our deferred tools that it was told of.
    pub listed_tools: &'a BTreeSet<String>,
}

/// By the place in the prompt, which decides how the cache bills them.
#[derive(Default)]
pub struct Start {
    pub tools: Vec<Difference>,
    pub system: Vec<Difference>,
    pub messages: Vec<Difference>,
}

impl Reader<'_> {
    /// `opening` is what went out, if the transcript has it. A cut that it does not show is no cut.
    pub fn start(&self, opening: Option<&Opening>) -> Start {
        let rules = self.config.rules_in_effect();
        let mut start = Start::default();
        let mut shows_stock_text = false;
        for (name, cut) in &self.removals.tools {
            let sent = opening.and_then(|opening| opening.tool(name));
            match (sent.filter(|tool| !tool.is_deferred), cut.withheld) {
                (Some(sent), None) if Some(sent.description_bytes) == cut.description_bytes => {
                    shows_stock_text |= cut.description.total() != 0;
                }
                (Some(_), None) => start.add_description(cut),
                (None, None) if opening.is_none() => start.add_description(cut),
                (None, Some(withheld)) if self.would_load(name, withheld) => {
                    start.tools.push(withheld_tool(name, cut, &rules));
                }
                _ => {}
            }
        }
        if let Some(cut) = self.removals.system.filter(|_| !self.is_subagent && !shows_stock_text) {
            start.system.extend(Difference::of_cut(cut, PartKind::System));
        }
        let names = self.removals.hidden_name_bytes;
        start.messages.push(Difference::removed(Cause::OwnRules, PartKind::McpToolNames, names));
        self.add_switched_off(&mut start, opening);
        start
    }

    /// Whether stock Claude Code gives the main conversation a tool that this agent lacks.
    pub fn has_fewer_tools_in_stock(&self) -> bool {
        let mut withheld = self.removals.tools.iter().filter(|(_, cut)| cut.withheld.is_some());
        self.is_subagent && withheld.any(|(name, _)| stock_size(name).is_main_only)
    }

    /// Whether this agent has the tool in stock Claude Code.
    fn would_load(&self, tool: &str, withheld: Withheld) -> bool {
        match withheld {
            _ if !self.is_subagent => true,
            Withheld::Deferred => self.listed_tools.contains(tool),
            Withheld::Hidden => !stock_size(tool).is_main_only,
        }
    }

    /// Claude Code shows no hook what a setting has switched off.
    fn add_switched_off(&self, start: &mut Start, opening: Option<&Opening>) {
        let profile = self.config.profile.definition();
        let sizes = &stock_sizes::shipped().switched_off;
        let removed = |kind, bytes| Difference::removed(Cause::Trim, kind, bytes);
        let has_skills = opening.is_none_or(|opening| opening.tool(SKILL_TOOL).is_some());
        if profile.removes_bundled_skills() && has_skills {
            start.messages.push(removed(PartKind::Skill, sizes.bundled_skills));
        }
        if self.is_subagent {
            return;
        }
        if profile.removes_section("memory") {
            start.system.push(removed(PartKind::System, sizes.memory));
        }
        if profile.removes_workflows() && !self.removals.tools.contains_key(WORKFLOW_TOOL) {
            let size = stock_size(WORKFLOW_TOOL);
            start.tools.push(removed(PartKind::Tool, size.description + size.schema));
        }
    }

    /// What a deferred tool adds once it is loaded.
    pub fn loaded_tool(&self, name: &str, opening: Option<&Opening>) -> Difference {
        let sent = opening.and_then(|opening| opening.tool(name));
        let cut = self.removals.tools.get(name).copied().unwrap_or_default();
        let cut_bytes = usize::try_from(cut.description.total()).unwrap_or(0);
        let estimate = stock_bytes(name, &cut).saturating_sub(cut_bytes);
        let bytes = sent.map_or(estimate, |tool| tool.bytes);
        Difference::added(Cause::Loading, PartKind::DeferredTool, bytes)
    }
}

impl Start {
    fn add_description(&mut self, cut: &ToolCut) {
        self.tools.extend(Difference::of_cut(cut.description, PartKind::Tool));
    }
}

fn withheld_tool(name: &str, cut: &ToolCut, rules: &OwnRules) -> Difference {
    let cause = if rules.is_placed_by_user(name) { Cause::OwnRules } else { Cause::Trim };
    Difference::removed(cause, PartKind::Tool, stock_bytes(name, cut))
}

/// No hook is shown a schema, so that of an unknown tool counts as nothing.
fn stock_bytes(name: &str, cut: &ToolCut) -> usize {
    let size = stock_size(name);
    cut.description_bytes.unwrap_or(size.description).saturating_add(size.schema)
}

fn stock_size(tool: &str) -> ToolSize {
    stock_sizes::shipped().tools.get(tool).copied().unwrap_or_default()
}
