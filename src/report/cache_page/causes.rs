//! The bill by cause, and the dearest things.

use crate::analysis::cache::CacheUsage;
use crate::cache::groups::Grouping;
use crate::cache::spending::{paid, total};
use crate::report::html::content::{Fact, Grid, PageSection};
use crate::report::money::dollars;
use crate::report::spending;
use crate::report::table::Table;
use crate::support::numbers::percent;

const THINGS_OF_A_CAUSE: usize = 20;

pub fn sections(usage: &CacheUsage<'_>) -> Vec<PageSection> {
    let total = total(&usage.spending);
    let Some(dearest) = paid(&usage.spending).next() else { return Vec::new() };
    let mut causes = Grid::from(spending::table(&usage.spending));
    causes.rows_shown = causes.rows.len();
    let mut things = Vec::new();
    for (row, one) in causes.rows.iter_mut().zip(paid(&usage.spending)) {
        row.bar = Some(one.cost_usd / dearest.cost_usd);
        let named = one.things.iter().take(spending::THINGS_NAMED);
        row.facts = named.map(|(name, usd)| Fact::new(&dollars(*usd), name)).collect();
        things.extend(
            one.things.iter().take(THINGS_OF_A_CAUSE).map(|(name, usd)| (name, one.cause, *usd)),
        );
    }
    things.sort_by(|a, b| b.2.total_cmp(&a.2));
    let mut table = Table::new(&["What", "Cause", ">Cost", ">Share"]);
    for (name, cause, usd) in things {
        table.row([name, cause.name(), &dollars(usd), &percent(usd, total)]);
    }
    let things = PageSection::table("The dearest things", table);
    vec![
        PageSection::table("Cost by cause", causes)
            .introduced("A thing pays for each request that held it."),
        if usage.grouping == Some(Grouping::Cause) { things } else { things.folded() },
    ]
}
