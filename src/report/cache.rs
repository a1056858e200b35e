//! The report of `cache`: the bill by cause and by group, and its misses.
//!
//! A column is one line in a `*_table` function, and its JSON key one field further down.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::json::TokensJson;
use super::money::{cost, dollars, host_notes, small_print};
use super::spending::{self, CauseJson, THINGS_NAMED};
use super::table::{Column, Table};
use crate::analysis::cache::CacheUsage;
use crate::cache::groups::{CostGroup, Grouping};
use crate::cache::ledger::{CauseTotals, Ledger, PricedMiss, Totals};
use crate::support::numbers::{count, percent, plural};
use crate::support::text::{start_of, wrapped};

/// How many subagents the table names for one conversation. JSON has them all.
const SUBAGENTS_LISTED: usize = 3;
/// How many characters of a title stand beside a miss.
const TITLE_WIDTH: usize = 30;

const USUAL_TOP: usize = 20;
/// A model's name is cut to this, so that its table fits.
const MODEL_WIDTH: usize = 44;

/// How much the user has asked to see.
#[derive(Clone, Copy)]
pub struct RowsAsked {
    pub top: Option<usize>,
    pub has_misses: bool,
}

impl RowsAsked {
    fn rows(self) -> usize {
        self.top.unwrap_or(USUAL_TOP)
    }
}

pub fn text(usage: &CacheUsage<'_>, listed: RowsAsked) -> String {
    let ledger = &usage.ledger;
    let mut blocks = vec![headline(usage)];
    match usage.grouping {
        _ if ledger.models.is_empty() => {}
        None => blocks.extend(
            [spending::table(&usage.spending), brief_models_table(ledger)].map(|it| it.to_string()),
        ),
        Some(Grouping::Cause) => {
            let things = listed.top.unwrap_or(THINGS_NAMED);
            blocks.push(spending::table_with_things(&usage.spending, things).to_string());
        }
        Some(grouping) => blocks.push(groups_text(usage, grouping, listed.rows())),
    }
    if listed.has_misses && !ledger.misses.is_empty() {
        let (shown, hidden) = ledger.misses.split_at(listed.rows().min(ledger.misses.len()));
        blocks.push(format!(
            "{}{}",
            misses_table(&Vec::from_iter(shown)),
            cheaper_ones(hidden.len())
        ));
        blocks.push(causes_table(usage).to_string());
    }
    let mut lines = vec![misses_line(usage, listed)];
    if usage.grouping.is_none() && !ledger.models.is_empty() {
        lines.push("--by cause names the dearest files, commands, skills and servers.".into());
    }
    lines.extend(notes(usage));
    lines.push(small_print(usage.prices, &ledger.unpriced_models()));
    blocks.push(wrapped(&lines.join("\n")));
    blocks.join("\n\n")
}

fn headline(usage: &CacheUsage<'_>) -> String {
    let totals = &usage.ledger.totals;
    let sessions: BTreeSet<&str> =
        usage.history.chains.iter().map(|it| it.session.as_str()).collect();
    let conversations = plural(sessions.len(), "conversation");
    format!(
        "Total: {} for {} in {conversations}.",
        cost(totals.cost_usd),
        plural(totals.requests, "request")
    )
}

fn misses_line(usage: &CacheUsage<'_>, listed: RowsAsked) -> String {
    let ledger = &usage.ledger;
    let rate = ledger
        .totals
        .hit_rate()
        .map(|it| format!("Hit rate {} of prompt tokens. ", percent(it, 1.0)));
    let line = format!("{}Misses: {}", rate.unwrap_or_default(), count(ledger.misses.len()));
    if listed.has_misses || ledger.misses.is_empty() {
        return line + ".";
    }
    let of_cause = |it: &CauseTotals| format!("{} {}", count(it.misses), it.cause.name());
    let causes = Vec::from_iter(ledger.by_cause().iter().map(of_cause)).join(", ");
    format!("{line} ({causes}); --misses lists them.")
}

fn cheaper_ones(hidden: usize) -> String {
    match hidden {
        0 => String::new(),
        _ => format!("\n... and {}; --top shows more", plural(hidden, "cheaper one")),
    }
}

