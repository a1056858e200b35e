//! The report of `advise`: one plan, and the changes that it leaves to the user.

use std::path::Path;

use serde::Serialize;

use super::fixes::{block, blocks_to_paste, in_brief};
use super::money::{cost, dollars, host_notes, small_print};
use crate::analysis::advise::{
    Advice, ChainKind, ENOUGH_CONVERSATIONS, ENOUGH_REQUESTS, LifetimeCosts, Proposal, Standing,
    Suggestion, UnusedKind,
};
use crate::cache::prices::Prices;
use crate::policy::fix::{Change, Fix, config_fragment};
use crate::support::numbers::{count, percent, plural};

const LOWER_EFFORT: &str = "Lower effort is the largest lever, but it costs some quality, so it is never in the plan. \
    In Anthropic's cost guide, medium effort halved the cost for about 2 points of success. /effort sets it.";
const ONLY_A_PART: &str = "This is only a part of your history, and a change would hold in every project. So none is \
    printed or made. Run `trimtab advise` on all of it, or with --project on one project, for that.";
const ONLY_RULES: &str = "A project can hold only rules. Any other change would hold in every project, so it is \
    left to `trimtab advise` without --project.";
/// A smaller difference from the bill, as a share of it, is not worth a line.
const NOTABLE: f64 = 0.005;

pub const APPLIED: &str =
    "Done. It applies to new conversations, and `trimtab uninstall` takes it back.";

/// Which of the user's conversations the advice is from.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage<'a> {
    AllProjects,
    /// With the file that holds the project's rules.
    OneProject(&'a Path),
    Part,
}

pub fn text(advice: &Advice, coverage: Coverage<'_>, prices: &Prices) -> String {
    let mut text = plan_text(advice);
    let others: Vec<_> =
        advice.suggestions.iter().filter(|other| other.standing != Standing::Planned).collect();
    if !others.is_empty() {
        text += "Not in the plan:\n\n";
    }
    for suggestion in others {
        text += &format!("-  {}\n", suggestion_text(advice, suggestion));
    }
    if coverage == Coverage::AllProjects && advice.planned().next().is_some() {
        text +=
            "`trimtab advise --apply` makes the plan's changes, and `--only ID` picks others.\n\n";
        let fixes: Vec<_> = advice.planned().map(|suggestion| &suggestion.fix).collect();
        text += &blocks_to_paste(&fixes);
    }
    if let Coverage::OneProject(file) = coverage
        && let Some(lines) = config_fragment(advice.planned().map(|suggestion| &suggestion.fix))
    {
        text += "Add --apply to make the plan's changes. The rules hold in this project only.\n\n";
        text += &block(&file.display().to_string(), &lines);
    }
    for costs in &advice.lifetimes {
        text += &lifetime_text(costs);
    }
    for note in notes(advice, coverage).into_iter().chain(trade_off(advice).map(str::to_owned)) {
        text += &format!("{note}\n");
    }
    text + &small_print(prices, &advice.unpriced_models)
}

/// The history in a line, and the plan. It ends in a blank line.
pub fn plan_text(advice: &Advice) -> String {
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
    if advice.share_of_bill(advice.replayed_usd - advice.current_usd).abs() > NOTABLE {
        let now = dollars(advice.current_usd);
        text += &format!(
            "With your present set-up it would have been about {now}. Savings count from there.\n"
        );
    }
    if advice.planned().next().is_none() {
        return text + "\nThe plan is empty.\n\n";
    }
    let saving = saving_text(advice, advice.plan_saving_usd, advice.is_plan_upper_bound());
    text += &format!("\nThe plan would have saved {saving}.\n");
    if advice.planned().count() > 1 {
        text += "Each change is priced alone below. They overlap, so they do not add up.\n";
    }
    for (rank, suggestion) in (1..).zip(advice.planned()) {
        text += &format!("\n{rank}. {}", suggestion_text(advice, suggestion));
    }
    text + "\n"
}

fn saving_text(advice: &Advice, usd: f64, is_upper_bound: bool) -> String {
    let bound = if is_upper_bound { "at most " } else { "" };
    format!("{bound}{}, {} of the bill", dollars(usd), percent(advice.share_of_bill(usd), 1.0))
}

fn suggestion_text(advice: &Advice, suggestion: &Suggestion) -> String {
    let fix = &suggestion.fix;
    let saving = saving_text(advice, suggestion.saving_usd(), suggestion.is_upper_bound());
    let mut text = format!("{} ({}): {saving}\n", headline(&suggestion.proposal), suggestion.id());
    if matches!(fix.change, Change::Rules(_)) {
        text += &format!("   Rules: {}.\n", in_brief(fix));
    }
    if matches!(fix.change, Change::Profile(_)) && suggestion.saving_usd() <= 0.0 {
        text += "   It installs the plugin, which another change needs.\n";
    }
    if let Some(drawback) = fix.drawback {
        text += &format!("   Drawback: {drawback}.\n");
    }
    text += &format!("   Assumes: {}.\n", suggestion.assumes());
    if let Standing::Blocked(name) = &suggestion.standing {
        text += &format!("   Your own {name} stands. Remove it if you want this.\n");
    }
    text
}

