//! The page of `limits`.

use super::{causes_table, conversations_table, headline, notes, outlook, points, why_absent};
use crate::analysis::limits::{Limits, Window};
use crate::cache::prices::Prices;
use crate::report::cache::local_time;
use crate::report::html::content::{Fact, Figure, Grid, Page, PageSection, View};
use crate::report::money::dollars;
use crate::report::spending::THINGS_NAMED;

const SUBAGENTS_NAMED: usize = 10;

pub fn page(limits: &Limits, prices: &Prices) -> Page {
    let mut view = View { title: "What used your limits".into(), ..View::default() };
    match limits.absence {
        Some(absence) => view.warnings.push(why_absent(absence)),
        None => view.notes = notes(limits, prices),
    }
    for window in &limits.windows {
        view.figures.extend(figures(window));
        view.sections.push(conversations(window));
        view.sections.extend(causes(window));
    }
    view.subtitles
        .extend(limits.read_at.map(|time| format!("An estimate, as of {}", local_time(time))));
    Page { command: "limits", views: vec![view] }
}

fn figures(window: &Window) -> Vec<Figure> {
    let name = window.kind.name();
    let verb = if window.has_reset { "before its reset at" } else { "resets at" };
    let reset = window.resets_at.map(|time| format!("{verb} {}", local_time(time)));
    let used = points(window.percent_used);
    let mut figures =
        vec![Figure::new(&format!("The {name} limit"), used, reset.unwrap_or_default())];
    if let Some(usd) = window.usd_per_percent {
        figures.push(Figure::new(
            &format!("1% of the {name} limit"),
            dollars(usd),
            "at list prices",
        ));
    }
    figures
}

fn conversations(window: &Window) -> PageSection {
    let mut grid = Grid::from(conversations_table(window, usize::MAX, usize::MAX));
    let percents =
        window.conversations.iter().map(|it| it.percent).chain([window.unexplained_percent]);
    for (row, percent) in grid.rows.iter_mut().zip(percents) {
        row.bar = Some(percent / window.percent_used.max(f64::MIN_POSITIVE));
    }
    for (row, share) in grid.rows.iter_mut().zip(&window.conversations) {
        row.add_line(0, &share.project);
        row.facts.push(Fact::new("Session", &share.session));
        let subagents = share.subagents.iter().take(SUBAGENTS_NAMED);
        row.facts.extend(
            subagents.map(|it| Fact::new(&points(it.percent), format!("subagent: {}", it.name))),
        );
    }
    PageSection::table(&format!("The {} limit, by conversation", window.kind.name()), grid)
        .introduced(format!("{} {}", headline(window), outlook(window).join(" ")))
}

fn causes(window: &Window) -> Option<PageSection> {
    let dearest = window.causes().next()?;
    let mut grid = Grid::from(causes_table(window));
    grid.rows_shown = grid.rows.len();
    for (row, one) in grid.rows.iter_mut().zip(window.causes()) {
        row.bar = Some(one.cost_usd / dearest.cost_usd);
        let named = one.things.iter().take(THINGS_NAMED);
        row.facts =
            named.map(|(name, usd)| Fact::new(&points(window.percent_of(*usd)), name)).collect();
    }
    Some(PageSection::table(&format!("The {} limit, by cause", window.kind.name()), grid))
}
