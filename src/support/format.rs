//! The version of each thing that trimtab stores or prints. Each one rises on its own.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::error::{Failure, FailureKind, Result};
use super::text::without_bom;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Budget,
    Capture,
    Config,
    ConversationLog,
    ConversationRecord,
    Handoff,
    Journal,
    Move,
    Notices,
    Prices,
    /// Whatever `--json` prints.
    Report,
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    format: u64,
    #[serde(flatten)]
    document: &'a T,
}

impl Format {
    /// The version that this release writes. It reads that one and every earlier one.
    pub const fn version(self) -> u64 {
        match self {
            Self::Budget => 1,
            Self::Capture => 1,
            Self::Config => 1,
            Self::ConversationLog => 1,
            Self::ConversationRecord => 3,
            Self::Handoff => 1,
            Self::Journal => 1,
            Self::Move => 1,
            Self::Notices => 1,
            Self::Prices => 1,
            Self::Report => 1,
        }
    }

    pub fn require_readable(self, version: u64) -> Result<()> {
        if (1..=self.version()).contains(&version) {
            return Ok(());
        }
        if version == 0 {
            let failure = Failure::new("there is no format 0").kind(FailureKind::Malformed);
            return Err(failure.hint("formats start at 1"));
        }
        let message = format!("format {version} is not one that trimtab {} reads", crate::VERSION);
        Err(Failure::new(message).kind(FailureKind::Version).hint("upgrade trimtab"))
    }

    /// A JSON object with `format` as its first key.
    pub fn to_json(self, document: &impl Serialize) -> Result<String> {
        let versioned = Versioned { format: self.version(), document };
        Ok(serde_json::to_string_pretty(&versioned)? + "\n")
    }

    /// The same on one line.
    pub fn to_json_line(self, document: &impl Serialize) -> Result<String> {
        let versioned = Versioned { format: self.version(), document };
        Ok(serde_json::to_string(&versioned)? + "\n")
    }

    /// Checks the version first, so that a newer file is called newer and not malformed.
    pub fn parse_json<T: DeserializeOwned>(self, text: &str) -> Result<T> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }
        let json = without_bom(text);
        self.require_readable(serde_json::from_str::<Version>(json)?.format)?;
        Ok(serde_json::from_str(json)?)
    }
}
