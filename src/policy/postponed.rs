//! Text that 0.2.0 took out of the first request, to deliver later. Its transcripts and records still
//! hold such text, so this reads them.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::rules::{Target, TargetKind};

const OPENING: &str = "<postponed from=\"";
const LEAD: &str = "This belongs to ";
const CLOSING: &str = "\n</postponed>";

/// The two texts that Claude Code may state again by itself, as they are by then.
pub const ATTRIBUTION: &str = "attachment:remote_session_change";
pub const SESSION_CONTEXT: &str = "attachment:session_context";

/// What 0.2.0 left in the messages of nearly every conversation.
const TRACES: [&str; 3] =
    [OPENING, "Context you can use:\n", "Attribution lines and the commit style"];

/// How the result opens of a call that was refused for the sake of a delivery.
pub const REFUSAL_OPENING: &str = "This call did not run, and nobody declined it.";

/// What a record lists as taken out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Waiting {
    texts: BTreeMap<String, Postponed>,
    main: Keys,
    subagents: Vec<(String, Keys)>,
}

/// Those of the texts that one agent lacked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Keys {
    keys: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Postponed {
    source: PostponedSource,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum PostponedSource {
    Text(Target),
    /// The instructions of the MCP server whose tools spell its name so.
    Server(String),
}

impl Waiting {
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    /// What another conversation of the project lacks too, if it holds these texts.
    pub fn shared_with(mut self, held: &[String]) -> Self {
        self.subagents.clear();
        self.texts.retain(|_, postponed| match &postponed.source {
            PostponedSource::Server(name) => {
                held.iter().any(|it| it.contains(&format!("mcp__{name}__")))
            }
            PostponedSource::Text(target) => target.to_string() != SESSION_CONTEXT,
        });
        self
    }

    /// `None` is the main conversation.
    pub fn of_agent(&self, agent: Option<&str>) -> Vec<&Postponed> {
        let own = match agent {
            None => Some(&self.main),
            Some(id) => self.subagents.iter().find(|(known, _)| known == id).map(|(_, own)| own),
        };
        own.iter().flat_map(|own| &own.keys).filter_map(|key| self.texts.get(key)).collect()
    }
}

impl Postponed {
    /// Where it would have stood, as in `tool:Bash`.
    pub fn source(&self) -> String {
        match &self.source {
            PostponedSource::Text(target) => target.to_string(),
            PostponedSource::Server(name) => format!("mcp:{name}"),
        }
    }

    /// What the model reads.
    pub fn delivery(&self) -> String {
        let place = match &self.source {
            PostponedSource::Server(name) => format!("the instructions of the MCP server {name}"),
            PostponedSource::Text(Target { kind, id }) => match kind {
                TargetKind::Section => "your system prompt".to_owned(),
                TargetKind::Attachment => "the context that Claude Code gave you".to_owned(),
                _ => format!("the description of the {id} {}", kind.name()),
            },
        };
        format!("{OPENING}{}\">\n{LEAD}{place}:\n{}{CLOSING}", self.source(), self.text)
    }
}

pub fn has_trace(text: &str) -> bool {
    TRACES.iter().any(|trace| text.contains(trace))
}

/// The source and the place of the first delivery in `text`. Its lead tells it from a mere mention.
pub fn find_delivery(text: &str) -> Option<(&str, Range<usize>)> {
    for (start, _) in text.match_indices(OPENING) {
        let (source, rest) = text[start + OPENING.len()..].split_once('"')?;
        if rest.strip_prefix(">\n").is_some_and(|body| body.starts_with(LEAD)) {
            let (_, after) = rest.split_once(CLOSING)?;
            return Some((source, start..text.len() - after.len()));
        }
    }
    None
}
