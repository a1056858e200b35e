//! Adds to each conversation what Claude Code's own count has beyond its replies.

use std::collections::{BTreeSet, HashMap};

use crate::cache::chain::Chain;
use crate::cache::reconcile::{Reconciled, reconcile};

/// `sharing` are the indexes of chains that have a reply in common.
pub fn apply(chains: &mut [Chain], sharing: &BTreeSet<(usize, usize)>) {
    if chains.iter().all(|chain| chain.host_counts.is_empty()) {
        return;
    }
    for family in families(chains, sharing) {
        for main in counted_conversations(chains, &family) {
            let (own, related): (Vec<usize>, Vec<usize>) =
                family.iter().partition(|&&index| chains[index].session == chains[main].session);
            let others: Vec<&Chain> =
                own.iter().filter(|&&index| index != main).map(|&index| &chains[index]).collect();
            let relatives: Vec<&Chain> = related.iter().map(|&index| &chains[index]).collect();
            if let Some(reconciled) = reconcile(&chains[main], &others, &relatives) {
                book(reconciled, chains, main, &own);
            }
        }
    }
}

fn book(reconciled: Reconciled, chains: &mut [Chain], main: usize, own: &[usize]) {
    chains[main].unlisted = reconciled.unlisted;
    chains[main].host_cost_usd = reconciled.cost_usd;
    for &index in own {
        let chain = &mut chains[index];
        for request in chain.all_mut() {
            request.host_prices = Some(reconciled.prices.clone());
        }
    }
}

/// For each conversation that has a count, the chain that holds it. An original comes before its forks.
fn counted_conversations(chains: &[Chain], family: &[usize]) -> Vec<usize> {
    let mut sessions = BTreeSet::new();
    let mut mains = family.to_vec();
    mains.retain(|&index| {
        !chains[index].host_counts.is_empty() && sessions.insert(&chains[index].session)
    });
    mains.sort_by_key(|&index| chains[index].host_counts[0].time);
    mains
}

/// The indexes of the chains, with those of a conversation and of its forks together.
fn families(chains: &[Chain], sharing: &BTreeSet<(usize, usize)>) -> Vec<Vec<usize>> {
    let mut kinship = Kinship((0..chains.len()).collect());
    let mut by_session = HashMap::new();
    let mut by_beginning = HashMap::new();
    for (index, chain) in chains.iter().enumerate() {
        kinship.join(index, *by_session.entry(&chain.session).or_insert(index));
        if let Some(began) = chain.host_counts.first().and_then(|count| count.began) {
            kinship.join(index, *by_beginning.entry(began).or_insert(index));
        }
    }
    for &(one, other) in sharing {
        kinship.join(one, other);
    }
    let mut families = vec![Vec::new(); chains.len()];
    for index in 0..chains.len() {
        families[kinship.eldest(index)].push(index);
    }
    families
}

/// For each chain an earlier one of its family, or itself.
struct Kinship(Vec<usize>);

impl Kinship {
    fn eldest(&self, mut index: usize) -> usize {
        while self.0[index] != index {
            index = self.0[index];
        }
        index
    }

    fn join(&mut self, one: usize, other: usize) {
        let one = self.eldest(one);
        let other = self.eldest(other);
        self.0[one.max(other)] = one.min(other);
    }
}
