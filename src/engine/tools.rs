//! Each tool's description, and whether it is loaded, deferred or hidden.

use super::Engine;
use super::protocol::{PoolAnswer, PoolEvent, ToolAnswer, ToolEvent};
use crate::policy::deferral::{self, Deferral, Hints, NamedIn};
use crate::policy::moments;
use crate::policy::own_rules::Action;
use crate::policy::rules::{Target, TargetKind};

impl Engine<'_> {
    pub(super) fn hidden_tools(&mut self, event: PoolEvent) -> PoolAnswer {
        let mut hidden = event.pool;
        hidden.retain(|tool| self.texts.own.hides_tool(tool));
        self.count_hidden(&hidden);
        PoolAnswer { hidden }
    }

    pub(super) fn tool(&mut self, tool: &ToolEvent) -> ToolAnswer {
        let answer = self.describe(tool);
        self.count_tool(tool, &answer);
        answer
    }

    fn describe(&mut self, tool: &ToolEvent) -> ToolAnswer {
        // All agents read one description, so what it has once postponed stays postponed.
        for postponed in self.record.waiting.own(None).filter(|it| it.is_from(TargetKind::Tool)) {
            self.texts.reader.moments_past.remove(&postponed.moment);
        }
        let deferral = self.settle_deferral(&tool.pool, &[], NamedIn::ToolSearch);
        // No attachment reaches us, as under an organisation's guard, so no text may wait for one.
        if deferral.named_in == NamedIn::ToolSearch {
            for (name, moment) in moments::all() {
                if moment.watched_attachments().next().is_some() {
                    self.texts.reader.moments_past.insert(name.clone());
                }
            }
        }
        let target = Target::new(TargetKind::Tool, &tool.name);
        let mut description = self.texts.trim(target, &tool.description);
        if !self.may_defer() {
            return ToolAnswer { description, is_deferred: tool.is_deferred };
        }
        if tool.name == deferral::SEARCH_TOOL {
            description = deferral.search_description(description);
        }
        let is_deferred_by_rule = match self.texts.own.tool_placement(&tool.name) {
            // An old host cannot take a tool out of the session. There it is deferred and never named.
            Some(Action::Hide) => true,
            Some(Action::Defer) => tool.name.starts_with("mcp__"),
            _ => false,
        };
        let is_ours = is_deferred_by_rule || deferral.tools.contains_key(&tool.name);
        ToolAnswer { description, is_deferred: tool.is_deferred || is_ours }
    }

    /// Adds to a text of Claude Code's that it has to load the tools that it names and we defer.
    pub(super) fn advise_loading(&self, text: String, pool: &[String]) -> String {
        if self.is_from_first_release() {
            return text;
        }
        let deferred = match &self.record.deferral {
            Some(deferral) => deferral.tools.clone(),
            None => self.tools_to_name(pool, &[]),
        };
        deferral::with_advice_to_load(text, deferred.keys())
    }

    /// After a failure the tools may have gone out loaded, and an old host would let us break the
    /// cache by deferring them on a resume. Left alone, every host keeps each tool where it was.
    pub(super) fn may_defer(&self) -> bool {
        !self.facts.is_resumed
            || self.record.is_deferral_confirmed
            || self.record.trim_on_request.is_some()
    }

    /// Claude Code's list of deferred tools, or `None` when nothing in it is news.
    pub(super) fn deferred_list(
        &mut self,
        list: &str,
        is_subagent: bool,
        pool: &[String],
    ) -> Option<String> {
        let list = self.texts.trim(Target::new(TargetKind::Attachment, deferral::LIST), list);
        let list = deferral::without(&list, |tool| self.texts.own.hides_tool(tool))?;
        let listed = deferral::names(&list);
        if is_subagent {
            return self.settle_deferral(pool, &listed, NamedIn::ToolSearch).subagent_list(&list);
        }
        let deferral = self.settle_deferral(pool, &listed, first_list(&listed));
        // On a resume, Claude Code loads what it has never announced. That news cannot be left out.
        let may_be_loading = !self.may_defer();
        // Claude Code names a tool by its bare name only once it has sent it as deferred.
        if list.lines().any(|line| deferral.tools.contains_key(line)) {
            self.record.is_deferral_confirmed = true;
        }
        deferral.main_list(&list).or(may_be_loading.then_some(list))
    }

    /// What this conversation defers. The first call settles it.
    fn settle_deferral(&mut self, pool: &[String], listed: &[&str], named_in: NamedIn) -> Deferral {
        if let Some(settled) = &self.record.deferral {
            return settled.clone();
        }
        // Where no list reaches us, as under an organisation's guard, none will confirm it.
        self.record.is_deferral_confirmed =
            named_in == NamedIn::ToolSearch && !self.facts.is_resumed;
        let deferral = Deferral { tools: self.tools_to_name(pool, listed), named_in };
        self.record.deferral.insert(deferral).clone()
    }

    /// The tools that we defer and have to name, since Claude Code's list lacks them.
    fn tools_to_name(&self, pool: &[String], listed: &[&str]) -> Hints {
        let shipped = deferral::shipped();
        let mut hints = Hints::new();
        for tool in pool {
            let is_named_by_host =
                listed.contains(&tool.as_str()) || (listed.is_empty() && tool.starts_with("mcp__"));
            let is_ours = match self.texts.own.tool_placement(tool) {
                None => shipped.lean.contains_key(tool),
                Some(Action::Defer) => !is_named_by_host,
                Some(_) => false,
            };
            if is_ours {
                let hint = shipped.lean.get(tool).or(shipped.other.get(tool));
                hints.insert(tool.clone(), hint.cloned().unwrap_or_default());
            }
        }
        hints
    }
}

/// How to know the first list again. MCP servers come and go, so built-in tools are the better mark.
fn first_list(listed: &[&str]) -> NamedIn {
    let mut tools: Vec<String> = listed.iter().map(|&tool| tool.to_owned()).collect();
    if tools.iter().any(|tool| !tool.starts_with("mcp__")) {
        tools.retain(|tool| !tool.starts_with("mcp__"));
    }
    if tools.is_empty() { NamedIn::ToolSearch } else { NamedIn::List { tools } }
}
