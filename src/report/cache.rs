//! The report of `cache`: usage totals and misses.
//!
//! A column is one line in a `*_table` function, and its JSON key one field further down.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::html::{self, Step, StepMiss, Timeline};
use super::json::TokensJson;
use super::money::{cost, small_print};
use super::table::{Column, Table};
use crate::analysis::cache::CacheUsage;
use crate::analysis::fixes;
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::ledger::{CauseTotals, Ledger, PricedMiss, Totals};
use crate::cache::prices::Prices;
use crate::support::error::Result;
use crate::support::numbers::{count, percent, plural};

/// Lists the `top` most expensive misses.
pub fn text(usage: &CacheUsage<'_>, top: usize) -> String {
    let ledger = &usage.ledger;
    let mut text = format!("{}\n\n", models_table(ledger));
    if let Some(rate) = ledger.totals.hit_rate() {
        text += &format!("Hit rate {} of prompt tokens. ", percent(rate, 1.0));
    }
    text += &format!("Misses: {}.\n\n", ledger.misses.len());
    if !ledger.misses.is_empty() {
        let (shown, hidden) = ledger.misses.split_at(top.min(ledger.misses.len()));
        text += &misses_table(shown).to_string();
        if !hidden.is_empty() {
            text += &format!("\n... and {}; --top shows more", plural(hidden.len(), "cheaper one"));
        }
        text += &format!("\n\n{}\n\n", causes_table(&ledger.by_cause()));
    }
    text + &small_print(usage.prices, &ledger.unpriced_models())
}

/// What changed, for each of the `top` misses whose texts were kept.
pub fn diffs(usage: &CacheUsage<'_>, top: usize) -> Vec<String> {
    let mut diffs = Vec::new();
    for miss in usage.ledger.misses.iter().take(top) {
        if let Some(diff) = &miss.diff {
            diffs.push(format!("\n{}: {}\n{diff}", miss.session, miss.detail));
        }
    }
    diffs
}

struct ModelRow<'a> {
    name: &'a str,
    totals: &'a Totals,
}

fn models_table(ledger: &Ledger<'_>) -> Table {
    let columns: &[Column<ModelRow<'_>>] = &[
        Column::new("Model", |row| row.name.to_owned()),
        Column::new(">Requests", |row| count(row.totals.requests)),
        Column::new(">Input", |row| count(row.totals.tokens.input)),
        Column::new(">Output", |row| count(row.totals.tokens.output)),
        Column::new(">Cache read", |row| count(row.totals.tokens.cache_read)),
        Column::new(">Write 5m", |row| count(row.totals.tokens.cache_write_5m)),
        Column::new(">Write 1h", |row| count(row.totals.tokens.cache_write_1h)),
        Column::new(">Cost", |row| cost(row.totals.cost_usd)),
    ];
    let mut rows: Vec<_> =
        ledger.models.iter().map(|(name, totals)| ModelRow { name, totals }).collect();
    rows.push(ModelRow { name: "total", totals: &ledger.totals });
    Table::from_columns(columns, &rows)
}

