//! Replays one chain, request by request. Only the first pass of each request changes.

use super::compaction::{OUTPUT_OF_A_STEP, STEPS_OF_READING_AGAIN};
use super::resizes::HeldResizes;
use super::{PingPlan, WhatIf};
use crate::cache::cause::MissCause;
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::keep_warm::{self, BeforePause, SECONDS_BETWEEN_PINGS};
use crate::cache::model_name;
use crate::cache::prices::Prices;
use crate::request::prefix::Lifetime;
use crate::request::usage::Tokens;

/// The model's output for one tool call.
const CALL_TOKENS: u64 = 80;
/// Claude Code accepts no window that is full much before this.
const SMALLEST_FULL_CONTEXT: u64 = 50_000;

pub(super) struct Replay<'a> {
    chain: &'a Chain,
    what_if: &'a WhatIf,
    prices: &'a Prices,
    /// As recorded.
    start: u64,
    resizes: HeldResizes,
    share_of_resized_reads: f64,
}

/// How a request left the cache.
#[derive(Clone, Copy)]
struct Aftermath<'a> {
    index: usize,
    request: &'a BilledRequest,
    recorded_lifetime: Lifetime,
    /// The replayed prompt's size, and how much of it was read.
    context: u64,
    read: u64,
    /// The tokens of the recorded prompt that replayed compactions have removed. Negative where a
    /// recorded one has not happened.
    dropped: i64,
}

impl<'a> Replay<'a> {
    pub fn new(chain: &'a Chain, what_if: &'a WhatIf, prices: &'a Prices) -> Self {
        let timeline = &chain.timeline;
        let first_cached = chain.replies.first().map_or(0, BilledRequest::cached);
        let middles = [timeline.tool_tokens() as u64 / 2, timeline.system_depth()];
        let [tools_depth, system_depth] = middles.map(|depth| depth.min(first_cached));
        Self {
            chain,
            what_if,
            prices,
            start: timeline.start_tokens.unwrap_or(what_if.compaction.usual_start),
            resizes: HeldResizes::new(&what_if.edits.resizes, tools_depth, system_depth),
            share_of_resized_reads: if has_filled_window(chain) { 0.5 } else { 1.0 },
        }
    }

    pub fn keeps_recorded_pings(&self) -> bool {
        self.what_if.pings != PingPlan::None && self.what_if.lifetime != Some(Lifetime::OneHour)
    }

    pub fn costs(mut self) -> Vec<f64> {
        let mut costs = vec![0.0; self.chain.replies.len()];
        let mut previous: Option<Aftermath<'a>> = None;
        let mut calls = Vec::new();
        for (index, request) in self.chain.replies.iter().enumerate() {
            let mut usd = request.cost_usd(self.prices);
            if request.first_pass().prompt() > 0 {
                let pass = request.first_pass();
                usd -= request.rates_at(pass.prompt(), self.prices).map_or(0.0, |it| it.cost(pass));
                usd += previous.map_or(0.0, |before| self.between(before, index));
                previous = Some(self.step(index, previous, &mut calls));
                usd += calls.drain(..).map(|tokens| self.cost(request, tokens)).sum::<f64>();
            }
            if !request.is_uncounted {
                costs[index] = usd;
            }
        }
        // Nothing tells the plugin that a conversation is over, so the last pause gets every ping.
        if let Some(last) = previous.filter(|last| !last.request.is_uncounted) {
            costs[last.index] += self.pings_usd(last, i64::MAX);
        }
        costs
    }

