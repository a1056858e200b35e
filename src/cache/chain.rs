//! A cache chain: the requests of one conversation or one subagent, each building on the last.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::cause::RequestChange;
use super::host_count::{HostCount, HostPrices};
use super::prices::{Prices, Rates, WEB_SEARCH_USD};
use super::reply_id::ReplyId;
use super::timeline::Timeline;
use crate::request::origin::Mode;
use crate::request::prefix::Lifetime;
use crate::request::usage::{BilledCall, CallKind, Terms, Tokens, Usage};

/// One billed request.
#[derive(Clone, Debug, Default)]
pub struct BilledRequest {
    pub id: ReplyId,
    /// When the request began, which is when the cache's clock starts.
    pub start: Option<Timestamp>,
    pub model: Arc<str>,
    /// Those of the model's last pass over the conversation, so their prompt is the context's size.
    pub tokens: Tokens,
    pub terms: Terms,
    pub web_searches: u32,
    /// An estimate of the output that its rows show, which leaves out the thinking.
    pub shown_output_tokens: f32,
    /// The next request brought the result of a call.
    pub has_calls: bool,
    /// All else that was billed within the request.
    pub inner: Box<[BilledCall]>,
    /// What Claude Code charged in this conversation, for a model that has no price of ours.
    pub host_prices: Option<Arc<HostPrices>>,
    /// Stands for any number of calls that only Claude Code's own count shows.
    pub is_unlisted: bool,
    pub is_ping: bool,
    /// Counted in another file, or outside the filter, so it only links its neighbours.
    pub is_uncounted: bool,
    pub miss: Option<Box<Miss>>,
}

/// What one model was paid within a request.
pub struct Charge<'a> {
    pub model: &'a str,
    /// True for one charge of each request.
    pub is_request: bool,
    pub tokens: Tokens,
    /// `None` for a model without a price.
    pub cost_usd: Option<f64>,
    pub is_priced_by_host: bool,
}

#[derive(Clone, Debug)]
pub struct Miss {
    pub tokens: u64,
    pub change: RequestChange,
    /// True when the cause comes neither from the requests nor from the API.
    pub is_inferred: bool,
}

#[derive(Debug, Default)]
pub struct Chain {
    pub file: PathBuf,
    pub session: String,
    pub is_subagent: bool,
    /// It is known from the progress rows of its conversation, and may have a file of its own too.
    pub is_repeated: bool,
    /// It holds only calls that Claude Code made for itself, such as for a summary.
    pub is_side: bool,
    /// Those calls were for prompt suggestions.
    pub is_for_suggestions: bool,
    /// It is a subagent that is no fork, and for which no model is known to have been named.
    pub may_have_inherited_model: bool,
    /// When the user typed a prompt, oldest first. Only a detailed history has these.
    pub typed_at: Vec<Timestamp>,
    /// Such as `Explore`, where that is recorded.
    pub agent_type: Option<String>,
    /// `None` where that is not recorded.
    pub mode: Option<Mode>,
    /// Some request had more than medium effort.
    pub has_high_effort: bool,
    /// The conversation's title or first prompt, or the description of a subagent.
    pub title: Option<String>,
    pub conversation_title: Option<String>,
    /// The working folder in which it began.
    pub folder: Option<String>,
    /// The folder of the conversation's repository, or the nearest thing to it that is known.
    pub project: String,
    /// Can be empty, if there are unlisted calls.
    pub replies: Vec<BilledRequest>,
    pub timeline: Timeline,
    /// What keep-warm sent, oldest first.
    pub pings: Vec<BilledRequest>,
    /// What Claude Code counted for the conversation beyond its replies, pings and subagents.
    pub unlisted: Vec<BilledRequest>,
    /// Claude Code's own count each time that it wrote one down, oldest first.
    pub host_counts: Vec<HostCount>,
    /// Claude Code's own total for the conversation, if it covers just what is counted here.
    pub host_cost_usd: Option<f64>,
}

impl BilledRequest {
    pub fn new(model: Arc<str>, start: Option<Timestamp>, usage: &Usage) -> Self {
        let bill = usage.bill();
        Self {
            model,
            start,
            tokens: bill.last_pass,
            terms: usage.terms(),
            web_searches: usage.web_searches(),
            inner: bill.other_calls.into(),
            ..Self::default()
        }
    }

    /// Rows of one reply repeat its usage. The early ones may hold only part of the output, and
    /// only the first of several passes.
    pub fn absorb(&mut self, other: &Self) {
        if other.inner.len() > self.inner.len() {
            self.tokens = other.tokens;
            self.inner.clone_from(&other.inner);
        } else if other.inner.len() == self.inner.len() {
            self.tokens = self.tokens.largest(other.tokens);
            for (call, again) in self.inner.iter_mut().zip(&other.inner) {
                call.tokens = call.tokens.largest(again.tokens);
            }
        }
        self.web_searches = self.web_searches.max(other.web_searches);
        if other.terms != Terms::default() {
            self.terms = other.terms;
        }
    }

