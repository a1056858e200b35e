//! What has used a subscription's limits, by conversation and by cause.

mod meter;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;

pub use self::meter::DAYS_READ;
use self::meter::{Meter, Readings};
use crate::cache::chain::Chain;
use crate::cache::ledger::Ledger;
use crate::cache::limits::{WeeklyRate, WindowUse};
use crate::cache::log::WindowKind;
use crate::cache::prices::Prices;
use crate::cache::spending::{self, Spending};
use crate::install::plugin;
use crate::sources::history::Detail;
use crate::support::error::Result;
use crate::support::paths::ConfigDir;

#[derive(Default)]
pub struct Limits {
    pub windows: Vec<Window>,
    /// When they were last read.
    pub read_at: Option<Timestamp>,
    /// Why there is no window.
    pub absence: Option<Absence>,
    pub unpriced_models: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Absence {
    PluginMissing,
    TurnAwaited,
    LimitsUnreported,
}

pub struct Window {
    pub kind: WindowKind,
    pub percent_used: f64,
    pub resets_at: Option<Timestamp>,
    /// Since the last reading, so the figures are those of a window that is over.
    pub has_reset: bool,
    pub has_pace: bool,
    pub reaches_limit_at: Option<Timestamp>,
    pub usd_per_percent: Option<f64>,
    pub unexplained_percent: f64,
    /// The largest share first.
    pub conversations: Vec<ConversationShare>,
    /// What the conversations spent within the window.
    spending: Vec<Spending>,
}

#[derive(Default)]
pub struct ConversationShare {
    pub session: String,
    pub title: Option<String>,
    pub project: String,
    /// These two include its subagents.
    pub percent: f64,
    pub cost_usd: f64,
    /// The largest share first.
    pub subagents: Vec<SubagentShare>,
}

pub struct SubagentShare {
    pub name: String,
    pub percent: f64,
}

impl Limits {
    pub fn gather(folder: &ConfigDir, prices: &Prices, now: Timestamp) -> Result<Self> {
        let readings = Readings::load(folder, now);
        let read_at = readings.last_time();
        let mut limits = Self { read_at, warnings: readings.warnings.clone(), ..Self::default() };
        if read_at.is_none() {
            limits.absence = Some(match readings.all().next() {
                Some(_) => Absence::LimitsUnreported,
                None if plugin::is_installed(folder) => Absence::TurnAwaited,
                None => Absence::PluginMissing,
            });
            return Ok(limits);
        }
        let mut meter = Meter::new(&readings, folder, Detail::THINGS, prices)?;
        let ledger = Ledger::from_chains(&meter.history.chains, prices);
        limits.unpriced_models = ledger.unpriced_models().into_iter().map(str::to_owned).collect();
        limits.warnings.append(&mut meter.history.warnings);
        for kind in WindowKind::ALL {
            let Some(used) = meter.split(kind) else { continue };
            let has_reset = used.resets_at.is_some_and(|reset| reset <= now);
            limits.windows.push(Window {
                kind,
                percent_used: used.percent_used,
                resets_at: used.resets_at,
                has_reset,
                has_pace: used.has_pace(),
                reaches_limit_at: used
                    .reaches_limit_at(&meter.requests, now)
                    .filter(|_| !has_reset),
                usd_per_percent: used.usd_per_percent,
                unexplained_percent: used.unexplained_percent,
                conversations: by_conversation(&meter, &used),
                spending: spending_within(&mut meter, &used, prices),
            });
        }
        Ok(limits)
    }
}

impl Window {
    /// Those that cost anything, the dearest first.
    pub fn causes(&self) -> impl Iterator<Item = &Spending> {
        self.spending.iter().filter(|it| self.percent_of(it.cost_usd) > 1e-6)
    }

    /// The points that stand for a part of the conversations' cost.
    pub fn percent_of(&self, usd: f64) -> f64 {
        let all_usd: f64 = self.spending.iter().map(|it| it.cost_usd).sum();
        let explained = self.percent_used - self.unexplained_percent;
        if all_usd > 0.0 { explained * usd / all_usd } else { 0.0 }
    }
}

impl ConversationShare {
    pub fn subagents_percent(&self) -> f64 {
        self.subagents.iter().fold(0.0, |sum, it| sum + it.percent)
    }
}

/// `None` without enough readings. It only adds to a report, so a failure is the same.
pub fn weekly_rate(folder: &ConfigDir, prices: &Prices) -> Option<WeeklyRate> {
    let readings = Readings::load(folder, Timestamp::now());
    readings.last_time()?;
    let meter = Meter::new(&readings, folder, Detail::default(), prices).ok()?;
    WeeklyRate::new(meter.split(WindowKind::SevenDay)?.usd_per_percent?)
}

fn by_conversation(meter: &Meter, used: &WindowUse) -> Vec<ConversationShare> {
    let mut by_chain: BTreeMap<usize, (f64, f64)> = BTreeMap::new();
    for (index, points) in used.points.iter().enumerate().filter(|(_, points)| **points > 0.0) {
        let (percent, cost_usd) = by_chain.entry(meter.places[index].0).or_default();
        *percent += points;
        *cost_usd += meter.requests[index].cost_usd;
    }
    let mut by_session = BTreeMap::new();
    for (index, (percent, cost_usd)) in by_chain {
        let chain = &meter.history.chains[index];
        let share = by_session.entry(&chain.session).or_insert_with(|| ConversationShare {
            session: chain.session.clone(),
            title: chain.conversation_title.clone(),
            project: chain.project.clone(),
            ..ConversationShare::default()
        });
        share.percent += percent;
        share.cost_usd += cost_usd;
        share
            .subagents
            .extend(chain.is_subagent.then(|| SubagentShare { name: chain.name(), percent }));
    }
    let mut shares = Vec::from_iter(by_session.into_values());
    for share in &mut shares {
        share.subagents.sort_by(|a, b| b.percent.total_cmp(&a.percent));
    }
    shares.sort_by(|a, b| b.percent.total_cmp(&a.percent));
    shares
}

/// Leaves just the window's requests counted.
fn spending_within(meter: &mut Meter, used: &WindowUse, prices: &Prices) -> Vec<Spending> {
    let with_points = meter.places.iter().zip(&used.points).filter(|(_, points)| **points > 0.0);
    let places: HashSet<(usize, usize)> = with_points.map(|(place, _)| *place).collect();
    let chains = &mut meter.history.chains;
    let indexes: BTreeSet<usize> = places.iter().map(|(chain, _)| *chain).collect();
    for &chain in &indexes {
        for (index, request) in chains[chain].all_mut().enumerate() {
            request.is_uncounted = !places.contains(&(chain, index));
        }
    }
    let within: Vec<&Chain> = indexes.iter().map(|&index| &chains[index]).collect();
    spending::by_cause(&within, prices)
}
