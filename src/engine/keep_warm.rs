//! Keep-warm: whether a ping can renew the cache, and when it is due.

use jiff::{SignedDuration, Timestamp};

use super::protocol::{CacheEvent, PingEvent, Step};
use super::record::{Ping, Record};
use super::warmth::Warmth;
use crate::cache::keep_warm::{BeforePause, LEAD_SECONDS, MOST_PINGS_IN_A_GAP, is_most};
use crate::cache::model_name;
use crate::request::usage::Tokens;

/// Any later, a ping might arrive after the expiry and pay for the whole context.
const LEAST_LEAD: SignedDuration = SignedDuration::from_secs(3);
/// The API wants a user message, and the reply is thrown away.
pub(super) const PROMPT: &str = ".";

/// Any other command may change the model, the effort, the tools or the account.
const HARMLESS_COMMANDS: [&str; 6] = ["context", "cost", "help", "tasks", "trimtab", "usage"];

/// Whether a ping has failed or has missed the cache, which ends them for the conversation.
pub fn has_stopped(record: &Record) -> bool {
    !record.pings.iter().all(Ping::has_read_cache)
}

/// When the next ping is due, or `None` if this gap is to have no more.
pub(super) fn next_ping(record: &Record, event: &CacheEvent, warmth: &Warmth) -> Option<Timestamp> {
    let step = event.step.as_ref()?;
    let pause = BeforePause {
        lifetime: warmth.lifetime,
        context_tokens: warmth.tokens?,
        cache_read: step.cache_read,
        is_first: step.is_first,
        has_calls: step.has_calls,
    };
    let is_due = pause.readable_by_ping().is_some()
        && warmth.pings < MOST_PINGS_IN_A_GAP
        && warmth.left >= LEAST_LEAD
        && !has_stopped(record)
        && has_same_prefix(step, &event.model);
    is_due.then(|| warmth.expires.checked_sub(SignedDuration::from_secs(LEAD_SECONDS)).ok())?
}

fn has_same_prefix(step: &Step, model: &str) -> bool {
    let is_harmless = |command: &String| HARMLESS_COMMANDS.contains(&command.as_str());
    model_name::is_same(&step.model, model) && step.commands.iter().all(is_harmless)
}

impl Ping {
    pub(super) fn from_event(event: PingEvent) -> Self {
        let usage = Tokens {
            input: event.usage.input_tokens.into(),
            output: event.usage.output_tokens.into(),
            cache_read: event.usage.cache_read_input_tokens.into(),
            cache_write_5m: event.usage.cache_creation_input_tokens.into(),
            cache_write_1h: 0,
        };
        Self { time: event.sent_at.0, model: event.model, usage }
    }

    /// The tools and the system prompt are often cached by other conversations, so a little is no hit.
    pub fn has_read_cache(&self) -> bool {
        is_most(self.usage.cache_read, self.usage.prompt())
    }
}
