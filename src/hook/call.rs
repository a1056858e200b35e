//! What the bridge writes to `trimtab hook`, and what it reads back.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::engine::FIRST_RELEASE;
use crate::engine::protocol::{Answer, CacheEvent, Event, Owed};
use crate::engine::record::Record;
use crate::host::version_numbers;
use crate::support::error::{Failure, FailureKind, Result};

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    /// The plugin's version.
    pub version: String,
    /// Claude Code's config folder, where the plugin's own place shows it.
    pub config_dir: Option<PathBuf>,
    /// Where Claude Code started, which a relative `CLAUDE_CONFIG_DIR` counts from.
    pub start_folder: Option<PathBuf>,
    pub session: Session,
    /// The last reply's `unsavedRecord`.
    #[ts(type = "unknown")]
    pub unsaved_record: Option<Record>,
    pub events: Vec<Event>,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub id: String,
    /// A fork has a new id, but keeps the start time of the conversation that it came from.
    pub started_at: f64,
    pub has_history: bool,
    /// The user has set `TRIMTAB=off`.
    #[serde(default)]
    pub is_off: bool,
}

/// What the bridge writes to `trimtab hook --pane`. It reads back plain text.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PaneCall {
    pub config_dir: Option<PathBuf>,
    pub start_folder: Option<PathBuf>,
    pub session: Session,
    /// The bridge has stood down after a failure.
    pub is_down: bool,
    pub look: CacheEvent,
}

#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HookReply {
    /// The version of the plugin that this reply is written for.
    pub version: String,
    /// One for each event, or none at all for a conversation that stays stock.
    #[ts(type = "unknown[]")]
    pub answers: Vec<Answer>,
    pub owed: Vec<Owed>,
    pub debug: Vec<String>,
    /// Lines for the user, which the model never sees.
    pub notices: Vec<String>,
    /// A record that could not be written. The bridge keeps it for the next call.
    #[ts(type = "unknown")]
    pub unsaved_record: Option<Record>,
}

/// What is printed in place of a reply. The message goes to stderr.
#[derive(Serialize, TS)]
pub struct HookFailure {
    pub failure: FailureKind,
}

impl Call {
    /// Checks the version first: a newer plugin may speak a protocol that this binary does not know.
    pub fn parse(input: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Greeting {
            version: String,
        }
        let Greeting { version } = serde_json::from_slice(input)?;
        let served = version_numbers(FIRST_RELEASE)..=version_numbers(crate::VERSION);
        if !served.contains(&version_numbers(&version)) {
            let message =
                format!("the plugin is version {version}, and the binary {}", crate::VERSION);
            return Err(Failure::new(message)
                .kind(FailureKind::Version)
                .hint("run `trimtab setup`"));
        }
        Ok(serde_json::from_slice(input)?)
    }
}
