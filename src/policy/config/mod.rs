//! `trimtab.toml`: the user's choices. It is read from Claude Code's config folder only, so a cloned
//! repository cannot rewrite the prompt.

mod parse;

use serde::{Deserialize, Serialize};

use super::own_rules::OwnRules;
use crate::support::error::Result;
use crate::support::text::without_bom;
use crate::support::toml_source::{Item, Source};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    /// Shorten the host's text and defer rarely used tools; switch nothing off
    #[default]
    Lean,
    /// Also switch off what many never use
    Minimal,
}

impl Profile {
    pub fn parse(source: Source<'_>, item: &Item<'_>) -> Result<Self> {
        Ok(if source.word(item, &["lean", "minimal"])? == "lean" {
            Self::Lean
        } else {
            Self::Minimal
        })
    }

    pub fn name(self) -> &'static str {
        if self == Self::Lean { "lean" } else { "minimal" }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Compaction {
    #[default]
    Handoff,
    BuiltIn,
}

/// Serialises to valid `trimtab.toml`. Conversation records hold it as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    pub profile: Profile,
    pub compaction: Compaction,
    /// Offer our role agents in place of the built-in ones. The default depends on the profile.
    pub role_agents: Option<bool>,
    /// No part of a conversation, so never stored with one.
    #[serde(skip)]
    pub prices: super::prices::PriceTable,
    #[serde(flatten)]
    pub rules: OwnRules,
}

impl Config {
    pub fn parse(text: &str) -> Result<Self> {
        parse::config(without_bom(text))
    }

    pub fn has_role_agents(&self) -> bool {
        self.role_agents.unwrap_or(self.profile == Profile::Minimal)
    }

    /// The user's rules, and after them those of the profile.
    pub fn rules_in_effect(&self) -> OwnRules {
        let mut rules = self.rules.clone();
        if self.profile == Profile::Minimal {
            let profile = Self::parse(include_str!("../../../rules/minimal.toml"));
            rules.fall_back_on(profile.expect("the wire tests of minimal parse this").rules);
        }
        rules
    }
}
