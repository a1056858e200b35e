//! List prices: `data/prices.toml`, and the user's own on top.

use jiff::Timestamp;

use crate::policy::prices::{self, PriceTable, canonical};
use crate::request::prefix::Lifetime;
use crate::request::usage::{Terms, Tokens};
use crate::support::error::Result;

pub const WEB_SEARCH_USD: f64 = 0.01;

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
    pub fn write(self, lifetime: Lifetime) -> f64 {
        if lifetime == Lifetime::OneHour { self.write_1h } else { self.write_5m }
    }

    pub fn cost(self, tokens: Tokens) -> f64 {
        let Tokens { input, output, cache_read, cache_write_5m, cache_write_1h } = tokens;
        let priced = [
            (input, self.input),
            (output, self.output),
            (cache_read, self.read),
            (cache_write_5m, self.write_5m),
            (cache_write_1h, self.write_1h),
        ];
        priced.into_iter().map(|(count, rate)| count as f64 * rate).sum()
    }
}

pub struct Prices {
    pub date: String,
    table: PriceTable,
}

impl Prices {
    pub fn new(own: &PriceTable) -> Result<Self> {
        let shipped = prices::shipped()?;
        let mut table = shipped.prices;
        for (model, own_price) in own {
            let price = table.entry(model.clone()).or_default();
            *price = own_price.or(*price);
        }
        Ok(Self { date: shipped.date, table })
    }

    /// `None` for a model without a price.
    pub fn rates(
        &self,
        model: &str,
        at: Option<Timestamp>,
        prompt: u64,
        terms: Terms,
    ) -> Option<Rates> {
        let price = self.table.get(model).or_else(|| self.table.get(&canonical(model)))?;
        let is_long = price.long_from.is_some_and(|from| prompt as f64 > from);
        let factors = [
            price.fast_multiplier.filter(|_| terms.is_fast),
            price.long_multiplier.filter(|_| is_long),
            terms.is_us_only.then_some(1.1),
            terms.is_batch.then_some(0.5),
        ];
        let per_token = factors.into_iter().flatten().product::<f64>() / 1e6;
        let is_earlier = at.zip(price.earlier_until).is_some_and(|(at, until)| at < until);
        let input = price.input?;
        Some(Rates {
            input: input * per_token,
            output: price.output? * per_token,
            read: price
                .earlier_cache_read
                .filter(|_| is_earlier)
                .or(price.cache_read)
                .unwrap_or(input / 10.0)
                * per_token,
            write_5m: price.cache_write_5m.unwrap_or(1.25 * input) * per_token,
            write_1h: price.cache_write_1h.unwrap_or(2.0 * input) * per_token,
        })
    }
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
        assert_eq!(read("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "", 1, false), Some(0.3));
        assert_eq!(
            [read("acme", "", 1, false), read("claude-opus-5", "", 1, false)],
            [Some(0.1), Some(0.01)]
        );
        assert_eq!(read("claude-opus-5-9", "", 1, false), None);
    }
}
