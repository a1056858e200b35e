//! The texts that left a first request, and when each of them arrives.

use std::collections::BTreeSet;

use crate::policy::postponed::{Postponed, Source};
use crate::policy::prompts::prompt;
use crate::policy::rules::Target;
use crate::policy::{listing, moments};
use crate::request::parts::{Part, PartKind};

pub struct PostponedText {
    /// Where it would have stood, as in `tool:Bash`. The part that it becomes has this name.
    pub source: String,
    /// These words follow "arrives".
    pub when: &'static str,
    /// `None` where only the rule is known, and not what it took out.
    pub text: Option<String>,
    /// Whether the request holds it by now.
    pub has_arrived: bool,
}

impl PostponedText {
    pub fn bytes(&self) -> Option<usize> {
        self.text.as_ref().map(String::len)
    }
}

/// Each of `postponed` once, the largest first. `parts` are those of the request that was sent.
pub fn list<'a>(
    postponed: impl IntoIterator<Item = &'a Postponed>,
    parts: &[Part],
) -> Vec<PostponedText> {
    let mut listed = BTreeSet::new();
    let mut texts = Vec::new();
    for one in postponed {
        let source = one.source.to_string();
        if listed.insert((source.clone(), &one.moment)) {
            let has_arrived =
                delivered(parts, &source).is_some_and(|part| part.text.contains(one.text.trim()));
            let text = Some(one.text.clone());
            texts.push(PostponedText { source, when: one.when(), text, has_arrived });
        }
    }
    texts.sort_by_key(|text| std::cmp::Reverse(text.bytes()));
    texts
}

/// All that the rules can postpone, for a request whose conversation has left no record.
pub fn by_the_rules(parts: &[Part]) -> Vec<PostponedText> {
    let mut waits = BTreeSet::new();
    for target in Target::all() {
        let rules = target.rules().unwrap_or_default().rules;
        waits.extend(rules.into_iter().filter_map(|rule| Some((target.to_string(), rule.until?))));
    }
    for part in parts.iter().filter(|part| part.kind == PartKind::McpInstructions) {
        if part.text.contains(prompt!("postponed/server")) {
            let source = Source::Server(listing::in_tool_names(&part.name));
            waits.insert((source.to_string(), moments::SERVER.to_owned()));
        }
    }
    let mut texts = Vec::new();
    for (source, moment) in waits {
        let Some(moment) = moments::all().get(&moment) else { continue };
        let has_arrived = delivered(parts, &source).is_some();
        texts.push(PostponedText { source, when: &moment.when, text: None, has_arrived });
    }
    texts
}

fn delivered<'a>(parts: &'a [Part], source: &str) -> Option<&'a Part> {
    parts.iter().find(|part| part.kind == PartKind::Postponed && part.name == source)
}