    /// What is added ahead of a request, apart from replayed compactions.
    fn between(&self, before: Aftermath<'_>, index: usize) -> f64 {
        let request = &self.chain.replies[index];
        let mut usd = self.pings_usd(before, request.idle_since(before.request).unwrap_or(0));
        if self.what_if.edits.skipped_requests.contains(&index) {
            // The reply that asked for it is not made either.
            let output = before.request.tokens.output;
            usd -= self.cost(request, Tokens { output, ..Tokens::default() });
        }
        if self.chain.timeline.compaction_before(index).is_none() {
            return usd;
        }
        // The request for a recorded summary has no row. It read all that the last one left.
        let read_rate = request.rates(self.prices).map_or(0.0, |rates| rates.read);
        usd += self.resizes.within(u64::MAX) * read_rate;
        if self.is_compaction_lifted(before) {
            let read_again = STEPS_OF_READING_AGAIN * request.first_pass().prompt();
            let cache_read = before.request.tokens.prompt() + read_again;
            let output = self.what_if.compaction.summary;
            usd -= self.cost(request, Tokens { cache_read, output, ..Tokens::default() });
        }
        usd
    }

    /// Claude Code also counts the results that have come since the request, hence the margin.
    fn is_compaction_lifted(&self, before: Aftermath<'_>) -> bool {
        self.what_if.lifted_ceiling.is_some_and(|ceiling| {
            !model_name::may_have_small_window(&before.request.model)
                && before.request.tokens.prompt() >= ceiling / 10 * 9
        })
    }

    /// Adds the calls that stand for this request.
    fn step(
        &mut self,
        index: usize,
        previous: Option<Aftermath<'a>>,
        calls: &mut Vec<Tokens>,
    ) -> Aftermath<'a> {
        let request = &self.chain.replies[index];
        let recorded = request.first_pass();
        let follows_compaction = self.chain.timeline.compaction_before(index).is_some();
        if follows_compaction {
            self.resizes.clear_messages();
        }
        self.resizes.advance(index, request.cached());
        let earlier_lifetime = previous.map(|before| before.recorded_lifetime);
        let recorded_lifetime =
            request.lifetime().or(earlier_lifetime).unwrap_or(Lifetime::FiveMinutes);
        let (reach, dropped) = match previous {
            None => {
                (recorded.cache_read.saturating_add_signed(self.what_if.edits.shared_tokens), 0)
            }
            Some(before) => self.reach_and_dropped(request, before, follows_compaction),
        };
        let (context, read) = self.sizes(recorded.prompt(), reach.min(recorded.prompt()), dropped);
        let tokens = self.resized(recorded, context, read, recorded_lifetime);
        let after = Aftermath { index, request, recorded_lifetime, context, read, dropped };

