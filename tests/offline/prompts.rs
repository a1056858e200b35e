//! Every line of our own is paid for on every request, so none may grow, repeat or shout.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use trimtab::policy::prompts::{self, Family};
use trimtab::policy::rules::{Target, TargetKind};
use trimtab::policy::sentence;

const STYLE: &str = "plugin/output-styles/concise.md";

/// Lower a figure when its text shrinks. Raising one needs a reason in the commit.
const SIZES: &[(&str, usize)] = &[
    ("plugin/agents/edit.md", 335),
    ("plugin/agents/review.md", 383),
    ("plugin/agents/search.md", 376),
    ("plugin/commands/handoff.md", 340),
    ("plugin/commands/slim.md", 2862),
    ("plugin/output-styles/concise.md", 429),
    ("prompts/brake/stopped.md", 157),
    ("prompts/brake/words.md", 26),
    ("prompts/deferred/load.md", 52),
    ("prompts/handoff/instructions.md", 66),
    ("prompts/handoff/label.md", 143),
    ("prompts/handoff/request.md", 774),
    ("prompts/handoff/summary.md", 508),
    ("prompts/models/fable.md", 58),
    ("prompts/models/haiku.md", 57),
    ("prompts/models/opus.md", 53),
    ("prompts/references/schema.md", 554),
    ("prompts/shared/persistence.md", 74),
    ("prompts/shared/scope.md", 62),
    ("prompts/shared/verification.md", 60),
    ("prompts/subagent/blocked.md", 158),
    ("prompts/subagent/evidence.md", 124),
    ("prompts/subagent/steps.md", 71),
];

fn texts() -> BTreeMap<String, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut pending = ["prompts", "plugin/agents", "plugin/commands", "plugin/output-styles"]
        .map(|p| root.join(p))
        .to_vec();
    let mut texts = BTreeMap::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs_err::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let name = path.strip_prefix(root).unwrap().to_str().unwrap().replace('\\', "/");
            texts.insert(name, fs_err::read_to_string(path).unwrap());
        }
    }
    texts
}

#[test]
fn no_text_has_grown() {
    let pinned = BTreeMap::from_iter(SIZES.iter().copied());
    for (name, text) in texts() {
        assert!(
            pinned.get(name.as_str()).is_some_and(|&size| text.len() <= size),
            "{name} has {} bytes",
            text.len()
        );
    }
    assert!(prompts::shared().len() <= 700 && texts()[STYLE].len() <= 800);
    assert!(
        Family::ALL.into_iter().filter_map(Family::model_notes).all(|notes| notes.len() <= 300)
    );
}

/// Two sentences state one rule when they share most of their longer words.
fn repeated(one: &str, other: &str) -> Option<String> {
    let words = |text: &str| -> BTreeSet<String> {
        let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 3);
        words.map(|word| word.to_lowercase().trim_end_matches('s').to_owned()).collect()
    };
    let others: Vec<_> = sentence::split(other).iter().map(|s| words(s.text)).collect();
    let is_repeat = |ours: BTreeSet<String>| {
        others.iter().any(|theirs| {
            let shared = ours.intersection(theirs).count();
            shared >= 2 && 10 * shared >= 6 * ours.len().min(theirs.len())
        })
    };
    sentence::split(one).iter().find(|s| is_repeat(words(s.text))).map(|s| s.text.to_owned())
}

/// Capitals stacked into a word, other than a few names.
fn shouted(text: &str) -> Option<&str> {
    let mut words = text.split(|c: char| !c.is_alphabetic());
    words.find(|word| {
        word.len() > 2
            && word.chars().all(char::is_uppercase)
            && !["ARGUMENTS", "API", "JSON"].contains(word)
    })
}

#[test]
fn no_rule_stands_twice() {
    let texts = texts();
    let is_read_together =
        |name: &str| name == STYLE || name.contains("/shared/") || name.contains("/models/");
    let ours: Vec<_> = texts.iter().filter(|(name, _)| is_read_together(name)).collect();
    let sections = Target::all().filter(|target| target.kind == TargetKind::Section);
    let trimmed: Vec<_> =
        sections.flat_map(|target| target.rules().unwrap().rules).map(|rule| rule.with).collect();
    for (at, (name, text)) in ours.iter().enumerate() {
        for (other_name, other) in &ours[at + 1..] {
            assert_eq!(repeated(text, other), None, "{name} and {other_name}");
        }
        if name.as_str() != STYLE {
            assert_eq!(repeated(text, &trimmed.join("\n")), None, "{name} and the trimmed prompt");
        }
    }
    let verification = &texts["prompts/shared/verification.md"];
    assert!(repeated("Be kind. Test each change before you report.", verification).is_some());
}

/// A reason that fits two rules says nothing about either.
#[test]
fn each_rule_gives_a_reason_of_its_own() {
    let mut first_use = BTreeMap::new();
    for target in Target::all() {
        for rule in target.rules().unwrap().rules {
            let name = format!("{target}/{}", rule.id);
            for sentence in sentence::split(&rule.why) {
                let other = first_use.insert(sentence.text.to_lowercase(), name.clone());
                assert_eq!(other, None, "{name} repeats {:?}", sentence.text);
            }
        }
    }
}

#[test]
fn nothing_shouts() {
    for (name, text) in texts() {
        assert_eq!(shouted(&text), None, "{name}");
    }
    assert_eq!(shouted("You MUST NEVER"), Some("MUST"));
}
