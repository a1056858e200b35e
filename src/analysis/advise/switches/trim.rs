//! The plugin, with one of its profiles.

use std::rc::Rc;

use crate::analysis::advise::suggestion::Suggestion;
use crate::analysis::vet::Situation;
use crate::policy::change::Change;
use crate::policy::config::Profile;

pub fn trim(profile: Profile, situation: &Situation) -> Suggestion {
    Suggestion {
        headline: format!("Trim with the {} profile", profile.name()),
        drawback: match profile {
            Profile::Lean => "a rarely used tool takes one more request to load",
            Profile::Minimal => "auto memory, bundled skills, workflows and artifacts are switched off",
        },
        assumes: "sizes are estimated from bytes, and each deferred tool that was used costs one more request".into(),
        effect: Rc::new(move |scenario| {
            scenario.has_plugin = true;
            scenario.config.profile = profile;
        }),
        ..Suggestion::new(profile.name(), Change::Profile(Some(profile)), situation)
    }
}
