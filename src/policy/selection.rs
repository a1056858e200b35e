//! Finds the shipped rules that a user names.

use std::collections::BTreeSet;

use super::rules::Target;
use crate::support::error::{Failure, Result};

const MOST_SUGGESTIONS: usize = 5;

/// One rule, or a target with all its rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selected {
    pub target: Target,
    pub rule: Option<String>,
}

impl Selected {
    /// The full name, as the debug log writes it.
    pub fn name(&self) -> String {
        match &self.rule {
            Some(rule) => format!("{}/{rule}", self.target),
            None => self.target.to_string(),
        }
    }

    /// The full name and its short forms, in lower case.
    fn spellings(&self) -> Vec<String> {
        let mut spellings = vec![self.name()];
        match &self.rule {
            Some(rule) => spellings.extend([format!("{}/{rule}", self.target.id), rule.clone()]),
            None => spellings.push(self.target.id.clone()),
        }
        spellings.iter().map(|spelling| spelling.to_lowercase()).collect()
    }
}

/// Everything that goes by this name. A short form can stand for several.
pub fn select(typed: &str) -> Result<Vec<Selected>> {
    let mut all = Vec::new();
    for target in Target::all() {
        all.push(Selected { target: target.clone(), rule: None });
        for rule in target.rules().unwrap_or_default().rules {
            all.push(Selected { target: target.clone(), rule: Some(rule.id) });
        }
    }
    select_among(&all, typed)
}

fn select_among(all: &[Selected], typed: &str) -> Result<Vec<Selected>> {
    // The table has spaces between a target and its rule.
    let words: Vec<&str> = typed.split_whitespace().collect();
    let wanted = words.join("/").to_lowercase();
    let mut found = all.to_vec();
    found.retain(|selected| selected.spellings().contains(&wanted));
    if !found.is_empty() {
        return Ok(found);
    }
    let mut failure = Failure::new(format!("no rule or target is named `{}`", typed.trim()));
    let near = near_names(all, &wanted);
    if !near.is_empty() {
        failure = failure.hint(format!("did you mean {}?", near.join(", ")));
    }
    Err(failure.hint("`trimtab rules` lists them all. Name one as TARGET/RULE, RULE or TARGET"))
}

/// The nearest first. A wrong rule of a known target gets that target, which lists its rules.
fn near_names(all: &[Selected], wanted: &str) -> Vec<String> {
    let wanted_target = wanted.split('/').next().unwrap_or_default().to_owned();
    let mut ranked = BTreeSet::new();
    for selected in all {
        let spellings = selected.spellings();
        let nearest = spellings.iter().filter_map(|spelling| distance(spelling, wanted)).min();
        let is_its_target = selected.rule.is_none() && spellings.contains(&wanted_target);
        if let Some(rank) = nearest.or(is_its_target.then_some(usize::MAX)) {
            ranked.insert((rank, selected.name()));
        }
    }
    ranked.into_iter().take(MOST_SUGGESTIONS).map(|(_, name)| format!("`{name}`")).collect()
}

/// `None` unless the spelling holds what was typed, or is a few slips away from it.
fn distance(spelling: &str, typed: &str) -> Option<usize> {
    let distance = strsim::damerau_levenshtein(spelling, typed);
    let is_part = typed.len() >= 3 && spelling.contains(typed);
    let is_slip = distance <= (spelling.len() / 3).min(3);
    (is_part || is_slip).then_some(distance)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::rules::TargetKind;

    fn choose(typed: &str) -> Result<Vec<String>> {
        let all = [
            ("Kite", None),
            ("Kite", Some("launch")),
            ("Kite", Some("landing")),
            ("Reel", None),
            ("Reel", Some("launch")),
        ];
        let all = all.map(|(id, rule)| Selected {
            target: Target::new(TargetKind::Tool, id),
            rule: rule.map(String::from),
        });
        Ok(select_among(&all, typed)?.iter().map(Selected::name).collect())
    }

    #[test]
    fn each_spelling_finds_the_rule() {
        for typed in ["tool:Kite/landing", " tool:Kite   landing ", "kite/LANDING", "landing"] {
            assert_eq!(choose(typed).unwrap(), ["tool:Kite/landing"], "{typed}");
        }
        assert_eq!(choose("tool:Reel").unwrap(), ["tool:Reel"]);
        assert_eq!(choose("reel").unwrap(), ["tool:Reel"]);
        assert_eq!(choose("launch").unwrap(), ["tool:Kite/launch", "tool:Reel/launch"]);
    }

    #[test]
    fn a_wrong_name_gets_the_near_ones() {
        let first_hint = |typed| choose(typed).unwrap_err().hints.remove(0);
        assert_eq!(first_hint("landnig"), "did you mean `tool:Kite/landing`?");
        assert_eq!(first_hint("land"), "did you mean `tool:Kite/landing`?");
        assert_eq!(first_hint("tool:Reel/submarine"), "did you mean `tool:Reel`?");
        for far in ["submarine", "", "/", "é"] {
            assert!(first_hint(far).starts_with("`trimtab rules` lists"), "{far}");
        }
    }
}
