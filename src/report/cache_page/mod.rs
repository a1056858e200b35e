//! The page of `cache`: an overview of the history, and a view of each day and of each conversation.

mod causes;
mod days;
mod misses;
mod timeline;

use std::collections::{BTreeMap, BTreeSet};

use super::cache::{
    causes_table, group_heading, groups_table, models_table, notes, short_id, totals_table,
};
use super::html::content::{Fact, Figure, Grid, Link, Page, PageRow, PageSection, View};
use super::money::{cost, dollars, small_print};
use crate::analysis::cache::CacheUsage;
use crate::analysis::overview;
use crate::cache::chain::Chain;
use crate::cache::groups::{CostGroup, Grouping};
use crate::cache::ledger::{PricedMiss, Totals};
use crate::request::usage::Tokens;
use crate::support::numbers::{count, percent, plural};

/// What all views of one page need.
struct Report<'a> {
    usage: &'a CacheUsage<'a>,
    /// The dearest first.
    conversations: Vec<CostGroup<'a>>,
    /// For each session that has a view, its chains with the conversation's own first.
    drawn: BTreeMap<&'a str, Vec<&'a Chain>>,
}

/// `selection` names the filters that the history was read with.
pub fn page<'a>(usage: &'a CacheUsage<'a>, selection: Option<&str>) -> Page {
    let report = Report::new(usage);
    let mut views = vec![report.first_view()];
    views.extend(days::views(&report));
    if !report.is_one_conversation() {
        views.extend(
            report.conversations.iter().filter_map(|group| report.conversation_view(group)),
        );
    }
    for view in &mut views {
        view.subtitles.extend(selection.map(|selection| format!("Only {selection}")));
    }
    Page { command: "cache", views }
}

impl<'a> Report<'a> {
    fn new(usage: &'a CacheUsage<'a>) -> Self {
        let conversations = usage.groups(Grouping::Conversation);
        let sessions: BTreeSet<&str> = overview::drawn_sessions(usage, &conversations);
        let mut drawn: BTreeMap<&str, Vec<&Chain>> = BTreeMap::new();
        for chain in &usage.history.chains {
            if sessions.contains(chain.session.as_str()) && chain.counted().next().is_some() {
                drawn.entry(&chain.session).or_default().push(chain);
            }
        }
        for chains in drawn.values_mut() {
            chains.sort_by_key(|chain| chain.is_subagent);
        }
        Self { usage, conversations, drawn }
    }

    /// Then the first view is that conversation's own.
    fn is_one_conversation(&self) -> bool {
        self.conversations.len() == 1
    }

    /// `None` for a conversation that has no view.
    fn view_id(&self, session: &str) -> Option<String> {
        let id =
            if self.is_one_conversation() { String::new() } else { format!("session/{session}") };
        self.drawn.contains_key(session).then_some(id)
    }

    fn link_to(&self, session: &str) -> Option<Link> {
        self.view_id(session).map(|view| Link::View { view })
    }

    fn first_view(&self) -> View {
        let ledger = &self.usage.ledger;
        let days = self.usage.groups(Grouping::Day);
        let misses: Vec<_> = ledger.misses.iter().collect();
        let mut view = View { figures: figures(&ledger.totals, &misses), ..View::default() };
        if let [only] = &self.conversations[..] {
            view.title.clone_from(&only.name);
            view.subtitles = whereabouts(only);
            view.sections.extend(self.drawn.values().map(|chains| timeline::section(self, chains)));
            view.sections.extend(causes::sections(self.usage));
        } else {
            view.title = "Where the money went".into();
            view.subtitles = vec![period(&days, self.conversations.len())];
            view.sections.extend(days::chart(&days));
            view.sections.extend(causes::sections(self.usage));
            view.sections.extend(self.conversations_section());
        }
        view.sections.extend(misses::section(self, &misses));
        if !misses.is_empty() {
            view.sections.push(PageSection::table("Misses by cause", causes_table(self.usage)));
        }
        if let [only] = &self.conversations[..] {
            view.sections.extend(subagents_section(only));
        }
        view.sections.push(PageSection::table("Models", models_table(ledger)));
        view.sections.extend(unlisted_section(&ledger.from_host.unlisted));
        view.sections.extend(self.breakdowns(&days));
        view.notes = self.notes();
        view
    }

    fn conversations_section(&self) -> Option<PageSection> {
        let grid = self.groups_grid(&self.conversations, Grouping::Conversation);
        let section = PageSection::table("Conversations", grid)
            .introduced("The dearest first. Each includes its subagents.");
        (!self.conversations.is_empty()).then_some(section)
    }