    /// The pass that found the cache as the request before had left it.
    pub fn first_pass(&self) -> Tokens {
        let earlier = self.inner.iter().find(|call| call.kind == CallKind::Pass);
        earlier.map_or(self.tokens, |call| call.tokens)
    }

    /// The tokens that the cache held after this request.
    pub fn cached(&self) -> u64 {
        self.tokens.cache_read + self.tokens.written()
    }

    /// The lifetime of what it wrote. The API adds short entries of its own, so the larger share decides.
    pub fn lifetime(&self) -> Option<Lifetime> {
        let tokens = self.first_pass();
        if tokens.written() == 0 {
            None
        } else if tokens.cache_write_1h >= tokens.cache_write_5m {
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
        self.rates_at(self.tokens.prompt(), prices)
    }

    /// The rates that it would have had with a prompt of this many tokens.
    pub fn rates_at(&self, prompt: u64, prices: &Prices) -> Option<Rates> {
        let listed = prices.rates(&self.model, self.start, prompt, self.terms);
        listed.or_else(|| self.host_rates(&self.model))
    }

    fn host_rates(&self, model: &str) -> Option<Rates> {
        self.host_prices.as_ref()?.rates(model)
    }

    /// What was paid for the request itself, and then for each call made inside it.
    pub fn charges<'a>(&'a self, prices: &'a Prices) -> impl Iterator<Item = Charge<'a>> {
        let mut own = self.charge(&self.model, self.tokens, self.terms, prices);
        own.is_request = !self.is_unlisted;
        own.cost_usd = own.cost_usd.map(|usd| usd + f64::from(self.web_searches) * WEB_SEARCH_USD);
        let inner = self.inner.iter().map(|call| {
            // Fast mode is for the conversation's own model.
            let is_fast = self.terms.is_fast && call.kind != CallKind::Advisor;
            self.charge(self.model_of(call), call.tokens, Terms { is_fast, ..self.terms }, prices)
        });
        std::iter::once(own).chain(inner)
    }

    /// For the priced models.
    pub fn cost_usd(&self, prices: &Prices) -> f64 {
        self.charges(prices).filter_map(|charge| charge.cost_usd).sum()
    }

    pub fn model_of<'a>(&'a self, call: &'a BilledCall) -> &'a str {
        call.model.as_deref().unwrap_or(&self.model)
    }

    fn charge<'a>(
        &self,
        model: &'a str,
        tokens: Tokens,
        terms: Terms,
        prices: &Prices,
    ) -> Charge<'a> {
        // A sum of many calls says nothing about the length of any one prompt.
        let prompt = if self.is_unlisted { 0 } else { tokens.prompt() };
        let listed = prices.rates(model, self.start, prompt, terms);
        let rates = listed.or_else(|| self.host_rates(model));
        Charge {
            model,
            is_request: false,
            tokens,
            cost_usd: rates.map(|rates| rates.cost(tokens)),
            is_priced_by_host: listed.is_none() && rates.is_some(),
        }
    }

    /// What its miss cost over a hit.
    pub fn miss_cost(&self, prices: &Prices) -> Option<f64> {
        let miss = self.miss.as_ref()?;
        let rates = self.rates_at(self.first_pass().prompt(), prices)?;
        Some(miss.tokens as f64 * (rates.write(self.lifetime()?) - rates.read))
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

    /// The replies that count here.
    pub fn counted(&self) -> impl Iterator<Item = &BilledRequest> {
        self.replies.iter().filter(|reply| !reply.is_uncounted)
    }

    pub fn counted_pings(&self) -> impl Iterator<Item = &BilledRequest> {
        self.pings.iter().filter(|ping| !ping.is_uncounted)
    }

    /// The replies, pings and unlisted calls, whether they count or not.
    pub fn all(&self) -> impl Iterator<Item = &BilledRequest> {
        self.replies.iter().chain(&self.pings).chain(&self.unlisted)
    }

    /// In the order of [`Self::all`].
    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut BilledRequest> {
        self.replies.iter_mut().chain(&mut self.pings).chain(&mut self.unlisted)
    }

    /// All that it adds to the bill: its replies, then its pings and the unlisted calls.
    pub fn billed(&self) -> impl Iterator<Item = &BilledRequest> {
        let unlisted = self.unlisted.iter().filter(|calls| !calls.is_uncounted);
        self.counted().chain(self.counted_pings()).chain(unlisted)
    }
}
