//! Prices as `data/prices.toml` and `trimtab.toml` write them.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::support::error::Result;
use crate::support::toml_source::{Item, Source};

const KEYS: [&str; 10] = [
    "input",
    "output",
    "cache_read",
    "cache_write_5m",
    "cache_write_1h",
    "fast_multiplier",
    "long_from",
    "long_multiplier",
    "earlier_cache_read",
    "earlier_until",
];

/// One model's entry. A key that the user leaves out keeps its shipped value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Price {
    pub amounts: BTreeMap<&'static str, f64>,
    pub earlier_until: Option<Timestamp>,
}

pub type PriceTable = BTreeMap<String, Price>;

/// The API's own name for a model: no provider prefix, date, revision or `[1m]`.
pub fn canonical(model: &str) -> String {
    let model = model.trim().to_lowercase();
    let name = &model[model.rfind("claude-").unwrap_or(0)..];
    let name = name.split(['[', '@']).next().unwrap_or_default();
    let name = name
        .split_once("-v1")
        .or_else(|| name.split_once("-v2:"))
        .filter(|_| name.starts_with("claude-"))
        .map_or(name, |(name, _)| name);
    let is_date = |last: &str| last.len() == 8 && last.bytes().all(|byte| byte.is_ascii_digit());
    name.rsplit_once('-')
        .filter(|(_, last)| is_date(last))
        .map_or(name, |(name, _)| name)
        .to_owned()
}

pub fn parse<'a>(source: Source<'a>, models: &Item<'a>) -> Result<PriceTable> {
    let price = |fields: &Item<'a>| {
        let mut price = Price::default();
        for (key, item) in source.fields(fields)? {
            match source.key(key, &KEYS)? {
                "earlier_until" => {
                    let day = format!("{}T00:00Z", source.text(item)?).parse();
                    price.earlier_until = Some(
                        day.map_err(|_| source.expected(item, "a date such as \"2026-10-07\""))?,
                    );
                }
                key => _ = price.amounts.insert(key, source.amount(item)?),
            }
        }
        Ok::<_, crate::support::error::Failure>(price)
    };
    source
        .table_by(models, canonical)?
        .iter()
        .map(|(model, fields)| Ok((canonical(model.get_ref()), price(fields)?)))
        .collect()
}
