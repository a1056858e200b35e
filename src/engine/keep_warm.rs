//! Keep-warm: whether a ping can renew the cache, and when it is due.

use jiff::{SignedDuration, Timestamp};

use super::protocol::{CacheEvent, PingEvent, Step};
use super::record::{Ping, Record};
use super::warmth::Warmth;
use crate::cache::model_name;
use crate::request::prefix::Lifetime;
use crate::request::usage::Tokens;

pub const FEWEST_TOKENS: u64 = 20_000;
pub const MOST_PINGS_IN_A_GAP: usize = 4;
/// How long before the expiry a ping is sent.
pub const LEAD: SignedDuration = SignedDuration::from_secs(30);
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
    let is_due = warmth.lifetime == Lifetime::FiveMinutes
        && warmth.pings < MOST_PINGS_IN_A_GAP
        && warmth.left >= LEAST_LEAD
        && !has_stopped(record)
        && has_same_prefix(step, &event.model)
        && is_worth_it(step, warmth.tokens?);
    is_due.then(|| warmth.expires.checked_sub(LEAD).ok())?
}

/// Claude Code ends a ping's cached prefix at the last reply that has no call open. During a
/// conversation's first calls there is no such reply.
fn has_same_prefix(step: &Step, model: &str) -> bool {
    let is_harmless = |command: &String| HARMLESS_COMMANDS.contains(&command.as_str());
    !(step.is_first && step.has_calls)
        && model_name::is_same(&step.model, model)
        && step.commands.iter().all(is_harmless)
}

/// While calls are open, a ping can read only what the last request read, and pays in full for the rest.
fn is_worth_it(step: &Step, context_tokens: u64) -> bool {
    let readable = if step.has_calls { step.cache_read } else { context_tokens };
    context_tokens >= FEWEST_TOKENS && is_most(readable, context_tokens)
}

fn is_most(part: u64, whole: u64) -> bool {
    part > whole / 2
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
