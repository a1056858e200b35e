//! What a history cost, and where it missed the prompt cache.

use jiff::tz::TimeZone;

use crate::cache::chain::Chain;
use crate::cache::groups::{self, Group, Grouping};
use crate::cache::ledger::Ledger;
use crate::cache::prices::Prices;
use crate::sources::history::History;

pub struct CacheUsage<'a> {
    pub history: &'a History,
    pub prices: &'a Prices,
    pub ledger: Ledger<'a>,
    /// What the user asked to have the bill split by.
    pub grouping: Option<Grouping>,
}

impl<'a> CacheUsage<'a> {
    pub fn new(history: &'a History, prices: &'a Prices, grouping: Option<Grouping>) -> Self {
        Self { history, prices, ledger: Ledger::from_chains(&history.chains, prices), grouping }
    }

    /// Days are local ones, and in order. Projects and conversations have the dearest first.
    pub fn groups(&self, grouping: Grouping) -> Vec<Group<'a>> {
        let chains = &self.history.chains;
        match grouping {
            Grouping::Day => groups::by_day(chains, self.prices, &TimeZone::system()),
            Grouping::Project => groups::by_project(chains, self.prices),
            Grouping::Conversation => groups::by_conversation(chains, self.prices),
        }
    }

    /// The chains of the conversation that was active last: its own, and its subagents'.
    pub fn newest_conversation(&self) -> Vec<&'a Chain> {
        let chains = &self.history.chains;
        let last_activity = |chain: &&Chain| chain.replies.last().and_then(|request| request.start);
        let Some(newest) = chains.iter().max_by_key(last_activity) else { return Vec::new() };
        chains.iter().filter(|chain| chain.session == newest.session).collect()
    }
}
