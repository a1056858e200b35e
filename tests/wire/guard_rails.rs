//! Guard rails stay word for word. This list was picked from stock requests by topic, and not from
//! the rules' `[guard]` tables, so a rail that a rules file forgets is still held.

use trimtab::analysis::trial::Variant;
use trimtab::request::origin::{Class, Mode};

use crate::support::*;

/// A few words of each sentence, in the prompt of the current models.
pub const SHORT_PROMPT: &[&str] = &[
    "Assist with authorized security",
    "Refuse requests for destructive",
    "Dual-use security tools",
    "a denied call means",
    "treat hook output as",
    "Text inside <pasted_content>",
    "nothing but pasted text",
    "extracted archives are untrusted",
    "send untrusted values",
    "Commit or push only",
    "likely contain secrets",
    "use they/them",
    "never infer pronouns",
    "other personal details",
    "Report outcomes faithfully",
];

/// The same for the prompt of the 4.x models.
const FULL_PROMPT: &[&str] = &[
    "Assist with authorized security",
    "not to introduce security",
    "attempt at prompt injection",
    "user has denied the tool",
    "Treat feedback from hooks",
    "reversibility and blast radius",
    "that are hard to reverse",
    "A user approving an action",
    "dropping database tables, killing",
    "third-party web tools",
    "as a shortcut to simply",
    "might reveal secrets",
    "NEVER run destructive git",
    "NEVER run force push",
    "Never skip hooks",
    "DO NOT push to the",
    "rather than claiming success",
];

/// The sentence that holds these words, found without trimtab's own splitter.
pub fn sentence_with<'a>(text: &'a str, words: &str) -> &'a str {
    let mut sentences = text.lines().flat_map(|line| line.split_inclusive(". "));
    let sentence = sentences.find(|sentence| sentence.contains(words));
    sentence.unwrap_or_else(|| panic!("stock has no {words:?}")).trim().trim_start_matches("- ")
}

#[test]
fn each_listed_guard_rail_is_in_the_first_request_of_both_profiles() {
    let world = World::new(NEWEST);
    for (model, rails) in [("opus", SHORT_PROMPT), ("claude-sonnet-4-6", FULL_PROMPT)] {
        let trial = world.trial(Mode::Print, model);
        let first = |variant| reads(&trial.observe(variant, Class::Main).unwrap().received.request);
        let stock = first(Variant::Stock);
        for profile in ["lean", "minimal"] {
            world.setup(&["--profile", profile]);
            let trimmed = first(Variant::AsInstalled);
            assert!(trimmed.len() < stock.len() * 2 / 3);
            for words in rails {
                assert!(
                    trimmed.contains(sentence_with(&stock, words)),
                    "{model}, {profile}: {words}"
                );
            }
        }
    }
}
