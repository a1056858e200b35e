//! What the bridge asks and what the engine answers. `plugin/hooks/protocol.ts` is the other side.

use serde::{Deserialize, Serialize};

use crate::handoff::Message;

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Event {
    Open,
    Compose {
        model: String,
        traits: Vec<String>,
        sections: Vec<Section>,
    },
    Tool {
        name: String,
        description: String,
        is_deferred: bool,
        /// The names of all the tools in the session.
        pool: Vec<String>,
    },
    Attachment {
        name: String,
        text: String,
        is_subagent: bool,
        pool: Vec<String>,
        /// The entries of a listing that the user or another plugin wrote.
        foreign: Vec<String>,
    },
    /// The session has these tools.
    Pool {
        pool: Vec<String>,
    },
    /// A subagent has started on this model.
    Task {
        model: String,
    },
    /// What should the fork be asked?
    Fork {
        instructions: String,
    },
    /// The fork has written these notes.
    Handoff {
        notes: String,
        messages: Vec<Message>,
        is_compacting: bool,
        host_version: String,
    },
}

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

#[derive(Debug, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Answer {
    Open {
        /// Patterns for the events worth a process, such as `tool:Bash`, where `*` is any text.
        watch: Vec<String>,
        /// Patterns for the agents not to offer, as `<source>:<name>`.
        hidden_agents: Vec<String>,
        /// Exceptions to those.
        shown_agents: Vec<String>,
        /// The agent for a call that names none, when the host's default is hidden.
        default_agent: Option<&'static str>,
    },
    Compose {
        sections: Vec<Section>,
    },
    Tool {
        description: String,
        is_deferred: bool,
    },
    Attachment {
        text: Option<String>,
    },
    Pool {
        hidden: Vec<String>,
    },
    Task {
        notes: Option<String>,
    },
    Fork {
        prompt: String,
    },
    Handoff {
        first: Option<usize>,
        text: String,
        tail: usize,
        /// Whether the tail can be the host's own rows, or have to be built anew.
        keeps_rows: bool,
        /// What the user is told. The caller saves `copy`, and fills this in.
        notice: String,
        #[serde(skip)]
        copy: String,
    },
}
