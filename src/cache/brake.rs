//! Where the brake would have asked in a history.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::chain::Chain;
use super::prices::Prices;
use crate::request::origin::Mode;

#[derive(Clone, Copy, Debug, Default)]
pub struct BrakeReplay {
    pub allowance_usd: f64,
    /// What the conversations cost in which somebody could be asked.
    pub watched_usd: f64,
    /// Had the user always gone on.
    pub questions: usize,
    pub conversations: usize,
    /// From a first question until the user next typed. Stopping would have saved at most this.
    pub spent_after_usd: f64,
}

impl BrakeReplay {
    pub fn new(chains: &[Chain], allowance_usd: f64, prices: &Prices) -> Self {
        let mut by_session: BTreeMap<&str, Vec<&Chain>> = BTreeMap::new();
        for chain in chains {
            by_session.entry(&chain.session).or_default().push(chain);
        }
        let mut replay = Self { allowance_usd, ..Self::default() };
        for chains in by_session.values() {
            let can_ask = chains.iter().all(|chain| chain.mode != Some(Mode::Print));
            if can_ask {
                replay.add_conversation(chains, prices);
            }
        }
        replay
    }

    fn add_conversation(&mut self, chains: &[&Chain], prices: &Prices) {
        let mut typed_at = Vec::from_iter(chains.iter().flat_map(|chain| &chain.typed_at).copied());
        typed_at.sort();
        let replies = chains.iter().flat_map(|chain| chain.counted());
        let mut requests: Vec<(Timestamp, f64)> =
            replies.filter_map(|it| Some((it.start?, it.cost_usd(prices)))).collect();
        requests.sort_by_key(|(start, _)| *start);
        self.watched_usd += requests.iter().map(|(_, usd)| usd).sum::<f64>();

        let prompts_before = |start: Timestamp| typed_at.partition_point(|typed| *typed <= start);
        let questions_before = self.questions;
        for unattended in requests.chunk_by(|a, b| prompts_before(a.0) == prompts_before(b.0)) {
            self.add_unattended(unattended.iter().map(|(_, usd)| *usd));
        }
        self.conversations += usize::from(self.questions > questions_before);
    }

    fn add_unattended(&mut self, costs: impl Iterator<Item = f64>) {
        let mut spent_usd = 0.0;
        let mut has_asked = false;
        for usd in costs {
            if spent_usd >= self.allowance_usd {
                self.questions += 1;
                has_asked = true;
                spent_usd = 0.0;
            }
            spent_usd += usd;
            if has_asked {
                self.spent_after_usd += usd;
            }
        }
    }
}
