//! A change to a user's set-up, as data, and the config lines that make it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::ceiling;
use super::config::{Config, Profile, pattern_meaning};
use super::own_rules::{Action, OwnRules};
use super::rules::{Target, TargetKind};
use super::settings::{self, Entry, Settings};
use super::switches::Group;
use crate::support::numbers::count;

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Lines of `trimtab.toml`.
    Rules(Vec<UserRule>),
    /// A key of Claude Code's `settings.json`.
    Setting(Entry),
    /// A run of `trimtab setup`. `None` keeps the profile that is in `trimtab.toml`.
    Profile(Option<Profile>),
    /// The group `ceiling`, at this many tokens.
    Ceiling(u64),
    /// The key `subagent_model` of `trimtab.toml`.
    SubagentModel(&'static str),
    /// Any other group of `trimtab setup --with`.
    Group(Group),
    /// `/compact`, and what would keep it from being needed again.
    Compact(Option<&'static str>),
    /// Something else that only the user can do, in words.
    Step(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct UserRule {
    pub kind: RuleKind,
    /// A name or a glob.
    pub id: String,
}

/// Each is an action that its table accepts, so no rule can be invalid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleKind {
    DeferTool,
    LoadTool,
    HideTool,
    HideAgent,
    CollapseAgent,
    CapAgent(u32),
    CollapseSkill,
    CapSkill(u32),
    CollapseServer,
    CapServer(u32),
    DropAttachment,
}

impl Change {
    pub fn rule(kind: RuleKind, id: &str) -> Self {
        Self::Rules(vec![UserRule::new(kind, id)])
    }

    pub fn setting(path: &[&str], value: impl Into<Value>) -> Self {
        Self::Setting(Entry::key(path, value.into()))
    }

    pub fn step(words: impl Into<String>) -> Self {
        Self::Step(words.into())
    }

    pub fn rules(&self) -> &[UserRule] {
        if let Self::Rules(rules) = self { rules } else { &[] }
    }

    /// The change by itself: a whole TOML or JSON document, a command, or the step.
    pub fn lines(&self) -> String {
        match self {
            Self::Rules(_) | Self::SubagentModel(_) => config_fragment([self]).unwrap_or_default(),
            Self::Setting(_) | Self::Ceiling(_) => {
                Value::Object(merged_settings([self])).to_string()
            }
            _ => self.summary(),
        }
    }

    /// The change in one line of words, which is not for pasting into a file.
    pub fn summary(&self) -> String {
        match self {
            Self::Rules(rules) => {
                rules.iter().map(UserRule::summary).collect::<Vec<_>>().join(", ")
            }
            Self::Setting(entry) => {
                format!("set {} to {}", entry.path.join("."), settings::text_of(&entry.value))
            }
            Self::Profile(None) => "trimtab setup".into(),
            Self::Profile(Some(profile)) => format!("trimtab setup --profile {}", profile.name()),
            Self::Ceiling(tokens) => format!("set a ceiling of {} tokens", count(*tokens)),
            Self::SubagentModel(model) => format!("set subagent_model to {model}"),
            Self::Group(group) => format!("trimtab setup --with {}", group.name()),
            Self::Compact(None) => "/compact".into(),
            Self::Compact(Some(habit)) => format!("/compact; next time, {habit}"),
            Self::Step(words) => words.clone(),
        }
    }
}

impl UserRule {
    pub fn new(kind: RuleKind, id: &str) -> Self {
        Self { kind, id: id.to_owned() }
    }

    /// Hides every tool of an MCP server.
    pub fn hide_server_tools(server: &str) -> Self {
        Self::new(RuleKind::HideTool, &format!("mcp__{server}__*"))
    }

    /// Whether it takes anything out of a request.
    pub fn is_cut(&self) -> bool {
        self.kind != RuleKind::LoadTool
    }

    /// Whether these rules already have one for its id.
    pub fn is_decided_in(&self, rules: &OwnRules) -> bool {
        let has_text_rule = |kind| rules.for_text(&Target::new(kind, &self.id)).is_some();
        match self.kind {
            RuleKind::DeferTool | RuleKind::LoadTool | RuleKind::HideTool => {
                rules.tool_placement(&self.id).is_some() || has_text_rule(TargetKind::Tool)
            }
            RuleKind::HideAgent | RuleKind::CollapseAgent | RuleKind::CapAgent(_) => {
                rules.agent_placement(&self.id).is_some() || has_text_rule(TargetKind::Agent)
            }
            RuleKind::CollapseSkill | RuleKind::CapSkill(_) => has_text_rule(TargetKind::Skill),
            RuleKind::CollapseServer | RuleKind::CapServer(_) => {
                rules.for_server(&self.id).is_some()
            }
            RuleKind::DropAttachment => has_text_rule(TargetKind::Attachment),
        }
    }

    pub fn add_to(&self, config: &mut Config) {
        let (table, action) = match self.kind {
            RuleKind::DeferTool => (&mut config.tools, Action::Defer),
            RuleKind::LoadTool => (&mut config.tools, Action::Load),
            RuleKind::HideTool => (&mut config.tools, Action::Hide),
            RuleKind::HideAgent => (&mut config.agents, Action::Hide),
            RuleKind::CollapseAgent => (&mut config.agents, Action::Collapse),
            RuleKind::CapAgent(cap) => (&mut config.agents, Action::Cap(cap as usize)),
            RuleKind::CollapseSkill => (&mut config.skills, Action::Collapse),
            RuleKind::CapSkill(cap) => (&mut config.skills, Action::Cap(cap as usize)),
            RuleKind::CollapseServer => (&mut config.mcp, Action::Collapse),
            RuleKind::CapServer(cap) => (&mut config.mcp, Action::Cap(cap as usize)),
            RuleKind::DropAttachment => (&mut config.attachments, Action::Drop),
        };
        table.insert(self.id.clone(), action);
    }

    pub fn table(&self) -> &'static str {
        match self.kind {
            RuleKind::DeferTool | RuleKind::LoadTool | RuleKind::HideTool => "tools",
            RuleKind::HideAgent | RuleKind::CollapseAgent | RuleKind::CapAgent(_) => "agents",
            RuleKind::CollapseSkill | RuleKind::CapSkill(_) => "skills",
            RuleKind::CollapseServer | RuleKind::CapServer(_) => "mcp",
            RuleKind::DropAttachment => "attachments",
        }
    }

    fn action(&self) -> &'static str {
        match self.kind {
            RuleKind::DeferTool => "defer",
            RuleKind::LoadTool => "load",
            RuleKind::HideTool | RuleKind::HideAgent => "hide",
            RuleKind::CollapseSkill | RuleKind::CollapseServer | RuleKind::CollapseAgent => {
                "collapse"
            }
            RuleKind::CapSkill(_) | RuleKind::CapServer(_) | RuleKind::CapAgent(_) => "cap",
            RuleKind::DropAttachment => "drop",
        }
    }

    fn summary(&self) -> String {
        format!("{} {}", self.action(), self.id)
    }

    pub fn line(&self) -> String {
        let key = quoted_key(&self.id);
        match self.kind {
            RuleKind::CapSkill(cap) | RuleKind::CapServer(cap) | RuleKind::CapAgent(cap) => {
                format!("{key} = {{ cap = {cap} }}")
            }
            _ => format!("{key} = \"{}\"", self.action()),
        }
    }
}