    /// The tables of `--by`. Only the one that was asked for is open.
    fn breakdowns(&self, days: &[CostGroup<'_>]) -> Vec<PageSection> {
        let projects = self.usage.groups(Grouping::Project);
        let weeks = self.usage.groups(Grouping::Week);
        let agents = self.usage.groups(Grouping::Agent);
        let mut tables = vec![
            ("Agents", &agents[..], Grouping::Agent),
            ("Weeks", &weeks, Grouping::Week),
            ("Days", days, Grouping::Day),
            ("Projects", &projects, Grouping::Project),
        ];
        if self.is_one_conversation() {
            tables.push(("Conversation", &self.conversations, Grouping::Conversation));
        }
        tables.retain(|(_, groups, grouping)| {
            let is_always_shown = matches!(grouping, Grouping::Agent | Grouping::Week);
            groups.len() > usize::from(!is_always_shown) || self.usage.grouping == Some(*grouping)
        });
        let mut sections = Vec::new();
        for (title, groups, grouping) in tables {
            let section = PageSection::table(title, self.groups_grid(groups, grouping));
            let was_asked_for = self.usage.grouping == Some(grouping);
            sections.push(if was_asked_for { section } else { section.folded() });
        }
        if !self.is_one_conversation() {
            sections.extend(self.all_subagents().map(PageSection::folded));
        }
        sections
    }

    fn groups_grid(&self, groups: &[CostGroup<'_>], grouping: Grouping) -> Grid {
        let mut grid =
            groups_grid(groups, group_heading(grouping), self.usage.ledger.totals.cost_usd);
        for (row, group) in grid.rows.iter_mut().zip(groups) {
            if let Some(conversation) = &group.conversation {
                row.link = self.link_to(conversation.session);
                row.add_line(
                    0,
                    &format!("{} in {}", short_id(conversation.session), conversation.project),
                );
            } else if grouping == Grouping::Day {
                row.link = Some(days::link(&group.name));
            }
        }
        grid
    }

    fn all_subagents(&self) -> Option<PageSection> {
        let mut grid = groups_grid(&[], "Subagent", None);
        for group in &self.conversations {
            let Some(conversation) = &group.conversation else { continue };
            let bill = self.usage.ledger.totals.cost_usd;
            for mut row in groups_grid(&conversation.subagents, "Subagent", bill).rows {
                row.link = self.link_to(conversation.session);
                row.bar = None;
                row.add_line(0, &group.name);
                grid.rows.push(row);
            }
        }
        (!grid.rows.is_empty()).then(|| PageSection::table("Subagents", grid))
    }

    fn conversation_view(&self, group: &CostGroup<'a>) -> Option<View> {
        let session = group.conversation.as_ref()?.session;
        let chains = self.drawn.get(session)?;
        let misses: Vec<_> =
            self.usage.ledger.misses.iter().filter(|miss| miss.session == session).collect();
        let mut sections = vec![timeline::section(self, chains)];
        sections.extend(misses::section(self, &misses));
        sections.extend(subagents_section(group));
        Some(View {
            id: self.view_id(session)?,
            title: group.name.clone(),
            subtitles: whereabouts(group),
            figures: figures(&group.totals, &misses),
            sections,
            notes: self.price_notes(),
            ..View::default()
        })
    }

    fn price_notes(&self) -> Vec<String> {
        let text = small_print(self.usage.prices, &self.usage.ledger.unpriced_models());
        text.lines().map(str::to_owned).collect()
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = [notes(self.usage), self.price_notes()].concat();
        if self.drawn.len() < self.conversations.len() {
            notes.push(format!(
                "This page draws the requests of {}: the newest and the dearest. For another, add --session and its id.",
                plural(self.drawn.len(), "conversation")
            ));
        }
        notes
    }
}

fn figures(totals: &Totals, misses: &[&PricedMiss<'_>]) -> Vec<Figure> {
    let extra_usd = misses.iter().filter_map(|miss| miss.cost_usd).reduce(|sum, usd| sum + usd);
    let extra = extra_usd.map(|usd| format!("{} more than hits", dollars(usd)));
    let hit_rate = totals.hit_rate().map_or("-".into(), |rate| percent(rate, 1.0));
    vec![
        Figure::new("Cost", cost(totals.cost_usd), "with all subagents"),
        Figure::new("Requests", count(totals.requests), ""),
        Figure::new("Hit rate", hit_rate, "of prompt tokens"),
        Figure::new("Misses", count(misses.len()), extra.unwrap_or_default()),
    ]
}

fn period(days: &[CostGroup<'_>], conversation_count: usize) -> String {
    let conversations = plural(conversation_count, "conversation");
    match days {
        [] => conversations,
        [only] => format!("{conversations}, {}", only.name),
        [first, .., last] => format!("{conversations}, {} to {}", first.name, last.name),
    }
}

fn whereabouts(group: &CostGroup<'_>) -> Vec<String> {
    group.conversation.iter().map(|one| format!("{} in {}", one.session, one.project)).collect()
}

fn unlisted_section(unlisted: &Totals) -> Option<PageSection> {
    let table = totals_table("Source", &[("Claude Code's own count", unlisted)]);
    let section = PageSection::table("Calls that no reply shows", table)
        .introduced("The totals include them.");
    (unlisted.tokens != Tokens::default()).then(|| section.folded())
}

fn subagents_section(group: &CostGroup<'_>) -> Option<PageSection> {
    let subagents = &group.conversation.as_ref()?.subagents;
    let grid = groups_grid(subagents, "Subagent", group.totals.cost_usd);
    (!subagents.is_empty()).then(|| PageSection::table("Subagents", grid))
}

fn groups_grid(groups: &[CostGroup<'_>], heading: &'static str, bill_usd: Option<f64>) -> Grid {
    let mut grid = Grid::from(groups_table(groups, heading, bill_usd));
    let costs = groups.iter().filter_map(|group| group.totals.cost_usd);
    let highest = costs.fold(f64::MIN_POSITIVE, f64::max);
    for (row, group) in grid.rows.iter_mut().zip(groups) {
        row.bar = group.totals.cost_usd.map(|usd| usd / highest);
        add_facts(row, group);
    }
    grid
}

fn add_facts(row: &mut PageRow, group: &CostGroup<'_>) {
    let tokens = group.totals.tokens;
    row.facts = vec![
        Fact::new("Input", count(tokens.input)),
        Fact::new("Output", count(tokens.output)),
        Fact::new("Cache read", count(tokens.cache_read)),
        Fact::new("Write 5m", count(tokens.cache_write_5m)),
        Fact::new("Write 1h", count(tokens.cache_write_1h)),
    ];
    if let Some(conversation) = &group.conversation {
        row.facts.push(Fact::new("Session", conversation.session));
        let own_total = conversation.host_cost_usd.map(dollars);
        row.facts.extend(own_total.map(|total| Fact::new("Claude Code's own total", total)));
    }
}
