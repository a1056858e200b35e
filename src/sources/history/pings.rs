//! Adds keep-warm's pings to their conversations. No transcript holds them.

use std::collections::HashSet;

use rayon::prelude::*;
use serde::Deserialize;

use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::log::{LogEntry, Ping};
use crate::request::usage::Tokens;
use crate::sources::conversation_records::{RecordFiles, skipped_record};
use crate::support::error::Result;

/// 0.2.0 kept them in the conversation's record.
#[derive(Deserialize)]
struct Pings {
    #[serde(default)]
    pings: Vec<Ping>,
}

/// Each original must stand before its forks, whose records may repeat its pings. Returns warnings.
pub fn apply(chains: &mut [Chain], records: &RecordFiles) -> Vec<String> {
    let mut sessions = HashSet::new();
    let mut conversations: Vec<&mut Chain> = chains.iter_mut().collect();
    conversations.retain(|chain| !chain.is_subagent && sessions.insert(chain.session.clone()));
    let found: Vec<_> = conversations.par_iter().map(|it| read(records, &it.session)).collect();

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

/// Oldest first.
fn read(records: &RecordFiles, session: &str) -> Result<Vec<Ping>> {
    let mut pings = records.read::<Pings>(session)?.map(|it| it.pings).unwrap_or_default();
    pings.extend(records.log(session)?.into_iter().filter_map(LogEntry::into_ping));
    pings.sort_by_key(|ping| ping.time);
    Ok(pings)
}

/// A ping that failed has no usage. No real count comes near the limit, which keeps sums from overflowing.
fn was_billed(usage: Tokens) -> bool {
    let Tokens { input, output, cache_read, cache_write_5m, cache_write_1h } = usage;
    let largest = input.max(output).max(cache_read).max(cache_write_5m).max(cache_write_1h);
    (1..=u32::MAX.into()).contains(&largest)
}

fn billed(ping: &Ping) -> BilledRequest {
    BilledRequest {
        start: Some(ping.time),
        model: ping.model.as_str().into(),
        tokens: ping.usage,
        is_ping: true,
        ..BilledRequest::default()
    }
}
