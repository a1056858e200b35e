//! The profiles. What `minimal` does is data, in `rules/minimal.toml`.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::own_rules::ActionTable;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    /// Shorten Claude Code's text and defer rarely used tools; switch nothing off
    #[default]
    Lean,
    /// Also switch off what many never use
    Minimal,
}

/// What a profile does beyond the shipped rules.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    /// What `setup` says about the part that needs no setting.
    pub summary: Option<String>,
    pub role_agents: bool,
    /// Every subagent gets the skills by name only, and not just the read-only ones.
    pub subagent_skills_by_name: bool,
    pub tools: ActionTable,
    pub attachments: ActionTable,
    #[serde(rename = "setting")]
    pub settings: Vec<Setting>,
}

/// A top-level key of `settings.json`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub key: String,
    pub value: Value,
    /// The value that acts as if the key were absent.
    pub stock: Value,
    /// What the user gives up.
    pub cost: String,
    removes: Option<Removal>,
}

/// What a setting takes out of a request.
#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Removal {
    BundledSkills,
    Workflows,
    Section(String),
}

static LEAN: LazyLock<Definition> = LazyLock::new(Definition::default);
static MINIMAL: LazyLock<Definition> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/minimal.toml")).expect("a test parses this file")
});

impl Profile {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lean => "lean",
            Self::Minimal => "minimal",
        }
    }

    pub fn definition(self) -> &'static Definition {
        match self {
            Self::Lean => &LEAN,
            Self::Minimal => &MINIMAL,
        }
    }
}

impl Definition {
    pub fn removes_section(&self, id: &str) -> bool {
        self.removes(&Removal::Section(id.to_owned()))
    }

    pub fn removes_bundled_skills(&self) -> bool {
        self.removes(&Removal::BundledSkills)
    }

    pub fn removes_workflows(&self) -> bool {
        self.removes(&Removal::Workflows)
    }

    /// The most characters that Claude Code lists of a skill's description, if the profile says.
    pub fn skill_description_cap(&self) -> Option<usize> {
        let setting =
            self.settings.iter().find(|setting| setting.key == "skillListingMaxDescChars");
        setting?.value.as_u64()?.try_into().ok()
    }

    fn removes(&self, removal: &Removal) -> bool {
        self.settings.iter().any(|setting| setting.removes.as_ref() == Some(removal))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_minimal_switches_anything_off() {
        let lean = Profile::Lean.definition();
        assert!(lean.settings.is_empty() && lean.tools.is_empty() && !lean.role_agents);
        let minimal = Profile::Minimal.definition();
        assert!(minimal.removes_section("memory") && minimal.removes_bundled_skills());
        assert_eq!(minimal.skill_description_cap(), Some(300));
    }

    #[test]
    fn the_summary_of_minimal_names_each_tool_that_it_moves() {
        let minimal = Profile::Minimal.definition();
        for tool in minimal.tools.keys() {
            assert!(minimal.summary.as_ref().unwrap().contains(tool), "{tool}");
        }
    }
}