        let edits = &self.what_if.edits;
        let load = Tokens { cache_read: context, output: CALL_TOKENS, ..Tokens::default() };
        calls.extend(edits.extra_requests.iter().filter(|at| **at == index).map(|_| load));
        if edits.skipped_requests.contains(&index) {
            calls.push(Tokens { output: recorded.output, ..Tokens::default() });
            return after;
        }
        let idle =
            previous.filter(|before| !follows_compaction && self.idles_out(*before, request));
        let is_over = self
            .what_if
            .ceiling
            .is_some_and(|ceiling| context > ceiling && self.refilled() < ceiling);
        let summarised = match idle {
            Some(before) => Tokens { cache_read: before.context, ..Tokens::default() },
            None if is_over => tokens,
            None => {
                calls.push(tokens);
                return after;
            }
        };
        calls.push(Tokens { output: self.what_if.compaction.summary, ..summarised });
        self.read_again(recorded.output, recorded_lifetime, calls);
        let dropped = dropped + context as i64 - self.refilled() as i64;
        Aftermath { context: self.refilled(), read: self.refilled(), dropped, ..after }
    }

    fn idles_out(&self, before: Aftermath<'_>, request: &BilledRequest) -> bool {
        self.what_if.idle_compaction.is_some_and(|rule| {
            self.lifetime(before.recorded_lifetime) == Lifetime::OneHour
                && before.context >= rule.fewest_tokens.max(self.refilled())
                && request.idle_since(before.request).is_some_and(|idle| idle > rule.idle_seconds)
        })
    }

    fn reach_and_dropped(
        &self,
        request: &BilledRequest,
        before: Aftermath<'_>,
        follows_compaction: bool,
    ) -> (u64, i64) {
        let prompt = request.first_pass().prompt();
        let lost = before.request.first_pass().prompt().saturating_sub(prompt) as i64;
        if follows_compaction && self.is_compaction_lifted(before) {
            return (prompt, before.dropped - lost);
        }
        let dropped = match before.dropped {
            ..0 if follows_compaction => 0,
            kept @ ..0 => kept,
            // What the recorded context has lost since was the oldest, which is gone here already.
            dropped => (dropped - lost).max(0),
        };
        (self.reach(request, before), dropped)
    }

    /// How much of the recorded prompt the cache would have held.
    fn reach(&self, request: &BilledRequest, before: Aftermath<'_>) -> u64 {
        let read = request.first_pass().cache_read;
        let Some(idle) = request.idle_since(before.request) else { return read };
        let was_bridged = self.was_bridged(request);
        let had_lasted = idle <= before.recorded_lifetime.seconds() || was_bridged;
        let lasts = idle <= self.lifetime(before.recorded_lifetime).seconds()
            || (was_bridged && self.keeps_recorded_pings());
        if had_lasted && !lasts {
            // What the first request read was kept warm by other conversations.
            return read.min(self.chain.replies[0].first_pass().cache_read.min(self.start));
        }
        let unexpired = read + lost_only_to_expiry(request, before.request);
        let pinged_life =
            keep_warm::pings_within(idle) * SECONDS_BETWEEN_PINGS + keep_warm::LIFETIME.seconds();
        match self.readable_by_ping(before) {
            _ if had_lasted => read,
            _ if lasts => unexpired,
            Some(readable) if idle <= pinged_life => {
                unexpired.saturating_sub(before.context - readable).max(read)
            }
            _ => read,
        }
    }

    fn was_bridged(&self, request: &BilledRequest) -> bool {
        let pings = &self.chain.pings;
        let earlier = &pings[..pings.partition_point(|ping| ping.start <= request.start)];
        earlier.last().is_some_and(|ping| {
            let idle = request.idle_since(ping).unwrap_or(i64::MAX);
            ping.tokens.cache_read > 0 && idle <= keep_warm::LIFETIME.seconds()
        })
    }

    /// The replayed prompt's size, and how much of it is read.
    fn sizes(&self, recorded_prompt: u64, reach: u64, dropped: i64) -> (u64, u64) {
        let resized_reads = self.resizes.within(reach);
        let resized_writes = self.resizes.within(u64::MAX) - resized_reads;
        let resized_reads = self.share_of_resized_reads * resized_reads;
        let context = recorded_prompt.saturating_add_signed(-dropped);
        let kept = match dropped {
            0.. => reach.saturating_sub(dropped as u64).max(reach.min(self.start)),
            _ if reach > self.start || reach >= recorded_prompt => reach + dropped.unsigned_abs(),
            _ => reach,
        };
        let context = plus(context, resized_reads + resized_writes);
        (context, plus(kept, resized_reads).min(context))
    }

    fn resized(&self, recorded: Tokens, prompt: u64, read: u64, was: Lifetime) -> Tokens {
        let is_uncached = recorded.input == recorded.prompt();
        let input = if is_uncached { prompt } else { recorded.input.min(prompt) };
        let cache_read = read.min(prompt - input);
        let written = prompt - input - cache_read;
        let tokens =
            Tokens { input, output: recorded.output, ..self.cached(cache_read, written, was) };
        if self.lifetime(was) != was {
            return tokens;
        }
        // A request can write with both lifetimes, and the smaller share stays as it was.
        if was == Lifetime::OneHour {
            let cache_write_5m = recorded.cache_write_5m.min(written);
            Tokens { cache_write_5m, cache_write_1h: written - cache_write_5m, ..tokens }
        } else {
            let cache_write_1h = recorded.cache_write_1h.min(written);
            Tokens { cache_write_1h, cache_write_5m: written - cache_write_1h, ..tokens }
        }
    }

    fn lifetime(&self, recorded: Lifetime) -> Lifetime {
        self.what_if.lifetime.unwrap_or(recorded)
    }

    fn cached(&self, cache_read: u64, written: u64, was: Lifetime) -> Tokens {
        let read = Tokens { cache_read, ..Tokens::default() };
        match self.lifetime(was) {
            Lifetime::FiveMinutes => Tokens { cache_write_5m: written, ..read },
            Lifetime::OneHour => Tokens { cache_write_1h: written, ..read },
        }
    }

    fn resized_start(&self) -> u64 {
        plus(self.start, self.resizes.within(self.start))
    }

    /// The context after a compaction.
    fn refilled(&self) -> u64 {
        self.resized_start() + self.what_if.compaction.left
    }

    /// The steps of reading again, and then the request itself.
    fn read_again(&self, output: u64, was: Lifetime, calls: &mut Vec<Tokens>) {
        let first = self.cached(self.resized_start(), self.what_if.compaction.left, was);
        let later = self.cached(self.refilled(), 0, was);
        for step in 0..STEPS_OF_READING_AGAIN {
            calls
                .push(Tokens { output: OUTPUT_OF_A_STEP, ..if step == 0 { first } else { later } });
        }
        calls.push(Tokens { output, ..later });
    }

    fn readable_by_ping(&self, before: Aftermath<'_>) -> Option<u64> {
        let pause = BeforePause {
            lifetime: self.lifetime(before.recorded_lifetime),
            context_tokens: before.context,
            cache_read: before.read,
            is_first: before.index == 0,
            has_calls: before.request.has_calls,
        };
        let is_on = self.what_if.pings == PingPlan::KeepWarm && self.chain.pings.is_empty();
        let readable = pause.readable_by_ping().filter(|_| is_on && before.request.cached() > 0);
        readable.filter(|_| keep_warm::takes_pings(&before.request.model, before.request.terms))
    }

    fn pings_usd(&self, before: Aftermath<'_>, idle: i64) -> f64 {
        let Some(cache_read) = self.readable_by_ping(before) else { return 0.0 };
        let input = before.context - cache_read;
        let ping = Tokens { input, cache_read, output: 1, ..Tokens::default() };
        keep_warm::pings_within(idle) as f64 * self.cost(before.request, ping)
    }

    /// At the rates of the recorded request that the call stands for, unless the model is another.
    fn cost(&self, request: &BilledRequest, tokens: Tokens) -> f64 {
        let rates = match &self.what_if.model {
            Some(model) => self.prices.rates(model, request.start, tokens.prompt(), request.terms),
            None => request.rates_at(tokens.prompt(), self.prices),
        };
        rates.map_or(0.0, |rates| rates.cost(tokens))
    }
}

/// A context that fills its window is compacted at the same size whatever its start. It only begins
/// elsewhere, so on average it differs by half of a resize.
fn has_filled_window(chain: &Chain) -> bool {
    let mut automatic = chain.timeline.compactions.iter().filter(|it| it.is_automatic);
    automatic.any(|compaction| {
        let before = chain.replies.get(..compaction.request).and_then(<[_]>::last_chunk::<2>);
        before.is_some_and(|two| two.iter().all(|it| it.tokens.prompt() >= SMALLEST_FULL_CONTEXT))
    })
}

/// Another model or a smaller prompt would have missed a live cache too.
fn lost_only_to_expiry(request: &BilledRequest, previous: &BilledRequest) -> u64 {
    let expiry = request.miss.as_ref().filter(|miss| miss.change.cause == MissCause::Expired);
    let may_extend_it = model_name::is_same(&request.model, &previous.model)
        && request.first_pass().prompt() >= previous.cached();
    expiry.filter(|_| may_extend_it).map_or(0, |miss| miss.tokens)
}

fn plus(tokens: u64, more: f64) -> u64 {
    tokens.saturating_add_signed(more.round() as i64)
}
