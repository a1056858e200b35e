//! When keep-warm pings. The engine acts on this, and a bill replays it.

use super::model_name;
use crate::request::prefix::Lifetime;
use crate::request::usage::Terms;

/// Pings are sent only with this lifetime.
pub const LIFETIME: Lifetime = Lifetime::FiveMinutes;
pub const FEWEST_TOKENS: u64 = 20_000;
pub const MOST_PINGS_IN_A_GAP: usize = 4;
/// How long before the expiry a ping is sent.
pub const LEAD_SECONDS: i64 = 30;
pub const SECONDS_BETWEEN_PINGS: i64 = LIFETIME.seconds() - LEAD_SECONDS;

/// The last request before a pause.
#[derive(Clone, Copy)]
pub struct BeforePause {
    pub lifetime: Lifetime,
    pub context_tokens: u64,
    pub cache_read: u64,
    pub is_first: bool,
    /// Its reply made calls, which are still open.
    pub has_calls: bool,
}

impl BeforePause {
    /// What a ping would read from the cache. `None` if none is to be sent.
    ///
    /// Claude Code ends a ping's cached prefix at the last reply that has no call open. So with
    /// calls open it reads what the last request read, and during the first calls nothing.
    pub fn readable_by_ping(self) -> Option<u64> {
        let readable = if self.has_calls { self.cache_read } else { self.context_tokens };
        let is_worth_it = self.lifetime == LIFETIME
            && !(self.is_first && self.has_calls)
            && self.context_tokens >= FEWEST_TOKENS
            && is_most(readable, self.context_tokens);
        is_worth_it.then_some(readable)
    }
}

/// A ping allows one token of output, which the API refuses beside a budget for thinking. And Claude Code
/// sends it at the standard speed, whose cache is not that of fast mode.
pub fn takes_pings(model: &str, terms: Terms) -> bool {
    !terms.is_fast && !model_name::has_thinking_budget(model)
}

pub fn pings_within(idle_seconds: i64) -> i64 {
    (idle_seconds / SECONDS_BETWEEN_PINGS).clamp(0, MOST_PINGS_IN_A_GAP as i64)
}

pub fn is_most(part: u64, whole: u64) -> bool {
    part > whole / 2
}
