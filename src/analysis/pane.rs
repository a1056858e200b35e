//! What `/trimtab` shows of the running conversation.

use super::inspect::{EvidenceFrom, Inspection, inspect};
use super::savings::Savings;
use crate::cache::ledger::{CauseTotals, Ledger};
use crate::engine::keep_warm;
use crate::engine::pause::Present;
use crate::engine::record::Record;
use crate::engine::warmth::{Stake, Warmth};
use crate::hook::call::PaneCall;
use crate::hook::environment;
use crate::hook::store::Store;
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
}

/// What the transcript tells.
pub struct Past {
    pub last_request: Result<Inspection>,
    pub misses: Vec<CauseTotals>,
    pub savings: Savings,
}

impl Pane {
    pub fn gather(call: &PaneCall, folder: &ConfigDir) -> Result<Self> {
        let present = environment::present(folder)?;
        let record = call.kept.as_ref().map(|kept| &kept.state.record);
        let pings = record.map_or(&[][..], |record| &record.pings);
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
        let stake = warmth.as_ref().and_then(|warmth| warmth.stake(&call.look.model, prices));
        let past = transcript.filter(|_| main_chain.is_some()).map(|path| Past {
            last_request: inspect(Some(&path), Pick::Latest, EvidenceFrom::Conversation),
            misses: Ledger::from_chains(&history.chains, prices).by_cause(),
            savings: Savings::of_chains(&Vec::from_iter(&history.chains), record, prices),
        });
        Ok(Self {
            activity: activity(call, record),
            warmth,
            stake,
            keep_warm: record.and_then(|record| keep_warm_state(call, record, &present)),
            pings: pings.len(),
            past,
        })
    }
}

fn activity(call: &PaneCall, record: Option<&Record>) -> Activity {
    if call.session.is_off {
        Activity::Off
    } else if call.is_down {
        Activity::StoodDown
    } else if record.is_none() && call.session.has_history {
        Activity::BeganAsStock
    } else {
        Activity::On
    }
}

fn keep_warm_state(call: &PaneCall, record: &Record, present: &Present) -> Option<KeepWarm> {
    if !record.config.keeps_warm() || !present.config.keeps_warm() {
        None
    } else if present.may_hide_subscription || call.look.is_on_subscription() {
        Some(KeepWarm::MaybeSubscription)
    } else if keep_warm::has_stopped(record) {
        Some(KeepWarm::Stopped)
    } else {
        Some(KeepWarm::On)
    }
}
