//! Gathers a chain's rows into replies. Each block of a reply has a row of its own.
//!
//! The message id would be enough, but some relays give every reply the same one.

use std::collections::HashMap;

use crate::cache::chain::BilledRequest;
use crate::cache::reply_id::{Mark, ReplyId};

/// What a row says about its place in its reply.
#[derive(Clone, Copy)]
pub struct RowFacts {
    /// The same for a row that is written a second time.
    pub fingerprint: Option<u64>,
    pub block_index: Option<u32>,
    pub has_stop_reason: bool,
    /// The tokens of the whole prompt, as this row has them.
    pub prompt: u64,
    /// Whether the API ran a tool or an advisor, which adds to the prompt while the reply streams.
    pub has_grown: bool,
}

/// How many prompts and how many tool results a chain has had.
#[derive(Clone, Copy, Default)]
pub struct Turns {
    pub prompts: u32,
    pub results: u32,
}

/// The latest row with a message id.
struct LatestRow {
    reply: usize,
    id: ReplyId,
    facts: RowFacts,
    turns: Turns,
}

#[derive(Default)]
pub struct Replies {
    pub list: Vec<BilledRequest>,
    pub turns: Turns,
    /// The message ids that several replies have.
    pub reused_ids: Vec<u64>,
    latest_by_message: HashMap<u64, LatestRow>,
    /// Only for the rows whose ids cannot be trusted.
    by_fingerprint: HashMap<u64, usize>,
}

impl Replies {
    /// Returns the index of the row's reply.
    pub fn add_row(&mut self, row: BilledRequest, facts: RowFacts) -> usize {
        let id = row.id;
        let latest = self.latest_by_message.get(&id.message);
        let written_before = facts.fingerprint.and_then(|row| self.by_fingerprint.get(&row));
        if let Some(&index) = written_before {
            self.list[index].absorb(&row);
            return index;
        }
        let index = match latest {
            Some(latest) if latest.is_continued_by(id, facts, self.turns) => latest.reply,
            Some(latest) => {
                self.reused_ids.push(id.message);
                if let Some(fingerprint) = latest.facts.fingerprint {
                    self.by_fingerprint.insert(fingerprint, latest.reply);
                }
                self.list.len()
            }
            None => self.list.len(),
        };
        match self.list.get_mut(index) {
            Some(reply) => reply.absorb(&row),
            None => self.list.push(row),
        }
        if let Some(fingerprint) = facts.fingerprint
            && (id.request.is_none() || !self.reused_ids.is_empty())
        {
            self.by_fingerprint.insert(fingerprint, index);
        }
        let latest = LatestRow { reply: index, id, facts, turns: self.turns };
        self.latest_by_message.insert(id.message, latest);
        index
    }
}

impl LatestRow {
    /// Takes a later row with the same message id.
    fn is_continued_by(&self, id: ReplyId, row: RowFacts, turns: Turns) -> bool {
        if let (Mark::Reference(own), Mark::Reference(others)) = (self.id.mark, id.mark) {
            return own == others;
        }
        let was_prompted = turns.prompts != self.turns.prompts;
        let has_other_prompt =
            self.facts.prompt != row.prompt && self.facts.prompt.min(row.prompt) > 0;
        if let Some((own, others)) = self.id.request.zip(id.request) {
            return own == others && !(was_prompted && has_other_prompt);
        }
        if was_prompted {
            return false;
        }
        if let Some((own, others)) = self.facts.block_index.zip(row.block_index) {
            return others > own;
        }
        // Tools start while a reply still streams, so a result between two rows proves nothing alone.
        let has_result = turns.results != self.turns.results;
        let is_final_count = row.has_grown || (row.has_stop_reason && !self.facts.has_stop_reason);
        !has_other_prompt || (is_final_count && !has_result)
    }
}
