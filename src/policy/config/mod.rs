//! `trimtab.toml`: the user's choices. All of it is read only from Claude Code's config folder, so a
//! cloned repository cannot rewrite the prompt.

mod project;
mod rule_tables;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::project::ProjectRules;
pub(super) use self::rule_tables::pattern_meaning;
use super::own_rules::{ActionTable, OwnRules, ToolRules};
use super::prices::{self, PriceTable};
pub use super::profile::Profile;
use super::{brake, ceiling, subagent_model};
use crate::support::error::Result;
use crate::support::format::Format;
use crate::support::toml_source::TomlFile;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Compaction {
    #[default]
    Handoff,
    BuiltIn,
}

/// Each field is a key of `trimtab.toml`, and the whole serialises to a valid file.
/// Conversation records hold it as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    pub profile: Profile,
    pub compaction: Compaction,
    /// Offer our role agents in place of the built-in ones. The default depends on the profile.
    pub role_agents: Option<bool>,
    /// Renew a 5-minute cache shortly before it expires. It spends money, so it is off by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_warm: Option<bool>,
    /// The size of the ceiling in tokens. It holds only with its group of settings.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "ceiling::read")]
    pub ceiling: Option<u64>,
    /// Warn above the prompt when a large cache expires. On by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_line: Option<bool>,
    /// Ask before more than this is spent since the user last typed.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "brake::read")]
    pub brake_usd: Option<f64>,
    /// `false` turns the brake off, and keeps the amount for later.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brake: Option<bool>,
    /// The dearest model that a subagent inherits.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "subagent_model::read")]
    pub subagent_model: Option<String>,
    #[serde(deserialize_with = "rule_tables::texts")]
    pub sections: ActionTable,
    #[serde(deserialize_with = "rule_tables::tools")]
    pub tools: ActionTable,
    #[serde(deserialize_with = "rule_tables::texts")]
    pub attachments: ActionTable,
    #[serde(deserialize_with = "rule_tables::agents")]
    pub agents: ActionTable,
    #[serde(deserialize_with = "rule_tables::skills")]
    pub skills: ActionTable,
    /// By server, for its instructions.
    #[serde(deserialize_with = "rule_tables::servers")]
    pub mcp: ActionTable,
    /// Sections to add, by name.
    pub append: BTreeMap<String, String>,
    /// No part of a conversation, so never stored with one.
    #[serde(skip_serializing, deserialize_with = "prices::read_table")]
    pub prices: PriceTable,
}

impl Config {
    pub fn parse(text: &str) -> Result<Self> {
        let file = TomlFile::parse(text, Format::Config)?;
        rule_tables::require_no_misplaced_key(&file)?;
        let config: Self = file.read()?;
        for (name, rules) in config.rule_tables() {
            rule_tables::require_no_clash(&file, name, rules)?;
        }
        prices::require_distinct_models(&file)?;
        Ok(config)
    }

