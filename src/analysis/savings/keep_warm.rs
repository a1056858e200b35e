//! What the pings cost, and the rewrites that they prevented.

use super::Days;
use super::tally::Cause;
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::prices::Prices;
use crate::request::prefix::Lifetime;

/// Pings are sent only with this lifetime.
const LIFETIME: Lifetime = Lifetime::FiveMinutes;

pub fn price(chain: &Chain, prices: &Prices, days: &mut Days) {
    for ping in chain.counted_pings() {
        let cost: f64 = ping.charges(prices).filter_map(|charge| charge.cost_usd).sum();
        days.of(ping).save(Cause::Pings, -cost);
    }
    for (index, request) in chain.replies.iter().enumerate() {
        let kept = tokens_kept(chain, index);
        if kept > 0
            && !request.is_uncounted
            && let Some(rates) = request.rates(prices)
        {
            let usd = kept as f64 * (rates.write(LIFETIME) - rates.read);
            days.of(request).save(Cause::KeepWarm, usd);
        }
    }
}

/// How much of what this request read would have expired without the pings.
pub fn tokens_kept(chain: &Chain, index: usize) -> u64 {
    let request = &chain.replies[index];
    let Some(previous) = chain.replies[..index].last() else { return 0 };
    let has_outlasted = request.idle_since(previous).is_some_and(|idle| idle > LIFETIME.seconds());
    let is_renewal = |ping: &BilledRequest| {
        let is_recent = |idle| (0..=LIFETIME.seconds()).contains(&idle);
        ping.tokens.cache_read > 0 && request.idle_since(ping).is_some_and(is_recent)
    };
    if !has_outlasted || !chain.pings.iter().any(is_renewal) {
        return 0;
    }
    // What the first request found in the cache, other conversations may have kept there too.
    let shared = chain.replies[0].first_pass().cache_read;
    request.first_pass().cache_read.saturating_sub(shared)
}