fn misses_table(misses: &[PricedMiss<'_>]) -> Table {
    let columns: &[Column<PricedMiss<'_>>] = &[
        Column::new("Time", |miss| miss.time.map(local_time).unwrap_or_default()),
        Column::new("Conversation", |miss| miss.session.chars().take(8).collect()),
        Column::new("Cause", |miss| marked_if_inferred(miss.cause.name(), miss.is_inferred)),
        Column::new(">Written again", |miss| count(miss.tokens)),
        Column::new(">Extra cost", |miss| cost(miss.cost_usd)),
        Column::new("What changed", |miss| miss.detail.to_owned()),
    ];
    Table::from_columns(columns, misses)
}

fn causes_table(causes: &[CauseTotals]) -> Table {
    let columns: &[Column<CauseTotals>] = &[
        Column::new("Cause", |totals| totals.cause.name().into()),
        Column::new(">Misses", |totals| count(totals.misses)),
        Column::new(">Extra cost", |totals| cost(totals.cost_usd)),
        Column::new(">Of the bill", |totals| share(totals.share_of_bill)),
        Column::new("How to avoid it", |totals| fixes::for_miss(totals.cause).summary()),
    ];
    Table::from_columns(columns, causes)
}

fn share(fraction: Option<f64>) -> String {
    fraction.map_or("-".into(), |fraction| percent(fraction, 1.0))
}

fn local_time(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

fn marked_if_inferred(text: &str, is_inferred: bool) -> String {
    if is_inferred { format!("{text} (inferred)") } else { text.to_owned() }
}

#[derive(Serialize)]
struct CacheJson<'a> {
    totals: TotalsJson,
    hit_rate: Option<f64>,
    models: BTreeMap<&'a str, TotalsJson>,
    unpriced_models: Vec<&'a str>,
    misses: Vec<MissJson<'a>>,
    skipped_lines: usize,
    prices_date: &'a str,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct TotalsJson {
    requests: u64,
    #[serde(flatten)]
    tokens: TokensJson,
    cost_usd: Option<f64>,
}

#[derive(Serialize)]
struct MissJson<'a> {
    cause: &'static str,
    detail: &'a str,
    tokens: u64,
    cost_usd: Option<f64>,
    inferred: bool,
    remedy: String,
    time: Option<Timestamp>,
    model: &'a str,
    session: &'a str,
    file: &'a Path,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<&'a str>,
}

pub fn json(usage: &CacheUsage<'_>) -> impl Serialize {
    let ledger = &usage.ledger;
    CacheJson {
        totals: totals_json(&ledger.totals),
        hit_rate: ledger.totals.hit_rate(),
        models: ledger.models.iter().map(|(name, totals)| (*name, totals_json(totals))).collect(),
        unpriced_models: ledger.unpriced_models(),
        misses: ledger.misses.iter().map(miss_json).collect(),
        skipped_lines: usage.history.skipped_lines,
        prices_date: &usage.prices.date,
        warnings: &usage.history.warnings,
    }
}

fn totals_json(totals: &Totals) -> TotalsJson {
    TotalsJson {
        requests: totals.requests,
        tokens: TokensJson::new(totals.tokens),
        cost_usd: totals.cost_usd,
    }
}

fn miss_json<'a>(miss: &'a PricedMiss<'_>) -> MissJson<'a> {
    MissJson {
        cause: miss.cause.name(),
        detail: miss.detail,
        tokens: miss.tokens,
        cost_usd: miss.cost_usd,
        inferred: miss.is_inferred,
        remedy: fixes::for_miss(miss.cause).lines(),
        time: miss.time,
        model: miss.model,
        session: miss.session,
        file: miss.file,
        diff: miss.diff.as_deref(),
    }
}

/// The timeline of the newest conversation.
pub fn page(usage: &CacheUsage<'_>) -> Result<String> {
    let chains = usage.newest_conversation();
    let timelines: Vec<_> = chains.iter().map(|chain| timeline(chain, usage.prices)).collect();
    html::timeline_page("Prompt cache", &timelines)
}

fn timeline(chain: &Chain, prices: &Prices) -> Timeline {
    let title = if chain.is_subagent {
        format!("subagent {}", chain.file.file_stem().unwrap_or_default().to_string_lossy())
    } else {
        chain.session.clone()
    };
    Timeline { title, steps: chain.counted().map(|request| step(request, prices)).collect() }
}

fn step(request: &BilledRequest, prices: &Prices) -> Step {
    Step {
        time: request.start.map(|time| time.to_string()).unwrap_or_default(),
        model: request.model.to_string(),
        read: request.tokens.cache_read,
        written: request.tokens.written(),
        input: request.tokens.input,
        output: request.tokens.output,
        cost_usd: request.charges(prices).map(|charge| charge.cost_usd).sum(),
        miss: request.miss.as_ref().map(|miss| StepMiss {
            cause: miss.change.cause.name().into(),
            detail: marked_if_inferred(&miss.change.detail, miss.is_inferred),
            tokens: miss.tokens,
            cost_usd: request.miss_cost(prices),
            remedy: fixes::for_miss(miss.change.cause).summary(),
        }),
    }
}
