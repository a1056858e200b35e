//! Money saved and spent, by cause.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SavingCause {
    /// The profile: the shipped rules, the deferred tools and what `minimal` switches off.
    Trim,
    OwnRules,
    /// The schema that a skill no longer holds, less the steps that read it and what they brought.
    References,
    KeepWarm,
    /// The request that loads a tool which trimtab deferred, and its definition from then on.
    Loading,
    /// Text that 0.2.0 postponed, once it has arrived, and a call that had to be made again for it.
    Postponed,
    /// What trimtab adds to a summary and to a subagent's task.
    Notes,
    Pings,
}

impl SavingCause {
    pub const GAINS: [Self; 4] = [Self::Trim, Self::OwnRules, Self::References, Self::KeepWarm];
    pub const OWN_COSTS: [Self; 4] = [Self::Loading, Self::Postponed, Self::Notes, Self::Pings];
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub requests: u64,
    /// What was paid, for the priced models.
    pub bill_usd: f64,
    /// An estimate, which is in none of the sums.
    pub ceiling_usd: f64,
    /// A cost is negative.
    by_cause: BTreeMap<SavingCause, f64>,
}

impl Tally {
    /// Negative for a cost.
    pub fn of(&self, cause: SavingCause) -> f64 {
        self.by_cause.get(&cause).copied().unwrap_or(0.0)
    }

    /// Net of trimtab's own cost.
    pub fn saved_usd(&self) -> f64 {
        self.by_cause.values().fold(0.0, |sum, usd| sum + usd)
    }

    pub fn own_cost_usd(&self) -> f64 {
        SavingCause::OWN_COSTS.iter().fold(0.0, |sum, &cause| sum - self.of(cause))
    }

    /// What the bill would have been without trimtab.
    pub fn stock_bill_usd(&self) -> f64 {
        self.bill_usd + self.saved_usd()
    }

    /// Of the bill as it would have been. `None` when that is nothing.
    pub fn share(&self) -> Option<f64> {
        (self.stock_bill_usd() > 0.0).then(|| self.saved_usd() / self.stock_bill_usd())
    }

    pub(super) fn save(&mut self, cause: SavingCause, usd: f64) {
        *self.by_cause.entry(cause).or_default() += usd;
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.requests += other.requests;
        self.bill_usd += other.bill_usd;
        self.ceiling_usd += other.ceiling_usd;
        for (&cause, &usd) in &other.by_cause {
            self.save(cause, usd);
        }
    }
}
