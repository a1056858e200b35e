//! The little that trimtab says itself. The texts are the Markdown files under `prompts/`.

use serde::{Deserialize, Serialize};

macro_rules! prompt {
    ($path:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/prompts/", $path, ".md"))
            .trim_ascii_end()
    };
}
pub(crate) use prompt;

const VERIFICATION: &str = prompt!("shared/verification");
const STEP: &str = prompt!("models/step");

/// Each with its XML tag.
pub const SHARED: [(&str, &str); 4] = [
    ("scope", prompt!("shared/scope")),
    ("persistence", prompt!("shared/persistence")),
    ("verification", VERIFICATION),
    ("delegation", prompt!("shared/delegation")),
];

/// One section of the system prompt.
#[derive(Debug, Serialize, Deserialize)]
pub struct Section {
    pub id: String,
    pub text: String,
    pub scope: String,
}

impl Section {
    pub fn ours(name: &str, text: String) -> Self {
        Self { id: format!("trimtab:{name}"), text, scope: "session".into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Opus,
    Sonnet,
    Haiku,
    Fable,
}

impl Family {
    pub const ALL: [Self; 4] = [Self::Opus, Self::Sonnet, Self::Haiku, Self::Fable];

    /// Reads an alias, or an API, Bedrock or Vertex id, with or without `[1m]`.
    pub fn from_model(model: &str) -> Option<Self> {
        let model = model.to_lowercase();
        let words: Vec<&str> = model.split(|c: char| !c.is_ascii_alphanumeric()).collect();
        // Another vendor's model may have one of these words in its name too.
        let after_vendor =
            words.iter().rposition(|&word| word == "claude").map(|vendor| &words[vendor..]);
        let is_alias = matches!(words[1..], [] | ["1m", ""]);
        after_vendor.or(is_alias.then_some(&words[..]))?.iter().find_map(|&word| match word {
            "opus" => Some(Self::Opus),
            "sonnet" => Some(Self::Sonnet),
            "haiku" => Some(Self::Haiku),
            "fable" => Some(Self::Fable),
            _ => None,
        })
    }

    pub fn model_notes(self) -> Option<String> {
        let lines: &[&str] = match self {
            Self::Opus => &[prompt!("models/opus")],
            Self::Sonnet => return None,
            Self::Haiku => &[STEP, prompt!("models/haiku")],
            Self::Fable => &[prompt!("models/fable")],
        };
        Some(tagged("model_notes", &lines.join(" ")))
    }

    pub fn subagent_notes(self) -> String {
        let extra: &[&str] = match self {
            Self::Opus | Self::Fable => &[],
            Self::Sonnet => &[VERIFICATION],
            Self::Haiku => &[VERIFICATION, STEP],
        };
        let lines = [&[prompt!("subagent/blocked"), prompt!("subagent/evidence")], extra].concat();
        tagged("subagent_notes", &format!("\n{}\n", lines.join("\n")))
    }

    /// What goes at the end of the system prompt.
    pub fn sections(self) -> Vec<Section> {
        let notes = self.model_notes().map(|text| Section::ours("model_notes", text));
        [Section::ours("shared", shared())].into_iter().chain(notes).collect()
    }
}

pub fn shared() -> String {
    SHARED.map(|(tag, text)| tagged(tag, text)).join("\n")
}

pub fn tagged(tag: &str, text: &str) -> String {
    format!("<{tag}>{text}</{tag}>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_resolve_to_their_family() {
        for (id, family) in [
            ("opus", Some(Family::Opus)),
            ("sonnet[1m]", Some(Family::Sonnet)),
            ("claude-fable-5-2[1m]", Some(Family::Fable)),
            ("claude-3-5-haiku-20241022", Some(Family::Haiku)),
            ("us.anthropic.claude-opus-4-8-v1:0", Some(Family::Opus)),
            (
                "arn:aws:bedrock:us-east-1:1:inference-profile/eu.anthropic.claude-haiku-5-5",
                Some(Family::Haiku),
            ),
            ("claude-sonnet-4-5@20250929", Some(Family::Sonnet)),
            ("acme/magnum-opus-7b", None),
            ("claude-saga-1", None),
            ("", None),
        ] {
            assert_eq!(Family::from_model(id), family, "{id}");
        }
    }
}
