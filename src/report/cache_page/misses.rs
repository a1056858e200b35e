//! The list of misses, in which each leads to its request.

use super::Report;
use crate::cache::ledger::PricedMiss;
use crate::report::cache::misses_table;
use crate::report::html::content::{Fact, Grid, Link, PageSection};
use crate::support::numbers::count;

/// Of the terminal's table.
const CONVERSATION_COLUMN: usize = 1;

pub fn section(report: &Report<'_>, misses: &[&PricedMiss<'_>]) -> Option<PageSection> {
    let mut grid = Grid::from(misses_table(misses));
    for (row, miss) in grid.rows.iter_mut().zip(misses) {
        let chain = &report.usage.history.chains[miss.chain_index];
        // The terminal has to cut the names short.
        row.cells[CONVERSATION_COLUMN] = chain.conversation_name().to_owned();
        if let Some(subagent) = &miss.subagent {
            row.add_line(CONVERSATION_COLUMN, &format!("subagent: {subagent}"));
        }
        row.link = link(report, miss);
        row.facts = facts(report, miss);
        row.diff.clone_from(&miss.diff);
    }
    let section = PageSection::table("Misses", grid).introduced("The dearest first.");
    (!misses.is_empty()).then_some(section)
}

fn link(report: &Report<'_>, miss: &PricedMiss<'_>) -> Option<Link> {
    let own = &report.usage.history.chains[miss.chain_index];
    let chains = report.drawn.get(miss.session)?;
    let chain = chains.iter().position(|chain| std::ptr::eq(*chain, own))? + 1;
    Some(Link::Request {
        view: report.view_id(miss.session)?,
        chain,
        request: miss.request_index + 1,
    })
}

fn facts(report: &Report<'_>, miss: &PricedMiss<'_>) -> Vec<Fact> {
    let mut facts = vec![
        Fact::new("How to avoid it", report.usage.remedy(miss.cause)),
        Fact::new("Request", count(miss.request_index + 1)),
        Fact::new("Still read from cache", count(miss.read_tokens)),
        Fact::new("Model", miss.model),
    ];
    facts.extend(miss.time.map(|time| Fact::new("Time", time.to_string())));
    facts.push(Fact::new("Session", miss.session));
    facts.push(Fact::new("File", miss.file.display().to_string()));
    facts
}
