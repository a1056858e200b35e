//! Holds the shipped rules against the texts that a Claude Code really sends.

use super::prompt_forms::{self, Scenario};
use super::trial::{Observation, Trial, Variant};
use crate::policy::config::Config;
use crate::policy::review::Review;
use crate::request::origin::Class;
use crate::support::error::{Failure, Result};

pub struct RuleCoverage {
    pub host_version: Option<String>,
    pub review: Review,
}

pub fn for_one_launch(trial: &Trial<'_>) -> Result<RuleCoverage> {
    coverage(vec![trial.observe(Variant::Trimmed(&Config::default()), Class::Main)?])
}

pub fn for_every_scenario(trial: &Trial<'_>, on_start: impl Fn(&Scenario)) -> Result<RuleCoverage> {
    let mut observations = Vec::new();
    for scenario in prompt_forms::scenarios() {
        on_start(&scenario);
        observations.push(scenario.observe(trial, Variant::Trimmed(&Config::default()))?);
    }
    coverage(observations)
}

fn coverage(observations: Vec<Observation>) -> Result<RuleCoverage> {
    let host_version = observations[0].received.host_version().map(str::to_owned);
    let seen: Vec<_> = observations.into_iter().flat_map(|observation| observation.seen).collect();
    if seen.is_empty() {
        return Err(Failure::new("Claude Code never asked the plugin about any text")
            .hint("`trimtab doctor` says why"));
    }
    Ok(RuleCoverage { host_version, review: Review::from_seen(&seen) })
}
