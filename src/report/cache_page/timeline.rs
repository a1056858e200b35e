//! The requests of one conversation and of its subagents.

use super::Report;
use crate::analysis::cache::CacheUsage;
use crate::cache::chain::{BilledRequest, Chain};
use crate::report::cache::{local_time, marked_if_inferred};
use crate::report::html::content::{Body, ChainChart, ChartStep, PageSection, StepMiss};
use crate::report::money::{cost, dollars};
use crate::support::numbers::plural;

pub fn section(report: &Report<'_>, chains: &[&Chain]) -> PageSection {
    let subagents_from = chains.partition_point(|chain| !chain.is_subagent);
    let numbered = chains.iter().enumerate();
    let chains = numbered.map(|(index, chain)| {
        timeline(chain, (index + 1).saturating_sub(subagents_from), report.usage)
    });
    let chains = chains.collect();
    PageSection::new("Requests", Body::Timeline { chains }).introduced("The prompt tokens of each.")
}

/// Subagents often share a name, so each has its number and its cost.
fn timeline(chain: &Chain, number: usize, usage: &CacheUsage<'_>) -> ChainChart {
    let usd = dollars(chain.billed().map(|request| request.cost_usd(usage.prices)).sum());
    let title = match chain.is_subagent {
        true => format!("Subagent {number}, {usd}: {}", chain.name()),
        false => format!("Main, {usd}: {}", chain.name()),
    };
    ChainChart { title, steps: chain.counted().map(|request| step(request, usage)).collect() }
}

fn step(request: &BilledRequest, usage: &CacheUsage<'_>) -> ChartStep {
    let prices = usage.prices;
    let time = request.start.map(|time| format!("{}, ", local_time(time))).unwrap_or_default();
    ChartStep {
        about: format!("{time}{}", request.model),
        read: request.tokens.cache_read,
        written: request.tokens.written(),
        input: request.tokens.input,
        output: request.tokens.output,
        cost: cost(request.charges(prices).map(|charge| charge.cost_usd).sum()),
        miss: request.miss.as_ref().map(|miss| StepMiss {
            cost_usd: request.miss_cost(prices).unwrap_or(0.0),
            summary: format!(
                "Miss: {}. {} written again, extra cost {}.",
                marked_if_inferred(miss.change.cause.name(), miss.is_inferred),
                plural(miss.tokens, "token"),
                cost(request.miss_cost(prices))
            ),
            detail: miss.change.detail.clone(),
            remedy: usage.remedy(miss.change.cause),
        }),
    }
}