fn lifetime_text(costs: &LifetimeCosts) -> String {
    let kept_warm =
        costs.kept_warm_usd.map(|usd| format!(", or {} at 5m with keep-warm", dollars(usd)));
    format!(
        "Cache lifetime alone, {}: {} at 5m and {} at 1h{}.\n",
        chains_id(costs.chains),
        dollars(costs.at_5m_usd),
        dollars(costs.at_1h_usd),
        kept_warm.unwrap_or_default()
    )
}

fn trade_off(advice: &Advice) -> Option<&'static str> {
    (advice.can_lower_effort && advice.requests > 0).then_some(LOWER_EFFORT)
}

fn notes(advice: &Advice, coverage: Coverage<'_>) -> Vec<String> {
    let mut notes = host_notes(&advice.from_host);
    if coverage == Coverage::Part && !advice.suggestions.is_empty() {
        notes.push(ONLY_A_PART.into());
    }
    if matches!(coverage, Coverage::OneProject(_)) && !advice.suggestions.is_empty() {
        notes.push(ONLY_RULES.into());
    }
    notes
}

pub fn headline(proposal: &Proposal) -> String {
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
            format!("Carry less of {} that {verb} never used", plural(*count, noun))
        }
        Proposal::KeepLoaded { tools } => format!("Keep {} loaded", tools.join(", ")),
        Proposal::CacheFor { chains, lifetime } => {
            let scope = match chains {
                ChainKind::Main => "the main conversation",
                ChainKind::Subagents => "subagents",
            };
            format!("Cache for {} in {scope}", lifetime.name())
        }
        Proposal::KeepWarm => "Keep the cache warm during pauses".into(),
        Proposal::Ceiling { tokens } => format!("Compact at {} tokens", count(*tokens)),
    }
}

fn destination(fix: &Fix, coverage: Coverage<'_>) -> &'static str {
    match fix.change {
        Change::Rules(_) if coverage == Coverage::Part => "nowhere",
        Change::Rules(_) if coverage != Coverage::AllProjects => ".claude/trimtab.toml",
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
    replayed_usd: f64,
    current_usd: f64,
    is_too_short: bool,
    unpriced_models: &'a [String],
    plan: PlanJson,
    suggestions: Vec<SuggestionJson<'a>>,
    trade_offs: Vec<&'static str>,
    lifetimes: Vec<LifetimeJson>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct PlanJson {
    ids: Vec<&'static str>,
    saving_usd: f64,
    share: f64,
    is_upper_bound: bool,
    can_apply: bool,
}

#[derive(Serialize)]
struct SuggestionJson<'a> {
    id: &'static str,
    change: String,
    saving_usd: f64,
    share: f64,
    is_upper_bound: bool,
    drawback: Option<&'static str>,
    blocked_by: Option<&'a str>,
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
    kept_warm_usd: Option<f64>,
    advised: &'static str,
}

pub fn json(advice: &Advice, coverage: Coverage<'_>) -> impl Serialize {
    let lifetime_json = |costs: &LifetimeCosts| LifetimeJson {
        chains: chains_id(costs.chains),
        actual_usd: costs.actual_usd,
        at_5m_usd: costs.at_5m_usd,
        at_1h_usd: costs.at_1h_usd,
        kept_warm_usd: costs.kept_warm_usd,
        advised: costs.advised().name(),
    };
    AdviceJson {
        conversations: advice.conversations,
        requests: advice.requests,
        bill_usd: advice.bill_usd,
        replayed_usd: advice.replayed_usd,
        current_usd: advice.current_usd,
        is_too_short: advice.is_too_short,
        unpriced_models: &advice.unpriced_models,
        plan: PlanJson {
            ids: advice.planned().map(Suggestion::id).collect(),
            saving_usd: advice.plan_saving_usd,
            share: advice.share_of_bill(advice.plan_saving_usd),
            is_upper_bound: advice.is_plan_upper_bound(),
            can_apply: coverage != Coverage::Part,
        },
        suggestions: advice
            .suggestions
            .iter()
            .map(|suggestion| suggestion_json(advice, suggestion, coverage))
            .collect(),
        trade_offs: trade_off(advice).into_iter().collect(),
        lifetimes: advice.lifetimes.iter().map(lifetime_json).collect(),
        notes: notes(advice, coverage),
    }
}

fn suggestion_json<'a>(
    advice: &Advice,
    suggestion: &'a Suggestion,
    coverage: Coverage<'_>,
) -> SuggestionJson<'a> {
    SuggestionJson {
        id: suggestion.id(),
        change: headline(&suggestion.proposal),
        saving_usd: suggestion.saving_usd(),
        share: advice.share_of_bill(suggestion.saving_usd()),
        is_upper_bound: suggestion.is_upper_bound(),
        drawback: suggestion.fix.drawback,
        blocked_by: match &suggestion.standing {
            Standing::Blocked(name) => Some(name),
            Standing::Planned | Standing::Optional => None,
        },
        paste_into: destination(&suggestion.fix, coverage),
        lines: suggestion.fix.lines(),
        assumes: suggestion.assumes(),
    }
}
