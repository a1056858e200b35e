//! The report of `savings`: by cause and by day.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use serde::Serialize;

use super::money::{dollars, share_of_week, small_print};
use super::table::{Column, Table};
use crate::analysis::savings::Savings;
use crate::analysis::savings::tally::{SavingCause, Tally};
use crate::cache::groups::UNDATED;
use crate::cache::limits::WeeklyRate;
use crate::cache::prices::Prices;
use crate::support::numbers::{count, percent, plural};

pub fn text(savings: &Savings, prices: &Prices) -> String {
    let total = &savings.total;
    let mut text = format!(
        "{}, {}, {} in all.\n",
        plural(savings.conversations, "conversation"),
        plural(total.requests, "request"),
        dollars(total.bill_usd)
    );
    if savings.conversations > savings.unrecorded_conversations || savings.pings > 0 {
        text += &format!("{}\n\n{}\n\n{}\n", headline(savings), causes(total), days(savings));
    }
    text.push('\n');
    for note in notes(savings) {
        text += &format!("{note}\n");
    }
    text + &small_print(prices, &Vec::from_iter(&savings.unpriced_models))
}

fn headline(savings: &Savings) -> String {
    let total = &savings.total;
    let saved = total.saved_usd();
    let of_week =
        savings.weekly_rate.map(|it| format!("\nThat is {}.", share_of_week(saved.abs(), it)));
    format!(
        "trimtab {} {}, which is {} of the {} that you would have paid without it.{}",
        if saved < 0.0 { "has cost you" } else { "saved" },
        dollars(saved.abs()),
        percent(saved.abs(), total.stock_bill_usd()),
        dollars(total.stock_bill_usd()),
        of_week.unwrap_or_default()
    )
}

fn signed(usd: f64) -> String {
    let sign = if usd < 0.0 { "-" } else { "" };
    format!("{sign}{}", dollars(usd.abs()))
}

/// In words, and as a JSON key.
fn names(cause: SavingCause) -> (&'static str, &'static str) {
    match cause {
        SavingCause::Trim => ("The trim", "trim"),
        SavingCause::OwnRules => ("Your own rules", "own_rules"),
        SavingCause::References => ("References, less reading them", "references"),
        SavingCause::KeepWarm => ("Keep-warm", "keep_warm"),
        SavingCause::Loading => ("Loading deferred tools", "deferred_tools"),
        SavingCause::Postponed => ("Postponed text", "postponed_text"),
        SavingCause::Notes => ("Handoffs and subagents' notes", "notes"),
        SavingCause::Pings => ("Pings", "pings"),
    }
}

fn causes(total: &Tally) -> Table {
    let mut table = Table::new(&["Cause", ">Saved", ">Share"]);
    let mut add = |name: &str, usd: f64| {
        table.row([name.to_owned(), signed(usd), percent(usd, total.stock_bill_usd())]);
    };
    for cause in SavingCause::GAINS.into_iter().chain(SavingCause::OWN_COSTS) {
        if total.of(cause) != 0.0 {
            add(names(cause).0, total.of(cause));
        }
    }
    add("Net", total.saved_usd());
    table
}

fn day_name(day: Option<Date>) -> String {
    day.map_or(UNDATED.to_owned(), |day| day.to_string())
}

fn days(savings: &Savings) -> Table {
    let columns: &[Column<(&Option<Date>, &Tally)>] = &[
        Column::new("Day", |(day, _)| day_name(**day)),
        Column::new(">Bill", |(_, tally)| dollars(tally.bill_usd)),
        Column::new(">Trim", |(_, tally)| signed(tally.of(SavingCause::Trim))),
        Column::new(">References", |(_, tally)| signed(tally.of(SavingCause::References))),
        Column::new(">Own rules", |(_, tally)| signed(tally.of(SavingCause::OwnRules))),
        Column::new(">Keep-warm", |(_, tally)| signed(tally.of(SavingCause::KeepWarm))),
        Column::new(">Own cost", |(_, tally)| signed(-tally.own_cost_usd())),
        Column::new(">Net", |(_, tally)| signed(tally.saved_usd())),
        Column::new(">Share", |(_, tally)| percent(tally.saved_usd(), tally.stock_bill_usd())),
    ];
    Table::from_columns(columns, &Vec::from_iter(&savings.days))
}

fn notes(savings: &Savings) -> Vec<String> {
    let mut notes = Vec::new();
    if savings.total.ceiling_usd != 0.0 {
        notes.push(format!(
            "Not included, and only an estimate: {} for the ceiling, had the work gone the same way without it.",
            signed(savings.total.ceiling_usd)
        ));
    }
    if savings.unrecorded_conversations > 0 {
        notes.push(format!(
            "For {} of {} there is no record of what was removed, so no trim is counted. The plugin keeps one for each new conversation.",
            count(savings.unrecorded_conversations),
            plural(savings.conversations, "conversation")
        ));
    }
    if savings.conversations > savings.unrecorded_conversations {
        notes.push(
            "Removed tokens are estimated from bytes, and priced as each request paid: written once, then read."
                .into(),
        );
    }
    notes
}

#[derive(Serialize)]
struct SavingsJson<'a> {
    conversations: usize,
    #[serde(flatten)]
    total: TallyJson,
    days: Vec<DayJson>,
    unrecorded_conversations: usize,
    pings: usize,
    usd_per_weekly_percent: Option<f64>,
    unpriced_models: &'a BTreeSet<String>,
    prices_date: &'a str,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct DayJson {
    name: String,
    #[serde(flatten)]
    tally: TallyJson,
}

#[derive(Serialize)]
struct TallyJson {
    requests: u64,
    bill_usd: f64,
    saved_usd: f64,
    own_cost_usd: f64,
    share: Option<f64>,
    causes: BTreeMap<&'static str, f64>,
    own_costs: BTreeMap<&'static str, f64>,
    estimates: EstimatesJson,
}

#[derive(Serialize)]
struct EstimatesJson {
    ceiling: f64,
}

pub fn json<'a>(savings: &'a Savings, prices: &'a Prices) -> impl Serialize + 'a {
    let day_json = |(day, tally): (&Option<Date>, &Tally)| DayJson {
        name: day_name(*day),
        tally: tally_json(tally),
    };
    SavingsJson {
        conversations: savings.conversations,
        total: tally_json(&savings.total),
        days: savings.days.iter().map(day_json).collect(),
        unrecorded_conversations: savings.unrecorded_conversations,
        pings: savings.pings,
        usd_per_weekly_percent: savings.weekly_rate.map(WeeklyRate::usd_per_percent),
        unpriced_models: &savings.unpriced_models,
        prices_date: &prices.date,
        notes: notes(savings),
    }
}

fn tally_json(tally: &Tally) -> TallyJson {
    TallyJson {
        requests: tally.requests,
        bill_usd: tally.bill_usd,
        saved_usd: tally.saved_usd(),
        own_cost_usd: tally.own_cost_usd(),
        share: tally.share(),
        causes: SavingCause::GAINS.map(|cause| (names(cause).1, tally.of(cause))).into(),
        own_costs: SavingCause::OWN_COSTS
            .map(|cause| (names(cause).1, tally.of(cause).abs()))
            .into(),
        estimates: EstimatesJson { ceiling: tally.ceiling_usd },
    }
}
