//! What the bridge writes to `trimtab hook`, and what it reads back.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::cache::log::LogEntry;
use crate::engine::protocol::{Answer, CacheEvent, Event};
use crate::engine::record::State;
use crate::support::error::{Failure, FailureKind, Result};

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    /// The plugin's version.
    pub version: String,
    /// `setup` found a Claude Code that takes late hooks and stores a hook's answer for an attachment.
    pub takes_late_hooks: bool,
    /// Claude Code's config folder, where the plugin's own place shows it.
    pub config_dir: Option<PathBuf>,
    /// Where Claude Code started, which a relative `CLAUDE_CONFIG_DIR` counts from.
    pub start_folder: Option<PathBuf>,
    pub session: Session,
    /// `None` until a reply has given one.
    #[ts(type = "unknown")]
    pub kept: Option<Kept>,
    pub events: Vec<Event>,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub id: String,
    /// The project, which follows `/cd`.
    pub root: PathBuf,
    pub host_version: String,
    pub has_history: bool,
    /// The user has set `TRIMTAB=off`.
    pub is_off: bool,
}

/// What the bridge holds for the binary between calls, so that no answer depends on a file.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    pub state: State,
    pub saving: Saving,
    pub earlier_transcript_bytes: u64,
    /// What waits for a transcript, beside which it can be logged.
    pub unlogged: Vec<LogEntry>,
}

/// Whether the record on disk is up to date.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Saving {
    Done,
    /// Claude Code has yet to write to the transcript.
    Due,
    Failed,
}

/// What the bridge writes to `trimtab hook --pane` or `--weekly-rate`. It reads back plain text.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PaneCall {
    pub config_dir: Option<PathBuf>,
    pub start_folder: Option<PathBuf>,
    pub session: Session,
    #[ts(type = "unknown")]
    pub kept: Option<Kept>,
    /// The bridge has stood down after a failure.
    pub is_down: bool,
    pub look: CacheEvent,
}

#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HookReply {
    /// The binary's version.
    pub version: String,
    /// One for each event, or none at all for a conversation that stays stock.
    #[ts(type = "unknown[]")]
    pub answers: Vec<Answer>,
    /// The call is to be made again, with what the conversation holds in its `open` event.
    pub needs_held: bool,
    /// The tools that are named as deferred, and so must be deferred even if the binary fails.
    pub deferred: Vec<String>,
    pub debug: Vec<String>,
    /// Lines for the user, which the model never sees.
    pub notices: Vec<String>,
    /// `None` if it has not changed.
    #[ts(type = "unknown")]
    pub kept: Option<Kept>,
    /// Another call is to follow when the turn ends, by when there may be a transcript.
    pub is_save_due: bool,
}

/// What is printed in place of a reply. The message goes to stderr.
#[derive(Serialize, TS)]
pub struct HookFailure {
    pub failure: FailureKind,
}

impl Call {
    /// Checks the version first: a plugin of another one may speak another protocol.
    pub fn parse(input: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Greeting {
            version: String,
        }
        let Greeting { version } = serde_json::from_slice(input)?;
        if version != crate::VERSION {
            let message =
                format!("the plugin is version {version}, and the binary {}", crate::VERSION);
            return Err(Failure::new(message)
                .kind(FailureKind::Version)
                .hint("run `trimtab setup`, or update a marketplace copy with /plugin"));
        }
        Ok(serde_json::from_slice(input)?)
    }
}
