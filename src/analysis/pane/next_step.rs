//! The one step that would save most in the running conversation.

use crate::analysis::advise::advise;
use crate::analysis::remedies::{self, Habit};
use crate::analysis::vet::{Fix, Situation, first_vetted};
use crate::cache::chain::Chain;
use crate::cache::prices::Prices;
use crate::cache::spending;
use crate::engine::warmth::{Stake, Warmth};
use crate::policy::change::Change;

/// A fresh start saves on every request, so it is weighed over this many.
const REQUESTS_AHEAD: u32 = 20;
/// Less than this, beyond the start, is not worth losing.
const FEWEST_TOKENS_TO_CLEAR: u64 = 30_000;

pub struct NextStep {
    pub fix: Fix,
    pub gain: Gain,
    pub usd: f64,
}

pub enum Gain {
    /// It saves that over so many more requests.
    Ahead(u32),
    /// It would have saved that so far.
    SoFar,
    /// It is a habit, and this cause has cost that so far.
    OfCause(&'static str),
}

impl NextStep {
    /// A habit has no saving that can be priced, so it comes only when nothing else does.
    pub fn best(
        chains: &[Chain],
        cache: Option<(&Warmth, &Stake)>,
        situation: &Situation,
        prices: &Prices,
    ) -> Option<Self> {
        let fresh_start =
            cache.and_then(|(warmth, stake)| Self::clear(chains, warmth, stake, situation));
        let priced = fresh_start.into_iter().chain(Self::switch(chains, situation, prices));
        priced
            .max_by(|a, b| a.usd.total_cmp(&b.usd))
            .or_else(|| Self::habit(chains, situation, prices))
    }

    fn clear(
        chains: &[Chain],
        warmth: &Warmth,
        stake: &Stake,
        situation: &Situation,
    ) -> Option<Self> {
        let start = chains.iter().find(|chain| !chain.is_subagent)?.timeline.start_tokens;
        let tokens = warmth.tokens?;
        let cleared =
            tokens.checked_sub(start.unwrap_or(0)).filter(|it| *it >= FEWEST_TOKENS_TO_CLEAR)?;
        let first_usd = if warmth.is_warm() { stake.warm_usd } else { stake.cold_usd };
        let all_usd = first_usd + f64::from(REQUESTS_AHEAD - 1) * stake.warm_usd;
        Some(Self {
            fix: first_vetted([Change::step("/clear, once this task is done.")], situation)?,
            gain: Gain::Ahead(REQUESTS_AHEAD),
            usd: all_usd * cleared as f64 / tokens as f64,
        })
    }

    /// One conversation is too little to set anything by, so `advise` has the last word.
    fn switch(chains: &[Chain], situation: &Situation, prices: &Prices) -> Option<Self> {
        let advice = advise(chains, prices, situation, &[]).ok()?;
        let best = advice.planned().find(|suggestion| suggestion.saving_usd > 0.0)?;
        let words = format!("{}, if `trimtab advise` agrees.", best.headline);
        let fix = first_vetted([Change::step(words)], situation)?;
        Some(Self { fix, gain: Gain::SoFar, usd: best.saving_usd })
    }

    fn habit(chains: &[Chain], situation: &Situation, prices: &Prices) -> Option<Self> {
        let causes = spending::by_cause(&Vec::from_iter(chains), prices);
        let Habit { spending, fix } =
            remedies::habits(&causes, chains, prices, situation).into_iter().next()?;
        Some(Self { fix, gain: Gain::OfCause(spending.cause.name()), usd: spending.cost_usd })
    }
}