/// A TOML key in quotes, which a glob needs and a plain name can bear.
pub fn quoted_key(name: &str) -> String {
    let key = toml_edit::Key::new(name).display_repr().into_owned();
    let is_bare = key == name;
    if is_bare { format!("\"{key}\"") } else { key }
}

/// The keys and rules among `changes` as one valid `trimtab.toml`. Of two rules for one id, the first wins.
pub fn config_fragment<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Option<String> {
    let mut rules = Vec::new();
    let mut tables = Vec::new();
    let mut seen = BTreeSet::new();
    let mut top_line = None;
    for change in changes {
        if let Change::SubagentModel(model) = change {
            top_line.get_or_insert(format!("subagent_model = \"{model}\""));
        }
        for rule in change.rules() {
            if seen.insert((rule.table(), pattern_meaning(&rule.id))) {
                rules.push(rule);
            }
            if !tables.contains(&rule.table()) {
                tables.push(rule.table());
            }
        }
    }
    let mut lines = Vec::from_iter(top_line);
    for table in tables {
        lines.push(format!("[{table}]"));
        lines.extend(rules.iter().filter(|rule| rule.table() == table).map(|rule| rule.line()));
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// The settings among `changes` as one valid `settings.json`. Of two for one key, the first wins.
pub fn settings_fragment<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Option<String> {
    let merged = merged_settings(changes);
    (!merged.is_empty()).then(|| format!("{:#}", Value::Object(merged)))
}

fn merged_settings<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Settings {
    let mut merged = Settings::new();
    for change in changes {
        let entries = match change {
            Change::Setting(entry) => vec![entry.clone()],
            Change::Ceiling(tokens) => {
                [vec![ceiling::window(*tokens)], ceiling::exemptions(*tokens)].concat()
            }
            _ => continue,
        };
        for entry in &entries {
            add_if_free(&mut merged, &entry.path, entry);
        }
    }
    merged
}

fn add_if_free(object: &mut Settings, path: &[String], entry: &Entry) {
    let Some((key, rest)) = path.split_first() else { return };
    let slot = object.entry(key);
    if !rest.is_empty() {
        if let Value::Object(inner) = slot.or_insert(Settings::new().into()) {
            add_if_free(inner, rest, entry);
        }
    } else if !entry.is_item {
        slot.or_insert(entry.value.clone());
    } else if let Value::Array(items) = slot.or_insert(Value::Array(Vec::new()))
        && !items.contains(&entry.value)
    {
        items.push(entry.value.clone());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn changes_share_their_tables_and_the_first_for_an_id_wins() {
        let changes = [
            Change::rule(RuleKind::DeferTool, "Kite"),
            Change::rule(RuleKind::CapServer(400), "wind"),
            Change::Compact(None),
            Change::Rules(vec![
                UserRule::hide_server_tools("shop"),
                UserRule::new(RuleKind::LoadTool, "kite"),
            ]),
        ];
        let expected = "[tools]\n\"Kite\" = \"defer\"\n\"mcp__shop__*\" = \"hide\"\n\
                        [mcp]\n\"wind\" = { cap = 400 }";
        assert_eq!(config_fragment(&changes).unwrap(), expected);
        assert!(Config::parse(expected).unwrap().rules_in_effect().hides_tool("mcp__shop__buy"));
        assert_eq!(settings_fragment(&changes), None);
    }

    #[test]
    fn settings_share_their_objects_and_lists() {
        let ask = Change::Setting(Entry::item(&["permissions", "ask"], json!("Bash")));
        let changes = [
            Change::setting(&["env", "A"], "1"),
            ask.clone(),
            Change::setting(&["env", "B"], "2"),
            Change::setting(&["env", "A"], "3"),
            ask,
        ];
        let parsed: Value = serde_json::from_str(&settings_fragment(&changes).unwrap()).unwrap();
        assert_eq!(parsed, json!({"env": {"A": "1", "B": "2"}, "permissions": {"ask": ["Bash"]}}));
        assert_eq!(config_fragment(&changes), None);
    }

    fn any_change() -> impl Strategy<Value = Change> {
        let kind = prop::sample::select(vec![
            RuleKind::DeferTool,
            RuleKind::LoadTool,
            RuleKind::HideTool,
            RuleKind::HideAgent,
            RuleKind::CollapseSkill,
            RuleKind::CapSkill(160),
            RuleKind::CollapseAgent,
            RuleKind::CapAgent(160),
            RuleKind::CollapseServer,
            RuleKind::CapServer(400),
            RuleKind::DropAttachment,
        ]);
        // The small alphabets make ids collide.
        let id = prop_oneof!["[aA* ]{0,3}", "[a.\"'\\\\\n\t\u{7f}#=é]{1,4}", any::<String>()];
        let rule = (kind, id).prop_map(|(kind, id)| UserRule { kind, id });
        let path = prop::collection::vec("[ab\"]", 1..3);
        let entry = (path, any::<String>(), any::<bool>())
            .prop_map(|(path, value, is_item)| Entry { path, value: value.into(), is_item });
        prop_oneof![
            prop::collection::vec(rule, 1..4).prop_map(Change::Rules),
            entry.prop_map(Change::Setting),
            any::<String>().prop_map(Change::Step),
            Just(Change::Ceiling(200_000)),
            Just(Change::Profile(Some(Profile::Minimal))),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_changes_are_valid_alone_and_together(changes in prop::collection::vec(any_change(), 0..12)) {
            let config = Config::parse(&config_fragment(&changes).unwrap_or_default()).unwrap();
            let settings = settings_fragment(&changes).unwrap_or("{}".into());
            let settings: Settings = serde_json::from_str(&settings).unwrap();
            for change in &changes {
                match change {
                    Change::Rules(_) => {
                        Config::parse(&change.lines()).unwrap();
                        prop_assert_ne!(&config, &Config::default());
                    }
                    Change::Setting(entry) => {
                        prop_assert!(entry.is_in(&serde_json::from_str(&change.lines()).unwrap()));
                        prop_assert!(settings.contains_key(&entry.path[0]));
                    }
                    Change::Ceiling(_) => prop_assert!(settings.contains_key("autoCompactWindow")),
                    _ => {}
                }
            }
        }
    }
}
