//! What trimtab has saved on a history, net of its own cost.
//!
//! A conversation's record says how much each text lost, its transcript says which requests held
//! that text, and their usage says how the cache would have billed it.

mod ceiling;
mod keep_warm;
mod layers;
mod start;
mod steps;
pub mod tally;
mod texts;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use rayon::prelude::*;

use self::tally::Tally;
use self::texts::TextPricer;
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::prices::Prices;
use crate::engine::record::Record;
use crate::sources::conversation_records::{RecordFiles, skipped_record};
use crate::sources::history::{Filter, History};
use crate::support::error::Result;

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

    /// One conversation with its subagents. Its pings are those of the record as it was last saved.
    pub fn of_conversation(transcript: &Path, record: &Record, prices: &Prices) -> Result<Self> {
        let history = History::load(&[transcript.to_owned()], &Filter::default(), false)?;
        let chains: Vec<&Chain> = history.chains.iter().collect();
        Ok(Self::of_chains(&chains, Some(record), prices))
    }

    /// Takes the chains of one conversation, for a caller that has already loaded them.
    pub fn of_chains(chains: &[&Chain], record: Option<&Record>, prices: &Prices) -> Self {
        let mut texts = record.and_then(|record| {
            Some(TextPricer::new(&record.config, record.removals.as_ref()?, prices))
        });
        let mut savings = Self {
            conversations: 1,
            unrecorded_conversations: usize::from(texts.is_none()),
            ..Self::default()
        };
        let mut days = Days { zone: TimeZone::system(), tallies: BTreeMap::new() };
        for chain in chains {
            savings.add_bill(chain, prices, &mut days);
            savings.pings += chain.counted_pings().count();
            keep_warm::price(chain, prices, &mut days);
            // A chain of captures has no transcript.
            let Some(texts) = texts.as_mut().filter(|_| chain.file.is_file()) else { continue };
            match steps::read(chain, texts.removals) {
                Ok(steps) => {
                    texts.price(chain, &steps, &mut days);
                    if let Some(tokens) = record.and_then(|record| record.ceiling) {
                        ceiling::estimate(chain, &steps.list, tokens, prices, &mut days);
                    }
                }
                Err(failure) => savings.warnings.push(format!("skipped a file: {failure}")),
            }
        }
        savings.add_days(days.tallies);
        savings
    }

    fn add_bill(&mut self, chain: &Chain, prices: &Prices, days: &mut Days) {
        for request in chain.billed() {
            let tally = days.of(request);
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
    /// A request belongs to the day on which it began.
    fn of(&mut self, request: &BilledRequest) -> &mut Tally {
        let day = request.start.map(|start| start.to_zoned_datetime(self.zone.clone()).date());
        self.tallies.entry(day).or_default()
    }
}
