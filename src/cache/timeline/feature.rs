//! The things that a request offers to the model, and which of them a call uses.

use serde_json::Value;

use crate::policy::listing::{DEFAULT_AGENT, in_tool_names, mcp_server};
use crate::request::parts::{Part, PartKind};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    Tool(String),
    Skill(String),
    Agent(String),
    /// As its tools spell it.
    Server(String),
    /// The notes that the model keeps between conversations.
    Memory,
}

impl Feature {
    /// What a part is there for. A tool's result is there for its call.
    pub fn offered_by(part: &Part) -> Option<Self> {
        let name = || part.name.clone();
        Some(match (part.kind, &part.server) {
            (PartKind::ToolResult, _) => return None,
            (_, Some(server)) => Self::server(server),
            (PartKind::Tool, None) => Self::Tool(name()),
            (PartKind::Skill, None) => Self::Skill(name()),
            (PartKind::Agent, None) => Self::Agent(name()),
            (PartKind::System, None) if part.name == "memory" => Self::Memory,
            _ => return None,
        })
    }

    pub fn server(name: &str) -> Self {
        Self::Server(in_tool_names(name))
    }

    pub fn used_by_call(tool: &str, input: &Value) -> Vec<Self> {
        let text = |key: &str| input[key].as_str();
        let mut used = vec![Self::Tool(tool.into())];
        match tool {
            "Skill" => used.extend(text("skill").map(Self::used_by_command).unwrap_or_default()),
            "Agent" | "Task" => {
                used.push(Self::Agent(text("subagent_type").unwrap_or(DEFAULT_AGENT).into()))
            }
            // The tools for resources are built in, and are told the server.
            _ => used.extend(mcp_server(tool).or(text("server")).map(Self::server)),
        }
        used.extend(text("file_path").filter(|path| is_memory_file(path)).map(|_| Self::Memory));
        used
    }

    /// A server's prompt is typed as `/mcp__server__prompt` or as `/server:prompt`.
    pub fn used_by_command(typed: &str) -> Vec<Self> {
        let name = typed.trim().trim_start_matches('/');
        let server = mcp_server(name).or(name.rsplit_once(':').map(|(server, _)| server));
        [Self::Skill(name.into())].into_iter().chain(server.map(Self::server)).collect()
    }

    /// What a request shows to be in use merely by holding this part.
    pub fn used_by_holding(part: &Part) -> Option<Self> {
        (part.kind == PartKind::Instructions && is_memory_file(&part.name)).then_some(Self::Memory)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Tool(name) | Self::Skill(name) | Self::Agent(name) | Self::Server(name) => name,
            Self::Memory => "auto memory",
        }
    }

    /// The plugin that brings it, by the prefix that Claude Code gives its name.
    pub fn plugin(&self) -> Option<&str> {
        match self {
            Self::Skill(name) | Self::Agent(name) => Some(name.split_once(':')?.0),
            Self::Server(name) => Some(name.strip_prefix("plugin_")?.rsplit_once('_')?.0),
            Self::Tool(_) | Self::Memory => None,
        }
    }

    /// A rule ignores letter case, so two names that differ only in that stand or fall together.
    pub fn in_lower_case(&self) -> Self {
        let name = self.name().to_lowercase();
        match self {
            Self::Tool(_) => Self::Tool(name),
            Self::Skill(_) => Self::Skill(name),
            Self::Agent(_) => Self::Agent(name),
            Self::Server(_) => Self::Server(name),
            Self::Memory => Self::Memory,
        }
    }
}

fn is_memory_file(path: &str) -> bool {
    path.rsplit(['/', '\\']).nth(1) == Some("memory") && path.contains("projects")
}
