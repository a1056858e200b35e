//! The cost of each day as a chart, and a view of each day's conversations.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::Report;
use crate::analysis::overview::{self, DayShare};
use crate::cache::groups::{CostGroup, Grouping};
use crate::report::cache::short_id;
use crate::report::html::content::{Body, DayBar, Figure, Grid, Link, PageSection, View};
use crate::report::money::cost;
use crate::report::table::{Column, Table};
use crate::support::numbers::{count, plural};

/// The chart has the last so many days. The table has them all.
const MOST_BARS: usize = 120;

pub fn link(day: &str) -> Link {
    Link::View { view: view_id(day) }
}

fn view_id(day: &str) -> String {
    format!("day/{day}")
}

/// A day without a request keeps its place, so that the axis is time.
pub fn chart(days: &[CostGroup<'_>]) -> Option<PageSection> {
    let dated: BTreeMap<Date, &CostGroup<'_>> =
        days.iter().filter_map(|day| Some((day.name.parse().ok()?, day))).collect();
    let (&first, _) = dated.first_key_value()?;
    let (&last, _) = dated.last_key_value()?;
    let backwards = std::iter::successors(Some(last), |date| date.yesterday().ok());
    let dates = backwards.take_while(|date| *date >= first).take(MOST_BARS);
    let mut bars: Vec<_> = dates.map(|date| bar(date, dated.get(&date).copied())).collect();
    bars.reverse();
    let span = if bars.len() == MOST_BARS {
        format!("The last {MOST_BARS} days. ")
    } else {
        String::new()
    };
    let usd = |day: &CostGroup<'_>| day.totals.cost_usd.unwrap_or(0.0);
    let (&date, day) = dated.iter().max_by(|a, b| usd(a.1).total_cmp(&usd(b.1)))?;
    let section =
        PageSection::new("Cost by day", Body::Days { days: bars, dearest: bar(date, Some(day)) });
    Some(section.introduced(span + "Open a day for its conversations."))
}

fn bar(date: Date, group: Option<&CostGroup<'_>>) -> DayBar {
    let day = date.to_string();
    let Some(group) = group else {
        let summary = format!("{day}, no requests");
        return DayBar { day, cost_usd: 0.0, miss_cost_usd: 0.0, summary, link: None };
    };
    let requests = plural(group.totals.requests, "request");
    DayBar {
        cost_usd: group.totals.cost_usd.unwrap_or(0.0),
        miss_cost_usd: group.miss_cost_usd().unwrap_or(0.0),
        summary: format!("{day}, {} for {requests}", cost(group.totals.cost_usd)),
        link: Some(link(&day)),
        day,
    }
}

pub fn views(report: &Report<'_>) -> Vec<View> {
    let by_day = overview::conversations_by_day(report.usage);
    let mut views = Vec::new();
    for day in report.usage.groups(Grouping::Day) {
        let Some(shares) = by_day.get(&day.name) else { continue };
        let extra = format!("{} more than hits", cost(day.miss_cost_usd()));
        views.push(View {
            id: view_id(&day.name),
            figures: vec![
                Figure::new("Cost", cost(day.totals.cost_usd), "with all subagents"),
                Figure::new("Requests", count(day.totals.requests), ""),
                Figure::new("Misses", count(day.misses), extra),
            ],
            sections: vec![conversations(report, shares, day.totals.cost_usd)],
            notes: report.price_notes(),
            title: day.name,
            ..View::default()
        });
    }
    views
}

fn conversations(
    report: &Report<'_>,
    shares: &[DayShare<'_>],
    day_usd: Option<f64>,
) -> PageSection {
    let columns: &[Column<DayShare<'_>>] = &[
        Column::new("Conversation", |share| share.name.into()),
        Column::new(">Requests", |share| count(share.requests)),
        Column::new(">Cost", |share| cost(share.cost_usd)),
        Column::new(">Misses", |share| count(share.misses)),
    ];
    let mut grid = Grid::from(Table::from_columns(columns, shares));
    for (row, share) in grid.rows.iter_mut().zip(shares) {
        row.link = report.link_to(share.session);
        row.bar = share.cost_usd.zip(day_usd.filter(|usd| *usd > 0.0)).map(|(own, all)| own / all);
        row.add_line(0, &short_id(share.session));
    }
    PageSection::table("Conversations", grid)
        .introduced("What each cost on this day, the dearest first.")
}
