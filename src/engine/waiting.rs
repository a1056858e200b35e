//! What has been postponed in a conversation, kept for each agent apart.
//!
//! What has arrived is not kept here. The bridge reads that from the conversation itself, which
//! stays right through a rewind, a fork, a compaction and a crash.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::policy::postponed::Postponed;
use crate::policy::rules::TargetKind;
use crate::policy::sentence::fingerprint;

/// Keeps the record small. Far fewer than these run at one time.
const MOST_SUBAGENTS: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Waiting {
    /// By key. Subagents mostly wait for the same texts, so each is stored once.
    texts: BTreeMap<String, Postponed>,
    main: AgentState,
    /// The oldest comes first.
    subagents: Vec<(String, AgentState)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentState {
    /// Known for a subagent that began with a task of its own. Any other may be a fork.
    pub kind: Option<AgentKind>,
    /// The moments that have come since its start or its last compaction.
    pub moments_past: BTreeSet<String>,
    /// The MCP servers whose tools it has to load.
    pub deferred_servers: BTreeSet<String>,
    /// The keys of what was taken out of the texts that it was given.
    keys: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentKind {
    pub name: String,
    pub is_built_in: bool,
}

impl Waiting {
    /// `None` is the main conversation.
    pub fn agent(&self, id: Option<&str>) -> Option<&AgentState> {
        let Some(id) = id else { return Some(&self.main) };
        self.subagents.iter().find(|(known, _)| known == id).map(|(_, state)| state)
    }

    pub fn agent_mut(&mut self, id: Option<&str>) -> &mut AgentState {
        let Some(id) = id else { return &mut self.main };
        let index = self.subagents.iter().position(|(known, _)| known == id).unwrap_or_else(|| {
            if self.subagents.len() >= MOST_SUBAGENTS {
                self.subagents.remove(0);
            }
            self.subagents.push((id.to_owned(), AgentState::default()));
            self.subagents.len() - 1
        });
        &mut self.subagents[index].1
    }

    /// A newer text from the same source, for the same moment, takes the older one's place.
    pub fn add(&mut self, id: Option<&str>, mut postponed: Postponed) {
        // A section that adds to the one on memory does not name the folder again.
        if postponed.path.is_none() {
            let mut companions = self.own(id).filter(|other| other.moment == postponed.moment);
            postponed.path = companions.find_map(|other| other.path.clone());
        }
        let key = fingerprint(&format!("{} {}", postponed.moment, postponed.delivery()));
        let mut keys = std::mem::take(&mut self.agent_mut(id).keys);
        if !keys.contains(&key) {
            keys.retain(|old| {
                self.texts.get(old).is_some_and(|old| !is_same_place(old, &postponed))
            });
            keys.push(key.clone());
        }
        self.agent_mut(id).keys = keys;
        self.texts.insert(key, postponed);
    }

    /// What was taken out of the texts that only this agent was given.
    pub fn own(&self, id: Option<&str>) -> impl Iterator<Item = &Postponed> {
        let keys = self.agent(id).into_iter().flat_map(|agent| &agent.keys);
        keys.filter_map(|key| self.texts.get(key))
    }

    /// All that this agent may lack. Every agent reads the same tools, and a fork all of its parent's text.
    pub fn lacked_by(&self, id: Option<&str>) -> Vec<&Postponed> {
        let mut lacked: Vec<&Postponed> = self.own(id).collect();
        if id.is_none() {
            return lacked;
        }
        let may_be_fork = self.agent(id).is_none_or(|agent| agent.kind.is_none());
        for inherited in self.own(None) {
            let is_read = may_be_fork || inherited.is_from(TargetKind::Tool);
            if is_read && !lacked.iter().any(|own| is_same_place(own, inherited)) {
                lacked.push(inherited);
            }
        }
        lacked
    }
}

fn is_same_place(one: &Postponed, other: &Postponed) -> bool {
    one.source == other.source && one.moment == other.moment
}
