//! Adds keep-warm's pings to their conversations. No transcript holds them.

use std::collections::HashSet;

use jiff::Timestamp;
use rayon::prelude::*;
use serde::Deserialize;

use crate::cache::chain::{BilledRequest, Chain};
use crate::request::usage::Tokens;
use crate::sources::conversation_records::{RecordFiles, skipped_record};

/// The one part of a conversation's record that a bill needs.
#[derive(Deserialize)]
struct Pings {
    #[serde(default)]
    pings: Vec<RecordedPing>,
}

#[derive(Deserialize)]
struct RecordedPing {
    time: Timestamp,
    model: String,
    usage: Tokens,
}

/// Each original must stand before its forks, whose records may repeat its pings. Returns warnings.
pub fn apply(chains: &mut [Chain], records: &RecordFiles) -> Vec<String> {
    let mut sessions = HashSet::new();
    let mut conversations: Vec<&mut Chain> = chains.iter_mut().collect();
    conversations.retain(|chain| !chain.is_subagent && sessions.insert(chain.session.clone()));
    let read_pings = |chain: &&mut Chain| {
        let record = records.read::<Pings>(&chain.session);
        record.map(|record| record.map(|record| record.pings).unwrap_or_default())
    };
    let found: Vec<_> = conversations.par_iter().map(read_pings).collect();

    let mut counted = HashSet::new();
    let mut warnings = Vec::new();
    for (chain, pings) in conversations.into_iter().zip(found) {
        match pings {
            Ok(pings) => {
                for ping in pings.iter().filter(|ping| was_billed(ping.usage)) {
                    let is_copy = !counted.insert((ping.time, ping.usage.prompt()));
                    chain.pings.push(BilledRequest { is_uncounted: is_copy, ..billed(ping) });
                }
            }
            Err(failure) => warnings.push(skipped_record(&failure)),
        }
    }
    warnings
}

/// A ping that failed has no usage. No real count comes near the limit, which keeps sums from overflowing.
fn was_billed(usage: Tokens) -> bool {
    let Tokens { input, output, cache_read, cache_write_5m, cache_write_1h } = usage;
    let largest = input.max(output).max(cache_read).max(cache_write_5m).max(cache_write_1h);
    (1..=u32::MAX.into()).contains(&largest)
}

fn billed(ping: &RecordedPing) -> BilledRequest {
    BilledRequest {
        start: Some(ping.time),
        model: ping.model.as_str().into(),
        tokens: ping.usage,
        is_ping: true,
        ..BilledRequest::default()
    }
}
