//! What a chain would have cost: the same work at the same times, with something changed.
//! Every price that trimtab gives for a change, or for a thing, comes from here.

mod carriage;
mod compaction;
mod replay;
mod resizes;

pub use self::carriage::{MissCosts, carriage};
pub use self::compaction::{CompactionModel, IdleCompaction};
use self::replay::Replay;
pub use self::resizes::{PromptPlace, Resize};
use super::chain::Chain;
use super::prices::Prices;
use super::side_requests;
use crate::request::prefix::Lifetime;

/// The default changes nothing. Requests go by their index among the chain's replies.
#[derive(Clone, Default)]
pub struct WhatIf {
    pub edits: TextEdits,
    /// `None` keeps each request's own.
    pub lifetime: Option<Lifetime>,
    pub pings: PingPlan,
    pub ceiling: Option<u64>,
    pub idle_compaction: Option<IdleCompaction>,
    /// The recorded compactions at this ceiling do not happen.
    pub lifted_ceiling: Option<u64>,
    pub compaction: CompactionModel,
    /// Every request goes to this model.
    pub model: Option<String>,
    /// No prompt suggestion or recap is asked for.
    pub skips_side_requests: bool,
}

/// What other texts and tools do to a chain.
#[derive(Clone, Default)]
pub struct TextEdits {
    pub resizes: Vec<Resize>,
    /// Ahead of each of these, the model takes a step to load a tool.
    pub extra_requests: Vec<usize>,
    /// These only followed such a step.
    pub skipped_requests: Vec<usize>,
    /// What the first request finds more in the cache, because another chain has the same tools.
    pub shared_tokens: i64,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum PingPlan {
    #[default]
    AsRecorded,
    None,
    /// As keep-warm sends them, unless the chain has pings of its own.
    KeepWarm,
}

/// In USD, for what is counted and priced.
pub struct Bill {
    /// Each reply, with the calls that stand for it and the replayed pings around it.
    pub replies: Vec<f64>,
    /// The recorded pings that stay, and the calls that no reply shows.
    pub other: f64,
}

impl TextEdits {
    pub fn extend(&mut self, more: Self) {
        self.resizes.extend(more.resizes);
        self.extra_requests.extend(more.extra_requests);
        self.skipped_requests.extend(more.skipped_requests);
        self.shared_tokens += more.shared_tokens;
    }
}

impl Bill {
    pub fn total(&self) -> f64 {
        self.replies.iter().fold(self.other, |sum, usd| sum + usd)
    }
}

pub fn bill(chain: &Chain, what_if: &WhatIf, prices: &Prices) -> Bill {
    if what_if.skips_side_requests && chain.is_for_suggestions {
        return Bill { replies: vec![0.0; chain.replies.len()], other: 0.0 };
    }
    let replay = Replay::new(chain, what_if, prices);
    let others = chain.billed().filter(|request| {
        request.is_unlisted || (request.is_ping && replay.keeps_recorded_pings())
    });
    let mut other = others.map(|request| request.cost_usd(prices)).sum();
    if what_if.skips_side_requests {
        other -= side_requests::cost_usd(chain, prices);
    }
    Bill { replies: replay.costs(), other }
}
