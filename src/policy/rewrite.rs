//! Applies one target's rules to one text.

use std::collections::BTreeSet;

use super::rules::Rule;
use super::sentence::{self, Sentence};

pub struct Rewrite<'a> {
    pub text: String,
    /// For each rule, whether it fired.
    pub fired: Vec<bool>,
    /// The sentences that no rule took.
    pub untouched: Vec<Sentence<'a>>,
}

pub fn rewrite<'a>(text: &'a str, rules: &[Rule]) -> Rewrite<'a> {
    let mut draft = Draft::new(text);
    let fired = rules.iter().map(|rule| draft.apply(rule)).collect();
    let text = draft.render();
    let mut untouched = Vec::new();
    for (sentence, replacement) in draft.sentences.into_iter().zip(draft.replacements) {
        if replacement.is_none() {
            untouched.push(sentence);
        }
    }
    Rewrite { text, fired, untouched }
}

/// Some of the host's text, and what stands in its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewording {
    pub stock: String,
    pub ours: String,
}

/// For each rule, what it does to this text, if it fires.
pub fn changes(text: &str, rules: &[Rule]) -> Vec<Option<Rewording>> {
    let mut draft = Draft::new(text);
    let mut changes = Vec::new();
    for rule in rules {
        let before = draft.replacements.clone();
        let has_fired = draft.apply(rule);
        let after = &draft.replacements;
        let taken: BTreeSet<_> = (0..after.len()).filter(|&at| before[at] != after[at]).collect();
        let mut ours: Vec<&str> = taken.iter().filter_map(|&at| after[at].as_deref()).collect();
        ours.retain(|replacement| !replacement.is_empty());
        changes.push(
            has_fired.then(|| Rewording { stock: draft.excerpt(&taken), ours: ours.join("\n") }),
        );
    }
    changes
}

struct Draft<'a> {
    lines: Vec<&'a str>,
    sentences: Vec<Sentence<'a>>,
    /// For each sentence, what stands in its place: `None` keeps it, and an empty text drops it.
    replacements: Vec<Option<String>>,
}

impl<'a> Draft<'a> {
    fn new(text: &'a str) -> Self {
        let sentences = sentence::split(text);
        Self {
            lines: text.split('\n').collect(),
            replacements: vec![None; sentences.len()],
            sentences,
        }
    }

    fn apply(&mut self, rule: &Rule) -> bool {
        let mut fired = false;
        for wording in &rule.replaces {
            let wording: Vec<&str> = wording.split(' ').collect();
            let mut from = 0;
            while let Some(found) = self.find(&wording, from) {
                if self.take(rule, &wording, &found) {
                    fired = true;
                } else {
                    from = found[0] + 1;
                }
            }
        }
        fired
    }

    /// Puts the rule's text in place of the sentences that were found, if it may.
    fn take(&mut self, rule: &Rule, wording: &[&str], found: &[usize]) -> bool {
        let Some(replacement) = self.fill(rule, wording, found) else { return false };
        let stock_bytes: usize = found.iter().map(|&index| self.sentences[index].text.len()).sum();
        if replacement.len() >= stock_bytes {
            return false;
        }
        for &index in found {
            self.replacements[index] = Some(String::new());
        }
        self.replacements[found[0]] = Some(replacement);
        true
    }

    /// The wording's sentences in order. Others may stand between them, and are left alone.
    fn find(&self, wording: &[&str], from: usize) -> Option<Vec<usize>> {
        let is_free = |index: usize, fingerprint: &str| {
            self.replacements[index].is_none() && self.sentences[index].matches(fingerprint)
        };
        let mut forward = from..self.sentences.len();
        for fingerprint in wording {
            forward.find(|&index| is_free(index, fingerprint))?;
        }
        // Walking back gives the tightest match, so a common line such as a tag is the nearest one.
        let mut backward = (from..forward.start).rev();
        let mut found = Vec::new();
        for fingerprint in wording.iter().rev() {
            found.push(backward.find(|&index| is_free(index, fingerprint))?);
        }
        found.reverse();
        Some(found)
    }

    /// The replacement with the live values in it, unless it would lose one.
    fn fill(&self, rule: &Rule, wording: &[&str], found: &[usize]) -> Option<String> {
        let masked =
            wording.iter().zip(found).filter(|(fingerprint, _)| fingerprint.starts_with('~'));
        let slots = masked.flat_map(|(_, &index)| &self.sentences[index].slots);
        let mut filled = String::new();
        let mut rest = rule.with.as_str();
        for (number, value) in (1..).zip(slots) {
            let (before, after) = rest.split_once(&format!("{{{number}}}"))?;
            filled.extend([before, value]);
            rest = after;
        }
        filled.push_str(rest);
        Some(filled)
    }

    /// These sentences as they stood, each with its line's list marker.
    fn excerpt(&self, indexes: &BTreeSet<usize>) -> String {
        let mut excerpt = String::new();
        let mut last_line = None;
        for sentence in indexes.iter().map(|&index| &self.sentences[index]) {
            if last_line == Some(sentence.line) {
                excerpt.push(' ');
            } else {
                if let Some(last_line) = last_line {
                    let between = &self.lines[last_line..sentence.line];
                    let has_gap = between.iter().any(|line| line.trim().is_empty());
                    excerpt.push_str(if has_gap { "\n\n" } else { "\n" });
                }
                excerpt.push_str(sentence::lead(self.lines[sentence.line]));
            }
            excerpt.push_str(sentence.text);
            last_line = Some(sentence.line);
        }
        excerpt
    }

