//! Compacting earlier than Claude Code would.

use std::rc::Rc;

use super::WORTH_A_CHANGE;
use crate::analysis::advise::pricer::Pricer;
use crate::analysis::advise::suggestion::Suggestion;
use crate::policy::ceiling::{DEFAULT_TOKENS, DRAWBACK};
use crate::policy::change::Change;
use crate::support::numbers::{count, plural};

/// Below the last, reading again eats the gain.
const SIZES: [u64; 3] = [300_000, DEFAULT_TOKENS, 150_000];
/// It loses detail, so it has to save more than any other change.
const WORTH_PLANNING: f64 = 0.05;

pub fn actions(pricer: &Pricer<'_>) -> Vec<Suggestion> {
    let own = pricer.situation.config.ceiling;
    let mut sizes = own.map_or(SIZES.to_vec(), |own| vec![own]);
    sizes.retain(|tokens| SIZES.iter().any(|tried| tokens >= tried));
    let model = pricer.compaction;
    let source = match model.samples {
        0 => String::new(),
        samples => format!(", as in your {}", plural(samples, "compaction")),
    };
    let suggest = |tokens| Suggestion {
        headline: format!("Compact at {} tokens", count(tokens)),
        drawback: DRAWBACK,
        assumes: format!(
            "each compaction leaves the start and {} tokens{source}, ten steps of reading again follow, and then the work goes on as it did",
            count(model.left)
        ),
        least_to_list: WORTH_A_CHANGE,
        least_to_plan: WORTH_PLANNING,
        is_usual: tokens == DEFAULT_TOKENS,
        effect: Rc::new(move |scenario| scenario.ceiling = Some(tokens)),
        ..Suggestion::new("ceiling", Change::Ceiling(tokens), pricer.situation)
    };
    sizes.into_iter().map(suggest).collect()
}
