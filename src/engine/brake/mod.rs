//! The brake's question, and what each outcome of it means.

#[cfg(test)]
mod tests;

use super::protocol::{BrakeAnswer, BrakeEvent, SubagentSpending, VerdictAnswer, VerdictEvent};
use super::{Engine, readings};
use crate::cache::log::WindowReading;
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
    /// `None` if the user has since turned the brake off.
    pub(super) fn question(&self, event: &BrakeEvent) -> Option<BrakeAnswer> {
        let allowance = self.facts.allowance_usd?;
        let since = if event.has_gone_on { "answered" } else { "typed" };
        let mut sentences = vec![format!(
            "This conversation has spent ${:.2} at list prices since you last {since}: {}.",
            event.spent_usd,
            shares(event)
        )];
        sentences.extend(dearest_subagent(&event.subagents));
        sentences.extend(limits(&readings::windows(&event.limits)));
        sentences.push("Go on?".into());
        Some(BrakeAnswer {
            question: sentences.join(" "),
            header: "trimtab".into(),
            options: vec![STOP.into(), format!("{GO_ON} for another ${allowance:.2}")],
        })
    }
}

fn shares(event: &BrakeEvent) -> String {
    let main = match event.wake_ups {
        0 => "in the main conversation".to_owned(),
        count => format!("in the main conversation, over {}", plural(count, "scheduled wake-up")),
    };
    if event.subagents.is_empty() {
        return format!("all of it {main}");
    }
    let subagents_usd: f64 = event.subagents.iter().map(|it| it.spent_usd).sum();
    let main_usd = (event.spent_usd - subagents_usd).max(0.0);
    let subagents = plural(event.subagents.len(), "subagent");
    format!("${subagents_usd:.2} on {subagents}, and ${main_usd:.2} {main}")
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
