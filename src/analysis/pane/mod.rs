//! What `/trimtab` shows of the running conversation.

mod next_step;

use std::path::Path;

pub use self::next_step::{Gain, NextStep};
use super::inspect::{EvidenceFrom, Inspection, inspect};
use super::limits;
use super::savings::Savings;
use super::vet::Situation;
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::keep_warm::takes_pings;
use crate::cache::ledger::{CauseTotals, Ledger};
use crate::cache::limits::WeeklyRate;
use crate::engine::record::State;
use crate::engine::warmth::{Stake, Warmth};
use crate::engine::{Present, keep_warm};
use crate::hook::call::PaneCall;
use crate::hook::environment;
use crate::hook::store::Store;
use crate::host::HostFacts;
use crate::sources::history::{Detail, Filter, History};
use crate::sources::loaded::Pick;
use crate::support::error::Result;
use crate::support::paths::ConfigDir;

pub struct Pane {
    pub activity: Activity,
    /// `None` when nothing is cached.
    pub warmth: Option<Warmth>,
    pub stake: Option<Stake>,
    /// `None` unless the user has turned it on.
    pub keep_warm: Option<KeepWarm>,
    pub pings: usize,
    /// `None` until the transcript holds a reply.
    pub past: Option<Past>,
    /// Claude Code's own count for the conversation.
    pub host_cost_usd: Option<f64>,
    /// On a subscription with enough readings.
    pub weekly_rate: Option<WeeklyRate>,
    pub next_step: Option<NextStep>,
}

/// Whether trimtab is at work in this conversation.
#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    On,
    Off,
    StoodDown,
    BeganAsStock,
}

#[derive(Clone, Copy)]
pub enum KeepWarm {
    On,
    Stopped,
    MaybeSubscription,
    UnfitModel,
    OldHost,
}

/// What the transcript tells.
pub struct Past {
    pub context: Context,
    pub misses: Vec<CauseTotals>,
    pub savings: Savings,
}

pub enum Context {
    AsLastSent(Box<Result<Inspection>>),
    /// Since the last request, so its size is not known.
    Compacted,
    /// Since the last request, to this many tokens.
    Rewound(u64),
}

impl Pane {
    pub fn gather(call: &PaneCall, folder: &ConfigDir) -> Result<Self> {
        let present = environment::present(folder, &call.session)?;
        let state = call.kept.as_ref().map(|kept| &kept.state);
        let record = state.map(|state| &state.record);
        let pings = state.map_or(&[][..], State::pings);
        let transcript = Store::new(folder, &call.session.id)?.transcript();
        let history = match &transcript {
            Some(path) => {
                History::load(std::slice::from_ref(path), &Filter::default(), Detail::THINGS)?
            }
            None => History::default(),
        };
        let main_chain = history.all_chains().rfind(|chain| !chain.is_subagent);
        let warmth = match call.look.cache {
            Some(_) => Warmth::as_told(&call.look, pings),
            None => main_chain.and_then(|chain| Warmth::as_recorded(chain, pings, call.look.now.0)),
        };
        let prices = &present.prices;
        let stake = warmth.as_ref().and_then(|warmth| warmth.stake(&call.look.model, &present));
        let past = transcript.zip(main_chain).map(|(path, chain)| Past {
            context: context(&path, chain, call.look.context_tokens),
            misses: Ledger::from_chains(&history.chains, prices).by_cause(),
            savings: Savings::of_chains(&Vec::from_iter(&history.chains), record, prices),
        });
        let mut situation = Situation::of_user(folder).unwrap_or_default();
        situation.facts = situation.facts.with_version(Some(&call.session.host_version));
        let cache = warmth.as_ref().zip(stake.as_ref());
        let is_on_subscription = call.look.is_on_subscription();
        Ok(Self {
            next_step: NextStep::best(&history.chains, cache, &situation, prices),
            host_cost_usd: call.look.cost_usd,
            weekly_rate: is_on_subscription.then(|| limits::weekly_rate(folder, prices)).flatten(),
            activity: activity(call, state),
            warmth,
            stake,
            keep_warm: state.and_then(|state| keep_warm_state(call, state, &present)),
            pings: pings.len(),
            past,
        })
    }
}

fn context(transcript: &Path, chain: &Chain, held_tokens: Option<u64>) -> Context {
    if chain.timeline.compaction_before(chain.replies.len()).is_some() {
        return Context::Compacted;
    }
    let (last, earlier) = chain.replies.split_last().unzip();
    let is_size_of = |request: &BilledRequest| Some(request.tokens.prompt()) == held_tokens;
    if !last.is_some_and(is_size_of) && earlier.unwrap_or_default().iter().any(is_size_of) {
        return Context::Rewound(held_tokens.unwrap_or_default());
    }
    Context::AsLastSent(inspect(Some(transcript), Pick::Latest, EvidenceFrom::Conversation).into())
}

fn activity(call: &PaneCall, state: Option<&State>) -> Activity {
    if call.session.is_off {
        Activity::Off
    } else if call.is_down {
        Activity::StoodDown
    } else if state.is_none() && call.session.has_history {
        Activity::BeganAsStock
    } else {
        Activity::On
    }
}

fn keep_warm_state(call: &PaneCall, state: &State, present: &Present) -> Option<KeepWarm> {
    let host = HostFacts::default().with_version(Some(&call.session.host_version));
    if !state.record.config.keeps_warm() || !present.config.keeps_warm() {
        None
    } else if !host.takes_step_hooks() {
        Some(KeepWarm::OldHost)
    } else if !present.can_ping || call.look.is_on_subscription() {
        Some(KeepWarm::MaybeSubscription)
    } else if !takes_pings(&call.look.model, present.terms) {
        Some(KeepWarm::UnfitModel)
    } else if keep_warm::has_stopped(state.pings()) {
        Some(KeepWarm::Stopped)
    } else {
        Some(KeepWarm::On)
    }
}
