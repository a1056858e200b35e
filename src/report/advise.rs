//! The report of `advise`: changes, ranked by what they would have saved.

use serde::Serialize;

use super::fixes::blocks_to_paste;
use super::money::{cost, dollars, host_notes, small_print};
use crate::analysis::advise::{
    Advice, ChainKind, ENOUGH_CONVERSATIONS, ENOUGH_REQUESTS, LifetimeCosts, Proposal, Suggestion,
    UnusedKind,
};
use crate::cache::prices::Prices;
use crate::policy::fix::{Change, Fix};
use crate::support::numbers::{count, percent, plural};

pub fn text(advice: &Advice, prices: &Prices) -> String {
    let mut text = format!(
        "{}, {}, {} in all.\n",
        plural(advice.conversations, "conversation"),
        plural(advice.requests, "request"),
        cost(advice.bill_usd)
    );
    if advice.is_too_short {
        text += &format!(
            "This history is too short to judge: that takes {ENOUGH_CONVERSATIONS} conversations and {ENOUGH_REQUESTS} requests.\n"
        );
    }
    for (rank, suggestion) in (1..).zip(&advice.suggestions) {
        text += &format!("\n{rank}. {}", suggestion_text(advice, suggestion));
    }
    if advice.suggestions.is_empty() {
        text += "\nNo change would have saved anything that can be priced.\n\n";
    } else {
        text += "\nThe savings overlap, so they do not add up.\n\n";
    }
    let fixes: Vec<_> = advice.suggestions.iter().map(|suggestion| &suggestion.fix).collect();
    text += &blocks_to_paste(&fixes);
    for costs in &advice.lifetimes {
        text += &format!(
            "Cache lifetime, {}: {} at 5m and {} at 1h, so use {}.\n",
            chains_id(costs.chains),
            dollars(costs.at_5m_usd),
            dollars(costs.at_1h_usd),
            costs.advised().name()
        );
    }
    for note in host_notes(&advice.from_host) {
        text += &format!("{note}\n");
    }
    text + &small_print(prices, &advice.unpriced_models)
}

fn suggestion_text(advice: &Advice, suggestion: &Suggestion) -> String {
    let fix = &suggestion.fix;
    let mut text = format!(
        "{}: would have saved {}, {} of the bill\n   Assumes: {}.\n",
        headline(&suggestion.proposal),
        dollars(suggestion.saving_usd()),
        percent(advice.share_of_bill(suggestion), 1.0),
        suggestion.assumes
    );
    if let Some(drawback) = fix.drawback {
        text += &format!("   Drawback: {drawback}.\n");
    }
    let summary = fix.summary();
    text + &match fix.change {
        Change::Rules(_) | Change::Setting(_) | Change::Ceiling(_) => {
            format!("   In {}: {summary} (the lines are below).\n", destination(fix))
        }
        Change::Profile(_) | Change::KeepWarm | Change::Manual(_) => {
            format!("   In {}:\n       {summary}\n", destination(fix))
        }
    }
}

fn headline(proposal: &Proposal) -> String {
    match proposal {
        Proposal::Trim(profile) => format!("Trim with the {} profile", profile.name()),
        Proposal::DropUnused { kind, count } => {
            let noun = match kind {
                UnusedKind::Agents => "agent",
                UnusedKind::Servers => "MCP server",
                UnusedKind::Skills => "skill",
                UnusedKind::Tools => "tool",
            };
            let verb = if *count == 1 { "was" } else { "were" };
            format!("Stop carrying {} that {verb} never used", plural(*count, noun))
        }
        Proposal::KeepLoaded { tools } => format!("Keep {} loaded", tools.join(", ")),
        Proposal::CacheFor { chains, lifetime } => {
            let scope = match chains {
                ChainKind::Main => "the main conversation",
                ChainKind::Subagents => "subagents",
            };
            format!("Cache for {} in {scope}", lifetime.name())
        }
        Proposal::CompactAt { tokens } => format!("Compact at {} tokens", count(*tokens)),
    }
}

fn destination(fix: &Fix) -> &'static str {
    match fix.change {
        Change::Rules(_) => "trimtab.toml",
        Change::Setting(_) | Change::Ceiling(_) => "settings.json",
        Change::Profile(_) | Change::KeepWarm | Change::Manual(_) => "shell",
    }
}

fn chains_id(kind: ChainKind) -> &'static str {
    match kind {
        ChainKind::Main => "main",
        ChainKind::Subagents => "subagents",
    }
}

#[derive(Serialize)]
struct AdviceJson<'a> {
    conversations: usize,
    requests: u64,
    bill_usd: Option<f64>,
    is_too_short: bool,
    unpriced_models: &'a [String],
    suggestions: Vec<SuggestionJson>,
    lifetimes: Vec<LifetimeJson>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct SuggestionJson {
    id: &'static str,
    change: String,
    saving_usd: f64,
    share: f64,
    paste_into: &'static str,
    lines: String,
    assumes: &'static str,
}

#[derive(Serialize)]
struct LifetimeJson {
    chains: &'static str,
    actual_usd: f64,
    at_5m_usd: f64,
    at_1h_usd: f64,
    advised: &'static str,
}

pub fn json(advice: &Advice) -> impl Serialize {
    let suggestion_json = |suggestion: &Suggestion| SuggestionJson {
        id: suggestion.id(),
        change: headline(&suggestion.proposal),
        saving_usd: suggestion.saving_usd(),
        share: advice.share_of_bill(suggestion),
        paste_into: destination(&suggestion.fix),
        lines: suggestion.fix.lines(),
        assumes: suggestion.assumes,
    };
    let lifetime_json = |costs: &LifetimeCosts| LifetimeJson {
        chains: chains_id(costs.chains),
        actual_usd: costs.actual_usd,
        at_5m_usd: costs.at_5m_usd,
        at_1h_usd: costs.at_1h_usd,
        advised: costs.advised().name(),
    };
    AdviceJson {
        conversations: advice.conversations,
        requests: advice.requests,
        bill_usd: advice.bill_usd,
        is_too_short: advice.is_too_short,
        unpriced_models: &advice.unpriced_models,
        suggestions: advice.suggestions.iter().map(suggestion_json).collect(),
        lifetimes: advice.lifetimes.iter().map(lifetime_json).collect(),
        notes: host_notes(&advice.from_host),
    }
}
