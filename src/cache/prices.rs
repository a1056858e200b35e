//! List prices: `data/prices.toml`, and the user's own on top.

use jiff::Timestamp;

use super::model_name;
use crate::policy::prices::{self, Price, PriceTable, canonical};
use crate::request::prefix::Lifetime;
use crate::request::usage::{Terms, Tokens};
use crate::support::error::Result;

pub const WEB_SEARCH_USD: f64 = 0.01;
const US_ONLY_MULTIPLIER: f64 = 1.1;
const BATCH_MULTIPLIER: f64 = 0.5;

/// USD for one token of each kind.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    pub input: f64,
    pub output: f64,
    pub read: f64,
    write_5m: f64,
    write_1h: f64,
}

impl Rates {
    /// The proportions of most of Anthropic's models.
    pub fn in_usual_proportions(input: f64) -> Self {
        Self {
            input,
            output: 5.0 * input,
            read: input / 10.0,
            write_5m: 1.25 * input,
            write_1h: 2.0 * input,
        }
    }

    pub fn write(self, lifetime: Lifetime) -> f64 {
        if lifetime == Lifetime::OneHour { self.write_1h } else { self.write_5m }
    }

    pub fn cost(self, tokens: Tokens) -> f64 {
        tokens.input as f64 * self.input
            + tokens.output as f64 * self.output
            + tokens.cache_read as f64 * self.read
            + tokens.cache_write_5m as f64 * self.write_5m
            + tokens.cache_write_1h as f64 * self.write_1h
    }
}

pub struct Prices {
    pub date: String,
    table: PriceTable,
    /// The standard names of the models that the user has priced.
    own: Vec<String>,
}

impl Prices {
    pub fn new(own: &PriceTable) -> Result<Self> {
        let shipped = prices::shipped()?;
        let mut table = shipped.prices.clone();
        for (model, own_price) in own {
            let standard = model_name::standard(model);
            let price = own_price.or(shipped.prices.get(&standard).copied().unwrap_or_default());
            table.insert(model.clone(), price);
            // The user's price holds for every spelling that has none of its own.
            if !own.contains_key(&standard) {
                table.insert(standard, price);
            }
        }
        let own = own.keys().map(|model| model_name::standard(model)).collect();
        Ok(Self { date: shipped.date, table, own })
    }

    fn is_own(&self, model: &str) -> bool {
        self.own.contains(&model_name::standard(model))
    }

    fn price(&self, model: &str) -> Option<&Price> {
        let table = &self.table;
        table
            .get(model)
            .or_else(|| table.get(&canonical(model)))
            .or_else(|| table.get(&model_name::standard(model)))
    }

    /// An alias such as `opus` becomes the newest model of its family.
    pub fn resolve<'a>(&'a self, model: &'a str) -> &'a str {
        let models = self.table.keys().map(String::as_str);
        model_name::newest_of_family(&canonical(model), models).unwrap_or(model)
    }

    /// By the price of input. A model without one counts as its family's newest, or else as equal.
    pub fn is_dearer(&self, model: &str, other: &str) -> bool {
        let of_family = |model| self.price(self.resolve(model_name::family(model)?));
        let input = |model| self.price(self.resolve(model)).or_else(|| of_family(model))?.input;
        input(model).zip(input(other)).is_some_and(|(own, others)| own > others)
    }

    /// `None` for a model without a price.
    pub fn rates(
        &self,
        model: &str,
        time: Option<Timestamp>,
        prompt_tokens: u64,
        terms: Terms,
    ) -> Option<Rates> {
        let price = self.price(model)?;
        let input = price.input?;
        let usual = Rates::in_usual_proportions(input);
        let is_regional = model_name::has_regional_price(model) && !self.is_own(model);
        let terms = Terms { is_us_only: terms.is_us_only || is_regional, ..terms };
        let per_token = multiplier(price, prompt_tokens, terms) / 1e6;
        Some(Rates {
            input: input * per_token,
            output: price.output? * per_token,
            read: cache_read_price(price, time).unwrap_or(usual.read) * per_token,
            write_5m: price.cache_write_5m.unwrap_or(usual.write_5m) * per_token,
            write_1h: price.cache_write_1h.unwrap_or(usual.write_1h) * per_token,
        })
    }
}

/// What applies to every token of a request.
fn multiplier(price: &Price, prompt_tokens: u64, terms: Terms) -> f64 {
    let mut multiplier = 1.0;
    if terms.is_fast {
        multiplier *= price.fast_multiplier.unwrap_or(1.0);
    }
    if price.long_from.is_some_and(|limit| prompt_tokens as f64 > limit) {
        multiplier *= price.long_multiplier.unwrap_or(1.0);
    }
    if terms.is_us_only {
        multiplier *= US_ONLY_MULTIPLIER;
    }
    if terms.is_batch {
        multiplier *= BATCH_MULTIPLIER;
    }
    multiplier
}

fn cache_read_price(price: &Price, time: Option<Timestamp>) -> Option<f64> {
    let is_earlier = time.zip(price.earlier_until).is_some_and(|(time, until)| time < until);
    if is_earlier { price.earlier_cache_read.or(price.cache_read) } else { price.cache_read }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::config::Config;

    #[test]
    fn tiers_dates_fast_mode_and_own_prices_apply() {
        let own = Config::parse(
            "[prices]\nacme = { input = 1, output = 2 }\nclaude-opus-5.cache_read = 0.01",
        )
        .unwrap();
        let prices = Prices::new(&own.prices).unwrap();
        let read = |model, day: &str, prompt, is_fast| {
            let rates = prices.rates(
                model,
                format!("{day}T00:00Z").parse().ok(),
                prompt,
                Terms { is_fast, ..Terms::default() },
            );
            rates.map(|rates| (rates.read * 1e9).round() / 1e3)
        };
        assert_eq!(read("claude-haiku-5-5", "", 100_000, false), Some(0.01));
        assert_eq!(read("claude-haiku-5-5", "", 100_001, false), Some(0.05));
        assert_eq!(read("claude-sonnet-5-5", "2026-10-06", 1, false), Some(0.2));
        assert_eq!(read("claude-sonnet-5-5[1m]", "2026-10-07", 1, false), Some(0.1));
        assert_eq!(read("claude-opus-5-5", "", 1, true), Some(0.4));
        for (model, price) in [
            ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.33),
            ("arn:aws:bedrock:x:1:p/eu.anthropic.claude-sonnet-4-6", 0.33),
            ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.3),
            ("us.anthropic.claude-sonnet-4-20250514-v1:0", 0.3),
            ("us.anthropic.claude-opus-5", 0.01),
        ] {
            assert_eq!(read(model, "", 1, false), Some(price), "{model}");
        }
        assert_eq!(
            [read("acme", "", 1, false), read("claude-opus-5", "", 1, false)],
            [Some(0.1), Some(0.01)]
        );
        assert_eq!(read("claude-opus-5-9", "", 1, false), None);
    }
}
