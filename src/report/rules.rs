//! The report of `rules`: each rule as hit or missed, and the sentences that nobody has reviewed.

use serde::Serialize;

use super::table::Table;
use crate::analysis::rules::RuleCoverage;
use crate::policy::review::{Review, RuleOutcome, Status, Unreviewed};
use crate::support::numbers::plural;

pub fn text(coverage: &RuleCoverage) -> String {
    let review = &coverage.review;
    let mut text = format!("{}\n\n", rules_table(review));
    for sentence in &review.unreviewed {
        text += &format!("unreviewed {} {}", sentence.target, sentence.fingerprint);
        if let Some(masked) = &sentence.masked_fingerprint {
            text += &format!(" {masked}");
        }
        text += &format!("\n  {}\n", sentence.text);
    }
    text += &format!(
        "Claude Code {}: {} hit, {} missed, {} whose target was not sent. ",
        coverage.host_version.as_deref().unwrap_or("of an unknown version"),
        plural(review.count(Status::Hit), "rule"),
        review.count(Status::Missed),
        review.count(Status::Absent),
    );
    text += &format!(
        "{} ({}) {} unreviewed.\n",
        plural(review.unreviewed.len(), "sentence"),
        plural(review.unreviewed_bytes(), "byte"),
        if review.unreviewed.len() == 1 { "is" } else { "are" },
    );
    text += "A rule also misses when it is for another model, mode or version of Claude Code.\n";
    text + "`trimtab rules --explain TARGET/RULE` shows what a rule does to the live text."
}

fn rules_table(review: &Review) -> Table {
    let mut table = Table::new(&["Target", "Rule", "Status", "Anchor"]);
    for rule in &review.rules {
        table.row([&rule.target, &rule.id, status_words(rule.status), &rule.anchor]);
    }
    table
}

pub(super) fn status_words(status: Status) -> &'static str {
    match status {
        Status::Hit => "hit",
        Status::Missed => "missed",
        Status::Absent => "target not sent",
    }
}

pub(super) fn status_key(status: Status) -> &'static str {
    match status {
        Status::Hit => "hit",
        Status::Missed => "missed",
        Status::Absent => "absent",
    }
}

#[derive(Serialize)]
struct CoverageJson<'a> {
    host: Option<&'a str>,
    rules: Vec<RuleJson<'a>>,
    unreviewed: Vec<SentenceJson<'a>>,
}

#[derive(Serialize)]
struct RuleJson<'a> {
    target: &'a str,
    id: &'a str,
    anchor: &'a str,
    status: &'static str,
    why: &'a str,
    /// Both are always null. Released keys stay.
    until: (),
    arrives: (),
}

#[derive(Serialize)]
struct SentenceJson<'a> {
    target: &'a str,
    fingerprint: &'a str,
    masked_fingerprint: Option<&'a str>,
    text: &'a str,
}

pub fn json(coverage: &RuleCoverage) -> impl Serialize {
    CoverageJson {
        host: coverage.host_version.as_deref(),
        rules: coverage.review.rules.iter().map(rule_json).collect(),
        unreviewed: coverage.review.unreviewed.iter().map(sentence_json).collect(),
    }
}

fn rule_json(rule: &RuleOutcome) -> RuleJson<'_> {
    RuleJson {
        target: &rule.target,
        id: &rule.id,
        anchor: &rule.anchor,
        status: status_key(rule.status),
        why: &rule.why,
        until: (),
        arrives: (),
    }
}

fn sentence_json(sentence: &Unreviewed) -> SentenceJson<'_> {
    SentenceJson {
        target: &sentence.target,
        fingerprint: &sentence.fingerprint,
        masked_fingerprint: sentence.masked_fingerprint.as_deref(),
        text: &sentence.text,
    }
}