    /// Each with its name in the file.
    pub fn rule_tables(&self) -> [(&'static str, &ActionTable); 6] {
        [
            ("sections", &self.sections),
            ("tools", &self.tools),
            ("attachments", &self.attachments),
            ("agents", &self.agents),
            ("skills", &self.skills),
            ("mcp", &self.mcp),
        ]
    }

    pub fn has_role_agents(&self) -> bool {
        self.role_agents.unwrap_or(self.profile.definition().role_agents)
    }

    pub fn keeps_warm(&self) -> bool {
        self.keep_warm == Some(true)
    }

    /// What may be spent without a question. `None` with the brake off.
    pub fn allowance_usd(&self) -> Option<f64> {
        let usual = self.brake.map(|_| brake::DEFAULT_USD.into());
        self.brake_usd.or(usual).filter(|_| self.brake != Some(false))
    }

    pub fn ceiling_tokens(&self) -> u64 {
        self.ceiling.unwrap_or(ceiling::DEFAULT_TOKENS)
    }

    pub fn has_cache_line(&self) -> bool {
        self.cache_line != Some(false)
    }

    /// The user's rules, and after them those of the profile.
    pub fn rules_in_effect(&self) -> OwnRules {
        let profile = self.profile.definition();
        let mut rules = OwnRules {
            sections: self.sections.clone(),
            tools: ToolRules::new(self.tools.clone()),
            attachments: self.attachments.clone(),
            agents: self.agents.clone(),
            skills: self.skills.clone(),
            mcp: self.mcp.clone(),
            append: self.append.clone(),
            ..OwnRules::default()
        };
        rules.add_tool_placements(&profile.tools);
        rules.add_attachment_rules(&profile.attachments);
        rules
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_gets_its_line_and_the_nearest_word() {
        for (text, message, hint) in [
            ("\nprofil = 'lean'", "line 2, column 1: unknown key `profil`", "`profile`"),
            ("profile = 'minmal'", "line 1, column 11: unknown value `minmal`", "`minimal`"),
            ("[tools]\nBash = 'hid'", "line 2, column 8: unknown value `hid`", "`hide`"),
            ("[skills]\nx = { capp = 3 }", "line 2, column 7: unknown key `capp`", "`cap`"),
            (
                "[mcp]\nx = { cap = -3 }",
                "line 2, column 13: expected a whole number, 0 or more, found -3",
                "change the value",
            ),
            ("profile = lean", "line 1, column 11", "quotes"),
            ("format = 2", "format 2", "upgrade"),
            ("format = 0", "there is no format 0", "start at 1"),
            (
                "[append]\na = 'b'\nCompaction = 'built-in'",
                "line 3, column 1: `Compaction` belongs at the top",
                "move",
            ),
            (
                "[prices.a]\ninput = 1\nbrake_usd = 3",
                "line 3, column 1: `brake_usd` belongs at the top",
                "move",
            ),
            ("ceiling = 250,000", "line 1", "250000"),
            ("brake_usd = 2,5", "line 1", "a point"),
            ("profile = \u{201c}lean\u{201d}", "line 1", "curly quote"),
            ("[tools]\n\u{2018}Bash\u{2019} = 'stock'", "line 2", "curly quote"),
            ("profile\u{a0}= 'lean'", "line 1", "U+00A0"),
            ("profile = 'lean'\u{200b}", "line 1", "U+200B"),
            ("[skills]\ncraft:glue = 'collapse'", "line 2", "\"craft:glue\""),
            ("[tools]\nmcp__a__* = 'hide'", "line 2", "\"mcp__a__*\""),
            ("profile: 'lean'", "line 1", "`=`"),
            ("brake_usd = 0", "line 1, column 13: the brake needs", "change"),
            ("subagent_model = 'sonet'", "line 1, column 18: unknown value", "`sonnet`"),
            ("a = 1\na = 2", "line 2, column 1: duplicate key", "repeated"),
        ] {
            let failure = Config::parse(text).unwrap_err();
            assert!(failure.message.starts_with(message), "{failure}");
            assert!(failure.hints[0].contains(hint), "{text}");
        }
    }

    #[test]
    fn a_sentence_to_append_may_have_the_name_of_a_key() {
        let config = Config::parse("[append]\nformat = 'Answer in Markdown.'").unwrap();
        assert_eq!(config.append["format"], "Answer in Markdown.");
    }

    #[test]
    fn a_file_as_people_save_it_reads_the_same() {
        let clean = "profile = 'minimal'\nrole_agents = false\n[append]\na = '''\nOne\nTwo\n'''\n[mcp]\nx = { cap = 9 }\n";
        let messy = "\u{feff}\n Profile='MINIMAL'  \nrole-agents=false\n\n[ Append ]\na = '''\nOne\nTwo\n'''\n[MCP.x]\ncap=9";
        let config = Config::parse(clean).unwrap();
        assert_eq!(Config::parse(&messy.replace('\n', "\r\n")).unwrap(), config);
        assert_eq!(Config::parse(&toml::to_string(&config).unwrap()).unwrap(), config);
        let stored = serde_json::to_string(&config).unwrap();
        assert_eq!(serde_json::from_str::<Config>(&stored).unwrap(), config);
    }
}
