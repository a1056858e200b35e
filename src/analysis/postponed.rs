//! The texts that 0.2.0 left out of a conversation's first request.

use crate::policy::postponed::Postponed;
use crate::request::parts::{Part, PartKind};

pub struct PostponedText {
    /// Where it would have stood, as in `tool:Bash`. The part that it becomes has this name.
    pub source: String,
    pub text: String,
    /// Whether the request holds it by now.
    pub has_arrived: bool,
}

/// The largest comes first. `parts` are those of the request that was sent.
pub fn list(postponed: Vec<Postponed>, parts: &[Part]) -> Vec<PostponedText> {
    let mut texts = Vec::new();
    for one in postponed {
        let source = one.source();
        let has_arrived = parts.iter().any(|part| {
            let is_from_there = part.kind == PartKind::Postponed && part.name == source;
            is_from_there && part.text.contains(one.text.trim())
        });
        texts.push(PostponedText { source, text: one.text, has_arrived });
    }
    texts.sort_by_key(|postponed| std::cmp::Reverse(postponed.text.len()));
    texts
}
