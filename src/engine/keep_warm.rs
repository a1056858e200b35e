//! Keep-warm: whether a ping can renew the cache, and when it is due.

use jiff::{SignedDuration, Timestamp};

use super::protocol::{CacheEvent, PingEvent, PingRequest, Step};
use super::warmth::Warmth;
use super::{Effect, Engine};
use crate::cache::keep_warm::{BeforePause, LEAD_SECONDS, MOST_PINGS_IN_A_GAP};
use crate::cache::log::{LogEntry, Ping};
use crate::cache::model_name;
use crate::request::usage::Tokens;

/// Any later, a ping might arrive after the expiry and pay for the whole context.
const LEAST_LEAD: SignedDuration = SignedDuration::from_secs(3);
/// The API wants a user message, and the reply is thrown away.
const PROMPT: &str = ".";

/// Any other command may change the model, the effort, the tools or the account.
const HARMLESS_COMMANDS: [&str; 6] = ["context", "cost", "help", "tasks", "trimtab", "usage"];

/// Whether a ping has failed or has missed the cache, which ends them for the conversation.
pub fn has_stopped(pings: &[Ping]) -> bool {
    !pings.iter().all(Ping::has_read_cache)
}

/// When the next ping is due, or `None` if this gap is to have no more.
pub(super) fn next_ping(pings: &[Ping], event: &CacheEvent, warmth: &Warmth) -> Option<Timestamp> {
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
        && !has_stopped(pings)
        && !event.is_braked
        && has_same_prefix(step, &event.model);
    is_due.then(|| warmth.expires.checked_sub(SignedDuration::from_secs(LEAD_SECONDS)).ok())?
}

/// It ends a moment before the cache does.
pub(super) fn request(warmth: &Warmth) -> PingRequest {
    let time_left = warmth.left - SignedDuration::from_secs(1);
    PingRequest { prompt: PROMPT.into(), timeout_ms: time_left.as_millis().try_into().unwrap_or(1) }
}

fn has_same_prefix(step: &Step, model: &str) -> bool {
    let is_harmless = |command: &String| HARMLESS_COMMANDS.contains(&command.as_str());
    model_name::is_same(&step.model, model) && step.commands.iter().all(is_harmless)
}

impl Engine<'_> {
    pub(super) fn note_ping(&mut self, event: PingEvent) {
        let usage = Tokens {
            input: event.usage.input_tokens.into(),
            output: event.usage.output_tokens.into(),
            cache_read: event.usage.cache_read_input_tokens.into(),
            cache_write_5m: event.usage.cache_creation_input_tokens.into(),
            cache_write_1h: 0,
        };
        let ping = Ping { time: event.sent_at.0, model: event.model, usage };
        self.run.pings.push(ping.clone());
        self.effects.push(Effect::Note(LogEntry::Ping(ping)));
    }
}
