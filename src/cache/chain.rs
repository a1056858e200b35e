//! A cache chain: the requests of one conversation or one subagent, each building on the last.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::cause::{MissCause, RequestChange};
use super::prices::{Prices, Rates, WEB_SEARCH_USD};
use crate::policy::prices::canonical;
use crate::request::prefix::Lifetime;
use crate::request::usage::{Terms, Tokens, Usage};

/// A request that writes fewer tokens again does not count as a miss.
const MISS_THRESHOLD: u64 = 1000;

/// One billed request.
#[derive(Clone, Debug, Default)]
pub struct BilledRequest {
    /// Hashes of the message's and the request's id, by which copies are recognised.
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
    /// Counted in another file, or outside the filter, so it only links its neighbours.
    pub is_uncounted: bool,
    pub miss: Option<Box<Miss>>,
}

/// What one model was paid within a request.
pub struct Charge<'a> {
    pub model: &'a str,
    /// False for a call that was made inside the request.
    pub is_request: bool,
    pub tokens: Tokens,
    /// `None` for a model without a price.
    pub cost_usd: Option<f64>,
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
    /// The conversation's title or first prompt, or the description of a subagent.
    pub title: Option<String>,
    pub conversation_title: Option<String>,
    /// The working folder in which it began.
    pub folder: Option<String>,
    /// The folder of the conversation's repository, or the nearest thing to it that is known.
    pub project: String,
    pub replies: Vec<BilledRequest>,
}

/// What a source knows about the step from one request to the next.
pub struct Evidence {
    pub was_compacted: bool,
    /// Whether both requests were recorded, and not only their usage.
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
        Self {
            model,
            start,
            tokens: usage.tokens(),
            terms: usage.terms(),
            web_searches: usage.web_searches(),
            inner: usage.inner_calls(),
            ..Self::default()
        }
    }

    /// Two copies of a message come from one request, unless both name theirs and the names differ.
    pub fn shares_request_with(&self, other: &Self) -> bool {
        self.request_id.zip(other.request_id).is_none_or(|(own, others)| own == others)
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

    /// The tokens that the cache held after this request.
    pub fn cached(&self) -> u64 {
        self.tokens.cache_read + self.tokens.written()
    }

    /// How much of what the cache held after `previous` it wrote, when it could have read it.
    fn tokens_written_again(&self, previous: &Self) -> u64 {
        let unread = previous.cached().saturating_sub(self.tokens.cache_read);
        self.tokens.written().min(unread)
    }

    /// The lifetime of what it wrote. The API adds short entries of its own, so the larger share decides.
    pub fn lifetime(&self) -> Option<Lifetime> {
        if self.tokens.written() == 0 {
            None
        } else if self.tokens.cache_write_1h >= self.tokens.cache_write_5m {
            Some(Lifetime::OneHour)
        } else {
            Some(Lifetime::FiveMinutes)
        }
    }

    /// In seconds.
    pub fn idle_since(&self, earlier: &Self) -> Option<i64> {
        Some(self.start?.duration_since(earlier.start?).as_secs())
    }

    pub fn rates(&self, prices: &Prices) -> Option<Rates> {
        prices.rates(&self.model, self.start, self.tokens.prompt(), self.terms)
    }

    /// What was paid for the request itself, and then for each call made inside it.
    pub fn charges<'a>(&'a self, prices: &'a Prices) -> impl Iterator<Item = Charge<'a>> {
        let charge = move |model: &'a str, tokens: Tokens, fees_usd: f64| {
            let rates = prices.rates(model, self.start, tokens.prompt(), self.terms);
            let cost_usd = rates.map(|rates| rates.cost(tokens) + fees_usd);
            Charge { model, is_request: false, tokens, cost_usd }
        };
        let own = charge(&self.model, self.tokens, f64::from(self.web_searches) * WEB_SEARCH_USD);
        let inner = self.inner.iter().map(move |(model, tokens)| {
            charge(model.as_deref().unwrap_or(&self.model), *tokens, 0.0)
        });
        std::iter::once(Charge { is_request: true, ..own }).chain(inner)
    }

    /// What its miss cost over a hit.
    pub fn miss_cost(&self, prices: &Prices) -> Option<f64> {
        let rates = self.rates(prices)?;
        Some(self.miss.as_ref()?.tokens as f64 * (rates.write(self.lifetime()?) - rates.read))
    }
}

