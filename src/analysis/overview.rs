//! A history by day and conversation at once, for the page of `cache`.

use std::collections::{BTreeMap, BTreeSet};

use jiff::tz::TimeZone;

use super::cache::CacheUsage;
use crate::cache::chain::Chain;
use crate::cache::groups::{self, CostGroup};

/// A page draws the requests of so many conversations, as long as they are not too many together.
const MOST_DRAWN: usize = 200;
const MOST_REQUESTS_DRAWN: u64 = 30_000;

/// What one conversation and its subagents came to on one day.
#[derive(Default)]
pub struct DayShare<'a> {
    pub session: &'a str,
    pub name: &'a str,
    pub requests: u64,
    pub misses: usize,
    pub cost_usd: Option<f64>,
}

/// For the name of each day, its conversations with the dearest first.
pub fn conversations_by_day<'a>(usage: &CacheUsage<'a>) -> BTreeMap<String, Vec<DayShare<'a>>> {
    let zone = TimeZone::system();
    let mut days: BTreeMap<String, BTreeMap<&str, DayShare<'a>>> = BTreeMap::new();
    for chain in &usage.history.chains {
        for day in groups::by_day(std::slice::from_ref(chain), usage.prices, &zone) {
            let conversations = days.entry(day.name.clone()).or_default();
            conversations.entry(&chain.session).or_default().add(chain, &day);
        }
    }
    days.into_iter().map(|(day, shares)| (day, dearest_first(shares.into_values()))).collect()
}

/// The sessions whose requests a page draws: the newest, and then the dearest that fit.
pub fn drawn_sessions<'a>(usage: &CacheUsage<'a>, dearest: &[CostGroup<'a>]) -> BTreeSet<&'a str> {
    let newest = usage.newest_conversation().first().map(|chain| chain.session.as_str());
    let mut drawn: BTreeSet<&str> = newest.into_iter().collect();
    let mut requests = 0;
    for group in dearest.iter().take(MOST_DRAWN) {
        if requests >= MOST_REQUESTS_DRAWN {
            break;
        }
        requests += group.totals.requests;
        drawn.extend(group.conversation.as_ref().map(|conversation| conversation.session));
    }
    drawn
}

impl<'a> DayShare<'a> {
    fn add(&mut self, chain: &'a Chain, day: &CostGroup<'_>) {
        self.session = &chain.session;
        self.name = chain.conversation_name();
        self.requests += day.totals.requests;
        self.misses += day.misses;
        if let Some(cost) = day.totals.cost_usd {
            *self.cost_usd.get_or_insert(0.0) += cost;
        }
    }
}

fn dearest_first<'a>(shares: impl Iterator<Item = DayShare<'a>>) -> Vec<DayShare<'a>> {
    let mut shares: Vec<_> = shares.collect();
    shares.sort_by(|a, b| b.cost_usd.unwrap_or(0.0).total_cmp(&a.cost_usd.unwrap_or(0.0)));
    shares
}