/// The page and the JSON also have each kind of token.
fn brief_models_table(ledger: &Ledger<'_>) -> Table {
    let mut table = Table::new(&["Model", ">Requests", ">Prompt tokens", ">Output", ">Cost"]);
    for (name, Totals { requests, tokens, cost_usd }) in &ledger.models {
        let figures = [*requests, tokens.prompt(), tokens.output].map(count);
        table
            .row([start_of(name, MODEL_WIDTH)].into_iter().chain(figures).chain([cost(*cost_usd)]));
    }
    table
}

/// What else is in the bill, and how it stands to Claude Code's own count. One line for each point.
pub fn notes(usage: &CacheUsage<'_>) -> Vec<String> {
    let mut notes = host_notes(&usage.ledger.from_host);
    let pings = &usage.ledger.pings;
    if pings.requests > 0 {
        notes.push(format!(
            "The requests include {} by keep-warm ({}).",
            plural(pings.requests, "ping"),
            cost(pings.cost_usd)
        ));
    }
    let disagreements = usage.disagreements();
    if let Some(largest) = disagreements.first() {
        notes.push(format!(
            "Claude Code's own total differs for {}, most for {}: {} there and {} here. It may have used other prices, or lost a run that it did not end.",
            plural(disagreements.len(), "conversation"),
            short_id(largest.session),
            dollars(largest.host_cost_usd),
            dollars(largest.cost_usd)
        ));
    }
    notes
}

/// Every day or week, or the `top` dearest of any other group.
fn groups_text(usage: &CacheUsage<'_>, grouping: Grouping, top: usize) -> String {
    let groups = usage.groups(grouping);
    let limit = if matches!(grouping, Grouping::Day | Grouping::Week) { groups.len() } else { top };
    let (shown, hidden) = groups.split_at(limit.min(groups.len()));
    let table = listed_groups_table(shown, grouping, usage.ledger.totals.cost_usd);
    format!("{table}{}", cheaper_ones(hidden.len()))
}

/// What changed, for each of the listed misses whose texts were kept.
pub fn diffs(usage: &CacheUsage<'_>, listed: RowsAsked) -> Vec<String> {
    let mut diffs = Vec::new();
    for miss in usage.ledger.misses.iter().take(listed.rows()) {
        if let Some(diff) = &miss.diff {
            diffs.push(format!("\n{}: {}\n{diff}", miss.session, miss.detail));
        }
    }
    diffs
}

struct TotalsRow<'a> {
    name: &'a str,
    totals: &'a Totals,
}

pub(super) fn models_table(ledger: &Ledger<'_>) -> Table {
    let mut rows: Vec<_> = ledger.models.iter().map(|(name, totals)| (*name, totals)).collect();
    rows.push(("total", &ledger.totals));
    totals_table("Model", &rows)
}

pub(super) fn totals_table(heading: &'static str, rows: &[(&str, &Totals)]) -> Table {
    let columns: &[Column<TotalsRow<'_>>] = &[
        Column::new(heading, |row| row.name.to_owned()),
        Column::new(">Requests", |row| count(row.totals.requests)),
        Column::new(">Input", |row| count(row.totals.tokens.input)),
        Column::new(">Output", |row| count(row.totals.tokens.output)),
        Column::new(">Cache read", |row| count(row.totals.tokens.cache_read)),
        Column::new(">Write 5m", |row| count(row.totals.tokens.cache_write_5m)),
        Column::new(">Write 1h", |row| count(row.totals.tokens.cache_write_1h)),
        Column::new(">Cost", |row| cost(row.totals.cost_usd)),
    ];
    let rows: Vec<_> = rows.iter().map(|&(name, totals)| TotalsRow { name, totals }).collect();
    Table::from_columns(columns, &rows)
}

struct GroupRow<'a> {
    name: String,
    group: &'a CostGroup<'a>,
    bill_usd: Option<f64>,
}

impl GroupRow<'_> {
    fn share_of_bill(&self) -> String {
        let costs = self.group.totals.cost_usd.zip(self.bill_usd);
        costs.map_or("-".into(), |(cost, bill)| percent(cost, bill))
    }

    fn short_id(&self) -> String {
        self.group.conversation.as_ref().map_or(String::new(), |one| short_id(one.session))
    }
}

