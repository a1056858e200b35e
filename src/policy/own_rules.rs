//! The rules that a user or a profile gives, each an id or a glob with an action.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::deferral::SEARCH_TOOL;
use super::listing;
use super::rules::{Target, TargetKind};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// `later` in a stored config, from a release that postponed text, means this too.
    #[serde(alias = "later")]
    Stock,
    Drop,
    Replace(String),
    Defer,
    Load,
    Hide,
    Collapse,
    /// At most this many characters.
    Cap(usize),
}

impl Action {
    pub fn is_about_text(&self) -> bool {
        !matches!(self, Self::Defer | Self::Load | Self::Hide)
    }

    pub fn is_about_placement(&self) -> bool {
        !self.is_about_text() || *self == Self::Stock
    }
}

pub type ActionTable = BTreeMap<String, Action>;

/// Two tables, because the user may have a rule on the text of a tool that the profile moves.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolRules {
    from_user: ActionTable,
    /// Only for the tools whose place the user has left open.
    from_profile: ActionTable,
}

impl ToolRules {
    pub fn new(from_user: ActionTable) -> Self {
        Self { from_user, from_profile: ActionTable::new() }
    }

    /// The pattern of each rule.
    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.from_user.keys().chain(self.from_profile.keys())
    }

    pub fn values(&self) -> impl Iterator<Item = &Action> {
        self.from_user.values().chain(self.from_profile.values())
    }
}

/// The rules in effect for a conversation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OwnRules {
    pub sections: ActionTable,
    pub tools: ToolRules,
    pub attachments: ActionTable,
    /// The ids in `attachments` whose rule is the profile's.
    pub(super) profile_attachments: BTreeSet<String>,
    pub agents: ActionTable,
    pub skills: ActionTable,
    /// By server, for its instructions.
    pub mcp: ActionTable,
    /// Sections to add, by name.
    pub append: BTreeMap<String, String>,
}

impl OwnRules {
    pub fn for_text(&self, target: &Target) -> Option<&Action> {
        let table = match target.kind {
            TargetKind::Section => &self.sections,
            TargetKind::Tool => &self.tools.from_user,
            TargetKind::Attachment => &self.attachments,
            TargetKind::Agent => &self.agents,
            TargetKind::Skill => &self.skills,
        };
        closest(table, &target.id, Action::is_about_text)
    }

    pub fn is_text_ruled_by_user(&self, target: &Target) -> bool {
        let is_profiles =
            target.kind == TargetKind::Attachment && self.profile_attachments.contains(&target.id);
        !is_profiles && self.for_text(target).is_some()
    }

    pub fn is_placed_by_user(&self, tool: &str) -> bool {
        closest(&self.tools.from_user, tool, Action::is_about_placement).is_some()
    }

    pub fn for_server(&self, server: &str) -> Option<&Action> {
        let named = |name: &str| closest(&self.mcp, name, Action::is_about_text);
        named(server).or_else(|| named(&listing::in_tool_names(server)))
    }

    pub fn tool_placement(&self, tool: &str) -> Option<&Action> {
        // Without ToolSearch no deferred tool could be loaded, so no glob reaches it.
        if tool == SEARCH_TOOL {
            return None;
        }
        closest(&self.tools.from_user, tool, Action::is_about_placement)
            .or_else(|| closest(&self.tools.from_profile, tool, Action::is_about_placement))
    }

    /// The closest `hide` or `stock` rule for an agent, with its pattern.
    pub fn agent_placement(&self, agent: &str) -> Option<(&String, &Action)> {
        closest_rule(&self.agents, agent, Action::is_about_placement)
    }

    pub fn hides_tool(&self, tool: &str) -> bool {
        self.tool_placement(tool) == Some(&Action::Hide)
    }

    /// Adds a profile's rules, for the tools whose place no rule decides yet.
    pub(super) fn add_tool_placements(&mut self, placements: &ActionTable) {
        for (tool, action) in placements {
            if self.tool_placement(tool).is_none() {
                self.tools.from_profile.insert(tool.clone(), action.clone());
            }
        }
    }

    /// Whether the user has asked for this text as Claude Code has it.
    pub fn wants_stock(&self, target: &Target) -> bool {
        self.for_text(target) == Some(&Action::Stock)
    }

    /// Adds a profile's rules, for the attachments that no rule matches yet.
    pub(super) fn add_attachment_rules(&mut self, rules: &ActionTable) {
        for (id, action) in rules {
            if closest(&self.attachments, id, Action::is_about_text).is_none() {
                self.attachments.insert(id.clone(), action.clone());
                self.profile_attachments.insert(id.clone());
            }
        }
    }
}

fn closest<'a>(
    table: &'a ActionTable,
    id: &str,
    applies: fn(&Action) -> bool,
) -> Option<&'a Action> {
    closest_rule(table, id, applies).map(|(_, action)| action)
}

/// The matching pattern that has the most literal characters, an exact id first.
fn closest_rule<'a>(
    table: &'a ActionTable,
    id: &str,
    applies: fn(&Action) -> bool,
) -> Option<(&'a String, &'a Action)> {
    let matching =
        table.iter().filter(|(pattern, action)| applies(action) && glob_matches(pattern, id));
    let rank =
        |pattern: &str| (!pattern.contains('*'), pattern.len() - pattern.matches('*').count());
    matching.max_by_key(|(pattern, _)| rank(pattern))
}

/// `*` stands for any text, and letter case does not count.
pub fn glob_matches(pattern: &str, id: &str) -> bool {
    let pattern = pattern.to_lowercase();
    let id = id.to_lowercase();
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == id };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(mut unmatched) = id.strip_prefix(start).and_then(|id| id.strip_suffix(end)) else {
        return false;
    };
    for literal in middle.split('*') {
        let Some((_, after)) = unmatched.split_once(literal) else { return false };
        unmatched = after;
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::config::Config;

    #[test]
    fn the_closest_rule_wins_and_the_profile_comes_last() {
        let text = "profile = 'minimal'\n[tools]\n'mcp__*' = 'hide'\n'mcp__a__*_x' = 'defer'\n\
                    mcp__a__b_x = 'drop'\nAgent = { replace = 'Go.' }\nschedulewakeup = 'load'\n'*Search' = 'hide'";
        let rules = Config::parse(text).unwrap().rules_in_effect();
        assert!(
            rules.hides_tool("mcp__b__c")
                && rules.hides_tool("ReportFindings")
                && rules.hides_tool("WebSearch")
        );
        assert!(!rules.hides_tool("ScheduleWakeup") && !rules.hides_tool("ToolSearch"));
        assert_eq!(rules.tool_placement("mcp__a__b_x"), Some(&Action::Defer));
        assert_eq!(
            rules.for_text(&Target::new(TargetKind::Tool, "mcp__a__b_x")),
            Some(&Action::Drop)
        );
        assert_eq!(rules.tool_placement("Agent"), Some(&Action::Defer));
        assert_eq!(
            rules.for_text(&Target::new(TargetKind::Tool, "Agent")),
            Some(&Action::Replace("Go.".into()))
        );
    }
}
