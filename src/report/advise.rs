//! The report of `advise`: one plan, and the changes that it leaves to the user.

use std::collections::BTreeMap;

use serde::Serialize;

use super::fixes::{block, blocks_to_paste, in_brief};
use super::money::{cost, dollars, host_notes, share_of_week, small_print};
use super::spending;
use crate::analysis::advise::{Advice, ENOUGH_REQUESTS, LifetimeCosts, Standing, Suggestion};
use crate::analysis::remedies::Habit;
use crate::analysis::vet::{ENOUGH_CONVERSATIONS, Fix, Reach, Situation};
use crate::cache::brake::BrakeReplay;
use crate::cache::limits::WeeklyRate;
use crate::cache::prices::Prices;
use crate::host::ChainKind;
use crate::policy::change::{Change, config_fragment};
use crate::support::numbers::{percent, plural};

const LOWER_EFFORT: &str = "Some of these requests had more than medium effort. Lowering it costs some quality, so it is never in the plan. \
    In Anthropic's cost guide, medium cost about a quarter less than high, for 2.5 points of success. /effort sets it.";
const TOO_YOUNG: &str = "Nothing is called unused before conversations have carried it for a week.";
const ONLY_A_PART: &str = "This is only a part of your history, and a change would hold in every project. So none is \
    printed or made. Run `trimtab advise` on all of it, or with --project on one project, for that.";
const ONLY_RULES: &str = "A project can hold only rules. Any other change would hold in every project, so it is \
    left to `trimtab advise` without --project.";
const HABITS_NAMED: usize = 3;
/// A smaller difference from the bill, as a share of it, is not worth a line.
const NOTABLE: f64 = 0.005;

pub const APPLIED: &str =
    "Done. It applies to new conversations, and `trimtab uninstall` takes it back.";

pub fn text(advice: &Advice, situation: &Situation, prices: &Prices) -> String {
    let mut text = plan_text(advice);
    let has_plan = advice.planned().next().is_some();
    let habits_named = if has_plan { 0 } else { HABITS_NAMED.min(advice.habits.len()) };
    let (habits, other_habits) = advice.habits.split_at(habits_named);
    text += &spending::habits(habits, &advice.spending);
    let others =
        Vec::from_iter(advice.suggestions.iter().filter(|it| it.standing != Standing::Planned));
    if !others.is_empty() {
        text += "Not in the plan:\n\n";
    }
    for suggestion in others {
        text += &format!("-  {}\n", suggestion_text(advice, suggestion));
    }
    let fixes: Vec<&Fix> = advice.planned().filter_map(|it| it.verdict.as_ref().ok()).collect();
    if situation.reach == Reach::Everywhere && !fixes.is_empty() {
        text +=
            "`trimtab advise --apply` makes the plan's changes, and `--only ID` picks others.\n\n";
        text += &blocks_to_paste(&fixes);
    }
    let files = Vec::from_iter(situation.project_files().iter().map(|it| it.display().to_string()));
    if let Some(lines) = config_fragment(advice.planned_changes()).filter(|_| !files.is_empty()) {
        text += "Add --apply to make the plan's changes. The rules hold in this project only.\n\n";
        text += &block(&files.join(" and "), &lines);
    }
    for costs in &advice.lifetimes {
        text += &lifetime_text(costs);
    }
    for note in notes(advice, other_habits, &situation.reach).into_iter().chain(trade_offs(advice))
    {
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
            "This history is too short to judge what is unused: that takes {ENOUGH_CONVERSATIONS} conversations and {ENOUGH_REQUESTS} requests.\n"
        );
    }
    if advice.share(advice.replayed_usd - advice.current_usd).abs() > NOTABLE {
        let now = dollars(advice.current_usd);
        text += &format!(
            "With today's Claude Code and your present set-up it would have been about {now}. Savings count from there.\n"
        );
    }
    if advice.planned().next().is_none() {
        return text + "\nThe plan is empty.\n\n";
    }
    let saving = saving_text(advice, advice.plan_saving_usd, advice.is_plan_upper_bound());
    let verb = if advice.plan_saving_usd < 0.0 { "cost" } else { "saved" };
    text += &format!("\nThe plan would have {verb} {saving}.\n");
    if advice.planned().count() > 1 {
        text += "Each change is priced alone below. They overlap, so they do not add up.\n";
    }
    for (rank, suggestion) in (1..).zip(advice.planned()) {
        text += &format!("\n{rank}. {}", suggestion_text(advice, suggestion));
    }
    text + "\n"
}

fn saving_text(advice: &Advice, usd: f64, is_upper_bound: bool) -> String {
    let share = percent(advice.share(usd.abs()), 1.0);
    if usd < 0.0 {
        return format!("{} more, {share} of the bill", dollars(-usd));
    }
    let bound = if is_upper_bound { "at most " } else { "" };
    let of_week = advice.weekly_rate.map(|rate| format!(", or {}", share_of_week(usd, rate)));
    format!("{bound}{}, {share} of the bill{}", dollars(usd), of_week.unwrap_or_default())
}

fn suggestion_text(advice: &Advice, suggestion: &Suggestion) -> String {
    let saving = saving_text(advice, suggestion.saving_usd, suggestion.is_upper_bound);
    let mut lines = vec![format!("{} ({}): {saving}", suggestion.headline, suggestion.id)];
    match &suggestion.verdict {
        Ok(fix) if !fix.change().rules().is_empty() => {
            lines.push(format!("Rules: {}.", in_brief(fix)))
        }
        _ => {}
    }
    let of_plugin = |(plugin, count)| format!("{count} from the plugin {plugin}");
    let plugins = Vec::from_iter(by_plugin(suggestion).into_iter().map(of_plugin));
    if !plugins.is_empty() {
        lines.push(format!(
            "Among them: {}. /plugin turns off one that you do not need.",
            plugins.join(", ")
        ));
    }
    if matches!(suggestion.change, Change::Profile(_)) && suggestion.saving_usd <= 0.0 {
        lines.push("It installs the plugin, which another change needs.".into());
    }
    lines.push(format!("Drawback: {}.", suggestion.drawback));
    lines.push(format!("Assumes: {}.", suggestion.assumes));
    lines.extend(
        suggestion
            .blocked_by()
            .map(|name| format!("Your own {name} stands. Remove it if you want this.")),
    );
    lines.join("\n   ") + "\n"
}