    fn render(&self) -> String {
        let mut pending = self.sentences.iter().zip(&self.replacements).peekable();
        let mut output: Vec<String> = Vec::new();
        let mut after_dropped_line = false;
        for (number, &line) in self.lines.iter().enumerate() {
            let on_line: Vec<_> =
                std::iter::from_fn(|| pending.next_if(|(sentence, _)| sentence.line == number))
                    .collect();
            if on_line.iter().all(|(_, replacement)| replacement.is_none()) {
                let is_gap = |line: &str| line.trim().is_empty();
                let doubles_gap = is_gap(line) && output.last().is_none_or(|last| is_gap(last));
                if !(after_dropped_line && doubles_gap) {
                    output.push(line.to_owned());
                    after_dropped_line = false;
                }
                continue;
            }
            let texts = on_line
                .iter()
                .map(|(sentence, replacement)| replacement.as_deref().unwrap_or(sentence.text));
            let texts: Vec<&str> = texts.filter(|text| !text.is_empty()).collect();
            after_dropped_line = texts.is_empty();
            if !after_dropped_line {
                output.push(format!("{}{}", sentence::lead(line), texts.join(" ")));
            }
        }
        if after_dropped_line {
            output.pop_if(|last| last.trim().is_empty());
        }
        output.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A rule for `stock`, masked when the replacement has a slot.
    fn rule(stock: &str, with: &str) -> Rule {
        let fingerprint = |s: &Sentence| match &s.masked {
            Some(masked) if with.contains('{') => masked.clone(),
            _ => s.exact.clone(),
        };
        let wording = sentence::split(stock).iter().map(fingerprint).collect::<Vec<_>>().join(" ");
        Rule { replaces: vec![wording], with: with.into(), ..Rule::default() }
    }

    fn check(rule: Rule, text: &str, expected: &str) {
        assert_eq!(rewrite(text, &[rule]).text, expected);
    }

    const KITE: &str = "Hold the kite up high. Run into the wind.";

    #[test]
    fn a_planted_sentence_survives() {
        let text = " - Hold the kite up high. Mind the wires. Run into the wind.";
        check(rule(KITE, "Launch it."), text, " - Launch it. Mind the wires.");
    }

    #[test]
    fn a_reworded_sentence_stops_the_rule() {
        let text = "Hold the kite up high. Never run into the wind.";
        check(rule(KITE, "Launch it."), text, text);
    }

    #[test]
    fn a_longer_replacement_is_not_used() {
        check(rule("Run.", "Run quickly."), "Run.", "Run.");
    }

    #[test]
    fn slots_carry_the_live_values() {
        let stock = "Let out 20 metres of line, and 90 at the most.";
        let live = "Let out 35 metres of line, and 1,200 at the most.";
        check(rule(stock, "Line: {1} to {2} m."), live, "Line: 35 to 1,200 m.");
        check(rule(stock, "Line: {1} m."), live, live);
        check(rule(stock, "Line: 20 to 90 m."), live, live);
    }

    #[test]
    fn dropped_lines_leave_no_gap() {
        check(rule("B.\n\nD.", ""), "A.\n\n- B.\n\nC.\n\nD.", "A.\n\nC.");
    }

    fn texts() -> impl Strategy<Value = String> {
        let known = prop::sample::select(vec![
            "Hold the kite up high.",
            "Run into the wind.",
            "Wait 15 s, please.",
        ]);
        let piece = prop_oneof![known.prop_map(String::from), "[A-Z][a-zé0-9 ]{0,12}[a-z]\\."];
        let gap = prop::sample::select(vec![" ", "\n", "\n\n", "\n - ", "\r\n"]);
        prop::collection::vec((piece, gap), 0..14)
            .prop_map(|pieces| pieces.into_iter().map(|(piece, gap)| piece + gap).collect())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn trimming_is_idempotent_and_keeps_the_unknown(text in texts()) {
            let rules = [rule(KITE, "Launch it."), rule("Wait 1 s, please.", "Wait {1} s.")];
            let once = rewrite(&text, &rules);
            prop_assert!(once.text.len() <= text.len());
            prop_assert_eq!(&rewrite(&once.text, &rules).text, &once.text);
            let mut rest = once.text.as_str();
            for sentence in sentence::split(&text) {
                if !rules.iter().flat_map(Rule::fingerprints).any(|fingerprint| sentence.matches(fingerprint)) {
                    rest = rest.split_once(sentence.text).expect("kept in order").1;
                }
            }
        }

        #[test]
        fn any_text_passes_unchanged_without_a_match(text in "(\\PC|[\n`.\\- 0-9/]){0,200}") {
            prop_assert_eq!(rewrite(&text, &[rule(KITE, "Launch it.")]).text, text);
        }
    }
}
