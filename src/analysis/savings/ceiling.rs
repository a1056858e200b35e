//! Estimates what the ceiling saved: the same steps, had the context been left to grow.

use super::Days;
use super::steps::Step;
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::compaction::{STEPS_OF_READING_AGAIN, SUMMARY_TOKENS};
use crate::cache::model_name;
use crate::cache::prices::{Prices, Rates};
use crate::request::prefix::Lifetime;

/// Where Claude Code 2.1.358 compacts by itself. Older versions go on to 967,000, and so save more.
const STOCK_CEILING: u64 = 367_000;

/// `steps` has one entry ahead of each reply.
pub fn estimate(chain: &Chain, steps: &[Step], ceiling: u64, prices: &Prices, days: &mut Days) {
    // What the context would have held more.
    let mut dropped = 0;
    let mut lifetime = Lifetime::FiveMinutes;
    for (pair, step) in chain.replies.windows(2).zip(&steps[1..]) {
        let [previous, request] = pair else { continue };
        let Some(rates) = request.rates(prices) else { continue };
        lifetime = request.lifetime().unwrap_or(lifetime);
        let before = previous.tokens.prompt();
        let is_ours = step.follows_compaction && is_at_ceiling(previous, ceiling);
        let mut usd = 0.0;
        if before + dropped > STOCK_CEILING || (step.follows_compaction && !is_ours) {
            dropped = 0;
        } else if is_ours {
            dropped += before.saturating_sub(request.tokens.prompt());
            usd -= compaction_cost(before, request, rates, lifetime);
        }
        let has_missed = request.miss.is_some() && !step.follows_compaction;
        usd += dropped as f64 * if has_missed { rates.write(lifetime) } else { rates.read };
        if !request.is_uncounted {
            days.of(request).ceiling_usd += usd;
        }
    }
}

/// Claude Code also counts the results that have come since this request, hence the margin.
fn is_at_ceiling(last: &BilledRequest, ceiling: u64) -> bool {
    // The 4.x models mostly run with a small window, which a transcript does not show.
    let may_be_small = model_name::standard(&last.model).split('-').nth(2) == Some("4");
    !may_be_small && last.tokens.prompt() >= ceiling / 10 * 9
}

/// `first` is the first request after the summary.
fn compaction_cost(before: u64, first: &BilledRequest, rates: Rates, lifetime: Lifetime) -> f64 {
    let summary = before as f64 * rates.read + SUMMARY_TOKENS as f64 * rates.output;
    let rewrite = first.tokens.written() as f64 * (rates.write(lifetime) - rates.read);
    summary + rewrite + STEPS_OF_READING_AGAIN as f64 * first.tokens.prompt() as f64 * rates.read
}
