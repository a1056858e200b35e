//! Replays one chain, request by request. Only the first pass of each request changes.

use crate::analysis::advise::cuts::Cut;
use crate::cache::cause::MissCause;
use crate::cache::chain::BilledRequest;
use crate::cache::compaction::{STEPS_OF_READING_AGAIN, SUMMARY_TOKENS};
use crate::cache::model_name;
use crate::cache::prices::Prices;
use crate::request::prefix::Lifetime;
use crate::request::usage::Tokens;

/// The model's output for one tool call.
const CALL_TOKENS: u64 = 80;

/// The summary, the kept rounds, and the files that are attached or read again.
const TOKENS_AFTER_COMPACTION: u64 = 25_000;
const OUTPUT_OF_A_STEP: u64 = 400;

const SECONDS_BETWEEN_PINGS: i64 = 270;
const MOST_PINGS: i64 = 4;
const LEAST_TOKENS_TO_PING: u64 = 20_000;

pub struct ChainReplay<'a> {
    pub requests: &'a [BilledRequest],
    pub prices: &'a Prices,
    /// The tokens of the tools, the system prompt and the listings.
    pub start: u64,
    pub cut: Cut,
    /// `None` keeps each request's own.
    pub lifetime: Option<Lifetime>,
    pub keeps_warm: bool,
    pub ceiling: Option<u64>,
}

/// How a request left the cache.
#[derive(Clone, Copy)]
struct After<'a> {
    request: &'a BilledRequest,
    recorded_lifetime: Lifetime,
    /// The replayed prompt's size.
    context: u64,
    /// The tokens of the recorded prompt that replayed compactions have removed.
    dropped: u64,
}

impl<'a> ChainReplay<'a> {
    /// Over the recorded cost, so a saving is negative.
    pub fn added_usd(&self) -> f64 {
        let mut added_usd = 0.0;
        let mut searches_usd = 0.0;
        let mut counted = 0.0;
        let mut previous: Option<After<'a>> = None;
        for request in self.requests.iter().filter(|request| request.first_pass().prompt() > 0) {
            let (calls, after) = self.step(request, previous);
            if !request.is_uncounted {
                added_usd += calls.iter().map(|&tokens| self.cost(request, tokens)).sum::<f64>();
                added_usd -= self.cost(request, request.first_pass());
                added_usd += previous.map_or(0.0, |before| {
                    self.pings_usd(before, request.idle_since(before.request))
                });
                let search =
                    Tokens { cache_read: after.context, output: CALL_TOKENS, ..Tokens::default() };
                searches_usd += self.cut.searches * self.cost(request, search);
                counted += 1.0;
            }
            previous = Some(after);
        }
        // Nothing tells the plugin that a conversation is over, so the last pause gets every ping.
        let last = previous.filter(|last| !last.request.is_uncounted);
        added_usd += last.map_or(0.0, |last| self.pings_usd(last, Some(i64::MAX)));
        added_usd + searches_usd / f64::max(counted, 1.0)
    }

    /// The calls that stand for this request.
    fn step(
        &self,
        request: &'a BilledRequest,
        previous: Option<After<'a>>,
    ) -> (Vec<Tokens>, After<'a>) {
        let recorded = request.first_pass();
        let earlier_lifetime = previous.map(|before| before.recorded_lifetime);
        let recorded_lifetime =
            request.lifetime().or(earlier_lifetime).unwrap_or(Lifetime::FiveMinutes);
        let dropped = previous.map_or(0, |before| {
            // What the recorded context has lost since was the oldest, which is gone here already.
            let lost = before.request.first_pass().prompt().saturating_sub(recorded.prompt());
            before.dropped.saturating_sub(lost)
        });
        let context = less(
            recorded.prompt().saturating_sub(dropped),
            self.cut.prefix_tokens + self.cut.message_tokens,
        );
        let reach = previous.map_or(recorded.cache_read, |before| self.reach(request, before));
        let read = self.read(reach, dropped, previous.map(|_| request));
        let tokens = self.resized(recorded, context, read, recorded_lifetime);

        let mut after = After { request, recorded_lifetime, context, dropped };
        let is_over =
            self.ceiling.is_some_and(|ceiling| context > ceiling && self.refilled() < ceiling);
        if !is_over {
            return (vec![tokens], after);
        }
        after.context = self.refilled();
        after.dropped += context - after.context;
        (self.with_compaction(tokens, recorded_lifetime), after)
    }

    /// How much of the recorded prompt the cache would have held.
    fn reach(&self, request: &BilledRequest, before: After<'_>) -> u64 {
        let recorded = request.first_pass();
        let Some(idle) = request.idle_since(before.request) else { return recorded.cache_read };
        let lifetime = self.lifetime.unwrap_or(before.recorded_lifetime);
        let life = lifetime.seconds() + self.pings(before, idle) * SECONDS_BETWEEN_PINGS;
        let recorded_life = before.recorded_lifetime.seconds();
        if recorded_life < idle && idle <= life {
            return recorded.cache_read + lost_only_to_expiry(request, before.request);
        }
        if life < idle && idle <= recorded_life {
            // What the first request read was kept warm by other conversations.
            let shared = self.requests[0].first_pass().cache_read.min(self.start);
            return recorded.cache_read.min(shared);
        }
        recorded.cache_read
    }

