//! The kinds of source that a part of a request can have.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PartKind {
    Tool,
    /// A definition that goes over the wire, but enters the context only once it is loaded.
    DeferredTool,
    System,
    Instructions,
    Skill,
    Agent,
    McpInstructions,
    /// The names of one MCP server's deferred tools.
    McpToolNames,
    Reminder,
    /// What a hook of the user's or of a plugin added, by the hook's name.
    Hook,
    /// Text that 0.2.0 took out of the first request, and delivered later.
    Postponed,
    History,
    ToolResult,
    Image,
    /// The JSON around the text: keys, quotes, brackets and cache markers.
    Framing,
    Unknown,
}

impl PartKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::DeferredTool => "deferred tool",
            Self::System => "system",
            Self::Instructions => "instructions",
            Self::Skill => "skill",
            Self::Agent => "agent",
            Self::McpInstructions => "MCP instructions",
            Self::McpToolNames => "MCP tool names",
            Self::Reminder => "reminder",
            Self::Hook => "hook",
            Self::Postponed => "postponed",
            Self::History => "history",
            Self::ToolResult => "tool result",
            Self::Image => "image",
            Self::Framing => "framing",
            Self::Unknown => "unknown",
        }
    }

    /// For all the parts of this kind together.
    pub fn plural_label(self) -> &'static str {
        match self {
            Self::Tool => "tools",
            Self::DeferredTool => "deferred tools",
            Self::System => "system prompt",
            Self::Skill => "skills",
            Self::Agent => "agents",
            Self::Reminder => "reminders",
            Self::Hook => "hooks",
            Self::Postponed => "postponed text",
            Self::ToolResult => "tool results",
            Self::Image => "images",
            Self::Instructions
            | Self::McpInstructions
            | Self::McpToolNames
            | Self::History
            | Self::Framing
            | Self::Unknown => self.label(),
        }
    }

    /// Measured on the tokenizer of the 4.7 and later models; see `docs/reference/model.md`.
    pub fn bytes_per_token(self) -> f64 {
        match self {
            Self::Tool | Self::DeferredTool | Self::McpToolNames => 2.74,
            Self::ToolResult => 2.53,
            _ => 3.09,
        }
    }
}
