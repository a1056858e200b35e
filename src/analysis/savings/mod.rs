//! What trimtab has saved on a history, net of its own cost.
//!
//! Each chain is billed again with one cause after another put back as stock would have had it.

mod removed;
pub(crate) mod tally;

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use rayon::prelude::*;

use self::removed::Restoration;
use self::tally::{SavingCause, Tally};
use crate::cache::bill::{Bill, CompactionModel, PingPlan, WhatIf, bill};
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::limits::WeeklyRate;
use crate::cache::prices::Prices;
use crate::engine::record::Record;
use crate::host::HostFacts;
use crate::sources::conversation_records::{RecordFiles, skipped_record};
use crate::sources::history::History;
use crate::support::error::Result;

/// A request that stock would not have made saves nothing, so the costs are taken out first.
const RESTORED_IN_ORDER: [SavingCause; 6] = [
    SavingCause::Loading,
    SavingCause::Postponed,
    SavingCause::Notes,
    SavingCause::References,
    SavingCause::Trim,
    SavingCause::OwnRules,
];

#[derive(Debug, Default)]
pub struct Savings {
    pub total: Tally,
    /// By local day. `None` is for requests whose rows have no time.
    pub days: BTreeMap<Option<Date>, Tally>,
    pub conversations: usize,
    /// Those that have no account of what was removed, and so count only toward the bill.
    pub unrecorded_conversations: usize,
    pub pings: usize,
    pub unpriced_models: BTreeSet<String>,
    pub warnings: Vec<String>,
    /// The caller adds it.
    pub weekly_rate: Option<WeeklyRate>,
}

impl Savings {
    pub fn of_history(history: &History, prices: &Prices) -> Result<Self> {
        let records = RecordFiles::for_chains(&history.chains)?;
        let mut by_session: BTreeMap<&str, Vec<&Chain>> = BTreeMap::new();
        for chain in &history.chains {
            by_session.entry(&chain.session).or_default().push(chain);
        }
        let of_session = |(session, chains): (&&str, &Vec<&Chain>)| {
            let record = records.read::<Record>(session);
            let readable = record.as_ref().ok().and_then(Option::as_ref);
            let mut savings = Self::of_chains(chains, readable, prices);
            savings.warnings.extend(record.err().map(|failure| skipped_record(&failure)));
            savings
        };
        let each: Vec<Self> = by_session.par_iter().map(of_session).collect();
        let mut savings = Self::default();
        for conversation in each {
            savings.add(conversation);
        }
        savings.warnings.retain(|warning| !history.warnings.contains(warning));
        Ok(savings)
    }

    /// Takes the chains of one conversation, for a caller that has already loaded them.
    pub fn of_chains(chains: &[&Chain], record: Option<&Record>, prices: &Prices) -> Self {
        let removals = record.and_then(|record| Some((&record.config, record.removals.as_ref()?)));
        let mut savings = Self {
            conversations: 1,
            unrecorded_conversations: usize::from(removals.is_none()),
            ..Self::default()
        };
        let main = chains.iter().copied().find(|chain| !chain.is_subagent);
        let mut days = Days { zone: TimeZone::system(), tallies: BTreeMap::new() };
        for chain in chains {
            savings.add_bill(chain, prices, &mut days);
            savings.pings += chain.counted_pings().count();
            let mut what_if = WhatIf::default();
            let mut last = bill(chain, &what_if, prices);
            let mut restore = |what_if: &WhatIf, cause| {
                let before = std::mem::replace(&mut last, bill(chain, what_if, prices));
                days.book(chain, &before, &last, |tally, usd| tally.save(cause, usd));
            };
            what_if.pings = PingPlan::None;
            restore(&what_if, SavingCause::KeepWarm);
            let restoration =
                removals.map(|(config, it)| Restoration::new(config, it, chain, main));
            let mut edits = restoration.map(|it| it.edits).unwrap_or_default();
            for cause in RESTORED_IN_ORDER {
                if let Some(more) = edits.remove(&cause) {
                    what_if.edits.extend(more);
                    restore(&what_if, cause);
                }
            }
            if let Some(ceiling) = record.and_then(|record| record.ceiling) {
                days.book_ceiling(chain, ceiling, prices);
            }
        }
        savings.add_days(days.tallies);
        savings
    }

    fn add_bill(&mut self, chain: &Chain, prices: &Prices, days: &mut Days) {
        for request in chain.billed() {
            let tally = days.of(request);
            if request.is_ping {
                tally.save(SavingCause::Pings, -request.cost_usd(prices));
            }
            for charge in request.charges(prices) {
                tally.requests += u64::from(charge.is_request);
                tally.bill_usd += charge.cost_usd.unwrap_or(0.0);
                if charge.cost_usd.is_none() {
                    self.unpriced_models.insert(charge.model.to_owned());
                }
            }
        }
    }

    fn add_days(&mut self, days: BTreeMap<Option<Date>, Tally>) {
        for (day, tally) in days {
            self.total.add(&tally);
            self.days.entry(day).or_default().add(&tally);
        }
    }

    fn add(&mut self, other: Self) {
        self.add_days(other.days);
        self.conversations += other.conversations;
        self.unrecorded_conversations += other.unrecorded_conversations;
        self.pings += other.pings;
        self.unpriced_models.extend(other.unpriced_models);
        self.warnings.extend(other.warnings);
    }
}

struct Days {
    zone: TimeZone,
    tallies: BTreeMap<Option<Date>, Tally>,
}

impl Days {
    fn book(&mut self, chain: &Chain, before: &Bill, after: &Bill, add: impl Fn(&mut Tally, f64)) {
        for (index, request) in chain.replies.iter().enumerate() {
            let usd = after.replies[index] - before.replies[index];
            if usd.abs() > f64::EPSILON {
                add(self.of(request), usd);
            }
        }
    }

    /// The same steps, had the context been left to Claude Code.
    fn book_ceiling(&mut self, chain: &Chain, ceiling: u64, prices: &Prices) {
        let stock = HostFacts::default();
        let with_ceiling = WhatIf {
            ceiling: stock.ceiling(),
            idle_compaction: stock.idle_compaction(chain.mode).filter(|_| !chain.is_subagent),
            compaction: CompactionModel::learned_from([chain]),
            ..WhatIf::default()
        };
        let without = WhatIf { lifted_ceiling: Some(ceiling), ..with_ceiling.clone() };
        let [before, after] = [with_ceiling, without].map(|it| bill(chain, &it, prices));
        self.book(chain, &before, &after, |tally, usd| tally.ceiling_usd += usd);
    }

    /// A request belongs to the day on which it began.
    fn of(&mut self, request: &BilledRequest) -> &mut Tally {
        let day = request.start.map(|start| start.to_zoned_datetime(self.zone.clone()).date());
        self.tallies.entry(day).or_default()
    }
}
