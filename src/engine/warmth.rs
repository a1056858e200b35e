//! How long the main conversation's cache has left, and what its expiry would cost.

use jiff::{SignedDuration, Timestamp};

use super::Present;
use super::protocol::CacheEvent;
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::log::Ping;
use crate::request::prefix::Lifetime;

pub struct Warmth {
    pub lifetime: Lifetime,
    pub expires: Timestamp,
    /// Negative once it has expired.
    pub left: SignedDuration,
    /// What a miss would write again. Unknown from a compaction until the next reply.
    pub tokens: Option<u64>,
    /// How many have renewed the cache since the last request.
    pub pings: usize,
}

/// What the context adds to the price of the next message.
pub struct Stake {
    pub warm_usd: f64,
    pub cold_usd: f64,
}

struct LastRequest {
    time: Timestamp,
    lifetime: Lifetime,
    tokens: Option<u64>,
}

impl Warmth {
    /// From Claude Code's own figures. `None` when it has told of no cache.
    pub fn as_told(event: &CacheEvent, pings: &[Ping]) -> Option<Self> {
        let cache = event.cache.as_ref()?;
        let lifetime = match cache.ttl.as_str() {
            "5m" => Lifetime::FiveMinutes,
            "1h" => Lifetime::OneHour,
            _ => return None,
        };
        let time = cache.expires_at?.0.checked_sub(span(lifetime)).ok()?;
        // After a rewind, Claude Code still gives the old size for the cache.
        let sizes = cache.recache_tokens.zip(event.context_tokens);
        let tokens = sizes.map(|(cached, held)| cached.min(held));
        Self::after(LastRequest { time, lifetime, tokens }, pings, event.now.0)
    }

    /// From a transcript, which also knows of the time before a resume.
    pub fn as_recorded(chain: &Chain, pings: &[Ping], now: Timestamp) -> Option<Self> {
        let lifetime = chain.replies.iter().rev().find_map(BilledRequest::lifetime)?;
        let last = chain.replies.last()?;
        let tokens = Some(last.tokens.prompt());
        Self::after(LastRequest { time: last.start?, lifetime, tokens }, pings, now)
    }

    fn after(request: LastRequest, pings: &[Ping], now: Timestamp) -> Option<Self> {
        let renews = |ping: &&Ping| ping.time > request.time && ping.has_read_cache();
        let renewals: Vec<&Ping> = pings.iter().filter(renews).collect();
        let last_read = renewals.last().map_or(request.time, |ping| ping.time);
        let expires = last_read.checked_add(span(request.lifetime)).ok()?;
        Some(Self {
            lifetime: request.lifetime,
            expires,
            left: expires.duration_since(now),
            tokens: request.tokens,
            pings: renewals.len(),
        })
    }

    pub fn is_warm(&self) -> bool {
        self.left.is_positive()
    }

    /// `None` for a model without a price.
    pub fn stake(&self, model: &str, present: &Present) -> Option<Stake> {
        let tokens = self.tokens?;
        let rates = present.prices.rates(model, Some(self.expires), tokens, present.terms)?;
        Some(Stake {
            warm_usd: tokens as f64 * rates.read,
            cold_usd: tokens as f64 * rates.write(self.lifetime),
        })
    }
}

fn span(lifetime: Lifetime) -> SignedDuration {
    SignedDuration::from_secs(lifetime.seconds())
}
