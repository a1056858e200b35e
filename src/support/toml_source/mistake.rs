//! What is wrong in a typed file, where it is, and what the person may have meant.

use std::fmt::Display;

use serde::de::{self, Expected, Unexpected};

use crate::support::error::{Failure, FailureKind};

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Mistake {
    message: String,
    hint: String,
    /// In bytes from the start of the file. Serde's own errors begin without one.
    offset: Option<usize>,
}

impl Mistake {
    pub fn new(message: String) -> Self {
        Self { message, hint: "change the value, or delete the key".into(), offset: None }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    /// Gives it this position, unless it has a more exact one.
    pub fn or_at(self, offset: usize) -> Self {
        Self { offset: self.offset.or(Some(offset)), ..self }
    }

    pub fn into_failure(self, text: &str) -> Failure {
        position_failure(text, self.offset.unwrap_or(0), &self.message).hint(self.hint)
    }

    pub fn unknown_key(key: &str, valid: &[&str]) -> Self {
        Self::new(format!("unknown key `{key}`")).hint(suggestion(key, valid))
    }
}

impl de::Error for Mistake {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message.to_string())
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        match found {
            Unexpected::Str(text) => Self::new(format!("expected {expected}, found {text:?}")),
            _ => Self::new(format!("expected {expected}, found {found}")),
        }
    }

    fn unknown_variant(word: &str, valid: &'static [&'static str]) -> Self {
        let message = if word.trim().is_empty() {
            "the value is empty".to_owned()
        } else {
            format!("unknown value `{word}`")
        };
        Self::new(message).hint(suggestion(word, valid))
    }

    fn unknown_field(key: &str, valid: &'static [&'static str]) -> Self {
        Self::unknown_key(key, valid)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::new(format!("this table lacks the key `{key}`")).hint("add it, or delete the table")
    }
}

/// A failure that gives the line and column of a byte of `text`.
pub fn position_failure(text: &str, offset: usize, message: &str) -> Failure {
    let before = &text[..text.floor_char_boundary(offset)];
    let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    let line = line_number(text, offset);
    Failure::new(format!("line {line}, column {column}: {message}")).kind(FailureKind::Malformed)
}

pub fn line_number(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

/// A fixed word without what does not count: letter case, spaces around it, and `-` for `_`.
pub fn normalise(word: &str) -> String {
    word.trim().to_lowercase().replace('-', "_")
}

pub fn is_same_word(left: &str, right: &str) -> bool {
    left == right || normalise(left) == normalise(right)
}

/// The valid word that `typed` spells.
pub fn find_word<'v>(typed: &str, valid: &[&'v str]) -> Option<&'v str> {
    valid.iter().copied().find(|word| is_same_word(word, typed))
}

fn suggestion(typed: &str, valid: &[&str]) -> String {
    let list = valid.join(", ");
    match nearest_word(typed, valid) {
        Some(nearest) => format!("did you mean `{nearest}`? Valid here: {list}"),
        None => format!("valid here: {list}"),
    }
}

/// A word is near if at most a third of it has to change, or if `typed` is its beginning.
fn nearest_word<'v>(typed: &str, valid: &[&'v str]) -> Option<&'v str> {
    let typed = normalise(typed);
    let distance = |word: &str| strsim::damerau_levenshtein(&normalise(word), &typed);
    let is_near = |word: &&str| {
        let is_abbreviated = typed.len() >= 3 && normalise(word).starts_with(&typed);
        is_abbreviated || distance(word) <= word.len().max(typed.len()) / 3
    };
    valid.iter().copied().filter(is_near).min_by_key(|word| distance(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_near_word_is_suggested() {
        let valid = ["lean", "minimal"];
        assert_eq!(nearest_word("Minmal", &valid), Some("minimal"));
        assert_eq!(nearest_word("min", &valid), Some("minimal"));
        assert_eq!(nearest_word("laen", &valid), Some("lean"));
        assert_eq!(nearest_word("tiny", &valid), None);
        assert_eq!(nearest_word("", &valid), None);
    }
}
