//! Pings that renew a 5-minute cache during a pause.

use std::rc::Rc;

use super::WORTH_A_CHANGE;
use crate::analysis::advise::pricer::{Pricer, Scenario};
use crate::analysis::advise::suggestion::Suggestion;
use crate::cache::keep_warm::LIFETIME;
use crate::host::ChainKind;
use crate::policy::change::Change;
use crate::policy::switches::Group;

/// A history with the 1-hour cache may be a subscription's, where no ping is sent.
pub fn action(pricer: &Pricer<'_>, scenario: &Scenario) -> Option<Suggestion> {
    (pricer.lifetime(scenario, ChainKind::Main) == Some(LIFETIME)).then(|| Suggestion {
        headline: "Keep the cache warm during pauses".into(),
        drawback: "trimtab sends small requests that you pay for, and this has not run against the live API",
        assumes: "you pay by API key, and a request that found the cache expired would otherwise have hit".into(),
        is_upper_bound: true,
        least_to_list: WORTH_A_CHANGE,
        effect: Rc::new(|scenario| scenario.config.keep_warm = Some(true)),
        ..Suggestion::new("keep_warm", Change::Group(Group::KeepWarm), pricer.situation)
    })
}
