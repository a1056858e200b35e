//! Where the money went: the bill by day, by week, by project, by conversation or by type of agent.

use std::collections::BTreeMap;

use jiff::Span;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::chain::{BilledRequest, Chain};
use super::ledger::{Totals, add_cost};
use super::prices::Prices;

/// The name of the day of a request whose rows have no time.
pub const UNDATED: &str = "undated";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Grouping {
    Cause,
    Day,
    Week,
    Project,
    Conversation,
    Agent,
}

#[derive(Debug, Default)]
pub struct CostGroup<'a> {
    /// A date, a project's folder, or a title.
    pub name: String,
    pub totals: Totals,
    pub misses: usize,
    priced_misses_usd: Option<f64>,
    /// Only in a grouping by conversation.
    pub conversation: Option<ConversationCost<'a>>,
}

#[derive(Debug)]
pub struct ConversationCost<'a> {
    pub session: &'a str,
    pub project: &'a str,
    /// Claude Code's own total, if it recorded one for just what is counted here.
    pub host_cost_usd: Option<f64>,
    /// The dearest first. The conversation's own totals include them.
    pub subagents: Vec<CostGroup<'a>>,
}

impl CostGroup<'_> {
    /// What its misses cost over hits. `None` when it has some, and none of them is priced.
    pub fn miss_cost_usd(&self) -> Option<f64> {
        if self.misses == 0 { Some(0.0) } else { self.priced_misses_usd }
    }

    fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    fn add_chain(&mut self, chain: &Chain, prices: &Prices) {
        for request in chain.billed() {
            self.add_request(request, prices);
        }
    }

    fn add_request(&mut self, request: &BilledRequest, prices: &Prices) {
        for charge in request.charges(prices) {
            self.totals.add(&charge);
        }
        if request.miss.is_some() {
            self.misses += 1;
            self.priced_misses_usd = add_cost(self.priced_misses_usd, request.miss_cost(prices));
        }
    }
}

/// The earliest first. A request belongs to the day in `zone` on which it began.
pub fn by_day(chains: &[Chain], prices: &Prices, zone: &TimeZone) -> Vec<CostGroup<'static>> {
    by_date(chains, prices, zone, |day| day)
}

/// The earliest first. A week goes by its Monday.
pub fn by_week(chains: &[Chain], prices: &Prices, zone: &TimeZone) -> Vec<CostGroup<'static>> {
    let monday_of =
        |day: Date| day.saturating_sub(Span::new().days(day.weekday().to_monday_zero_offset()));
    by_date(chains, prices, zone, monday_of)
}

fn by_date(
    chains: &[Chain],
    prices: &Prices,
    zone: &TimeZone,
    first_day: fn(Date) -> Date,
) -> Vec<CostGroup<'static>> {
    let mut days = BTreeMap::new();
    for request in chains.iter().flat_map(Chain::billed) {
        let day =
            request.start.map(|start| first_day(start.to_zoned_datetime(zone.clone()).date()));
        let name = || day.map_or(UNDATED.to_owned(), |day| day.to_string());
        days.entry(day).or_insert_with(|| CostGroup::named(&name())).add_request(request, prices);
    }
    days.into_values().collect()
}

/// The dearest first.
pub fn by_project(chains: &[Chain], prices: &Prices) -> Vec<CostGroup<'static>> {
    by_name(chains, prices, |chain| &chain.project)
}

/// The dearest first.
pub fn by_agent(chains: &[Chain], prices: &Prices) -> Vec<CostGroup<'static>> {
    by_name(chains, prices, |chain| match &chain.agent_type {
        _ if !chain.is_subagent => "main",
        _ if chain.is_side => "side requests",
        Some(name) => name,
        None => "unknown type",
    })
}

fn by_name(chains: &[Chain], prices: &Prices, name: fn(&Chain) -> &str) -> Vec<CostGroup<'static>> {
    let mut groups = BTreeMap::new();
    for chain in chains {
        groups
            .entry(name(chain))
            .or_insert_with(|| CostGroup::named(name(chain)))
            .add_chain(chain, prices);
    }
    dearest_first(groups.into_values().collect())
}

/// The dearest first.
pub fn by_conversation<'a>(chains: &'a [Chain], prices: &Prices) -> Vec<CostGroup<'a>> {
    let mut by_session: BTreeMap<&str, Vec<&Chain>> = BTreeMap::new();
    for chain in chains {
        by_session.entry(&chain.session).or_default().push(chain);
    }
    dearest_first(by_session.values().map(|chains| conversation(chains, prices)).collect())
}

/// Takes the chains of one conversation, of which there is at least one.
fn conversation<'a>(chains: &[&'a Chain], prices: &Prices) -> CostGroup<'a> {
    let first = chains[0];
    let mut group = CostGroup::named(first.conversation_name());
    let mut subagents = Vec::new();
    for chain in chains {
        group.add_chain(chain, prices);
        if chain.is_subagent {
            let mut subagent = CostGroup::named(&chain.name());
            subagent.add_chain(chain, prices);
            subagents.push(subagent);
        }
    }
    group.conversation = Some(ConversationCost {
        session: &first.session,
        project: &first.project,
        host_cost_usd: chains.iter().find_map(|chain| chain.host_cost_usd),
        subagents: dearest_first(subagents),
    });
    group
}

fn dearest_first(mut groups: Vec<CostGroup<'_>>) -> Vec<CostGroup<'_>> {
    let cost = |group: &CostGroup<'_>| group.totals.cost_usd.unwrap_or(0.0);
    groups.sort_by(|a, b| cost(b).total_cmp(&cost(a)));
    groups
}