impl Chain {
    /// Its title, or failing that its id.
    pub fn name(&self) -> String {
        match &self.title {
            Some(title) => title.clone(),
            None if self.is_subagent => {
                self.file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
            }
            None => self.conversation_name().to_owned(),
        }
    }

    /// The title of the conversation that it belongs to, or failing that its id.
    pub fn conversation_name(&self) -> &str {
        let id = if self.session.is_empty() { &self.project } else { &self.session };
        self.conversation_title.as_ref().unwrap_or(id)
    }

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
        let mut last_cached: Option<usize> = None;
        let mut lifetimes = LifetimeHistory { current: Lifetime::FiveMinutes, was_one_hour: false };
        for index in 0..self.replies.len() {
            let reply = &self.replies[index];
            if let Some(previous_index) = last_cached {
                let previous = &self.replies[previous_index];
                let tokens = reply.tokens_written_again(previous);
                if tokens >= MISS_THRESHOLD {
                    let evidence = evidence(previous_index, index);
                    let difference = match evident_cause(previous, reply, &evidence, &lifetimes) {
                        Some(change) => Difference::Found(change),
                        None => compare(previous_index, index),
                    };
                    self.replies[index].miss =
                        Miss::new(tokens, difference, &evidence).map(Box::new);
                }
            }
            let reply = &self.replies[index];
            if reply.cached() > 0 {
                last_cached = Some(index);
            }
            lifetimes.update(reply);
        }
    }
}

impl Miss {
    /// `None` after a rewind, which is no miss.
    fn new(tokens: u64, difference: Difference, evidence: &Evidence) -> Option<Self> {
        let change = match difference {
            Difference::Rewound => return None,
            Difference::Found(change) => change,
            Difference::Nothing if evidence.has_requests => RequestChange::new(
                MissCause::Unknown,
                "the request extends the one before; the entry was evicted or out of reach",
            ),
            Difference::Nothing => RequestChange::new(MissCause::Unknown, "no change is recorded"),
        };
        Some(Self { tokens, change, is_inferred: !evidence.has_requests })
    }
}

/// The cache lifetimes that a chain has written with so far.
struct LifetimeHistory {
    current: Lifetime,
    was_one_hour: bool,
}

impl LifetimeHistory {
    fn update(&mut self, reply: &BilledRequest) {
        self.current = reply.lifetime().unwrap_or(self.current);
        self.was_one_hour |= self.current == Lifetime::OneHour;
    }

    fn describe_expiry(&self, idle_seconds: i64) -> String {
        let idle = SignedDuration::from_secs(idle_seconds);
        let mut detail =
            format!("idle for {idle:#}, against a lifetime of {}", self.current.name());
        if self.was_one_hour && self.current == Lifetime::FiveMinutes {
            detail += ", which had fallen from 1h";
        }
        detail
    }
}

/// The causes that need no look inside the requests. Each would have lost the cache whatever else changed.
fn evident_cause(
    previous: &BilledRequest,
    reply: &BilledRequest,
    evidence: &Evidence,
    lifetimes: &LifetimeHistory,
) -> Option<RequestChange> {
    if evidence.was_compacted {
        return Some(RequestChange::new(MissCause::Compaction, "the conversation was compacted"));
    }
    if let Some(idle) = reply.idle_since(previous)
        && idle > lifetimes.current.seconds()
    {
        return Some(RequestChange::new(MissCause::Expired, lifetimes.describe_expiry(idle)));
    }
    if canonical(&previous.model) != canonical(&reply.model) {
        let detail = format!("model changed from {} to {}", previous.model, reply.model);
        return Some(RequestChange::new(MissCause::Model, detail));
    }
    None
}
