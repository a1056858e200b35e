//! Tells which section or attachment a paragraph belongs to. The wire carries no ids, but the rules
//! files know every reviewed sentence by its fingerprint, and our own sentences by their text.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use crate::policy::rules::{Target, TargetKind};
use crate::policy::sentence::{self, Sentence};

/// Fingerprint -> the targets that have such a sentence.
static OWNERS: LazyLock<HashMap<String, Vec<Target>>> = LazyLock::new(|| {
    let mut owners: HashMap<String, Vec<Target>> = HashMap::new();
    for target in
        Target::all().filter(|t| matches!(t.kind, TargetKind::Section | TargetKind::Attachment))
    {
        let file = target.rules().unwrap_or_default();
        let mut prints: HashSet<String> =
            file.guard.into_keys().chain(file.keep.into_keys()).collect();
        for rule in &file.rules {
            prints.extend(rule.fingerprints().map(str::to_owned));
            // A slot of ours is filled with a number or a path, and both are masked alike.
            let ours =
                (1..10).fold(rule.with.clone(), |text, n| text.replace(&format!("{{{n}}}"), "0"));
            prints.extend(sentence::split(&ours).into_iter().map(|s| s.masked.unwrap_or(s.exact)));
        }
        prints.into_iter().for_each(|print| owners.entry(print).or_default().push(target.clone()));
    }
    owners
});

fn owners(sentence: &Sentence<'_>, kind: TargetKind) -> Vec<&'static str> {
    let prints = sentence.masked.iter().chain([&sentence.exact]);
    let targets = prints.filter_map(|print| OWNERS.get(print)).flatten();
    targets.filter(|target| target.kind == kind).map(|target| target.id.as_str()).collect()
}

/// The attachment that opens with this line.
pub fn attachment(line: &str) -> Option<&'static str> {
    let opening = &line[..line.floor_char_boundary(2000)];
    owners(sentence::split(opening).first()?, TargetKind::Attachment).first().copied()
}

/// The section of each paragraph of one system block, where it is known.
pub fn sections(paragraphs: &[&str]) -> Vec<Option<&'static str>> {
    let votes: Vec<Vec<Vec<&str>>> = paragraphs
        .iter()
        .map(|text| sentence::split(text).iter().map(|s| owners(s, TargetKind::Section)).collect())
        .collect();
    // The lean and the full prompt share sentences. Those that only one section has settle which it is.
    let is_sole = |owners: &&Vec<&str>| owners.iter().all(|id| *id == owners[0]);
    let proven: HashSet<&str> = votes.iter().flatten().filter(is_sole).flatten().copied().collect();
    let elect = |sentences: &Vec<Vec<&'static str>>| {
        let mut tally: HashMap<&'static str, usize> = HashMap::new();
        sentences.iter().flatten().for_each(|id| *tally.entry(id).or_default() += 1);
        tally
            .into_iter()
            .max_by_key(|&(id, count)| (proven.contains(id), count, id))
            .map(|(id, _)| id)
    };
    votes.iter().map(elect).collect()
}
