//! Prices as `data/prices.toml` and `trimtab.toml` write them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::de::{Error, Unexpected};
use serde::{Deserialize, Deserializer};

use crate::support::error::Failure;
use crate::support::format::Format;
use crate::support::toml_source::TomlFile;

/// One model's entry, in USD for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Price {
    pub input: Option<f64>,
    pub output: Option<f64>,
    pub cache_read: Option<f64>,
    pub cache_write_5m: Option<f64>,
    pub cache_write_1h: Option<f64>,
    pub fast_multiplier: Option<f64>,
    /// A prompt of more tokens than this costs `long_multiplier` times as much.
    pub long_from: Option<f64>,
    pub long_multiplier: Option<f64>,
    /// What a cache read cost before `earlier_until`.
    pub earlier_cache_read: Option<f64>,
    #[serde(deserialize_with = "read_day")]
    pub earlier_until: Option<Timestamp>,
}

impl Price {
    /// Fills in what the user left out from the shipped price.
    #[must_use]
    pub fn or(self, mut shipped: Self) -> Self {
        // A write is priced as a multiple of the input, so the shipped ones would no longer fit.
        if self.input.is_some() {
            shipped.cache_write_5m = None;
            shipped.cache_write_1h = None;
        }
        if self.cache_read.is_some() {
            shipped.earlier_cache_read = None;
        }
        Self {
            input: self.input.or(shipped.input),
            output: self.output.or(shipped.output),
            cache_read: self.cache_read.or(shipped.cache_read),
            cache_write_5m: self.cache_write_5m.or(shipped.cache_write_5m),
            cache_write_1h: self.cache_write_1h.or(shipped.cache_write_1h),
            fast_multiplier: self.fast_multiplier.or(shipped.fast_multiplier),
            long_from: self.long_from.or(shipped.long_from),
            long_multiplier: self.long_multiplier.or(shipped.long_multiplier),
            earlier_cache_read: self.earlier_cache_read.or(shipped.earlier_cache_read),
            earlier_until: self.earlier_until.or(shipped.earlier_until),
        }
    }
}

/// By canonical model name.
pub type PriceTable = BTreeMap<String, Price>;

/// `data/prices.toml`.
#[derive(Deserialize)]
pub struct ListPrices {
    pub date: String,
    #[serde(deserialize_with = "read_table")]
    pub prices: PriceTable,
}

pub fn shipped() -> Result<ListPrices, Failure> {
    let file = TomlFile::parse(include_str!("../../data/prices.toml"), Format::Prices)?;
    require_distinct_models(&file)?;
    file.read()
}

/// The API's own name for a model: no provider prefix, date, revision or `[1m]`.
pub fn canonical(model: &str) -> String {
    let model = model.trim().to_lowercase();
    let mut name = &model[model.rfind("claude-").unwrap_or(0)..];
    if let Some(suffix_start) = name.find(['[', '@']) {
        name = &name[..suffix_start];
    }
    if name.starts_with("claude-")
        && let Some(revision_start) = name.find("-v1").or_else(|| name.find("-v2:"))
    {
        name = &name[..revision_start];
    }
    if let Some((undated, last_word)) = name.rsplit_once('-')
        && last_word.len() == 8
        && last_word.bytes().all(|byte| byte.is_ascii_digit())
    {
        name = undated;
    }
    name.to_owned()
}

pub(super) fn require_distinct_models(file: &TomlFile<'_>) -> Result<(), Failure> {
    file.require_distinct_keys("prices", |model| Some(canonical(model)))
}

pub(super) fn read_table<'de, D: Deserializer<'de>>(reader: D) -> Result<PriceTable, D::Error> {
    let as_typed = PriceTable::deserialize(reader)?;
    Ok(as_typed.into_iter().map(|(model, price)| (canonical(&model), price)).collect())
}

fn read_day<'de, D: Deserializer<'de>>(reader: D) -> Result<Option<Timestamp>, D::Error> {
    let day = String::deserialize(reader)?;
    match format!("{day}T00:00Z").parse() {
        Ok(midnight) => Ok(Some(midnight)),
        Err(_) => {
            Err(Error::invalid_value(Unexpected::Str(&day), &"a date such as \"2026-10-07\""))
        }
    }
}
