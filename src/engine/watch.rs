//! Tells the bridge which events are worth a process.

use std::collections::BTreeSet;

use super::Engine;
use super::protocol::OpenAnswer;
use crate::policy::config::Compaction;
use crate::policy::deferral;
use crate::policy::listing::MCP_INSTRUCTIONS;
use crate::policy::own_rules::Action;
use crate::policy::rules::{Target, TargetKind};

impl Engine<'_> {
    pub(super) fn open(&self) -> OpenAnswer {
        let mut patterns = self.watched_patterns();
        patterns.extend(["prompt", "skill"].map(String::from));
        patterns.extend(self.watched_for_moments());
        if self.texts.own.tools.keys().any(|tool| may_be_foreign(tool)) {
            patterns.push("other-tools".into());
        }
        if self.record.config.has_role_agents() || !self.texts.own.agents.is_empty() {
            patterns.push("agent".into());
        }
        if self.record.config.compaction == Compaction::Handoff {
            patterns.push("compact".into());
        }
        if self.record.config.keeps_warm() {
            patterns.push("step".into());
        }
        if self.record.config.keeps_warm() || self.record.config.has_cache_line() {
            patterns.push("cache".into());
        }
        OpenAnswer::watching(patterns)
    }

    /// Globs for the texts that a rule may change, such as `tool:Bash`.
    pub(super) fn watched_patterns(&self) -> Vec<String> {
        if let Some(on_request) = &self.record.trim_on_request {
            return on_request.watch.clone();
        }
        let mut patterns = vec!["compose".to_owned(), "task".to_owned()];
        for target in Target::all() {
            if matches!(target.kind, TargetKind::Tool | TargetKind::Attachment) {
                patterns.push(target.to_string());
            }
        }
        let own = &self.texts.own;
        for tool in deferral::shipped().lean.keys().chain(own.tools.keys()) {
            patterns.push(format!("tool:{tool}"));
        }
        for attachment in own.attachments.keys() {
            patterns.push(format!("attachment:{attachment}"));
        }
        if !own.mcp.is_empty() || own.other_servers.is_some() {
            patterns.push(format!("attachment:{MCP_INSTRUCTIONS}"));
        }
        if own.tools.values().any(|action| *action == Action::Hide) {
            patterns.push("pool".into());
        }
        patterns
    }
}

/// The tools of servers and plugins all have names that start so.
fn may_be_foreign(tool_glob: &str) -> bool {
    const PREFIX: &str = "mcp__";
    let start = tool_glob.split('*').next().unwrap_or_default().to_lowercase();
    start.starts_with(PREFIX) || PREFIX.starts_with(&start)
}

impl OpenAnswer {
    pub(super) fn watching(patterns: Vec<String>) -> Self {
        let mut answer = Self { watched_names: Vec::new(), watched_prefixes: Vec::new() };
        for pattern in BTreeSet::from_iter(patterns) {
            // The bridge matches no globs. It asks about all that starts like one.
            match pattern.to_lowercase().split_once('*') {
                Some((prefix, _)) => answer.watched_prefixes.push(prefix.to_owned()),
                None => answer.watched_names.push(pattern.to_lowercase()),
            }
        }
        answer
    }
}
