//! Tells which section or attachment a paragraph belongs to. The wire carries no ids, but the rules
//! files know every reviewed sentence by its fingerprint, and our own sentences by their text.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use crate::policy::rules::{Target, TargetKind};
use crate::policy::sentence::{self, Sentence};

/// Fingerprint -> the targets that have such a sentence.
static OWNERS: LazyLock<HashMap<String, Vec<Target>>> = LazyLock::new(|| {
    let mut owners: HashMap<String, Vec<Target>> = HashMap::new();
    for target in Target::all() {
        if matches!(target.kind, TargetKind::Section | TargetKind::Attachment) {
            for fingerprint in known_fingerprints(&target) {
                owners.entry(fingerprint).or_default().push(target.clone());
            }
        }
    }
    owners
});

/// By target, as in `section:memory`.
static EARLIER_WORDINGS: LazyLock<HashMap<String, Vec<String>>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/earlier_wordings.toml"))
        .expect("every split parses this")
});

/// Those of the reviewed sentences, and those of our replacements, now and in earlier releases.
fn known_fingerprints(target: &Target) -> HashSet<String> {
    let file = target.rules().unwrap_or_default();
    let mut fingerprints: HashSet<String> = file.guard_rails.into_keys().collect();
    fingerprints.extend(file.keep.into_keys());
    let mut replacements = EARLIER_WORDINGS.get(&target.to_string()).cloned().unwrap_or_default();
    for rule in file.rules {
        fingerprints.extend(rule.fingerprints().map(str::to_owned));
        replacements.push(rule.with);
    }
    for mut replacement in replacements {
        // A slot of ours is filled with a number or a path, and both are masked alike.
        for slot in 1..10 {
            replacement = replacement.replace(&format!("{{{slot}}}"), "0");
        }
        for sentence in sentence::split(&replacement) {
            fingerprints.insert(sentence.masked.unwrap_or(sentence.exact));
        }
    }
    fingerprints
}

/// The ids of the targets that have one sentence.
type Owners = Vec<&'static str>;

fn owners(sentence: &Sentence<'_>, kind: TargetKind) -> Owners {
    let fingerprints = sentence.masked.iter().chain([&sentence.exact]);
    let targets = fingerprints.filter_map(|fingerprint| OWNERS.get(fingerprint)).flatten();
    targets.filter(|target| target.kind == kind).map(|target| target.id.as_str()).collect()
}

/// The attachment that opens with this line.
pub fn attachment(line: &str) -> Option<&'static str> {
    let opening = &line[..line.floor_char_boundary(2000)];
    owners(sentence::split(opening).first()?, TargetKind::Attachment).first().copied()
}

/// The section of each paragraph of one system block, where it is known.
pub fn sections(paragraphs: &[&str]) -> Vec<Option<&'static str>> {
    let owners_by_paragraph: Vec<Vec<Owners>> =
        paragraphs.iter().map(|paragraph| section_owners(paragraph)).collect();
    // The lean and the full prompt share sentences. Those that only one section has settle which it is.
    let mut certain = HashSet::new();
    for owners in owners_by_paragraph.iter().flatten() {
        if let Some(&first) = owners.first()
            && owners.iter().all(|&id| id == first)
        {
            certain.insert(first);
        }
    }
    owners_by_paragraph.iter().map(|sentences| likeliest_section(sentences, &certain)).collect()
}

fn section_owners(paragraph: &str) -> Vec<Owners> {
    let sentences = sentence::split(paragraph);
    sentences.iter().map(|sentence| owners(sentence, TargetKind::Section)).collect()
}

/// A section that is certainly in the block wins, and then the one with the most sentences here.
fn likeliest_section(sentences: &[Owners], certain: &HashSet<&str>) -> Option<&'static str> {
    let mut counts: HashMap<&'static str, usize> = HashMap::new();
    for &id in sentences.iter().flatten() {
        *counts.entry(id).or_default() += 1;
    }
    let (id, _) =
        counts.into_iter().max_by_key(|&(id, count)| (certain.contains(id), count, id))?;
    Some(id)
}