pub(super) fn group_heading(grouping: Grouping) -> &'static str {
    match grouping {
        Grouping::Cause => "Cause",
        Grouping::Week => "Week from",
        Grouping::Agent => "Agent",
        Grouping::Day => "Day",
        Grouping::Project => "Project",
        Grouping::Conversation => "Conversation",
    }
}

fn group_columns<'a>(heading: &'static str) -> Vec<Column<GroupRow<'a>>> {
    vec![
        Column::new(heading, |row| row.name.clone()),
        Column::new(">Requests", |row| count(row.group.totals.requests)),
        Column::new(">Cost", |row| cost(row.group.totals.cost_usd)),
        Column::new(">Of the bill", GroupRow::share_of_bill),
        Column::new(">Misses", |row| count(row.group.misses)),
        Column::new(">Extra cost", |row| cost(row.group.miss_cost_usd())),
    ]
}

/// One row for each group.
pub(super) fn groups_table(
    groups: &[CostGroup<'_>],
    heading: &'static str,
    bill_usd: Option<f64>,
) -> Table {
    let rows: Vec<_> =
        groups.iter().map(|group| GroupRow { name: group.name.clone(), group, bill_usd }).collect();
    Table::from_columns(&group_columns(heading), &rows)
}

/// A conversation has its id beside it, and its dearest subagents under it.
fn listed_groups_table(
    groups: &[CostGroup<'_>],
    grouping: Grouping,
    bill_usd: Option<f64>,
) -> Table {
    let mut columns = group_columns(group_heading(grouping));
    if grouping == Grouping::Conversation {
        columns.insert(0, Column::new("Id", GroupRow::short_id));
    }
    let mut rows = Vec::new();
    for group in groups {
        rows.push(GroupRow { name: group.name.clone(), group, bill_usd });
        let subagents = group.conversation.iter().flat_map(|one| &one.subagents);
        for subagent in subagents.take(SUBAGENTS_LISTED) {
            let name = format!("  of which: {}", subagent.name);
            rows.push(GroupRow { name, group: subagent, bill_usd });
        }
    }
    Table::from_columns(&columns, &rows)
}

pub(super) fn short_id(session: &str) -> String {
    session.chars().take(8).collect()
}

/// The id, which other commands take, and the start of the title.
fn place_of_miss(miss: &PricedMiss<'_>) -> String {
    let name = miss.subagent.as_deref().or(miss.title).unwrap_or_default();
    let start: String = name.chars().take(TITLE_WIDTH).collect();
    let ellipsis = if start.len() < name.len() { "..." } else { "" };
    format!("{} {start}{ellipsis}", short_id(miss.session)).trim_end().to_owned()
}

pub(super) fn misses_table(misses: &[&PricedMiss<'_>]) -> Table {
    let columns: &[Column<&PricedMiss<'_>>] = &[
        Column::new("Time", |miss| miss.time.map(local_time).unwrap_or_default()),
        Column::new("Conversation", |miss| place_of_miss(miss)),
        Column::new("Cause", |miss| marked_if_inferred(miss.cause.name(), miss.is_inferred)),
        Column::new(">Written again", |miss| count(miss.tokens)),
        Column::new(">Extra cost", |miss| cost(miss.cost_usd)),
        Column::new("What changed", |miss| miss.detail.to_owned()),
    ];
    Table::from_columns(columns, misses)
}

pub(super) fn causes_table(usage: &CacheUsage<'_>) -> Table {
    let mut table =
        Table::new(&["Cause", ">Misses", ">Extra cost", ">Of the bill", "How to avoid it"]);
    for CauseTotals { cause, misses, cost_usd, share_of_bill } in usage.ledger.by_cause() {
        table.row([
            cause.name().into(),
            count(misses),
            cost(cost_usd),
            share(share_of_bill),
            usage.remedy(cause),
        ]);
    }
    table
}

fn share(fraction: Option<f64>) -> String {
    fraction.map_or("-".into(), |fraction| percent(fraction, 1.0))
}

pub fn local_time(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

pub(super) fn marked_if_inferred(text: &str, is_inferred: bool) -> String {
    if is_inferred { format!("{text} (inferred)") } else { text.to_owned() }
}

#[derive(Serialize)]
struct CacheJson<'a> {
    totals: TotalsJson,
    hit_rate: Option<f64>,
    models: BTreeMap<&'a str, TotalsJson>,
    unpriced_models: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    groups: Option<GroupsJson<'a>>,
    causes: Vec<CauseJson<'a>>,
    misses: Vec<MissJson<'a>>,
    skipped_lines: usize,
    prices_date: &'a str,
    warnings: &'a [String],
    unlisted: TotalsJson,
    pings: TotalsJson,
    host_priced_models: &'a BTreeSet<String>,
    notes: Vec<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum GroupsJson<'a> {
    Causes(Vec<CauseJson<'a>>),
    Others(Vec<GroupJson<'a>>),
}

#[derive(Serialize)]
struct TotalsJson {
    requests: u64,
    #[serde(flatten)]
    tokens: TokensJson,
    cost_usd: Option<f64>,
}

#[derive(Serialize)]
struct GroupJson<'a> {
    name: String,
    #[serde(flatten)]
    totals: TotalsJson,
    misses: usize,
    miss_cost_usd: Option<f64>,
    #[serde(flatten)]
    conversation: Option<ConversationJson<'a>>,
}

#[derive(Serialize)]
struct ConversationJson<'a> {
    session: &'a str,
    project: &'a str,
    host_cost_usd: Option<f64>,
    subagents: Vec<GroupJson<'a>>,
}

#[derive(Serialize)]
struct MissJson<'a> {
    cause: &'static str,
    detail: &'a str,
    tokens: u64,
    read_tokens: u64,
    cost_usd: Option<f64>,
    inferred: bool,
    remedy: String,
    time: Option<Timestamp>,
    model: &'a str,
    session: &'a str,
    title: Option<&'a str>,
    subagent: Option<&'a str>,
    file: &'a Path,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<&'a str>,
}

pub fn json(usage: &CacheUsage<'_>, listed: RowsAsked) -> impl Serialize {
    let ledger = &usage.ledger;
    let groups = |grouping| match grouping {
        Grouping::Cause => GroupsJson::Causes(spending::json(&usage.spending, listed.rows())),
        _ => GroupsJson::Others(groups_json(&usage.groups(grouping))),
    };
    CacheJson {
        totals: totals_json(&ledger.totals),
        hit_rate: ledger.totals.hit_rate(),
        models: ledger.models.iter().map(|(name, totals)| (*name, totals_json(totals))).collect(),
        unpriced_models: ledger.unpriced_models(),
        groups: usage.grouping.map(groups),
        causes: spending::json(&usage.spending, 0),
        misses: ledger.misses.iter().map(|miss| miss_json(miss, usage)).collect(),
        skipped_lines: usage.history.skipped_lines,
        prices_date: &usage.prices.date,
        warnings: &usage.history.warnings,
        unlisted: totals_json(&ledger.from_host.unlisted),
        pings: totals_json(&ledger.pings),
        host_priced_models: &ledger.from_host.priced_models,
        notes: notes(usage),
    }
}

fn totals_json(totals: &Totals) -> TotalsJson {
    TotalsJson {
        requests: totals.requests,
        tokens: TokensJson::new(totals.tokens),
        cost_usd: totals.cost_usd,
    }
}

fn groups_json<'a>(groups: &[CostGroup<'a>]) -> Vec<GroupJson<'a>> {
    let group_json = |group: &CostGroup<'a>| GroupJson {
        name: group.name.clone(),
        totals: totals_json(&group.totals),
        misses: group.misses,
        miss_cost_usd: group.miss_cost_usd(),
        conversation: group.conversation.as_ref().map(|conversation| ConversationJson {
            session: conversation.session,
            project: conversation.project,
            host_cost_usd: conversation.host_cost_usd,
            subagents: groups_json(&conversation.subagents),
        }),
    };
    groups.iter().map(group_json).collect()
}

fn miss_json<'a>(miss: &'a PricedMiss<'_>, usage: &CacheUsage<'_>) -> MissJson<'a> {
    MissJson {
        cause: miss.cause.name(),
        detail: miss.detail,
        tokens: miss.tokens,
        read_tokens: miss.read_tokens,
        cost_usd: miss.cost_usd,
        inferred: miss.is_inferred,
        remedy: usage.remedy(miss.cause),
        time: miss.time,
        model: miss.model,
        session: miss.session,
        title: miss.title,
        subagent: miss.subagent.as_deref(),
        file: miss.file,
        diff: miss.diff.as_deref(),
    }
}