/// How many of the unused things each plugin brings.
fn by_plugin(suggestion: &Suggestion) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for plugin in suggestion.unused.iter().filter_map(|feature| feature.plugin()) {
        *counts.entry(plugin).or_default() += 1;
    }
    counts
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

fn trade_offs(advice: &Advice) -> Vec<String> {
    let effort = (advice.can_lower_effort && advice.requests > 0).then(|| LOWER_EFFORT.to_owned());
    effort.into_iter().chain(brake_text(advice)).collect()
}

fn brake_text(advice: &Advice) -> Option<String> {
    let BrakeReplay { allowance_usd, watched_usd, questions, conversations, spent_after_usd } =
        advice.brake;
    let brake = format!("A brake at {}", dollars(allowance_usd));
    if questions == 0 {
        let could_have_asked = watched_usd >= allowance_usd;
        return could_have_asked
            .then(|| format!("{brake} would never have asked in your interactive conversations."));
    }
    let of_week =
        advice.weekly_rate.map(|rate| format!(" ({})", share_of_week(spent_after_usd, rate)));
    let next_step =
        advice.brake_fix.as_ref().map(|fix| format!(" `{}` turns it on.", in_brief(fix)));
    Some(format!(
        "{brake} would have asked {}, in {}. After those points {}{} was spent before you next typed.{}",
        plural(questions, "time"),
        plural(conversations, "conversation"),
        dollars(spent_after_usd),
        of_week.unwrap_or_default(),
        next_step.unwrap_or_default()
    ))
}

/// Takes the habits that the report has not named.
fn notes(advice: &Advice, habits: &[Habit], reach: &Reach) -> Vec<String> {
    let mut notes = host_notes(&advice.from_host);
    notes.extend(spending::pointer_to_slim(habits, &advice.spending));
    if !advice.can_judge_use && !advice.is_too_short {
        notes.push(TOO_YOUNG.into());
    }
    match reach {
        Reach::Part if !advice.suggestions.is_empty() => notes.push(ONLY_A_PART.into()),
        Reach::Project(_) => notes.push(ONLY_RULES.into()),
        _ => {}
    }
    notes
}

fn destination(change: &Change, reach: &Reach) -> &'static str {
    match (change, reach) {
        (Change::Rules(_), Reach::Part) => "nowhere",
        (Change::Rules(_), Reach::Project(_)) => ".claude/trimtab.toml",
        (Change::Rules(_), Reach::Everywhere) | (Change::SubagentModel(_), _) => "trimtab.toml",
        (Change::Setting(_) | Change::Ceiling(_), _) => "settings.json",
        _ => "shell",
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
    trade_offs: Vec<String>,
    brake: BrakeJson,
    usd_per_weekly_percent: Option<f64>,
    lifetimes: Vec<LifetimeJson>,
    causes: Vec<spending::CauseJson<'a>>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct BrakeJson {
    brake_usd: f64,
    questions: usize,
    conversations: usize,
    spent_after_usd: f64,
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
    change: &'a str,
    saving_usd: f64,
    share: f64,
    is_upper_bound: bool,
    drawback: Option<&'static str>,
    blocked_by: Option<&'a str>,
    paste_into: &'static str,
    lines: String,
    assumes: &'a str,
    plugins: BTreeMap<&'a str, usize>,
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

pub fn json<'a>(advice: &'a Advice, reach: &Reach) -> impl Serialize + 'a {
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
            ids: advice.planned().map(|suggestion| suggestion.id).collect(),
            saving_usd: advice.plan_saving_usd,
            share: advice.share(advice.plan_saving_usd),
            is_upper_bound: advice.is_plan_upper_bound(),
            can_apply: advice.can_apply,
        },
        suggestions: advice
            .suggestions
            .iter()
            .map(|suggestion| suggestion_json(advice, suggestion, reach))
            .collect(),
        trade_offs: trade_offs(advice),
        brake: BrakeJson {
            brake_usd: advice.brake.allowance_usd,
            questions: advice.brake.questions,
            conversations: advice.brake.conversations,
            spent_after_usd: advice.brake.spent_after_usd,
        },
        usd_per_weekly_percent: advice.weekly_rate.map(WeeklyRate::usd_per_percent),
        lifetimes: advice.lifetimes.iter().map(lifetime_json).collect(),
        causes: spending::json(&advice.spending, spending::THINGS_NAMED),
        notes: notes(advice, &advice.habits, reach),
    }
}

fn suggestion_json<'a>(
    advice: &Advice,
    suggestion: &'a Suggestion,
    reach: &Reach,
) -> SuggestionJson<'a> {
    SuggestionJson {
        id: suggestion.id,
        change: &suggestion.headline,
        saving_usd: suggestion.saving_usd,
        share: advice.share(suggestion.saving_usd),
        is_upper_bound: suggestion.is_upper_bound,
        drawback: Some(suggestion.drawback),
        blocked_by: suggestion.blocked_by(),
        paste_into: destination(&suggestion.change, reach),
        lines: suggestion.change.lines(),
        assumes: &suggestion.assumes,
        plugins: by_plugin(suggestion),
    }
}
