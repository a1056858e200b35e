//! A cache chain: the requests of one conversation or one subagent, each building on the last.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::cause::{MissCause, RequestChange};
use super::prices::{Prices, Rates, WEB_SEARCH_USD};
use crate::policy::prices::canonical;
use crate::request::prefix::Lifetime;
use crate::request::usage::{Terms, Tokens, Usage};

/// Fewer tokens written again are no miss.
const MISS_THRESHOLD: u64 = 1000;

/// One billed request.
#[derive(Clone, Debug, Default)]
pub struct BilledRequest {
    /// Hashes of the message's and the request's id, by which copies are known.
    pub message_id: u64,
    pub request_id: Option<u64>,
    /// When the request began, which is when the cache's clock starts.
    pub start: Option<Timestamp>,
    pub model: Arc<str>,
    pub tokens: Tokens,
    pub terms: Terms,
    pub web_searches: u32,
    /// Advisor and compaction calls made inside this request, with their models.
    pub inner: Box<[(Option<String>, Tokens)]>,
    /// It is billed elsewhere, or outside the filter: a link of the chain, and no cost.
    pub is_uncounted: bool,
    pub miss: Option<Box<Miss>>,
}

#[derive(Clone, Debug)]
pub struct Miss {
    pub tokens: u64,
    pub change: RequestChange,
    /// True when the cause was worked out without the requests.
    pub is_inferred: bool,
}

#[derive(Debug, Default)]
pub struct Chain {
    pub file: PathBuf,
    pub session: String,
    pub is_subagent: bool,
    pub replies: Vec<BilledRequest>,
}

/// What a source knows about the step from one request to the next.
#[derive(Default)]
pub struct Evidence {
    pub was_compacted: bool,
    pub has_requests: bool,
}

/// What the two requests show, or failing that a guess from other fields.
pub enum Difference {
    Found(RequestChange),
    /// The conversation went back to an earlier point, so what it wrote is new.
    Rewound,
    Nothing,
}

impl BilledRequest {
    pub fn new(model: Arc<str>, start: Option<Timestamp>, usage: &Usage) -> Self {
        let (tokens, terms, web_searches, inner) =
            (usage.tokens(), usage.terms(), usage.web_searches(), usage.inner_calls());
        Self { model, start, tokens, terms, web_searches, inner, ..Self::default() }
    }

    /// Two copies of a message come from one request, unless both name theirs and the names differ.
    pub fn shares_request_with(&self, other: &Self) -> bool {
        self.request_id.zip(other.request_id).is_none_or(|(a, b)| a == b)
    }

    /// Rows of one reply repeat its usage, and the early ones may hold only part of the output.
    pub fn absorb(&mut self, other: &Self) {
        self.tokens = self.tokens.combine(other.tokens, u64::max);
        self.web_searches = self.web_searches.max(other.web_searches);
        if other.terms != Terms::default() {
            self.terms = other.terms;
        }
        if other.inner.len() > self.inner.len() {
            self.inner.clone_from(&other.inner);
        }
    }

    pub fn cached(&self) -> u64 {
        self.tokens.cache_read + self.tokens.written()
    }

    /// The lifetime of what it wrote. The API adds short entries of its own, so the larger share decides.
    pub fn lifetime(&self) -> Option<Lifetime> {
        let is_long = self.tokens.cache_write_1h >= self.tokens.cache_write_5m;
        (self.tokens.written() > 0).then_some(if is_long {
            Lifetime::OneHour
        } else {
            Lifetime::FiveMinutes
        })
    }

    pub fn idle_since(&self, earlier: &Self) -> Option<i64> {
        Some(self.start?.duration_since(earlier.start?).as_secs())
    }

    pub fn rates(&self, prices: &Prices) -> Option<Rates> {
        prices.rates(&self.model, self.start, self.tokens.prompt(), self.terms)
    }

