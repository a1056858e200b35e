//! The conversation around one request: the requests that led to it, and its subagents'.

use std::path::Path;

use crate::cache::chain::{BilledRequest, Chain};
use crate::engine::record::Record;
use crate::policy::postponed::Postponed;
use crate::request::origin::Class;
use crate::request::{Request, SUMMARY_OPENING, blocks, text_of};
use crate::sources::conversation_records::RecordFiles;
use crate::sources::history::{Detail, Filter, History};
use crate::sources::loaded::LoadedRequest;
use crate::sources::transcript::is_transcript;
use crate::sources::transcript::layout::SUBAGENT_PREFIX;
use crate::support::error::Result;

#[derive(Default)]
pub struct InspectedConversation {
    /// Its own and its subagents'. Requests after the inspected one are marked as uncounted.
    pub chains: Vec<Chain>,
    /// `None` for a request that comes alone, or that belongs to no chain.
    place: Option<RequestPlace>,
    /// Whether the request has no reply yet, so that `place` is that of the one before it.
    pub is_unanswered: bool,
    /// Whether the request's messages begin with the summary of a compaction.
    pub is_compacted: bool,
}

#[derive(Clone, Copy)]
struct RequestPlace {
    chain: usize,
    request: usize,
}

impl InspectedConversation {
    pub fn around(source: &Path, loaded: &LoadedRequest) -> Result<Self> {
        let mut conversation = Self {
            is_unanswered: loaded.usage.is_none(),
            is_compacted: message_blocks(&loaded.request).any(is_summary),
            ..Self::default()
        };
        let has_history = source != Path::new("-") && (source.is_dir() || is_transcript(source)?);
        if !has_history {
            return Ok(conversation);
        }
        let mut history = History::load(&[source.into()], &Filter::default(), Detail::THINGS)?;
        // A fork that has no request of its own yet is among the latter.
        conversation.chains = history.chains;
        conversation.chains.append(&mut history.chains_outside_period);
        conversation.place = locate(&conversation.chains, source, loaded);
        conversation.leave_out_later_requests();
        Ok(conversation)
    }

    /// The requests of the inspected one's chain, up to it.
    pub fn requests_so_far(&self) -> Option<&[BilledRequest]> {
        self.place.map(|place| &self.chains[place.chain].replies[..=place.request])
    }

    /// That of the inspected request.
    pub fn chain(&self) -> Option<&Chain> {
        self.place.map(|place| &self.chains[place.chain])
    }

    /// What 0.2.0 postponed for the agent that made the request.
    pub fn postponed(&self) -> Result<Vec<Postponed>> {
        let Some(chain) = self.chain() else {
            return Ok(Vec::new());
        };
        let name = chain.file.file_stem().unwrap_or_default().to_string_lossy();
        let agent = chain.is_subagent.then(|| name.trim_start_matches(SUBAGENT_PREFIX));
        let record: Option<Record> = RecordFiles::for_chains(&self.chains)?.read(&chain.session)?;
        let waiting = record.map(|record| record.waiting).unwrap_or_default();
        Ok(waiting.of_agent(agent).into_iter().cloned().collect())
    }

    fn leave_out_later_requests(&mut self) {
        let Some(place) = self.place else { return };
        let own = &self.chains[place.chain];
        let session = own.session.clone();
        let is_last = !own.is_subagent && place.request + 1 == own.replies.len();
        let now = own.replies[place.request].start;
        for (chain_index, chain) in self.chains.iter_mut().enumerate() {
            for (index, request) in chain.replies.iter_mut().enumerate() {
                let is_later = if chain_index == place.chain {
                    index > place.request
                } else {
                    !is_last && request.start > now
                };
                // A folder of captures can hold several conversations.
                request.is_uncounted |= is_later || chain.session != session;
            }
            for calls in chain.unlisted.iter_mut().chain(&mut chain.pings) {
                calls.is_uncounted |= !is_last && calls.start > now;
            }
        }
    }
}

fn message_blocks(request: &Request) -> impl Iterator<Item = &serde_json::Value> {
    request.messages().iter().flat_map(|message| blocks(message.get("content")))
}

fn is_summary(block: &serde_json::Value) -> bool {
    block["type"] == "compaction"
        || text_of(block).is_some_and(|text| text.starts_with(SUMMARY_OPENING))
}

/// A request is known by what it was billed. Of several alike, the nearest in time or number is it.
fn locate(chains: &[Chain], source: &Path, loaded: &LoadedRequest) -> Option<RequestPlace> {
    let is_main = loaded.class == Class::Main;
    let mut candidates = Vec::new();
    for (chain_index, chain) in chains.iter().enumerate() {
        if chain.file.file_name() != source.file_name() || (is_main && chain.is_subagent) {
            continue;
        }
        for (index, request) in chain.replies.iter().enumerate() {
            if may_stand_for(request, loaded) {
                let time_apart =
                    request.start.zip(loaded.time).map(|(a, b)| a.duration_since(b).abs());
                let numbers_apart =
                    loaded.position.map(|position| position.number.abs_diff(index + 1));
                candidates.push((
                    (time_apart, numbers_apart),
                    RequestPlace { chain: chain_index, request: index },
                ));
            }
        }
    }
    candidates.into_iter().min_by_key(|(distance, _)| *distance).map(|(_, place)| place)
}

/// For a request that has no reply yet, any earlier one may.
fn may_stand_for(request: &BilledRequest, loaded: &LoadedRequest) -> bool {
    match loaded.billed_tokens() {
        Some(billed) => request.tokens.prompt() == billed,
        None => request.start.zip(loaded.time).is_some_and(|(start, time)| start < time),
    }
}
