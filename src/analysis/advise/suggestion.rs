//! One change that `advise` proposes.

use crate::policy::config::Profile;
use crate::policy::fix::Fix;
use crate::request::prefix::Lifetime;

/// A history with fewer conversations says little about what is never used.
pub const ENOUGH_CONVERSATIONS: usize = 5;
pub const ENOUGH_REQUESTS: u64 = 50;

#[derive(Debug)]
pub struct Suggestion {
    pub proposal: Proposal,
    pub fix: Fix,
    /// What the saving takes for granted.
    pub assumes: &'static str,
}

#[derive(Debug)]
pub enum Proposal {
    Trim(Profile),
    DropUnused { kind: UnusedKind, count: usize },
    KeepLoaded { tools: Vec<String> },
    CacheFor { chains: ChainKind, lifetime: Lifetime },
    CompactAt { tokens: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnusedKind {
    Agents,
    Servers,
    Skills,
    Tools,
}

/// Claude Code has a cache lifetime for each of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChainKind {
    Main,
    Subagents,
}

impl Suggestion {
    pub fn saving_usd(&self) -> f64 {
        self.fix.saving_usd.unwrap_or(0.0)
    }

    /// The name by which scripts know it.
    pub fn id(&self) -> &'static str {
        match self.proposal {
            Proposal::Trim(profile) => profile.name(),
            Proposal::DropUnused { kind: UnusedKind::Agents, .. } => "unused_agents",
            Proposal::DropUnused { kind: UnusedKind::Servers, .. } => "unused_servers",
            Proposal::DropUnused { kind: UnusedKind::Skills, .. } => "unused_skills",
            Proposal::DropUnused { kind: UnusedKind::Tools, .. } => "unused_tools",
            Proposal::KeepLoaded { .. } => "often_loaded",
            Proposal::CacheFor { chains: ChainKind::Main, .. } => "main_lifetime",
            Proposal::CacheFor { chains: ChainKind::Subagents, .. } => "subagent_lifetime",
            Proposal::CompactAt { .. } => "compact_earlier",
        }
    }
}
