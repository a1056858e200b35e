//! Holds the rules against the texts that a host really sent.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::rewrite::rewrite;
use super::rules::{Target, TargetKind, pattern};

/// One text that reached the engine, and what went back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SeenText {
    pub target: Target,
    pub stock: String,
    pub sent: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Hit,
    /// Its target was sent, but not in a wording that the rule lists.
    Missed,
    /// Its target was not sent in this run.
    Absent,
}

#[derive(Debug)]
pub struct RuleOutcome {
    pub target: String,
    pub id: String,
    pub anchor: String,
    pub status: Status,
    pub why: String,
}

/// A sentence that no rule replaces and no file records as kept.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unreviewed {
    pub target: String,
    pub fingerprint: String,
    pub masked_fingerprint: Option<String>,
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Review {
    pub rules: Vec<RuleOutcome>,
    pub unreviewed: Vec<Unreviewed>,
}

impl Review {
    pub fn from_seen(seen: &[SeenText]) -> Self {
        let mut texts: BTreeMap<Target, BTreeSet<&str>> =
            Target::all().map(|target| (target, BTreeSet::new())).collect();
        for SeenText { target, stock, .. } in seen {
            // A section with no file is new text of the host; anything else may be the user's.
            let is_hosts = target.kind == TargetKind::Section && !target.id.contains(':');
            if is_hosts || texts.contains_key(target) {
                texts.entry(target.clone()).or_default().insert(stock);
            }
        }
        let mut review = Self::default();
        for (target, texts) in &texts {
            review.add(target, texts);
        }
        review
    }

    fn add(&mut self, target: &Target, texts: &BTreeSet<&str>) {
        let file = target.rules().unwrap_or_default();
        let computed: Vec<_> = file.computed.iter().map(|source| pattern(source)).collect();
        let results: Vec<_> = texts.iter().map(|text| rewrite(text, &file.rules)).collect();

        let mut listed = BTreeSet::new();
        for sentence in results.iter().flat_map(|result| &result.untouched) {
            let is_reviewed = file.guard_rails.contains_key(&sentence.exact)
                || file.keep.contains_key(&sentence.exact)
                || computed.iter().any(|pattern| pattern.is_match(sentence.text));
            if !is_reviewed && listed.insert(&sentence.exact) {
                self.unreviewed.push(Unreviewed {
                    target: target.to_string(),
                    fingerprint: sentence.exact.clone(),
                    masked_fingerprint: sentence.masked.clone(),
                    text: sentence.text.to_owned(),
                });
            }
        }
        for (index, rule) in file.rules.into_iter().enumerate() {
            let status = if results.is_empty() {
                Status::Absent
            } else if results.iter().any(|result| result.fired[index]) {
                Status::Hit
            } else {
                Status::Missed
            };
            self.rules.push(RuleOutcome {
                target: target.to_string(),
                id: rule.id,
                anchor: rule.anchor,
                status,
                why: rule.why,
            });
        }
    }

    pub fn count(&self, status: Status) -> usize {
        self.rules.iter().filter(|rule| rule.status == status).count()
    }

    pub fn unreviewed_bytes(&self) -> usize {
        self.unreviewed.iter().map(|sentence| sentence.text.len()).sum()
    }
}
