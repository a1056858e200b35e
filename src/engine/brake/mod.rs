//! The brake's question, and what each outcome of it means.

#[cfg(test)]
mod tests;

use super::protocol::{
    BrakeAnswer, BrakeEvent, BrakeQuestion, SubagentSpending, VerdictAnswer, VerdictEvent,
};
use super::{Engine, readings};
use crate::cache::log::WindowReading;
use crate::policy::config::Config;
use crate::policy::prompts::prompt;
use crate::support::numbers::plural;
use crate::support::text::start_of;

/// It comes first, so that a stray Enter spends nothing.
const STOP: &str = "Stop";
const GO_ON: &str = "Go on";
const DESCRIPTION_WIDTH: usize = 40;

/// How Claude Code says that the user closed a question.
const DISMISSALS: [&str; 2] = ["doesn't want to proceed", "dismissed"];
/// A question that cannot be asked fails sooner than this.
const SURELY_SHOWN_MS: f64 = 10_000.0;

impl Engine<'_> {
    /// A mistake in the config leaves the brake as it was.
    pub(super) fn brake(&self, event: &BrakeEvent) -> BrakeAnswer {
        let config = self.facts.config.as_ref();
        let allowance_usd = config.map_or(Some(event.allowance_usd), Config::allowance_usd);
        let spent = allowance_usd.filter(|allowance| event.spent_usd >= *allowance);
        BrakeAnswer { allowance_usd, question: spent.map(|allowance| question(event, allowance)) }
    }
}

fn question(event: &BrakeEvent, allowance_usd: f64) -> BrakeQuestion {
    let since = if event.has_gone_on { "answered" } else { "typed" };
    let mut sentences = vec![format!(
        "This conversation has spent ${:.2} at list prices since you last {since}: {}.",
        event.spent_usd,
        shares(event)
    )];
    sentences.extend(dearest_subagent(&event.subagents));
    sentences.extend(limits(&readings::windows(&event.limits)));
    sentences.push("Go on?".into());
    BrakeQuestion {
        text: sentences.join(" "),
        header: "trimtab".into(),
        stop: STOP.into(),
        go_on: format!("{GO_ON} for another ${allowance_usd:.2}"),
        stop_text: prompt!("brake/stopped").into(),
    }
}

fn shares(event: &BrakeEvent) -> String {
    let mut rest = "in the main conversation".to_owned();
    if event.other_agents > 0 {
        let noun = if event.subagents.is_empty() { "agent" } else { "other agent" };
        rest += &format!(" and {}", plural(event.other_agents, noun));
    }
    if event.wake_ups > 0 {
        rest += &format!(", over {}", plural(event.wake_ups, "scheduled wake-up"));
    }
    if event.subagents.is_empty() {
        return format!("all of it {rest}");
    }
    let subagents_usd: f64 = event.subagents.iter().map(|it| it.spent_usd).sum();
    let rest_usd = (event.spent_usd - subagents_usd).max(0.0);
    let subagents = plural(event.subagents.len(), "subagent");
    format!("${subagents_usd:.2} on {subagents}, and ${rest_usd:.2} {rest}")
}

fn dearest_subagent(subagents: &[SubagentSpending]) -> Option<String> {
    let dearest = subagents.iter().max_by(|a, b| a.spent_usd.total_cmp(&b.spent_usd))?;
    let description = start_of(&dearest.description, DESCRIPTION_WIDTH);
    let model = dearest.model.as_ref().map(|model| format!(" on {model}")).unwrap_or_default();
    let sentence =
        format!("The dearest is \"{description}\"{model}, at ${:.2}.", dearest.spent_usd);
    // A model wrote the description.
    Some(sentence.replace(char::is_control, " "))
}

fn limits(windows: &[WindowReading]) -> Option<String> {
    let used = |it: &WindowReading| format!("{}% of the {} limit", it.percent_used, it.kind.name());
    let each = Vec::from_iter(windows.iter().map(used));
    (!each.is_empty()).then(|| format!("You have used {}.", each.join(" and ")))
}

pub(super) fn judge(event: &VerdictEvent) -> VerdictAnswer {
    let error = event.error.as_deref().unwrap_or_default();
    let is_dismissed = DISMISSALS.iter().any(|words| error.contains(words));
    match event.reply.as_deref().map(str::trim) {
        Some(reply) if means_go_on(reply) => VerdictAnswer::default(),
        Some(STOP | "") => stop(None),
        Some(words) => stop(Some(words)),
        None if is_dismissed || event.waited_ms >= SURELY_SHOWN_MS => stop(None),
        None => VerdictAnswer {
            stop_text: None,
            notice: Some(
                "the brake was reached, but nobody can be asked here, so the work goes on.".into(),
            ),
        },
    }
}

fn means_go_on(reply: &str) -> bool {
    let is_option = reply.starts_with(&format!("{GO_ON} for another $"));
    is_option || [GO_ON, "yes", "continue"].iter().any(|word| reply.eq_ignore_ascii_case(word))
}

fn stop(words: Option<&str>) -> VerdictAnswer {
    let mut text = prompt!("brake/stopped").to_owned();
    if let Some(words) = words {
        text += &format!("\n{}", prompt!("brake/words").replace("{words}", words));
    }
    let notice = "stopped. No request goes out, and no schedule fires, until you type.";
    VerdictAnswer { stop_text: Some(text), notice: Some(notice.into()) }
}
