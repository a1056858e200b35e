//! What the bridge asks and what the engine answers. `plugin/hooks/protocol.ts` is the other side.

use serde::{Deserialize, Serialize};

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Event {
    Open,
    Compose {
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
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Section {
    pub id: String,
    pub text: String,
    pub scope: String,
}

#[derive(Debug, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Answer {
    /// Patterns for the events worth a process, such as `tool:Bash`, where `*` is any text.
    Open {
        watch: Vec<String>,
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
}
