//! What to do while the conversation waits: send a ping, show a line above the prompt, or look again later.

#[cfg(test)]
mod tests;

use jiff::SignedDuration;

use super::protocol::{CacheAnswer, CacheEvent};
use super::warmth::{Stake, Warmth};
use super::{Engine, keep_warm};
use crate::cache::keep_warm::takes_pings;
use crate::cache::limits::WeeklyRate;
use crate::support::numbers::count;

const FEWEST_TOKENS_FOR_A_LINE: u64 = 50_000;
const LAST_MINUTE: SignedDuration = SignedDuration::from_mins(1);
/// A timer stands still while the computer sleeps, so a long one would end late.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(1);

impl CacheEvent {
    /// Only a subscription has limits other than a gateway's on spending.
    pub fn is_on_subscription(&self) -> bool {
        self.limits.iter().any(|limit| limit.kind != "spend_limit")
    }
}

impl Engine<'_> {
    pub(super) fn during_pause(&self, event: &CacheEvent) -> CacheAnswer {
        let warmth = Warmth::as_told(event, &self.run.pings);
        let (Some(warmth), Some(present)) = (warmth, &self.facts.present) else {
            return CacheAnswer::default();
        };
        let may_ping = self.record.config.keeps_warm()
            && present.config.keeps_warm()
            && present.can_ping
            && takes_pings(&event.model, present.terms)
            && !event.is_on_subscription();
        if may_ping && let Some(due) = keep_warm::next_ping(&self.run.pings, event, &warmth) {
            let wait = due.duration_since(event.now.0);
            if wait.is_positive() {
                return CacheAnswer::look_again_in(wait);
            }
            return CacheAnswer {
                ping: Some(keep_warm::request(&warmth)),
                ..CacheAnswer::default()
            };
        }
        match warmth.tokens {
            Some(tokens @ FEWEST_TOKENS_FOR_A_LINE..) if present.config.has_cache_line() => {
                line(&warmth, &Price::new(event, tokens, warmth.stake(&event.model, present)))
            }
            _ => CacheAnswer::default(),
        }
    }
}

/// What the context is worth, in the unit that the user pays in.
enum Price {
    Dollars(Stake),
    ShareOfWeek(Stake, WeeklyRate),
    /// For want of a price, or of readings.
    Tokens {
        tokens: u64,
        wants_weekly_rate: bool,
    },
}

impl Price {
    fn new(event: &CacheEvent, tokens: u64, stake: Option<Stake>) -> Self {
        let rate = event.usd_per_weekly_percent.and_then(WeeklyRate::new);
        match (stake, rate) {
            (Some(stake), _) if !event.is_on_subscription() => Self::Dollars(stake),
            (Some(stake), Some(rate)) => Self::ShareOfWeek(stake, rate),
            (stake, _) => Self::Tokens { tokens, wants_weekly_rate: stake.is_some() },
        }
    }

    fn of_a_miss(&self) -> String {
        match self {
            Self::Dollars(stake) => format!("${:.2}", stake.cold_usd),
            Self::ShareOfWeek(stake, rate) => {
                format!("~{} of the week", rate.share(stake.cold_usd))
            }
            Self::Tokens { tokens, .. } => format!("{} tokens", count(*tokens)),
        }
    }

    fn of_replying_now(&self) -> String {
        match self {
            Self::Dollars(Stake { warm_usd, cold_usd }) => {
                format!("for ${warm_usd:.2}, or later for ${cold_usd:.2}")
            }
            Self::ShareOfWeek(Stake { warm_usd, cold_usd }, rate) => {
                format!("to save ~{} of the week", rate.share(cold_usd - warm_usd))
            }
            Self::Tokens { tokens, .. } => format!("to reuse {} tokens", count(*tokens)),
        }
    }
}

/// Each wording fits the 75 cells that a terminal of 80 columns leaves.
fn line(warmth: &Warmth, price: &Price) -> CacheAnswer {
    if warmth.left > LAST_MINUTE {
        return CacheAnswer::look_again_in(warmth.left - LAST_MINUTE);
    }
    let wants_weekly_rate = matches!(price, Price::Tokens { wants_weekly_rate: true, .. });
    if !warmth.is_warm() {
        let price = price.of_a_miss();
        let line = format!("trimtab: cache expired. Next message: {price}. New task? /clear.");
        return CacheAnswer { line: Some(line), wants_weekly_rate, ..CacheAnswer::default() };
    }
    let line = format!("trimtab: cache ends in a minute. Reply now {}.", price.of_replying_now());
    CacheAnswer { line: Some(line), wants_weekly_rate, ..CacheAnswer::look_again_in(warmth.left) }
}

impl CacheAnswer {
    fn look_again_in(wait: SignedDuration) -> Self {
        let wait_ms = u32::try_from(wait.min(LONGEST_WAIT).as_millis()).ok();
        Self { wait_ms, ..Self::default() }
    }
}
