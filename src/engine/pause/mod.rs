//! What to do while the conversation waits: send a ping, show a line above the prompt, or look again later.

#[cfg(test)]
mod tests;

use jiff::SignedDuration;

use super::protocol::{CacheAnswer, CacheEvent};
use super::warmth::{Stake, Warmth};
use super::{Engine, keep_warm};
use crate::cache::prices::Prices;
use crate::policy::config::Config;
use crate::support::numbers::count;

const FEWEST_TOKENS_FOR_A_LINE: u64 = 50_000;
const LAST_MINUTE: SignedDuration = SignedDuration::from_mins(1);
/// A timer stands still while the computer sleeps, so a long one would end late.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(1);

/// What is read anew for each look, so that turning keep-warm off ends the spending at once.
pub struct Present {
    pub config: Config,
    pub prices: Prices,
    pub may_hide_subscription: bool,
}

impl CacheEvent {
    /// Only a subscription has limits other than a gateway's on spending.
    pub fn is_on_subscription(&self) -> bool {
        self.limits.iter().any(|kind| kind != "spend_limit")
    }
}

impl Engine<'_> {
    pub(super) fn during_pause(&self, event: &CacheEvent) -> CacheAnswer {
        let warmth = Warmth::as_told(event, &self.record.pings);
        let (Some(warmth), Some(present)) = (warmth, &self.facts.present) else {
            return CacheAnswer::default();
        };
        let may_ping = self.record.config.keeps_warm()
            && present.config.keeps_warm()
            && !present.may_hide_subscription
            && !event.is_on_subscription();
        if may_ping && let Some(due) = keep_warm::next_ping(self.record, event, &warmth) {
            let wait = due.duration_since(event.now.0);
            if wait.is_positive() {
                return CacheAnswer::look_again_in(wait);
            }
            return CacheAnswer { ping: Some(keep_warm::PROMPT.into()), ..CacheAnswer::default() };
        }
        match warmth.tokens {
            Some(tokens @ FEWEST_TOKENS_FOR_A_LINE..) if present.config.has_cache_line() => {
                // A subscription is not billed in dollars.
                let stake = warmth.stake(&event.model, &present.prices);
                line(&warmth, tokens, stake.filter(|_| !event.is_on_subscription()))
            }
            _ => CacheAnswer::default(),
        }
    }
}

/// Each wording fits the 75 cells that a terminal of 80 columns leaves.
fn line(warmth: &Warmth, tokens: u64, stake: Option<Stake>) -> CacheAnswer {
    if warmth.left > LAST_MINUTE {
        return CacheAnswer::look_again_in(warmth.left - LAST_MINUTE);
    }
    let tokens = format!("{} tokens", count(tokens));
    if !warmth.is_warm() {
        let price = stake.map_or(tokens, |stake| format!("${:.2}", stake.cold_usd));
        let line = format!("trimtab: cache expired. Next message: {price}. New task? /clear.");
        return CacheAnswer { line: Some(line), ..CacheAnswer::default() };
    }
    let advice = match stake {
        Some(Stake { warm_usd, cold_usd }) => {
            format!("for ${warm_usd:.2}, or later for ${cold_usd:.2}")
        }
        None => format!("to reuse {tokens}"),
    };
    let line = format!("trimtab: cache ends in a minute. Reply now {advice}.");
    CacheAnswer { line: Some(line), ..CacheAnswer::look_again_in(warmth.left) }
}

impl CacheAnswer {
    fn look_again_in(wait: SignedDuration) -> Self {
        let wait_ms = u32::try_from(wait.min(LONGEST_WAIT).as_millis()).ok();
        Self { wait_ms, ..Self::default() }
    }
}
