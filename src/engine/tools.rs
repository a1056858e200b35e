//! Each tool's description, and whether it is loaded, deferred or hidden.

use super::Engine;
use super::protocol::{AttachmentEvent, PoolAnswer, PoolEvent, ToolAnswer, ToolEvent};
use super::removals::Cut;
use crate::policy::deferral::{self, Deferral, LoadHints, NamedIn};
use crate::policy::own_rules::Action;
use crate::policy::rules::{Target, TargetKind};
use crate::policy::texts::bytes_cut;

impl Engine<'_> {
    pub(super) fn hidden_tools(&mut self, event: PoolEvent) -> PoolAnswer {
        let mut hidden = event.pool;
        hidden.retain(|tool| self.texts.own.hides_tool(tool));
        self.count_hidden(&hidden);
        PoolAnswer { hidden }
    }

    pub(super) fn tool(&mut self, tool: &ToolEvent) -> ToolAnswer {
        let deferral = self.settle_deferral(&tool.pool, &[], NamedIn::ToolSearch);
        let target = Target::new(TargetKind::Tool, &tool.name);
        let mut trimmed = self.texts.trim(target, &tool.description);
        if tool.name == deferral::SEARCH_TOOL {
            trimmed.text = deferral.search_description(trimmed.text);
        }
        let is_deferred_by_rule = match self.texts.own.tool_placement(&tool.name) {
            // Where no hook takes it out of the session, it is deferred and never named.
            Some(Action::Hide) => true,
            Some(Action::Defer) => tool.name.starts_with("mcp__"),
            _ => false,
        };
        let is_deferred =
            tool.is_deferred || is_deferred_by_rule || deferral.tools.contains_key(&tool.name);
        let cut = Cut::shared(bytes_cut(&tool.description, &trimmed.text), &trimmed);
        self.count_tool(tool, cut, is_deferred);
        ToolAnswer { description: self.report(trimmed), is_deferred }
    }

    /// Adds to a text of Claude Code's that it has to load the deferred tools that it tells it to call.
    pub(super) fn advise_loading(&self, text: String, pool: &[String]) -> String {
        let has = |tool: &str| pool.iter().any(|present| present == tool);
        if !has(deferral::SEARCH_TOOL) || self.facts.is_tool_search_automatic {
            return text;
        }
        let deferred = match &self.record.deferral {
            Some(deferral) => deferral.tools.clone(),
            None => self.tools_to_name(pool, &[]),
        };
        deferral::with_advice_to_load(text, deferred.keys().filter(|tool| has(tool)))
    }

    /// Claude Code's list of deferred tools, or `None` when nothing in it is news.
    pub(super) fn deferred_list(&mut self, list: &str, event: &AttachmentEvent) -> Option<String> {
        let list = deferral::without(list, |tool| self.texts.own.hides_tool(tool))?;
        let listed = deferral::names(deferral::offer(&list).unwrap_or_default());
        if event.agent_id.is_some() {
            let deferral = self.settle_deferral(&event.pool, &listed, NamedIn::ToolSearch);
            return deferral.subagent_list(&list);
        }
        let deferral = self.settle_deferral(&event.pool, &listed, NamedIn::first_list(&listed));
        // Claude Code names a tool by its bare name only once it has sent it as deferred.
        if list.lines().any(|line| deferral.tools.contains_key(line)) {
            self.record.is_deferral_confirmed = true;
        }
        self.record.deferral.as_mut()?.main_list(&list, &event.pool)
    }

    /// What this conversation defers. The first call settles it.
    fn settle_deferral(&mut self, pool: &[String], listed: &[&str], named_in: NamedIn) -> Deferral {
        if let Some(settled) = &self.record.deferral {
            return settled.clone();
        }
        // Where no list reaches us, as under an organisation's guard, none will confirm it.
        self.record.is_deferral_confirmed = named_in == NamedIn::ToolSearch;
        let deferral = Deferral::new(self.tools_to_name(pool, listed), named_in);
        self.record.deferral.insert(deferral).clone()
    }

    /// The tools that we defer and have to name, since Claude Code's list lacks them.
    fn tools_to_name(&self, pool: &[String], listed: &[&str]) -> LoadHints {
        let shipped = deferral::shipped();
        let mut hints = LoadHints::new();
        for tool in pool {
            let is_named_by_host =
                listed.contains(&tool.as_str()) || (listed.is_empty() && tool.starts_with("mcp__"));
            let is_ours = match self.texts.own.tool_placement(tool) {
                None => shipped.lean.contains_key(tool),
                Some(Action::Defer) => !is_named_by_host,
                Some(_) => false,
            };
            if is_ours {
                hints.insert(tool.clone(), shipped.hint(tool).unwrap_or_default().to_owned());
            }
        }
        hints
    }
}
