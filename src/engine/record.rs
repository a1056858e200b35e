//! What the engine remembers of one conversation. Without a record, a conversation
//! is taken up from what it holds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::handoff::Carried;
use super::removals::Removals;
use crate::cache::log::Ping;
use crate::policy::config::{Compaction, Config};
use crate::policy::deferral::Deferral;
use crate::policy::postponed::Waiting;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub record: Record,
    pub(super) run: Run,
}

/// What lasts only while one process of Claude Code has the conversation open.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Run {
    /// The ids of the subagents that get the skills by name only, oldest first.
    pub agents_by_name: Vec<String>,
    /// Claude Code has written a summary ahead of time, which it could use.
    pub has_prepared_summary: bool,
    /// The conversation came with a past, and with no note of the user's prompts in it.
    pub has_unnoted_prompts: bool,
    /// Those that were known at the start, and those sent since.
    pub pings: Vec<Ping>,
    /// The last reading showed no subscription, so another like it would say nothing new.
    pub has_logged_no_limits: bool,
}

/// What is saved for a resume, and for reports.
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
    /// What 0.2.0 took out of this conversation, to deliver later.
    #[serde(default, skip_serializing_if = "Waiting::is_empty")]
    pub waiting: Waiting,
    /// A compaction has since put all of that back in its place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_waiting_over: bool,
    /// `None` if the conversation began before records held this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub removals: Option<Removals>,
    /// The ceiling in tokens, if the conversation began under one that trimtab had set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ceiling: Option<u64>,
    /// Those that 0.2.0 sent. Later ones are in the conversation's log.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pings: Vec<Ping>,
}

impl State {
    pub fn new(record: Record) -> Self {
        let run = Run { pings: record.pings.clone(), ..Run::default() };
        Self { record, run }
    }

    #[must_use]
    pub fn with_logged_pings(mut self, pings: impl IntoIterator<Item = Ping>) -> Self {
        self.run.pings.extend(pings);
        self
    }

    /// Oldest first.
    pub fn pings(&self) -> &[Ping] {
        &self.run.pings
    }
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
            waiting: Waiting::default(),
            is_waiting_over: false,
            removals: Some(Removals::default()),
            ceiling: None,
            pings: Vec::new(),
        }
    }

    /// An answer can be recorded and still fail to arrive, so only the conversation can say what went out.
    pub fn is_in_doubt(&self) -> bool {
        !self.is_deferral_confirmed
    }

    pub fn deferred_tools(&self) -> Vec<String> {
        self.deferral.iter().flat_map(|deferral| deferral.tools.keys().cloned()).collect()
    }

    /// `None` when the user has switched compaction off.
    pub(super) fn compaction(&self) -> Option<Compaction> {
        self.can_compact.then_some(self.config.compaction)
    }
}
