//! A cheaper model for the subagents that inherit theirs.

use std::rc::Rc;

use super::{NEVER, WORTH_A_CHANGE};
use crate::analysis::advise::pricer::Pricer;
use crate::analysis::advise::suggestion::Suggestion;
use crate::policy::change::Change;

/// The dearest first. Below these, a subagent cannot do the same work.
const MODELS: [&str; 2] = ["opus", "sonnet"];

/// One step down from the model that has cost most.
pub fn action(pricer: &Pricer<'_>) -> Suggestion {
    let mut spent_usd = [0.0; MODELS.len()];
    for (chain, model) in pricer.chains.iter().zip(&pricer.inherited_models) {
        let step_down = |own| MODELS.iter().position(|it| pricer.prices.is_dearer(own, it));
        if let Some(index) = model.and_then(step_down) {
            spent_usd[index] += chain.counted().map(|it| it.cost_usd(pricer.prices)).sum::<f64>();
        }
    }
    let model = if spent_usd[0] > spent_usd[1] { MODELS[0] } else { MODELS[1] };
    Suggestion {
        headline: format!("Run subagents on {model} where they would inherit a dearer model"),
        drawback: "a cheaper model may do worse work, or take more steps",
        assumes: "it would have used the same tokens, and no agent's file names the dearer model"
            .into(),
        is_upper_bound: true,
        least_to_list: WORTH_A_CHANGE,
        least_to_plan: NEVER,
        effect: Rc::new(move |scenario| scenario.config.subagent_model = Some(model.into())),
        ..Suggestion::new("subagent_model", Change::SubagentModel(model), pricer.situation)
    }
}
