//! Claude Code's own count of what a conversation has used, and of what that cost.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::model_name;
use super::prices::Rates;
use crate::request::usage::Tokens;

#[derive(Debug, Default)]
pub struct HostCount {
    /// When counting began, which a fork has in common with its original.
    pub began: Option<u64>,
    /// The last time in the transcript before it.
    pub time: Option<Timestamp>,
    /// How many of the chain's replies stand before it.
    pub replies_before: usize,
    pub cost_usd: f64,
    pub models: Vec<ModelCount>,
    /// Whether Claude Code met a model that it has no price for, and used another's.
    pub has_guessed_price: bool,
}

#[derive(Debug)]
pub struct ModelCount {
    pub model: String,
    pub used: Used,
    /// Older versions count the writes of both lifetimes together.
    pub has_lifetimes: bool,
    pub cost_usd: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Used {
    pub input: u64,
    pub output: u64,
    pub read: u64,
    pub written: u64,
    /// A part of `written`.
    pub written_1h: u64,
    pub web_searches: u64,
}

/// Rates at which each model's tokens come to what Claude Code charged for them.
#[derive(Debug)]
pub struct HostPrices {
    /// By the standard name of each model.
    pub(super) rates: BTreeMap<String, Rates>,
    pub has_guessed_price: bool,
}

impl HostPrices {
    pub fn rates(&self, model: &str) -> Option<Rates> {
        self.rates.get(&model_name::standard(model)).copied()
    }
}

impl Used {
    pub(super) fn new(tokens: Tokens, web_searches: u32) -> Self {
        Self {
            input: tokens.input,
            output: tokens.output,
            read: tokens.cache_read,
            written: tokens.written(),
            written_1h: tokens.cache_write_1h,
            web_searches: web_searches.into(),
        }
    }

    pub(super) fn tokens(self) -> Tokens {
        let one_hour = self.written_1h.min(self.written);
        Tokens {
            input: self.input,
            output: self.output,
            cache_read: self.read,
            cache_write_5m: self.written - one_hour,
            cache_write_1h: one_hour,
        }
    }

    pub(super) fn combine(self, other: Self, with: fn(u64, u64) -> u64) -> Self {
        Self {
            input: with(self.input, other.input),
            output: with(self.output, other.output),
            read: with(self.read, other.read),
            written: with(self.written, other.written),
            written_1h: with(self.written_1h, other.written_1h),
            web_searches: with(self.web_searches, other.web_searches),
        }
    }

    pub(super) fn is_nothing(self) -> bool {
        self.tokens() == Tokens::default() && self.web_searches == 0
    }
}

impl HostCount {
    /// One entry for each model, which Claude Code can count under several names, such as with `[1m]`.
    pub(super) fn by_model(&self) -> Vec<ModelCount> {
        let mut models: BTreeMap<String, ModelCount> = BTreeMap::new();
        for count in &self.models {
            let model = count.model.trim_end_matches("[1m]").to_owned();
            let empty = ModelCount { model, used: Used::default(), cost_usd: 0.0, ..*count };
            let merged = models.entry(model_name::standard(&count.model)).or_insert(empty);
            merged.used = merged.used.combine(count.used, u64::saturating_add);
            merged.cost_usd += count.cost_usd;
        }
        models.into_values().collect()
    }
}