    /// Each model that this request paid for, with its tokens and, if it has a price, their cost.
    pub fn charges<'a>(
        &'a self,
        prices: &'a Prices,
    ) -> impl Iterator<Item = (&'a str, Tokens, Option<f64>)> {
        let inner = self
            .inner
            .iter()
            .map(|(model, tokens)| (model.as_deref().unwrap_or(&self.model), *tokens, 0));
        [(&*self.model, self.tokens, self.web_searches)].into_iter().chain(inner).map(
            |(model, tokens, searches)| {
                let rates = prices.rates(model, self.start, tokens.prompt(), self.terms);
                (
                    model,
                    tokens,
                    rates.map(|rates| rates.cost(tokens) + f64::from(searches) * WEB_SEARCH_USD),
                )
            },
        )
    }

    /// What its miss cost over a hit.
    pub fn miss_cost(&self, prices: &Prices) -> Option<f64> {
        let rates = self.rates(prices)?;
        Some(self.miss.as_ref()?.tokens as f64 * (rates.write(self.lifetime()?) - rates.read))
    }
}

impl Chain {
    pub fn counted(&self) -> impl Iterator<Item = &BilledRequest> {
        self.replies.iter().filter(|reply| !reply.is_uncounted)
    }

    /// Marks each request that wrote again what the chain had cached. The usage alone decides that;
    /// the two functions, which get the indexes of a pair of requests, only say why.
    pub fn find_misses(
        &mut self,
        evidence: impl Fn(usize, usize) -> Evidence,
        mut compare: impl FnMut(usize, usize) -> Difference,
    ) {
        let (mut last, mut lifetime, mut was_long) = (None::<usize>, Lifetime::FiveMinutes, false);
        for at in 0..self.replies.len() {
            let reply = &self.replies[at];
            if let Some(before) = last {
                let previous = &self.replies[before];
                let tokens = reply
                    .tokens
                    .written()
                    .min(previous.cached().saturating_sub(reply.tokens.cache_read));
                if tokens >= MISS_THRESHOLD {
                    let Evidence { was_compacted, has_requests } = evidence(before, at);
                    let difference =
                        match plain_cause(previous, reply, was_compacted, lifetime, was_long) {
                            Some(change) => Difference::Found(change),
                            None => compare(before, at),
                        };
                    let unknown = if has_requests {
                        "the request extends the one before; the entry was evicted or out of reach"
                    } else {
                        "no change is recorded"
                    };
                    let change = match difference {
                        Difference::Found(change) => Some(change),
                        Difference::Nothing => {
                            Some(RequestChange::new(MissCause::Unknown, unknown))
                        }
                        Difference::Rewound => None,
                    };
                    self.replies[at].miss = change.map(|change| {
                        Box::new(Miss { tokens, change, is_inferred: !has_requests })
                    });
                }
            }
            let reply = &self.replies[at];
            last = if reply.cached() > 0 { Some(at) } else { last };
            lifetime = reply.lifetime().unwrap_or(lifetime);
            was_long |= lifetime == Lifetime::OneHour;
        }
    }
}

/// The causes that need no look inside the requests. Each would have lost the cache whatever else changed.
fn plain_cause(
    previous: &BilledRequest,
    reply: &BilledRequest,
    was_compacted: bool,
    lifetime: Lifetime,
    was_long: bool,
) -> Option<RequestChange> {
    if was_compacted {
        return Some(RequestChange::new(MissCause::Compaction, "the conversation was compacted"));
    }
    if let Some(idle) = reply.idle_since(previous).filter(|&idle| idle > lifetime.seconds()) {
        let fell = if was_long && lifetime == Lifetime::FiveMinutes {
            ", which had fallen from 1h"
        } else {
            ""
        };
        let idle = SignedDuration::from_secs(idle);
        return Some(RequestChange::new(
            MissCause::Expired,
            format!("idle for {idle:#}, against a lifetime of {}{fell}", lifetime.name()),
        ));
    }
    (canonical(&previous.model) != canonical(&reply.model)).then(|| {
        RequestChange::new(
            MissCause::Model,
            format!("model changed from {} to {}", previous.model, reply.model),
        )
    })
}
