//! The things that a request lists, and which of them a call uses.

use serde_json::Value;

use crate::policy::listing::mcp_server;
use crate::sources::transcript::activity::Invocation;

/// Something that is listed on every request.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    Tool(String),
    Section(String),
    Attachment(String),
    Skill(String),
    Agent(String),
    Server(String),
}

pub fn used_by(invocation: &Invocation<'_>) -> Vec<Feature> {
    match *invocation {
        Invocation::Command { name } => vec![Feature::Skill(without_slash(name))],
        Invocation::Tool { name, input } => {
            let mut used = vec![Feature::Tool(name.into())];
            used.extend(used_through_tool(name, input));
            used
        }
    }
}

/// The skill, agent or MCP server that a tool call reaches.
fn used_through_tool(tool: &str, input: &Value) -> Option<Feature> {
    match tool {
        "Skill" => Some(Feature::Skill(without_slash(input["skill"].as_str()?))),
        "Agent" | "Task" => {
            let agent = input["subagent_type"].as_str().unwrap_or("general-purpose");
            Some(Feature::Agent(without_slash(agent)))
        }
        _ => Some(Feature::Server(mcp_server(tool)?.into())),
    }
}

fn without_slash(name: &str) -> String {
    name.trim_start_matches('/').to_owned()
}
