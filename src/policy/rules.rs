//! The shipped rules: one file under `rules/<kind>/` for each text of the host.

use std::collections::BTreeMap;
use std::fmt;

use include_dir::{Dir, File, include_dir};
use serde::{Deserialize, Serialize};

static RULES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/rules");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TargetKind {
    Section,
    Tool,
    Attachment,
    /// An entry of the skill listing.
    Skill,
    /// An entry of the agent listing.
    Agent,
}

impl TargetKind {
    const ALL: [Self; 5] = [Self::Section, Self::Tool, Self::Attachment, Self::Skill, Self::Agent];

    pub fn name(self) -> &'static str {
        match self {
            Self::Section => "section",
            Self::Tool => "tool",
            Self::Attachment => "attachment",
            Self::Skill => "skill",
            Self::Agent => "agent",
        }
    }
}

/// One text of the host, by its exact id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Target {
    pub kind: TargetKind,
    pub id: String,
}

impl Target {
    pub fn new(kind: TargetKind, id: impl Into<String>) -> Self {
        Self { kind, id: id.into() }
    }

    /// Every target that has a rules file.
    pub fn all() -> impl Iterator<Item = Self> {
        TargetKind::ALL.into_iter().flat_map(|kind| {
            let files = RULES.get_dir(kind.name()).into_iter().flat_map(Dir::files);
            files.filter_map(move |file| Some(Self::new(kind, file.path().file_stem()?.to_str()?)))
        })
    }

    /// Parses this target's file. A hook call pays only for the texts that it was sent.
    pub fn rules(&self) -> Option<RuleFile> {
        Some(
            toml::from_slice(self.file()?.contents())
                .expect("a test parses every shipped rules file"),
        )
    }

    /// Whether a shipped rule may change this text. It is quick, since it parses nothing.
    pub fn has_rules(&self) -> bool {
        self.file().is_some_and(|file| memchr::memmem::find(file.contents(), b"[[rule]]").is_some())
    }

    fn file(&self) -> Option<&'static File<'static>> {
        RULES.get_file(format!("{}/{}.toml", self.kind.name(), self.id))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.kind.name(), self.id)
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RuleFile {
    #[serde(rename = "rule")]
    pub rules: Vec<Rule>,
    /// Guard rails, as fingerprint and anchor. No rule may replace one.
    #[serde(rename = "guard")]
    pub guard_rails: BTreeMap<String, String>,
    /// Other sentences that were reviewed and stay.
    pub keep: BTreeMap<String, String>,
    /// Patterns for sentences that the host computes, which stay too.
    pub computed: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    pub anchor: String,
    /// One entry for each wording: its sentences' fingerprints, in order, with spaces between.
    pub replaces: Vec<String>,
    /// The replacement, where `{1}` is the first slot of the masked sentences.
    pub with: String,
    pub why: String,
}

impl Rule {
    pub fn fingerprints(&self) -> impl Iterator<Item = &str> {
        self.replaces.iter().flat_map(|wording| wording.split(' '))
    }
}

pub fn pattern(source: &str) -> regex_lite::Regex {
    regex_lite::Regex::new(source).expect("a test compiles every shipped pattern")
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::policy::sentence;

    #[test]
    fn shipped_files_are_sound() {
        assert!(Target::all().count() > 50);
        for target in Target::all() {
            let file = target.rules().unwrap();
            let replaced: HashSet<_> = file.rules.iter().flat_map(Rule::fingerprints).collect();
            let ids: HashSet<_> = file.rules.iter().map(|rule| &rule.id).collect();
            assert_eq!(ids.len(), file.rules.len(), "{target} repeats a rule id");

            for source in &file.computed {
                pattern(source);
            }

            let anchors = file.rules.iter().map(|rule| &rule.anchor);
            for anchor in anchors.chain(file.guard_rails.values()).chain(file.keep.values()) {
                assert!(anchor.split_whitespace().count() <= 6, "{target}: long anchor {anchor:?}");
            }
            for guard in file.guard_rails.keys() {
                assert!(!replaced.contains(guard.as_str()), "{target} replaces the guard {guard}");
            }
            for rule in &file.rules {
                assert!(
                    !rule.id.is_empty() && !rule.replaces.is_empty(),
                    "{target} has a bare rule"
                );
                assert!(!rule.why.is_empty(), "{target}/{} gives no reason", rule.id);
                for ours in sentence::split(&rule.with) {
                    let is_theirs = replaced.iter().any(|listed| ours.matches(listed));
                    assert!(!is_theirs, "{target}/{} repeats the host's sentence", rule.id);
                }
            }
        }
    }
}
