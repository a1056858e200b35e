//! The one error type: what kind of thing went wrong, why, and what to do next.

use std::error::Error;
use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// What a caller may act on, so that none has to read the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ts_rs::TS)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// `trimtab.toml` cannot be used.
    Config,
    /// The plugin and the binary do not go together, or a file is from a newer release.
    Version,
    /// A conversation's record cannot be read.
    Record,
    /// The binary is missing, crashed or took too long. Only the bridge can tell.
    NoAnswer,
    /// The operating system refused something.
    Io,
    /// A text is not in the form that it should have.
    Malformed,
    Other,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    /// The whole sentence for the user, which already holds what the source says.
    pub message: String,
    pub hints: Vec<String>,
    pub source: Option<Box<dyn Error + Send + Sync>>,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: FailureKind::Other, message: message.into(), hints: Vec::new(), source: None }
    }

    pub fn caused_by(kind: FailureKind, source: impl Error + Send + Sync + 'static) -> Self {
        Self {
            kind,
            message: source.to_string(),
            hints: Vec::new(),
            source: Some(Box::new(source)),
        }
    }

    #[must_use]
    pub fn kind(self, kind: FailureKind) -> Self {
        Self { kind, ..self }
    }

    /// Adds a next step for the user.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Adds a general next step, unless a deeper layer has given a more exact one.
    #[must_use]
    pub fn or_hint(self, hint: impl Into<String>) -> Self {
        if self.hints.is_empty() { self.hint(hint) } else { self }
    }

    /// Puts the file or step that failed ahead of the message.
    #[must_use]
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

/// Lets `?` turn each of these errors into a failure of the given kind.
macro_rules! convert {
    ($kind:ident: $($error:ty),+) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::caused_by(FailureKind::$kind, error)
            }
        }
    )+};
}

convert!(Io: std::io::Error, tempfile::PersistError, walkdir::Error);
convert!(Malformed: serde_json::Error, jsonc_parser::errors::ParseError, std::string::FromUtf8Error);
convert!(Malformed: toml::de::Error, ruzstd::decoding::errors::FrameDecoderError, url::ParseError);
convert!(Other: std::env::JoinPathsError, toml::ser::Error, reqwest::Error, rustls::Error);
