//! One change that `advise` proposes.

use crate::policy::config::Profile;
use crate::policy::fix::{Change, Fix};
use crate::request::prefix::Lifetime;
use crate::support::error::{Failure, Result};

/// A history with fewer conversations says little about what is never used.
pub const ENOUGH_CONVERSATIONS: usize = 5;
pub const ENOUGH_REQUESTS: u64 = 50;

#[derive(Debug)]
pub struct Suggestion {
    pub proposal: Proposal,
    pub fix: Fix,
    pub standing: Standing,
}

#[derive(Debug)]
pub enum Proposal {
    Trim(Profile),
    DropUnused { kind: UnusedKind, count: usize },
    KeepLoaded { tools: Vec<String> },
    CacheFor { chains: ChainKind, lifetime: Lifetime },
    KeepWarm,
    Ceiling { tokens: u64 },
}

#[derive(Debug, PartialEq)]
pub enum Standing {
    Planned,
    /// The user can ask for it by its id.
    Optional,
    /// It would replace the value with this name, which we did not write.
    Blocked(String),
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

impl ChainKind {
    pub(super) const ALL: [Self; 2] = [Self::Main, Self::Subagents];

    pub(super) fn lifetime_key(self) -> &'static str {
        match self {
            Self::Main => "promptCacheTtl",
            Self::Subagents => "subagentPromptCacheTtl",
        }
    }

    pub(super) fn lifetime_change(self, lifetime: Lifetime) -> Change {
        Fix::setting(&[self.lifetime_key()], lifetime.name()).change
    }
}

impl Suggestion {
    pub(super) fn new(proposal: Proposal, fix: Fix) -> Self {
        Self { proposal, fix, standing: Standing::Optional }
    }

    pub fn saving_usd(&self) -> f64 {
        self.fix.saving_usd.unwrap_or(0.0)
    }

    /// The name by which `--only` and scripts know it.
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
            Proposal::KeepWarm => "keep_warm",
            Proposal::Ceiling { .. } => "ceiling",
        }
    }

    /// A request that found the cache expired may have had another prefix too, which usage cannot show.
    pub fn is_upper_bound(&self) -> bool {
        matches!(
            self.proposal,
            Proposal::KeepWarm | Proposal::CacheFor { lifetime: Lifetime::OneHour, .. }
        )
    }

    /// What the saving takes for granted.
    pub fn assumes(&self) -> &'static str {
        match self.proposal {
            Proposal::Trim(_) => {
                "sizes are estimated from bytes, and each deferred tool that was used costs one more request"
            }
            Proposal::DropUnused { .. } => {
                "sizes are estimated from bytes, and what was not used so far stays unused"
            }
            Proposal::KeepLoaded { .. } => "each load cost one request of its chain's mean size",
            Proposal::CacheFor { lifetime: Lifetime::FiveMinutes, .. } => {
                "the same requests at the same times"
            }
            Proposal::KeepWarm => {
                "you pay by API key, and a request that found the cache expired would otherwise have hit"
            }
            Proposal::CacheFor { .. } => {
                "a request that found the cache expired would otherwise have hit"
            }
            Proposal::Ceiling { .. } => {
                "each compaction is followed by ten steps of reading again, and then the work goes on as it did"
            }
        }
    }

    pub(super) fn needs_plugin(&self) -> bool {
        matches!(self.fix.change, Change::Rules(_) | Change::KeepWarm)
    }

    pub(super) fn leave_out_of_plan(&mut self) {
        if self.standing == Standing::Planned {
            self.standing = Standing::Optional;
        }
    }
}

/// Makes the plan of just these changes. `installing` is the trim that brings a missing plugin.
pub(super) fn keep_only(
    suggestions: &mut [Suggestion],
    typed_ids: &[String],
    installing: Option<Profile>,
) -> Result<()> {
    let mut ids = Vec::new();
    for typed in typed_ids {
        ids.push(find(suggestions, typed)?.id());
    }
    let chosen = || suggestions.iter().filter(|suggestion| ids.contains(&suggestion.id()));
    if chosen().any(Suggestion::needs_plugin) {
        ids.extend(installing.map(Profile::name));
    }
    if ids.contains(&Profile::Minimal.name()) {
        ids.retain(|id| *id != Profile::Lean.name());
    }
    for suggestion in suggestions {
        if ids.contains(&suggestion.id()) {
            suggestion.standing = Standing::Planned;
        } else {
            suggestion.leave_out_of_plan();
        }
    }
    Ok(())
}

fn find<'a>(suggestions: &'a [Suggestion], typed: &str) -> Result<&'a Suggestion> {
    let id = typed.trim().to_lowercase().replace('-', "_");
    let Some(found) = suggestions.iter().find(|suggestion| suggestion.id() == id) else {
        let open: Vec<_> = suggestions.iter().map(Suggestion::id).collect();
        let hint = if open.is_empty() {
            "there is no change to choose from".to_owned()
        } else {
            format!("choose from {}", open.join(", "))
        };
        return Err(Failure::new(format!(
            "`{}` is not among the changes that are advised",
            typed.trim()
        ))
        .hint(hint));
    };
    if let Standing::Blocked(name) = &found.standing {
        return Err(Failure::new(format!("`{id}` would replace your own {name}"))
            .hint("remove that value, and run the command again"));
    }
    Ok(found)
}
