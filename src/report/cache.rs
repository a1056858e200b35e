//! Usage totals and misses, and the advice, as text.

use std::collections::BTreeMap;

use super::html::{Step, StepMiss, Timeline};
use super::table::Table;
use crate::analysis::advise::Advice;
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::ledger::Ledger;
use crate::cache::prices::Prices;
use crate::support::numbers::{count, percent};

pub fn money(usd: Option<f64>) -> String {
    match usd {
        None => "unpriced".into(),
        Some(usd) if usd > 0.0 && usd < 0.1 => format!("${usd:.4}"),
        Some(usd) => format!("${usd:.2}"),
    }
}

fn small_print(prices: &Prices, unpriced: &[impl AsRef<str>]) -> String {
    let mut text = format!(
        "Costs are list prices as of {}. On a subscription they are only an equivalent.\n",
        prices.date
    );
    for model in unpriced {
        let key = serde_json::Value::from(model.as_ref());
        text += &format!(
            "{key} is unpriced, and in no sum. Add to trimtab.toml: [prices.{key}] with input, output and cache_read, in USD for a million tokens.\n"
        );
    }
    text
}

pub fn describe(ledger: &Ledger<'_>, prices: &Prices, top: usize) -> String {
    let mut totals = Table::new(&[
        "Model",
        ">Requests",
        ">Input",
        ">Output",
        ">Cache read",
        ">Write 5m",
        ">Write 1h",
        ">Cost",
    ]);
    for (model, sums) in ledger.models.iter().chain([(&"total", &ledger.totals)]) {
        let tokens = sums.tokens;
        let counts = [
            sums.requests,
            tokens.input,
            tokens.output,
            tokens.cache_read,
            tokens.cache_write_5m,
            tokens.cache_write_1h,
        ];
        totals.row(
            [(*model).to_owned()]
                .into_iter()
                .chain(counts.map(count))
                .chain([money(sums.cost_usd)]),
        );
    }
    let hit_rate =
        percent(ledger.totals.tokens.cache_read as f64, ledger.totals.tokens.prompt() as f64);
    let mut text = format!(
        "{totals}\n\nHit rate {hit_rate} of prompt tokens. Misses: {}.\n\n",
        ledger.misses.len()
    );

    let mut by_cause = BTreeMap::new();
    for miss in &ledger.misses {
        let (misses, cost): &mut (usize, Option<f64>) = by_cause.entry(miss.cause).or_default();
        *misses += 1;
        *cost = miss.cost_usd.map(|usd| usd + cost.unwrap_or(0.0)).or(*cost);
    }
    if !by_cause.is_empty() {
        let mut misses = Table::new(&[
            "Time",
            "Conversation",
            "Cause",
            ">Written again",
            ">Extra cost",
            "What changed",
        ]);
        let zone = jiff::tz::TimeZone::system();
        for miss in ledger.misses.iter().take(top) {
            let time = miss.time.map_or(String::new(), |time| {
                time.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M").to_string()
            });
            let cause =
                miss.cause.name().to_owned() + if miss.inferred { " (inferred)" } else { "" };
            misses.row([
                time,
                miss.session.chars().take(8).collect(),
                cause,
                count(miss.tokens),
                money(miss.cost_usd),
                miss.detail.into(),
            ]);
        }
        let mut causes =
            Table::new(&["Cause", ">Misses", ">Extra cost", ">Of the bill", "How to avoid it"]);
        for (cause, (misses, cost)) in by_cause {
            let share = percent(
                cost.unwrap_or(0.0),
                ledger.totals.cost_usd.filter(|_| cost.is_some()).unwrap_or(0.0),
            );
            causes.row([
                cause.name().into(),
                count(misses),
                money(cost),
                share,
                cause.remedy().into(),
            ]);
        }
        let more = if ledger.misses.len() > top {
            format!("\n... and {} cheaper ones; --top shows more", ledger.misses.len() - top)
        } else {
            String::new()
        };
        text += &format!("{misses}{more}\n\n{causes}\n\n");
    }
    text + &small_print(prices, &ledger.unpriced_models)
}

pub fn timeline(chain: &Chain, prices: &Prices) -> Timeline {
    let step = |reply: &BilledRequest| Step {
        time: reply.start.map(|time| time.to_string()).unwrap_or_default(),
        model: reply.model.to_string(),
        read: reply.tokens.cache_read,
        written: reply.tokens.written(),
        input: reply.tokens.input,
        output: reply.tokens.output,
        cost_usd: reply.charges(prices).map(|charge| charge.cost_usd).sum(),
        miss: reply.miss.as_ref().map(|miss| StepMiss {
            cause: miss.change.cause.name().into(),
            detail: miss.change.detail.clone() + if miss.is_inferred { " (inferred)" } else { "" },
            tokens: miss.tokens,
            cost_usd: reply.miss_cost(prices),
            remedy: miss.change.cause.remedy().into(),
        }),
    };
    let name = chain.file.file_stem().unwrap_or_default().to_string_lossy();
    Timeline {
        title: if chain.is_subagent { format!("subagent {name}") } else { chain.session.clone() },
        steps: chain.counted().map(step).collect(),
    }
}

pub fn describe_advice(advice: &Advice, prices: &Prices) -> String {
    let mut text = format!(
        "{} conversations, {} requests, {} in all.\n",
        count(advice.conversations),
        count(advice.requests),
        money(advice.bill_usd)
    );
    if advice.is_too_short {
        text += "This history is too short to judge: that takes 5 conversations and 50 requests.\n";
    }
    for (rank, suggestion) in (1..).zip(&advice.suggestions) {
        let (saving, share) = (money(Some(suggestion.saving_usd)), percent(suggestion.share, 1.0));
        text += &format!(
            "\n{rank}. {}: would have saved {saving}, {share} of the bill\n   Assumes: {}.\n",
            suggestion.change, suggestion.assumes
        );
        text += &format!(
            "   In {}:\n       {}\n",
            suggestion.paste_into,
            suggestion.lines.replace('\n', "\n       ")
        );
    }
    text += if advice.suggestions.is_empty() {
        "\nNo change would have saved anything that can be priced.\n\n"
    } else {
        "\nThe savings overlap, so they do not add up.\n\n"
    };
    for replay in &advice.lifetimes {
        let [short, long] = [replay.at_5m_usd, replay.at_1h_usd].map(|usd| money(Some(usd)));
        text += &format!(
            "Cache lifetime, {}: {short} at 5m and {long} at 1h, so use {}.\n",
            replay.chains,
            replay.advised.name()
        );
    }
    text + &small_print(prices, &advice.unpriced_models)
}