    /// The same in the replayed prompt. `later` is the request, unless it is the chain's first.
    fn read(&self, reach: u64, dropped: u64, later: Option<&BilledRequest>) -> u64 {
        if reach == 0 {
            return 0;
        }
        // Any read covers the tools and the system prompt, but the messages are new in each chain.
        let has_messages =
            later.is_some_and(|request| request.miss.is_none() || reach >= self.start);
        let message_tokens = if has_messages { self.cut.message_tokens } else { 0.0 };
        let kept = reach.saturating_sub(dropped).max(reach.min(self.start));
        less(kept, self.cut.prefix_tokens + message_tokens)
    }

    fn resized(
        &self,
        recorded: Tokens,
        prompt: u64,
        read: u64,
        recorded_lifetime: Lifetime,
    ) -> Tokens {
        let is_uncached = recorded.input == recorded.prompt();
        let input = if is_uncached { prompt } else { recorded.input.min(prompt) };
        let cache_read = read.min(prompt - input);
        let written = prompt - input - cache_read;
        let tokens = Tokens {
            input,
            output: recorded.output,
            ..self.cached(cache_read, written, recorded_lifetime)
        };
        if self.lifetime.is_some_and(|lifetime| lifetime != recorded_lifetime) {
            return tokens;
        }
        // A request can write with both lifetimes, and the smaller share stays as it was.
        if recorded_lifetime == Lifetime::OneHour {
            let cache_write_5m = recorded.cache_write_5m.min(written);
            Tokens { cache_write_5m, cache_write_1h: written - cache_write_5m, ..tokens }
        } else {
            let cache_write_1h = recorded.cache_write_1h.min(written);
            Tokens { cache_write_1h, cache_write_5m: written - cache_write_1h, ..tokens }
        }
    }

    fn cached(&self, cache_read: u64, written: u64, recorded_lifetime: Lifetime) -> Tokens {
        let read = Tokens { cache_read, ..Tokens::default() };
        match self.lifetime.unwrap_or(recorded_lifetime) {
            Lifetime::FiveMinutes => Tokens { cache_write_5m: written, ..read },
            Lifetime::OneHour => Tokens { cache_write_1h: written, ..read },
        }
    }

    fn trimmed_start(&self) -> u64 {
        less(self.start, self.cut.prefix_tokens + self.cut.message_tokens)
    }

    /// The context after a compaction and the reading again.
    fn refilled(&self) -> u64 {
        self.trimmed_start() + TOKENS_AFTER_COMPACTION
    }

    /// The request for a summary, the steps of reading again, and then the request itself.
    fn with_compaction(&self, request: Tokens, recorded_lifetime: Lifetime) -> Vec<Tokens> {
        let first = self.cached(self.trimmed_start(), TOKENS_AFTER_COMPACTION, recorded_lifetime);
        let later = self.cached(self.refilled(), 0, recorded_lifetime);
        let mut calls = vec![Tokens { output: SUMMARY_TOKENS, ..request }];
        for step in 0..STEPS_OF_READING_AGAIN {
            let prompt = if step == 0 { first } else { later };
            calls.push(Tokens { output: OUTPUT_OF_A_STEP, ..prompt });
        }
        calls.push(Tokens { output: request.output, ..later });
        calls
    }

    fn pings(&self, before: After<'_>, idle: i64) -> i64 {
        let lifetime = self.lifetime.unwrap_or(before.recorded_lifetime);
        let is_kept_warm = self.keeps_warm
            && lifetime == Lifetime::FiveMinutes
            && before.context >= LEAST_TOKENS_TO_PING
            && before.request.cached() > 0;
        if is_kept_warm { (idle / SECONDS_BETWEEN_PINGS).clamp(0, MOST_PINGS) } else { 0 }
    }

    fn pings_usd(&self, before: After<'_>, idle: Option<i64>) -> f64 {
        let pings = self.pings(before, idle.unwrap_or(0));
        let ping = Tokens { cache_read: before.context, output: 1, ..Tokens::default() };
        if pings == 0 { 0.0 } else { pings as f64 * self.cost(before.request, ping) }
    }

    /// At the rates of the recorded request that the call stands for.
    fn cost(&self, request: &BilledRequest, tokens: Tokens) -> f64 {
        request.rates_at(tokens.prompt(), self.prices).map_or(0.0, |rates| rates.cost(tokens))
    }
}

/// Another model or a smaller prompt would have missed a live cache too.
fn lost_only_to_expiry(request: &BilledRequest, previous: &BilledRequest) -> u64 {
    let expiry = request.miss.as_ref().filter(|miss| miss.change.cause == MissCause::Expired);
    let may_extend_it = model_name::is_same(&request.model, &previous.model)
        && request.first_pass().prompt() >= previous.cached();
    expiry.filter(|_| may_extend_it).map_or(0, |miss| miss.tokens)
}

fn less(tokens: u64, cut: f64) -> u64 {
    tokens.saturating_add_signed(-cut.round() as i64)
}
