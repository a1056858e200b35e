//! Holds the shipped rules against the texts that a Claude Code really sends.

use super::prompt_forms::{self, PromptCase};
use super::trial::{Observation, Trial, Variant};
use crate::policy::config::Config;
use crate::policy::explanation::Explanation;
use crate::policy::review::{Review, SeenText};
use crate::policy::selection::Selected;
use crate::request::origin::Class;
use crate::support::error::{Failure, Result};

/// What Claude Code gave the plugin, in one launch or in all that the rules cover.
pub struct LiveTexts {
    host_version: Option<String>,
    seen: Vec<SeenText>,
    has_tried_every_scenario: bool,
}

pub struct RuleCoverage {
    pub host_version: Option<String>,
    pub review: Review,
}

pub struct RuleExplanations {
    pub host_version: Option<String>,
    pub has_tried_every_scenario: bool,
    pub explanations: Vec<Explanation>,
}

pub fn for_one_launch(trial: &Trial<'_>) -> Result<LiveTexts> {
    LiveTexts::gather(vec![trial.observe(Variant::Trimmed(&Config::default()), Class::Main)?])
}

pub fn for_every_scenario(trial: &Trial<'_>, on_start: impl Fn(&PromptCase)) -> Result<LiveTexts> {
    let mut observations = Vec::new();
    for scenario in prompt_forms::scenarios() {
        on_start(&scenario);
        observations.push(scenario.observe(trial, Variant::Trimmed(&Config::default()))?);
    }
    Ok(LiveTexts { has_tried_every_scenario: true, ..LiveTexts::gather(observations)? })
}

impl LiveTexts {
    fn gather(observations: Vec<Observation>) -> Result<Self> {
        let host_version = observations[0].received.host_version().map(str::to_owned);
        let seen: Vec<_> =
            observations.into_iter().flat_map(|observation| observation.seen).collect();
        if seen.is_empty() {
            return Err(Failure::new("Claude Code never asked the plugin about any text")
                .hint("`trimtab doctor` says why"));
        }
        Ok(Self { host_version, seen, has_tried_every_scenario: false })
    }

    pub fn coverage(self) -> RuleCoverage {
        RuleCoverage { host_version: self.host_version, review: Review::from_seen(&self.seen) }
    }

    pub fn explain(self, selection: &[Selected]) -> RuleExplanations {
        let explain = |selected| Explanation::new(selected, &self.seen);
        RuleExplanations {
            explanations: selection.iter().map(explain).collect(),
            host_version: self.host_version,
            has_tried_every_scenario: self.has_tried_every_scenario,
        }
    }
}
