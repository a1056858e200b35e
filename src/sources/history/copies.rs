//! Counts each reply once, however many files hold it.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};

use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::reply_id::ReplyId;

#[derive(Clone, Copy)]
struct ReplyIndex {
    chain: usize,
    reply: usize,
}

#[derive(Default)]
struct Originals {
    /// The first reply with each message id.
    first: HashMap<u64, ReplyIndex>,
    /// Each further reply with one of those ids.
    further: HashMap<ReplyId, ReplyIndex>,
}

/// A fork copies its conversation's replies, and a side question replays one under another request
/// id. The first chain that holds a reply pays for it. `reused` are the message ids that some chain
/// has for several replies. Returns the indexes of each two chains that share a reply.
pub fn count_once(chains: &mut [Chain], reused: &HashSet<u64>) -> BTreeSet<(usize, usize)> {
    let mut originals = Originals::default();
    let repeated = repeated_message_ids(chains);
    let mut sharing = BTreeSet::new();
    for chain_index in 0..chains.len() {
        let (earlier_chains, rest) = chains.split_at_mut(chain_index);
        let chain = &mut rest[0];
        for (reply_index, reply) in chain.replies.iter_mut().enumerate() {
            if !repeated.contains(&reply.id.message) {
                continue;
            }
            let here = ReplyIndex { chain: chain_index, reply: reply_index };
            let first = match originals.first.entry(reply.id.message) {
                Entry::Occupied(first) => *first.get(),
                Entry::Vacant(first) => {
                    first.insert(here);
                    continue;
                }
            };
            let is_reused = reused.contains(&reply.id.message);
            let is_first = |first: &BilledRequest| {
                let is_replay = chain.is_subagent && !reply.id.refers_elsewhere(first.id);
                first.id == reply.id || (!is_reused && (is_replay || reply.id.is_copy_of(first.id)))
            };
            let place = match first.find_in(earlier_chains) {
                Some(original) if is_first(original) => first,
                Some(_) | None => *originals.further.entry(reply.id).or_insert(here),
            };
            let Some(original) = place.find_in(earlier_chains) else { continue };
            if reply.id.is_copy_of(original.id) {
                original.absorb(reply);
            }
            reply.is_uncounted = true;
            sharing.insert((place.chain, chain_index));
        }
    }
    sharing
}

/// Most ids stand only once, and a sorted list finds the others in far less memory than a map.
fn repeated_message_ids(chains: &[Chain]) -> HashSet<u64> {
    let mut ids = Vec::with_capacity(chains.iter().map(|chain| chain.replies.len()).sum());
    ids.extend(chains.iter().flat_map(|chain| &chain.replies).map(|reply| reply.id.message));
    ids.sort_unstable();
    ids.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]).collect()
}

impl ReplyIndex {
    fn find_in(self, chains: &mut [Chain]) -> Option<&mut BilledRequest> {
        chains.get_mut(self.chain)?.replies.get_mut(self.reply)
    }
}
