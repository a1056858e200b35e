//! One change that `advise` weighs.

use std::rc::Rc;

use super::pricer::Scenario;
use crate::analysis::vet::{Fix, Refusal, Situation, vet};
use crate::cache::timeline::Feature;
use crate::policy::change::Change;
use crate::policy::switches::Group;

/// A smaller saving is a rounding error.
pub(super) const LEAST_SHARE: f64 = 1e-9;

#[derive(Clone)]
pub struct Suggestion {
    /// The name by which `--only` and scripts know it.
    pub id: &'static str,
    pub headline: String,
    pub change: Change,
    pub verdict: Result<Fix, Refusal>,
    pub drawback: &'static str,
    /// What the saving takes for granted.
    pub assumes: String,
    pub is_upper_bound: bool,
    /// What it cuts for being unused.
    pub unused: Vec<Feature>,
    pub saving_usd: f64,
    pub standing: Standing,
    /// It is listed if it saves this share of the bill, and planned if it saves that.
    pub(super) least_to_list: f64,
    pub(super) least_to_plan: f64,
    /// Of several with one id, `--only` takes this one if none pays.
    pub(super) is_usual: bool,
    /// What it does to a scenario, beyond its rules.
    pub(super) effect: Rc<dyn Fn(&mut Scenario)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Planned,
    /// The user can ask for it by its id.
    Optional,
}

impl Suggestion {
    pub(super) fn new(id: &'static str, change: Change, situation: &Situation) -> Self {
        Self {
            id,
            headline: String::new(),
            verdict: vet(change.clone(), situation),
            change,
            drawback: "",
            assumes: String::new(),
            is_upper_bound: false,
            unused: Vec::new(),
            saving_usd: 0.0,
            standing: Standing::Optional,
            least_to_list: LEAST_SHARE,
            least_to_plan: LEAST_SHARE,
            is_usual: false,
            effect: Rc::new(|_| {}),
        }
    }

    /// The name of a value of the user's that stands in its way.
    pub fn blocked_by(&self) -> Option<&str> {
        if let Err(Refusal::UsersOwn(name)) = &self.verdict { Some(name) } else { None }
    }

    pub(super) fn applied_to(&self, scenario: &Scenario) -> Scenario {
        let mut changed = scenario.clone();
        for rule in self.change.rules() {
            rule.add_to(&mut changed.config);
        }
        (self.effect)(&mut changed);
        changed
    }

    pub(super) fn needs_plugin(&self) -> bool {
        matches!(
            self.change,
            Change::Rules(_) | Change::SubagentModel(_) | Change::Group(Group::KeepWarm)
        )
    }
}
