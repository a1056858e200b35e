//! The report of `rules --explain`: the live text of Claude Code, ours, and the reason.

use serde::Serialize;

use super::rules::{status_key, status_words};
use crate::analysis::rules::RuleExplanations;
use crate::host::PINNED;
use crate::policy::explanation::{ExplainedRule, Explanation, Overlap};
use crate::policy::review::Status;
use crate::policy::rewrite::Rewording;
use crate::support::numbers::plural;

pub fn text(found: &RuleExplanations) -> String {
    let mut paragraphs = Vec::new();
    for explanation in &found.explanations {
        match &explanation.whole_texts {
            Some(texts) => paragraphs.extend(whole_target(explanation, texts)),
            None => {
                paragraphs.extend(explanation.rules.iter().map(|rule| one_rule(explanation, rule)));
            }
        }
    }
    let version = found.host_version.as_deref().unwrap_or("of an unknown version");
    let mut closing = format!("The live text is that of Claude Code {version}.\n");
    closing += &next_step(found).unwrap_or_default();
    paragraphs.push(closing);
    paragraphs.join("\n")
}

/// The rules that did not hit are only named, since most of them are for other set-ups.
fn whole_target(explanation: &Explanation, texts: &[Rewording]) -> Vec<String> {
    let target = &explanation.target;
    let mut paragraphs = Vec::new();
    if texts.is_empty() {
        paragraphs.push(format!("{target}: not sent in this set-up\n"));
    }
    for text in texts {
        paragraphs.push(format!("{target}: the whole text\n{}", both_sides(text)));
    }
    let mut idle = Vec::new();
    for rule in &explanation.rules {
        if rule.status == Status::Hit {
            paragraphs.push(one_rule(explanation, rule));
        } else {
            idle.push(rule.rule.id.as_str());
        }
    }
    if explanation.rules.is_empty() {
        paragraphs.push(format!("{target} has no rule, so it goes out as it is.\n"));
    } else if !idle.is_empty() {
        paragraphs.push(format!("Rules of {target} that did not hit: {}.\n", idle.join(", ")));
    }
    paragraphs
}

fn one_rule(explanation: &Explanation, explained: &ExplainedRule) -> String {
    let rule = &explained.rule;
    let mut text =
        format!("{}/{}: {}\n", explanation.target, rule.id, status_words(explained.status));
    for change in &explained.changes {
        text += &both_sides(change);
    }
    if let Some(reason) = reason_for_no_hit(explained) {
        text += &format!("  {reason}\n");
        text += &format!("  Its anchor: {}\n", rule.anchor);
        text += &quoted("trimtab would send", &rule.with);
    }
    text + &format!("  Why: {}\n", rule.why)
}

fn both_sides(change: &Rewording) -> String {
    quoted("Claude Code", &change.stock) + &quoted("trimtab", &change.ours)
}

fn quoted(label: &str, text: &str) -> String {
    if text.is_empty() {
        return format!("  {label}: nothing\n");
    }
    let mut quoted = format!("  {label}, {}:\n", plural(text.len(), "byte"));
    for line in text.lines() {
        quoted += format!("    | {line}").trim_end();
        quoted.push('\n');
    }
    quoted
}

fn reason_for_no_hit(explained: &ExplainedRule) -> Option<String> {
    let Overlap { found, needed } = explained.overlap;
    Some(match explained.status {
        Status::Hit => return None,
        Status::Absent => "Claude Code did not send this rule's target in this set-up.".into(),
        Status::Missed if found == 0 => "The live text has none of this rule's sentences.".into(),
        Status::Missed if found < needed => format!(
            "The live text has only {found} of this rule's {needed} sentences, and the rule needs them all."
        ),
        Status::Missed => "The live text has this rule's sentences, but the rule does not fit: \
            an earlier one took them, or what stands around them differs."
            .into(),
    })
}

fn next_step(found: &RuleExplanations) -> Option<String> {
    let is_complete = |explanation: &Explanation| {
        let is_unsent = explanation.whole_texts.as_ref().is_some_and(Vec::is_empty);
        !is_unsent && explanation.rules.iter().all(|rule| rule.status == Status::Hit)
    };
    if found.explanations.iter().all(is_complete) {
        return None;
    }
    let mut versions = PINNED.to_vec();
    versions.retain(|version| found.host_version.as_deref() != Some(version));
    let hosts = format!("--host {}", versions.join(" or "));
    Some(if found.has_tried_every_scenario {
        format!("What did not hit is for another version of Claude Code. Try {hosts}.")
    } else {
        format!(
            "What did not hit is for another model, mode or version. Try --all, and then {hosts}."
        )
    })
}

#[derive(Serialize)]
struct ExplanationsJson<'a> {
    host: Option<&'a str>,
    rules: Vec<ExplainedRuleJson<'a>>,
    targets: Vec<TargetJson<'a>>,
    next_step: Option<String>,
}

#[derive(Serialize)]
struct ExplainedRuleJson<'a> {
    target: String,
    id: &'a str,
    anchor: &'a str,
    status: &'static str,
    why: &'a str,
    /// Both are always null. Released keys stay.
    until: (),
    arrives: (),
    with: &'a str,
    texts: Vec<TextJson<'a>>,
    reason: Option<String>,
}

#[derive(Serialize)]
struct TargetJson<'a> {
    target: String,
    texts: Vec<TextJson<'a>>,
}

#[derive(Serialize)]
struct TextJson<'a> {
    stock: &'a str,
    sent: &'a str,
}

pub fn json(found: &RuleExplanations) -> impl Serialize {
    let mut rules = Vec::new();
    let mut targets = Vec::new();
    for explanation in &found.explanations {
        rules.extend(explanation.rules.iter().map(|rule| rule_json(explanation, rule)));
        if let Some(texts) = &explanation.whole_texts {
            let target = explanation.target.to_string();
            targets.push(TargetJson { target, texts: texts_json(texts) });
        }
    }
    let host = found.host_version.as_deref();
    ExplanationsJson { host, rules, targets, next_step: next_step(found) }
}

fn rule_json<'a>(explanation: &Explanation, explained: &'a ExplainedRule) -> ExplainedRuleJson<'a> {
    let rule = &explained.rule;
    ExplainedRuleJson {
        target: explanation.target.to_string(),
        id: &rule.id,
        anchor: &rule.anchor,
        status: status_key(explained.status),
        why: &rule.why,
        until: (),
        arrives: (),
        with: &rule.with,
        texts: texts_json(&explained.changes),
        reason: reason_for_no_hit(explained),
    }
}

fn texts_json(changes: &[Rewording]) -> Vec<TextJson<'_>> {
    changes.iter().map(|change| TextJson { stock: &change.stock, sent: &change.ours }).collect()
}
