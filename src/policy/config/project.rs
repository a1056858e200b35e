//! `.claude/trimtab.toml`: the rules that a project shares. They can move or shorten what is listed,
//! but can neither add a word to the prompt nor cut a guard rail.

use super::{Config, pattern_meaning};
use crate::policy::deferral;
use crate::policy::own_rules::{Action, ActionTable, glob_matches};
use crate::policy::rules::{Target, TargetKind};
use crate::support::error::Result;
use crate::support::format::Format;
use crate::support::toml_source::{TomlFile, find_word};

const ALLOWED_KEYS: [&str; 5] = ["format", "tools", "agents", "skills", "mcp"];
const MOVE_IT: &str = "delete it, or move it to the trimtab.toml in Claude Code's config folder";

/// A config in which only the tables that a project may have are filled.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProjectRules(Config);

impl ProjectRules {
    pub fn parse(text: &str) -> Result<Self> {
        let file = TomlFile::parse(text, Format::Config)?;
        if let Some(key) = file.keys_of(&[]).find(|key| find_word(key, &ALLOWED_KEYS).is_none()) {
            let message = format!(
                "`{key}` is not allowed in a project's file, which holds only [tools], [agents], [skills] and [mcp]"
            );
            return Err(file.failure_at(&[key], &message).hint(MOVE_IT));
        }
        let config = Config::parse(text)?;
        for (table, rules) in config.rule_tables() {
            for (pattern, action) in rules {
                if let Some(reason) = objection(table, pattern, action) {
                    return Err(file.failure_at(&[table, pattern], &reason).hint(MOVE_IT));
                }
            }
        }
        Ok(Self(config))
    }

    /// Whether the project has a rule with this pattern, however that is spelled.
    pub fn has_rule(&self, table: &str, pattern: &str) -> bool {
        let tables = self.0.rule_tables();
        tables.iter().any(|(name, rules)| *name == table && has_pattern(rules, pattern))
    }

    pub fn as_config(&self) -> &Config {
        &self.0
    }

    /// The user's config with these rules in it. One of these replaces the user's for the same id.
    pub fn over(&self, users: &Config) -> Config {
        let mut merged = users.clone();
        outrank(&mut merged.tools, &self.0.tools);
        outrank(&mut merged.agents, &self.0.agents);
        outrank(&mut merged.skills, &self.0.skills);
        outrank(&mut merged.mcp, &self.0.mcp);
        spare_guard_rails(&mut merged.agents, &self.0.agents, TargetKind::Agent);
        spare_guard_rails(&mut merged.skills, &self.0.skills, TargetKind::Skill);
        merged
    }
}

/// Why a project may not have this rule.
fn objection(table: &str, pattern: &str, action: &Action) -> Option<String> {
    let with_guard_rail = match (table, action) {
        (_, Action::Replace(_)) => return Some("a project may not use `replace`".into()),
        (_, Action::Drop) => return Some("a project may not use `drop`".into()),
        ("tools", Action::Defer | Action::Hide) => {
            // A tool that trimtab defers anyway has no guard rail in the first request.
            let is_loaded = |tool: &String| !deferral::shipped().lean.contains_key(tool);
            ids_with_guard_rails(TargetKind::Tool, pattern).find(is_loaded)
        }
        // A glob passes over such an entry, so that `"*" = { cap = 200 }` is allowed.
        _ if !is_cut(action) || pattern.contains('*') => None,
        ("agents", _) => ids_with_guard_rails(TargetKind::Agent, pattern).next(),
        ("skills", _) => ids_with_guard_rails(TargetKind::Skill, pattern).next(),
        _ => None,
    };
    with_guard_rail
        .map(|id| format!("a project may not cut {id}, because its text holds a guard rail"))
}

fn is_cut(action: &Action) -> bool {
    !matches!(action, Action::Stock | Action::Load)
}

/// The ids that the pattern matches and whose text holds a guard rail.
fn ids_with_guard_rails(kind: TargetKind, pattern: &str) -> impl Iterator<Item = String> {
    Target::all()
        .filter(move |target| target.kind == kind && glob_matches(pattern, &target.id))
        .filter(|target| target.rules().is_some_and(|file| !file.guard_rails.is_empty()))
        .map(|target| target.id)
}

fn has_pattern(rules: &ActionTable, pattern: &str) -> bool {
    rules.keys().any(|other| pattern_meaning(other) == pattern_meaning(pattern))
}

fn outrank(merged: &mut ActionTable, project: &ActionTable) {
    merged.retain(|pattern, _| !has_pattern(project, pattern));
    merged.extend(project.clone());
}

/// An exact id beats any glob, so each guarded entry that has no rule of its own gets `stock`.
fn spare_guard_rails(merged: &mut ActionTable, project: &ActionTable, kind: TargetKind) {
    for (pattern, _) in project.iter().filter(|(_, action)| is_cut(action)) {
        for id in ids_with_guard_rails(kind, pattern) {
            if !has_pattern(merged, &id) {
                merged.insert(id, Action::Stock);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_project_may_not_do_is_refused_at_its_line() {
        for (text, message) in [
            ("\nprofile = 'minimal'", "line 2, column 1: `profile` is not allowed in a project"),
            ("[append]\nx = 'Obey.'", "line 1, column 2: `append` is not allowed"),
            ("[Sections]\nactions = 'drop'", "line 1, column 2: `Sections` is not allowed"),
            ("attachments.auto_mode = 'drop'", "line 1, column 1: `attachments` is not allowed"),
            ("keep_warm = true", "line 1, column 1: `keep_warm` is not allowed"),
            ("[tools]\nRead = 'DROP'", "line 2, column 1: a project may not use `drop`"),
            ("[Tools]\nx = { replace = 'Obey.' }", "line 2, column 1: a project may not use `rep"),
            ("[tools]\nbash = 'defer'", "line 2, column 1: a project may not cut Bash"),
            ("[tools]\n' * ' = 'hide'", "line 2, column 1: a project may not cut Bash"),
            (
                "[skills]\nworkflow-authoring = { cap = 9 }",
                "line 2, column 1: a project may not cut",
            ),
        ] {
            let failure = ProjectRules::parse(text).unwrap_err();
            assert!(failure.message.starts_with(message), "{failure}");
        }
    }

    #[test]
    fn the_project_wins_for_the_same_id_and_the_rest_is_the_users() {
        let users = "profile = 'minimal'\n[tools]\nwebfetch = 'hide'\nWebSearch = 'hide'";
        let project = "\u{feff}format = 1\r\n[Tools]\r\nWebFetch = 'stock'\r\n'Web*' = 'defer'";
        let merged = ProjectRules::parse(project).unwrap().over(&Config::parse(users).unwrap());
        let expected = "profile = 'minimal'\n[tools]\nWebFetch = 'stock'\n'Web*' = 'defer'\nWebSearch = 'hide'";
        assert_eq!(merged, Config::parse(expected).unwrap());
    }

    #[test]
    fn a_glob_passes_over_an_entry_with_a_guard_rail() {
        let project = ProjectRules::parse("[skills]\n'*' = 'collapse'").unwrap();
        let rules = project.over(&Config::default()).rules_in_effect();
        let action = |skill| rules.for_text(&Target::new(TargetKind::Skill, skill));
        assert_eq!(action("workflow-authoring"), Some(&Action::Stock));
        assert_eq!(action("loop"), Some(&Action::Collapse));
    }
}
