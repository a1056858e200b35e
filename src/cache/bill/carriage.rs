//! What each span has added to the bill, which is what the bill would have lost with it.

use crate::cache::chain::BilledRequest;
use crate::cache::prices::{Prices, Rates};
use crate::cache::timeline::{Span, tokens_of};
use crate::request::usage::Tokens;

/// Who pays for writing a token again.
#[derive(Clone, Copy, PartialEq)]
pub enum MissCosts {
    OnTheSpans,
    Apart,
}

/// In USD.
pub struct Carriage {
    pub by_span: Vec<f64>,
    /// What the prompts cost beyond that, where the spans do not fill them.
    pub unplaced: f64,
}

/// Takes the spans in order of arrival. Each pays for its place in the request that brings it, and
/// from then on shares the price of what is old.
pub fn carriage(
    requests: &[BilledRequest],
    spans: &[Span],
    misses: MissCosts,
    prices: &Prices,
) -> Carriage {
    let end_of = |span: &Span| (span.requests.end as usize).min(requests.len());
    let mut ending = vec![0.0; requests.len() + 1];
    for span in spans {
        ending[end_of(span)] += f64::from(span.tokens);
    }
    let mut carriage = Carriage { by_span: vec![0.0; spans.len()], unplaced: 0.0 };
    // For each request, what one old token has cost in all those before it.
    let mut old_usd = vec![0.0; requests.len() + 1];
    let mut old_tokens = 0.0;
    let mut first_new = 0;
    for (index, request) in requests.iter().enumerate() {
        let count = spans[first_new..].partition_point(|span| span.arrival() == index);
        let new = first_new..first_new + count;
        first_new = new.end;
        old_tokens -= ending[index];
        old_usd[index + 1] = old_usd[index];
        if let Some(prompt) = PricedPrompt::new(request, misses, prices) {
            let last_prompt = index.checked_sub(1).map_or(0, |last| requests[last].tokens.prompt());
            let held = HeldTokens { old: old_tokens, last_prompt: last_prompt as f64 };
            let (token_usd, unplaced) =
                prompt.share(held, &spans[new.clone()], &mut carriage.by_span[new.clone()]);
            old_usd[index + 1] += token_usd;
            carriage.unplaced += unplaced;
        }
        old_tokens += tokens_of(&spans[new]);
    }
    for (span, usd) in spans.iter().zip(&mut carriage.by_span) {
        let later = old_usd[end_of(span)] - old_usd[end_of(span).min(span.arrival() + 1)];
        *usd += f64::from(span.tokens) * later;
    }
    carriage
}

struct HeldTokens {
    /// By the spans, whose sizes may be estimates.
    old: f64,
    last_prompt: f64,
}

struct PricedPrompt {
    tokens: Tokens,
    rates: Rates,
    /// The mean over both lifetimes.
    write_rate: f64,
    miss_tokens: f64,
    paid_usd: f64,
}

impl PricedPrompt {
    fn new(request: &BilledRequest, misses: MissCosts, prices: &Prices) -> Option<Self> {
        let tokens = Tokens { output: 0, ..request.first_pass() };
        let rates = request.rates_at(tokens.prompt(), prices).filter(|_| !request.is_uncounted)?;
        let writes = Tokens { input: 0, cache_read: 0, ..tokens };
        let miss = request.miss.as_ref().filter(|_| misses == MissCosts::Apart);
        let miss_usd = miss.and_then(|_| request.miss_cost(prices)).unwrap_or(0.0);
        Some(Self {
            tokens,
            rates,
            write_rate: rates.cost(writes) / tokens.written().max(1) as f64,
            miss_tokens: miss.map_or(0.0, |miss| miss.tokens as f64),
            paid_usd: rates.cost(tokens) - miss_usd,
        })
    }

    /// Fills in the cost of each new span. Returns that of one old token, and what is left.
    fn share(&self, held: HeldTokens, new: &[Span], new_usd: &mut [f64]) -> (f64, f64) {
        let end = self.tokens.prompt() as f64;
        let new_tokens = tokens_of(new);
        let is_as_last_sent = (held.last_prompt / 2.0..=held.last_prompt * 2.0).contains(&held.old);
        let has_grown = is_as_last_sent && end >= held.last_prompt;
        let old_end = if has_grown { held.last_prompt } else { (end - new_tokens).max(0.0) };
        let token_usd = self.mean_price(0.0, old_end);
        let mut from = old_end;
        for (span, usd) in new.iter().zip(new_usd.iter_mut()) {
            let tokens = f64::from(span.tokens);
            let to = from + (end - old_end) * tokens / new_tokens.max(1.0);
            *usd = tokens * self.mean_price(from, to);
            from = to;
        }
        // Estimates must not add up to more than the request paid.
        let estimated = token_usd * held.old + new_usd.iter().sum::<f64>();
        let limit = if estimated > self.paid_usd { self.paid_usd / estimated } else { 1.0 };
        for usd in new_usd {
            *usd *= limit;
        }
        (token_usd * limit, self.paid_usd - estimated * limit)
    }

    /// An empty stretch takes the price of the token beside it.
    fn mean_price(&self, from: f64, to: f64) -> f64 {
        let to = to.max(1.0);
        let from = from.min(to - 1.0);
        (self.cost_of_first(to) - self.cost_of_first(from)) / (to - from)
    }

    /// A request's tokens are read from the cache first, then written to it, and then uncached.
    fn cost_of_first(&self, tokens: f64) -> f64 {
        let read = tokens.min(self.tokens.cache_read as f64 + self.miss_tokens);
        let written = (tokens - read).min(self.tokens.written() as f64 - self.miss_tokens);
        let uncached = tokens - read - written;
        read * self.rates.read + written * self.write_rate + uncached * self.rates.input
    }
}
