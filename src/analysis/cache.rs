//! What a history cost, and where it missed the prompt cache.

use jiff::tz::TimeZone;

use super::remedies;
use super::vet::Situation;
use crate::cache::cause::MissCause;
use crate::cache::chain::Chain;
use crate::cache::groups::{self, CostGroup, Grouping};
use crate::cache::ledger::Ledger;
use crate::cache::prices::Prices;
use crate::cache::spending::{self, Spending};
use crate::sources::history::History;

/// A smaller difference from Claude Code's total, as a share of ours, is not worth a word.
const TOLERANCE: f64 = 0.005;

pub struct CacheUsage<'a> {
    pub history: &'a History,
    pub prices: &'a Prices,
    pub ledger: Ledger<'a>,
    pub spending: Vec<Spending>,
    situation: &'a Situation,
    /// What the user asked to have the bill split by.
    pub grouping: Option<Grouping>,
}

pub struct Disagreement<'a> {
    pub session: &'a str,
    pub cost_usd: f64,
    pub host_cost_usd: f64,
}

impl<'a> Disagreement<'a> {
    fn find(group: &CostGroup<'a>) -> Option<Self> {
        let conversation = group.conversation.as_ref()?;
        let found = Self {
            session: conversation.session,
            cost_usd: group.totals.cost_usd?,
            host_cost_usd: conversation.host_cost_usd?,
        };
        (found.difference_usd() > TOLERANCE * found.cost_usd).then_some(found)
    }

    fn difference_usd(&self) -> f64 {
        (self.cost_usd - self.host_cost_usd).abs()
    }
}

impl<'a> CacheUsage<'a> {
    pub fn new(
        history: &'a History,
        prices: &'a Prices,
        situation: &'a Situation,
        grouping: Option<Grouping>,
    ) -> Self {
        let ledger = Ledger::from_chains(&history.chains, prices);
        let spending = spending::by_cause(&Vec::from_iter(&history.chains), prices);
        Self { history, prices, ledger, spending, situation, grouping }
    }

    /// How to avoid a miss with this cause.
    pub fn remedy(&self, cause: MissCause) -> String {
        remedies::for_miss(cause, self.situation)
            .map(|fix| fix.change().summary())
            .unwrap_or_default()
    }

    /// Days and weeks are local ones, and in order. Any others have the dearest first.
    pub fn groups(&self, grouping: Grouping) -> Vec<CostGroup<'a>> {
        let chains = &self.history.chains;
        match grouping {
            Grouping::Day => groups::by_day(chains, self.prices, &TimeZone::system()),
            // A request has many causes, so these are in `spending`.
            Grouping::Cause => Vec::new(),
            Grouping::Week => groups::by_week(chains, self.prices, &TimeZone::system()),
            Grouping::Agent => groups::by_agent(chains, self.prices),
            Grouping::Project => groups::by_project(chains, self.prices),
            Grouping::Conversation => groups::by_conversation(chains, self.prices),
        }
    }

    /// The conversations for which Claude Code recorded another total, the largest difference first.
    pub fn disagreements(&self) -> Vec<Disagreement<'a>> {
        if self.history.chains.iter().all(|chain| chain.host_cost_usd.is_none()) {
            return Vec::new();
        }
        let groups = self.groups(Grouping::Conversation);
        let mut found: Vec<_> = groups.iter().filter_map(Disagreement::find).collect();
        found.sort_by(|a, b| b.difference_usd().total_cmp(&a.difference_usd()));
        found
    }

    /// The chains of the conversation that was active last: its own, and its subagents'.
    pub fn newest_conversation(&self) -> Vec<&'a Chain> {
        let chains = &self.history.chains;
        let last_activity = |chain: &&Chain| chain.replies.last().and_then(|request| request.start);
        let Some(newest) = chains.iter().max_by_key(last_activity) else { return Vec::new() };
        chains.iter().filter(|chain| chain.session == newest.session).collect()
    }
}
