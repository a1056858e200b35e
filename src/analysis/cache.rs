//! What a history cost, and where it missed the prompt cache.

use crate::cache::chain::Chain;
use crate::cache::ledger::Ledger;
use crate::cache::prices::Prices;
use crate::sources::history::History;

pub struct CacheUsage<'a> {
    pub history: &'a History,
    pub prices: &'a Prices,
    pub ledger: Ledger<'a>,
}

impl<'a> CacheUsage<'a> {
    pub fn new(history: &'a History, prices: &'a Prices) -> Self {
        Self { history, prices, ledger: Ledger::from_chains(&history.chains, prices) }
    }

    /// The chains of the conversation that was active last: its own, and its subagents'.
    pub fn newest_conversation(&self) -> Vec<&'a Chain> {
        let chains = &self.history.chains;
        let last_activity = |chain: &&Chain| chain.replies.last().and_then(|request| request.start);
        let Some(newest) = chains.iter().max_by_key(last_activity) else { return Vec::new() };
        chains.iter().filter(|chain| chain.session == newest.session).collect()
    }
}
