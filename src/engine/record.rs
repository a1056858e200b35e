//! What the engine remembers of one conversation. It is kept across resumes, because a request that
//! differs from the one before it costs the whole cache.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::handoff::Carried;
use super::removals::Removals;
use super::repeats::Rewritten;
use super::waiting::Waiting;
use crate::policy::config::{Compaction, Config};
use crate::policy::deferral::Deferral;
use crate::request::usage::Tokens;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The config that the conversation began with.
    pub config: Config,
    pub(super) can_compact: bool,
    /// The model of the first prompt, which chooses the model notes.
    pub(super) first_model: Option<String>,
    pub(super) deferral: Option<Deferral>,
    /// The deferred tools are known to have gone out as deferred.
    #[serde(default)]
    pub(super) is_deferral_confirmed: bool,
    pub(super) carried: Carried,
    /// What went out for rows that were stored unseen, by the stock text's fingerprint.
    #[serde(default)]
    pub(super) unseen_rows: BTreeMap<String, String>,
    /// By the attachment's name.
    #[serde(default)]
    pub(super) rewritten: BTreeMap<String, Rewritten>,
    #[serde(default)]
    pub waiting: Waiting,
    /// `None` if the conversation began before records held this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub removals: Option<Removals>,
    /// The ceiling in tokens, if the conversation began under one that trimtab had set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ceiling: Option<u64>,
    /// Oldest first. No transcript holds them, so this is their only trace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pings: Vec<Ping>,
    /// Set for a conversation that began under the first release's plugin. Its keys stand beside
    /// the others, as in format 1, so every record of that format has it.
    #[serde(flatten)]
    pub(super) trim_on_request: Option<TrimOnRequest>,
}

/// A request that keep-warm sent to renew the cache. A fork's record starts with its parent's pings,
/// so two with the same time are one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ping {
    /// When it was sent.
    pub time: Timestamp,
    pub model: String,
    /// All zero for one that failed.
    pub usage: Tokens,
}

/// The first plugin left stock attachments in the transcript and trimmed them for each request.
/// A conversation that began so has to go on so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct TrimOnRequest {
    /// The patterns of the events that were trimmed. Newer rules must not reach other history.
    pub watch: Vec<String>,
    /// Fingerprints of the attachments that went out unchanged, which newer rules must leave alone.
    pub passed: BTreeSet<String>,
}

impl Record {
    pub fn begin(config: Config, can_compact: bool) -> Self {
        Self {
            config,
            can_compact,
            first_model: None,
            deferral: None,
            is_deferral_confirmed: false,
            carried: Carried::default(),
            unseen_rows: BTreeMap::new(),
            rewritten: BTreeMap::new(),
            waiting: Waiting::default(),
            removals: Some(Removals::default()),
            ceiling: None,
            pings: Vec::new(),
            trim_on_request: None,
        }
    }

    /// `None` when the user has switched compaction off.
    pub(super) fn compaction(&self) -> Option<Compaction> {
        self.can_compact.then_some(self.config.compaction)
    }
}
