//! One message of a conversation, as the bridge describes it.

use serde::Deserialize;
use serde_json::Value;

use crate::request::{SUMMARY_OPENING, json_length};

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    pub role: String,
    pub text: String,
    pub tool_uses: Vec<ToolUse>,
    pub tool_results: Vec<ToolResult>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ToolUse {
    pub id: String,
    tool: String,
    input: Value,
    is_error: bool,
    /// The tools that a ToolSearch call loaded.
    matches: Value,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ToolResult {
    pub id: String,
    bytes: usize,
}

impl Message {
    pub fn is_reply(&self) -> bool {
        self.role == "assistant"
    }

    /// Whether this is what an earlier compaction left, ours or the host's.
    pub fn is_digest(&self) -> bool {
        let is_ours = self
            .text
            .strip_prefix("<handoff>\n")
            .is_some_and(|rest| rest.starts_with(crate::trim::prompts::prompt!("handoff/label")));
        !self.is_reply() && (is_ours || self.text.starts_with(SUMMARY_OPENING))
    }

    /// The text, if the user typed it. The host's own rows open with a tag that has a hyphen in it.
    pub fn prompt(&self) -> Option<&str> {
        let tag = self.text.strip_prefix('<').and_then(|rest| rest.split([' ', '>']).next());
        let is_hosts = tag.is_some_and(|tag| tag.contains('-') && tag != "command-message")
            || self.text.starts_with("[Request interrupted");
        let is_typed =
            !self.is_reply() && self.tool_results.is_empty() && !self.is_digest() && !is_hosts;
        (is_typed && !self.text.trim().is_empty()).then_some(&self.text)
    }

    pub fn bytes(&self) -> usize {
        let calls = self.tool_uses.iter().map(|call| json_length(&call.input));
        self.text.len()
            + calls.chain(self.tool_results.iter().map(|result| result.bytes)).sum::<usize>()
    }

    pub fn changed_files(&self) -> impl Iterator<Item = String> {
        let edits = self.calls(&["Edit", "Write", "NotebookEdit"]);
        edits
            .flat_map(|call| ["file_path", "notebook_path"].map(|key| &call.input[key]))
            .filter_map(owned)
    }

    pub fn skills(&self) -> impl Iterator<Item = String> {
        let typed = self.prompt().and_then(|text| text.strip_prefix("<command-message>"));
        let typed = typed.and_then(|text| text.split_once("<command-name>/")?.1.split_once('<'));
        let called = self.calls(&["Skill"]).filter_map(|call| owned(&call.input["skill"]));
        called.chain(typed.map(|(name, _)| name.to_owned()))
    }

    pub fn loaded_tools(&self) -> impl Iterator<Item = String> {
        self.calls(&["ToolSearch"])
            .filter_map(|call| call.matches.as_array())
            .flatten()
            .filter_map(owned)
    }

    fn calls(&self, tools: &[&str]) -> impl Iterator<Item = &ToolUse> {
        self.tool_uses
            .iter()
            .filter(move |call| !call.is_error && tools.contains(&call.tool.as_str()))
    }
}

fn owned(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}
