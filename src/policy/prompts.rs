//! The little that trimtab says itself. The texts are the Markdown files under `prompts/`.

use serde::{Deserialize, Serialize};

macro_rules! prompt {
    ($path:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/prompts/", $path, ".md"))
            .trim_ascii_end()
    };
}
pub(crate) use prompt;

/// A line that several families get, in its XML tag.
struct SharedLine {
    tag: &'static str,
    text: &'static str,
}

const SCOPE: SharedLine = SharedLine { tag: "scope", text: prompt!("shared/scope") };
const PERSISTENCE: SharedLine =
    SharedLine { tag: "persistence", text: prompt!("shared/persistence") };
const VERIFICATION: SharedLine =
    SharedLine { tag: "verification", text: prompt!("shared/verification") };

/// The host's sections that already tell the model to keep to the scope.
const SECTIONS_ON_SCOPE: [&str; 2] = ["doing_tasks", "delivering_work_max"];

/// The agent types that change no code, and so have nothing to test.
const AGENTS_WITHOUT_CHANGES: [&str; 6] = [
    "Explore",
    "Plan",
    "claude-code-guide",
    "statusline-setup",
    "trimtab:review",
    "trimtab:search",
];

/// Whether a person is there who can tell the model to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attendance {
    Attended,
    Unattended,
}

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
        let notes = match self {
            Self::Opus => prompt!("models/opus"),
            Self::Sonnet => return None,
            Self::Haiku => prompt!("models/haiku"),
            Self::Fable => prompt!("models/fable"),
        };
        Some(tagged("model_notes", notes))
    }

    /// What goes at the end of a subagent's task.
    pub fn subagent_notes(self, agent_type: &str) -> String {
        let mut lines = vec![prompt!("subagent/blocked"), prompt!("subagent/evidence")];
        if self.skips_checks() && !AGENTS_WITHOUT_CHANGES.contains(&agent_type) {
            lines.push(VERIFICATION.text);
        }
        // In the main conversation the host says this to Haiku itself.
        if self == Self::Haiku {
            lines.push(prompt!("subagent/steps"));
        }
        tagged("subagent_notes", &format!("\n{}\n", lines.join("\n")))
    }

    /// What goes after the host's sections of the system prompt.
    pub fn sections(self, hosts: &[Section], attendance: Attendance) -> Vec<Section> {
        let has_scope_rule = hosts.iter().any(|section| SECTIONS_ON_SCOPE.contains(&&*section.id));
        let mut lines = Vec::new();
        if self.adds_extras() && !has_scope_rule {
            lines.push(SCOPE);
        }
        if self.stops_early() && attendance == Attendance::Unattended {
            lines.push(PERSISTENCE);
        }
        if self.skips_checks() {
            lines.push(VERIFICATION);
        }

        let mut sections = Vec::new();
        if !lines.is_empty() {
            sections.push(Section::ours("shared", joined(&lines)));
        }
        sections.extend(self.model_notes().map(|notes| Section::ours("model_notes", notes)));
        sections
    }

    // These habits are the ones that Anthropic's prompting guides name for each family.

    fn adds_extras(self) -> bool {
        matches!(self, Self::Sonnet | Self::Fable)
    }

    /// Haiku and Fable do so too, but the host gives them a section of its own against it.
    fn stops_early(self) -> bool {
        matches!(self, Self::Opus | Self::Sonnet)
    }

    fn skips_checks(self) -> bool {
        matches!(self, Self::Sonnet | Self::Haiku)
    }
}

/// All the shared lines, which is the most that any model gets of them.
pub fn shared() -> String {
    joined(&[SCOPE, PERSISTENCE, VERIFICATION])
}

fn joined(lines: &[SharedLine]) -> String {
    lines.iter().map(|line| tagged(line.tag, line.text)).collect::<Vec<_>>().join("\n")
}

pub fn tagged(tag: &str, text: &str) -> String {
    format!("<{tag}>{text}</{tag}>")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tags(family: Family, host_section: &str, attendance: Attendance) -> Vec<&'static str> {
        let hosts = [Section { id: host_section.into(), ..Section::ours("", String::new()) }];
        let sections = family.sections(&hosts, attendance);
        let text: String = sections.into_iter().map(|section| section.text).collect();
        let all = ["scope", "persistence", "verification", "model_notes"];
        all.into_iter().filter(|tag| text.contains(&format!("<{tag}>"))).collect()
    }

    #[test]
    fn only_an_unattended_run_is_told_to_keep_going() {
        let opus = |attendance| tags(Family::Opus, "lean_body", attendance);
        assert_eq!(opus(Attendance::Attended), ["model_notes"]);
        assert_eq!(opus(Attendance::Unattended), ["persistence", "model_notes"]);
    }

    #[test]
    fn the_scope_line_gives_way_to_the_hosts_own() {
        let sonnet = |host_section| tags(Family::Sonnet, host_section, Attendance::Attended);
        assert_eq!(sonnet("lean_body"), ["scope", "verification"]);
        assert_eq!(sonnet("doing_tasks"), ["verification"]);
    }

    #[test]
    fn a_read_only_agent_is_not_told_to_test() {
        let is_told = |agent| Family::Haiku.subagent_notes(agent).contains("untested");
        assert!(["general-purpose", "trimtab:edit", "mine"].into_iter().all(is_told));
        assert!(!["Explore", "Plan", "trimtab:search"].into_iter().any(is_told));
    }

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
