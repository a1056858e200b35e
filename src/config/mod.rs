//! `trimtab.toml`: the user's choices.

use serde::{Deserialize, Serialize};

use crate::error::{Failure, Result, require_format};
use crate::files;
use crate::paths::ConfigDir;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    /// Shorten the host's text and defer rarely used tools; switch nothing off
    #[default]
    Lean,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Compaction {
    #[default]
    Handoff,
    BuiltIn,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub format: u32,
    pub profile: Profile,
    pub compaction: Compaction,
    /// Offer our role agents in place of the built-in ones.
    pub role_agents: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            format: crate::FORMAT,
            profile: Profile::default(),
            compaction: Compaction::default(),
            role_agents: false,
        }
    }
}

impl Config {
    pub fn load(folder: &ConfigDir) -> Result<Self> {
        let path = folder.config();
        let text = files::read_optional(&path)?.unwrap_or_default();
        Self::parse(&text).map_err(|failure| failure.within(path.display()))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let config: Self = toml::from_str(text).map_err(Failure::from)?;
        require_format(config.format)?;
        Ok(config)
    }
}
