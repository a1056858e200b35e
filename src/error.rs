//! The one error type: what went wrong, and what to do next.

use std::fmt;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// What a caller may act on, so that none has to read the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// `trimtab.toml` cannot be used.
    Config,
    /// The plugin and the binary do not go together.
    Version,
    /// A conversation's record cannot be read.
    Record,
    /// The binary is missing, crashed or took too long. Only the bridge can tell.
    NoAnswer,
    Other,
}

#[derive(Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    pub hint: Option<String>,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: FailureKind::Other, message: message.into(), hint: None }
    }

    #[must_use]
    pub fn kind(self, kind: FailureKind) -> Self {
        Self { kind, ..self }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Puts the file or step that failed ahead of the message.
    #[must_use]
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::new(error.to_string())
    }
}
