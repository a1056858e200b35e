//! Turns Claude Code's debug log into facts. Nothing else in trimtab reads its wording.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::support::error::FailureKind;

/// What the log says about our plugin.
pub struct PluginLog {
    pub is_admitted: bool,
    /// Claude Code's own words on why it did not load the plugin.
    pub load_error: Option<String>,
    pub stand_down: Option<StandDown>,
    /// The events for which an organisation's guard skipped our hooks.
    pub bypassed_events: BTreeSet<String>,
}

/// The line that the plugin's bridge writes when it gives up and lets the stock text through.
#[derive(Deserialize)]
pub struct StandDown {
    pub failure: FailureKind,
    pub detail: String,
}

impl PluginLog {
    pub fn parse(log: &str) -> Self {
        let lines: Vec<&str> = log.lines().filter(|line| line.contains("trimtab")).collect();
        let line_with = |words: &str| lines.iter().copied().find(|line| line.contains(words));
        let registration = line_with("plugin.register: trimtab (");
        Self {
            is_admitted: registration.is_some_and(|line| line.contains("admitted")),
            load_error: line_with("not load").map(without_log_prefix),
            stand_down: lines.iter().copied().find_map(stand_down),
            bypassed_events: lines.iter().copied().flat_map(bypassed_events).collect(),
        }
    }
}

fn without_log_prefix(line: &str) -> String {
    line.split_once("] ").map_or(line, |(_, message)| message).to_owned()
}

fn stand_down(line: &str) -> Option<StandDown> {
    let (_, json) = line.split_once("trimtab-failure ")?;
    serde_json::from_str(json).ok()
}

fn bypassed_events(line: &str) -> Vec<String> {
    if !line.contains("bypassed by cc-plugin-sec-default") {
        return Vec::new();
    }
    let is_event =
        |word: &&str| ["prompt.", "session.", "tool."].iter().any(|noun| word.starts_with(noun));
    line.split([' ', ':', ',', '(', ')']).filter(is_event).map(str::to_owned).collect()
}
