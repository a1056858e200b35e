//! No prompt suggestions and no recaps.

use std::rc::Rc;

use super::{NEVER, WORTH_A_CHANGE};
use crate::analysis::advise::pricer::Pricer;
use crate::analysis::advise::suggestion::Suggestion;
use crate::policy::change::Change;
use crate::policy::switches::{Group, NO_SIDE_REQUESTS};

pub fn action(pricer: &Pricer<'_>) -> Suggestion {
    Suggestion {
        headline: "Turn off prompt suggestions and recaps".into(),
        drawback: NO_SIDE_REQUESTS,
        assumes:
            "they are the calls that sent the whole context and that no reply or summary explains"
                .into(),
        is_upper_bound: true,
        least_to_list: WORTH_A_CHANGE,
        // Another plugin's calls look the same.
        least_to_plan: NEVER,
        effect: Rc::new(|scenario| scenario.skips_side_requests = true),
        ..Suggestion::new(
            "no_side_requests",
            Change::Group(Group::NoSideRequests),
            pricer.situation,
        )
    }
}
