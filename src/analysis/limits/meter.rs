//! The recent readings of all conversations, beside the requests that moved the meter.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use crate::cache::chain::Chain;
use crate::cache::limits::{self, Level, MeteredRequest, WindowUse};
use crate::cache::log::{LogEntry, Reading, WindowKind};
use crate::cache::prices::Prices;
use crate::sources::conversation_log;
use crate::sources::conversation_records::conversation_folders;
use crate::sources::history::{Detail, Filter, History};
use crate::sources::transcript::layout;
use crate::support::error::Result;
use crate::support::files;
use crate::support::paths::{ConfigDir, ConversationDir};

/// The weekly window, and one before it to learn from.
pub const DAYS_READ: i64 = 14;

pub struct Readings {
    since: Timestamp,
    /// Oldest first.
    by_session: HashMap<String, Vec<Reading>>,
    pub warnings: Vec<String>,
}

pub struct Meter {
    pub history: History,
    /// In order of time.
    pub requests: Vec<MeteredRequest>,
    /// For each of those, its chain, and its index among all the requests of that.
    pub places: Vec<(usize, usize)>,
    levels: Vec<Level>,
}

impl Readings {
    pub fn load(folder: &ConfigDir, now: Timestamp) -> Self {
        let since =
            now.checked_sub(SignedDuration::from_hours(24 * DAYS_READ)).unwrap_or(Timestamp::MIN);
        let mut readings = Self { since, by_session: HashMap::new(), warnings: Vec::new() };
        for conversation in conversation_folders(folder) {
            let log = ConversationDir::of(&conversation).log();
            if files::is_modified_since(&log, since) {
                match conversation_log::read(&log) {
                    Ok(entries) => readings.add(layout::session_id(&conversation), entries),
                    Err(failure) => readings.warnings.push(format!("skipped a log: {failure}")),
                }
            }
        }
        readings
    }

    fn add(&mut self, session: String, entries: Vec<LogEntry>) {
        let own = self.by_session.entry(session).or_default();
        own.extend(entries.into_iter().filter_map(LogEntry::into_reading));
        own.retain(|reading| reading.time >= self.since);
        own.sort_by_key(|reading| reading.time);
    }

    pub fn all(&self) -> impl Iterator<Item = &Reading> {
        self.by_session.values().flatten()
    }

    /// When a subscription's limits were last read.
    pub fn last_time(&self) -> Option<Timestamp> {
        self.all().filter(|reading| !reading.windows.is_empty()).map(|reading| reading.time).max()
    }

    /// The reading that ended its turn tells, or else the last one. Without any, it may be.
    fn may_be_on_subscription(&self, session: &str, start: Timestamp) -> bool {
        let own = self.by_session.get(session).map_or(&[][..], Vec::as_slice);
        let next = own.partition_point(|reading| reading.time < start);
        own.get(next).or(own.last()).is_none_or(|reading| !reading.windows.is_empty())
    }
}

impl Meter {
    pub fn new(
        readings: &Readings,
        folder: &ConfigDir,
        detail: Detail,
        prices: &Prices,
    ) -> Result<Self> {
        let since = Some(readings.since);
        let filter = Filter { since, active_since: since, ..Filter::default() };
        let history = History::load(&[folder.projects()], &filter, detail)?;
        let mut found = Vec::new();
        for (chain_index, chain) in history.chains.iter().enumerate() {
            for (index, request) in chain.all().enumerate().filter(|(_, it)| !it.is_uncounted) {
                if let Some(start) = request.start
                    && readings.may_be_on_subscription(&chain.session, start)
                {
                    let cost_usd = request.cost_usd(prices);
                    found.push((MeteredRequest { start, cost_usd }, (chain_index, index)));
                }
            }
        }
        found.sort_by_key(|(request, _)| request.start);
        let (requests, places) = found.into_iter().unzip();
        let levels = levels(readings, &history.chains);
        Ok(Self { history, requests, places, levels })
    }

    pub fn split(&self, kind: WindowKind) -> Option<WindowUse> {
        let of_kind = self.levels.iter().copied().filter(|level| level.reading.kind == kind);
        limits::split(&Vec::from_iter(of_kind), &self.requests)
    }
}

/// A reading is as old as the request whose reply brought it, and a turn can end long after that.
fn levels(readings: &Readings, chains: &[Chain]) -> Vec<Level> {
    let mut starts: HashMap<&str, Vec<Timestamp>> = HashMap::new();
    for chain in chains {
        let own = chain.counted().filter_map(|request| request.start);
        starts.entry(&chain.session).or_default().extend(own);
    }
    let mut levels = Vec::new();
    for (session, own) in &readings.by_session {
        let mut starts = starts.remove(session.as_str()).unwrap_or_default();
        starts.sort();
        let mut requests_before = 0;
        for reading in own {
            let requests = starts.partition_point(|start| *start <= reading.time);
            let is_fresh = requests > requests_before;
            let time = if is_fresh { starts[requests - 1] } else { reading.time };
            levels.extend(reading.windows.iter().map(|&reading| Level { time, reading, is_fresh }));
            requests_before = requests;
        }
    }
    let percent = |level: &Level| level.reading.percent_used;
    levels.sort_by(|a, b| a.time.cmp(&b.time).then(percent(a).total_cmp(&percent(b))));
    levels
}
