//! Sets the host's live text beside what the rules make of it.

use std::collections::BTreeSet;

use regex_lite::Regex;

use super::review::{SeenText, Status};
use super::rewrite::{Rewording, changes};
use super::rules::{Rule, RuleFile, Target, pattern};
use super::selection::Selected;
use super::sentence;

pub struct Explanation {
    pub target: Target,
    /// Each wording of the whole text that was sent. `None` if only a rule was asked about.
    pub whole_texts: Option<Vec<Rewording>>,
    pub rules: Vec<ExplainedRule>,
}

pub struct ExplainedRule {
    pub rule: Rule,
    pub status: Status,
    /// Each wording on which the rule fired.
    pub changes: Vec<Rewording>,
    /// How near the live text came to the rule's nearest wording.
    pub overlap: Overlap,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overlap {
    pub found: usize,
    pub needed: usize,
}

impl Explanation {
    pub fn new(selected: &Selected, seen: &[SeenText]) -> Self {
        Self::with_rules(selected, &selected.target.rules().unwrap_or_default(), seen)
    }

    fn with_rules(selected: &Selected, file: &RuleFile, seen: &[SeenText]) -> Self {
        let mut whole_texts = Vec::new();
        for text in seen.iter().filter(|text| text.target == selected.target) {
            whole_texts.push(Rewording { stock: text.stock.clone(), ours: text.sent.clone() });
        }
        let whole_texts = one_of_each_wording(whole_texts, file);
        let changes_by_text: Vec<_> =
            whole_texts.iter().map(|text| changes(&text.stock, &file.rules)).collect();

        let mut rules = Vec::new();
        for (index, rule) in file.rules.iter().enumerate() {
            if selected.rule.as_ref().is_some_and(|id| *id != rule.id) {
                continue;
            }
            let changes = changes_by_text.iter().filter_map(|changes| changes[index].clone());
            let changes = one_of_each_wording(changes.collect(), file);
            let status = if whole_texts.is_empty() {
                Status::Absent
            } else if changes.is_empty() {
                Status::Missed
            } else {
                Status::Hit
            };
            let overlap = overlap(rule, &whole_texts);
            rules.push(ExplainedRule { rule: rule.clone(), status, changes, overlap });
        }
        let whole_texts = selected.rule.is_none().then_some(whole_texts);
        Self { target: selected.target.clone(), whole_texts, rules }
    }
}

/// Texts that differ only in what the host computes, such as a path, have the same wording.
fn one_of_each_wording(mut texts: Vec<Rewording>, file: &RuleFile) -> Vec<Rewording> {
    let computed: Vec<Regex> = file.computed.iter().map(|source| pattern(source)).collect();
    let mut wordings = BTreeSet::new();
    texts.retain(|text| {
        let mut wording = Vec::new();
        for sentence in sentence::split(&text.stock) {
            if !computed.iter().any(|pattern| pattern.is_match(sentence.text)) {
                wording.push(sentence.masked.unwrap_or(sentence.exact));
            }
        }
        wordings.insert(wording)
    });
    texts
}

fn overlap(rule: &Rule, texts: &[Rewording]) -> Overlap {
    let mut overlaps = Vec::new();
    for text in texts {
        let sentences = sentence::split(&text.stock);
        let is_there = |listed: &&str| sentences.iter().any(|sentence| sentence.matches(listed));
        for wording in &rule.replaces {
            let found = wording.split(' ').filter(is_there).count();
            overlaps.push(Overlap { found, needed: wording.split(' ').count() });
        }
    }
    let nearness = |overlap: &Overlap| (overlap.found == overlap.needed, overlap.found);
    overlaps.into_iter().max_by_key(nearness).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::rules::TargetKind;

    const LAUNCH: &str = "Hold the kite up high. Run into the wind.";

    fn explain(rule: Option<&str>, stock_texts: &[&str]) -> Explanation {
        let rule_for = |id: &str, stock: &str, with: &str| {
            let listed = |sentence: sentence::Sentence| sentence.masked.unwrap_or(sentence.exact);
            let wording: Vec<_> = sentence::split(stock).into_iter().map(listed).collect();
            let replaces = vec![wording.join(" ")];
            Rule { id: id.into(), replaces, with: with.into(), ..Rule::default() }
        };
        let rules = vec![
            rule_for("launch", LAUNCH, "Launch it."),
            rule_for("line", "Let out 20 metres of line.", "Line: {1} m."),
        ];
        let target = Target::new(TargetKind::Tool, "Kite");
        let seen = |stock: &&str| SeenText {
            target: target.clone(),
            stock: stock.to_string(),
            sent: "Sent.".into(),
        };
        let seen: Vec<_> = stock_texts.iter().map(seen).collect();
        let selected = Selected { target, rule: rule.map(String::from) };
        Explanation::with_rules(&selected, &RuleFile { rules, ..RuleFile::default() }, &seen)
    }

    fn change(stock: &str, ours: &str) -> Rewording {
        Rewording { stock: stock.into(), ours: ours.into() }
    }

    #[test]
    fn a_rule_shows_only_its_own_sentences_with_their_live_values() {
        let live =
            "Hold the kite up high. Mind the wires. Run into the wind. Let out 35 metres of line.";
        let whole = explain(None, &[live]);
        assert_eq!(whole.whole_texts.unwrap(), [change(live, "Sent.")]);
        assert_eq!(whole.rules[0].changes, [change(LAUNCH, "Launch it.")]);

        let one = explain(Some("line"), &[live]);
        assert!(one.whole_texts.is_none());
        assert_eq!(one.rules.len(), 1);
        assert_eq!(one.rules[0].changes, [change("Let out 35 metres of line.", "Line: 35 m.")]);
    }

    #[test]
    fn a_miss_counts_the_sentences_that_are_there() {
        let missed = &explain(Some("launch"), &["Hold the kite up high. Walk."]).rules[0];
        assert_eq!(missed.status, Status::Missed);
        assert_eq!(missed.overlap, Overlap { found: 1, needed: 2 });
        assert_eq!(explain(Some("launch"), &[]).rules[0].status, Status::Absent);
    }

    #[test]
    fn a_wording_is_shown_once() {
        let texts = ["Let out 5 metres of line.", "Let out 6 metres of line.", LAUNCH];
        assert_eq!(explain(None, &texts).whole_texts.unwrap().len(), 2);
    }
}
