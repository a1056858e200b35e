//! What the bridge asks and what the engine answers. `plugin/hooks/protocol.ts` is generated from this.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::policy::prompts::Section;

#[derive(Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Event {
    Open,
    Compose(ComposeEvent),
    Tool(ToolEvent),
    Pool(PoolEvent),
    Attachment(AttachmentEvent),
    Agent(AgentEvent),
    Spawn(SpawnEvent),
    Task(TaskEvent),
    Skill(SkillEvent),
    Intent(IntentEvent),
    Prompt(PromptEvent),
    /// The tool has yet to run.
    Call(CallEvent),
    /// The tool has run.
    Result(CallEvent),
    Compacted(CompactedEvent),
    Compact(CompactEvent),
    Fork(ForkEvent),
    Handoff(HandoffEvent),
    Cache(CacheEvent),
    Ping(PingEvent),
}

#[derive(Serialize, TS)]
#[serde(untagged)]
pub enum Answer {
    Open(OpenAnswer),
    Compose(ComposeAnswer),
    Tool(ToolAnswer),
    Pool(PoolAnswer),
    Attachment(AttachmentAnswer),
    Agent(AgentAnswer),
    Spawn(SpawnAnswer),
    Task(TaskAnswer),
    Skill(SkillAnswer),
    Intent(IntentAnswer),
    Call(CallAnswer),
    Result(ResultAnswer),
    Compact(CompactAnswer),
    Fork(ForkAnswer),
    Handoff(HandoffAnswer),
    Cache(CacheAnswer),
    /// The event is only noted, or its text is left alone.
    Nothing,
    #[ts(skip)]
    FirstOpen(FirstOpenAnswer),
    #[ts(skip)]
    FirstHandoff(FirstHandoffAnswer),
}

/// Which events are worth a process. They have names such as `tool:bash`, in lower case.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OpenAnswer {
    pub watched_names: Vec<String>,
    pub watched_prefixes: Vec<String>,
}

/// Claude Code has put a system prompt together.
#[derive(Deserialize, TS)]
pub struct ComposeEvent {
    pub model: String,
    pub traits: Vec<String>,
    #[ts(type = "readonly import('claude-code').PromptComposeSection[]")]
    pub sections: Vec<Section>,
}

#[derive(Serialize, TS)]
pub struct ComposeAnswer {
    #[ts(type = "readonly import('claude-code').PromptComposeSection[]")]
    pub sections: Vec<Section>,
}

/// Claude Code is about to describe a tool to the model.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ToolEvent {
    pub name: String,
    pub description: String,
    pub is_deferred: bool,
    /// The names of the built-in tools in the session.
    pub pool: Vec<String>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ToolAnswer {
    pub description: String,
    /// `false` leaves the tool where Claude Code has it.
    pub is_deferred: bool,
}

/// The session has these tools.
#[derive(Deserialize, TS)]
pub struct PoolEvent {
    pub pool: Vec<String>,
}

#[derive(Serialize, TS)]
pub struct PoolAnswer {
    pub hidden: Vec<String>,
}

/// Claude Code adds a text of its own to the messages.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AttachmentEvent {
    pub name: String,
    pub text: String,
    pub is_subagent: bool,
    pub agent_id: Option<String>,
    /// Claude Code has just stored it without showing the row to a hook.
    #[serde(default)]
    pub is_stored_unseen: bool,
    pub pool: Vec<String>,
    /// The entries of a listing that the user or another plugin wrote.
    pub foreign: Vec<String>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AttachmentAnswer {
    /// `None` leaves the attachment out.
    pub text: Option<String>,
    /// The stored row keeps the stock text, so each request needs this answer again.
    pub is_on_request: bool,
}

impl AttachmentAnswer {
    /// An empty text leaves the attachment out.
    pub fn new(text: String, is_on_request: bool) -> Self {
        Self { text: Some(text).filter(|text| !text.is_empty()), is_on_request }
    }
}

/// Claude Code is about to list an agent type.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentEvent {
    pub name: String,
    pub source: String,
    pub is_for_subagent: bool,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentAnswer {
    pub is_offered: bool,
}

/// The model has asked for a subagent.
#[derive(Deserialize, TS)]
pub struct SpawnEvent {
    /// The agent type, or an empty text if the call named none.
    pub requested: String,
    /// The agent types that the user or another plugin wrote.
    pub foreign: Vec<String>,
}

#[derive(Serialize, TS)]
pub struct SpawnAnswer {
    /// The agent type to start in its place.
    pub substitute: Option<String>,
}

/// A subagent has started, and is about to be given its task. The first plugin tells only its model.
#[derive(Default, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct TaskEvent {
    pub model: String,
    pub agent_id: Option<String>,
    pub agent_type: String,
    pub is_built_in: bool,
    pub task: String,
}

#[derive(Serialize, TS)]
pub struct TaskAnswer {
    pub notes: Option<String>,
}

/// A skill that comes with Claude Code is about to be read.
#[derive(Deserialize, TS)]
pub struct SkillEvent {
    pub text: String,
    pub pool: Vec<String>,
}

#[derive(Serialize, TS)]
pub struct SkillAnswer {
    pub text: String,
}

/// A prompt is about to enter the conversation.
#[derive(Deserialize, TS)]
pub struct IntentEvent {
    pub text: String,
}

#[derive(Serialize, TS)]
pub struct IntentAnswer {
    /// Those that the conversation lacks go beside the prompt.
    pub texts: Vec<String>,
}

/// The model has called a tool.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CallEvent {
    pub agent_id: Option<String>,
    pub tool: String,
    /// The fields that are text.
    #[ts(type = "Record<string, string>")]
    pub input: BTreeMap<String, String>,
    /// The result as JSON, where that is watched.
    pub output: String,
}

#[derive(Serialize, TS)]
pub struct CallAnswer {
    /// If the model has not read one of these, the call is refused.
    pub texts: Vec<String>,
    /// What it then reads ahead of them.
    pub refusal: String,
}

#[derive(Serialize, TS)]
pub struct ResultAnswer {
    /// Those that the conversation lacks go after the result.
    pub texts: Vec<String>,
}

/// A postponed text, which the bridge delivers by itself if the binary fails.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Owed {
    pub text: String,
    pub agent_id: Option<String>,
    /// Every agent lacks it.
    pub is_for_all: bool,
}

/// A summary has taken the place of an agent's conversation.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CompactedEvent {
    pub agent_id: Option<String>,
}

/// A prompt has entered the conversation, from the user or from elsewhere.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PromptEvent {
    pub text: String,
    /// Where it came from, in Claude Code's word for that.
    pub origin: String,
    /// The user did not see it as typed.
    pub is_meta: bool,
    pub command: Option<SlashCommand>,
}

#[derive(Deserialize, TS)]
pub struct SlashCommand {
    pub name: String,
    pub args: String,
}

/// Claude Code is about to write a summary.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CompactEvent {
    /// What the user typed after `/compact`, if anything.
    pub instructions: String,
    /// It has written one ahead of time, which it could use now.
    #[serde(default)]
    pub has_prepared_summary: bool,
}

#[derive(Serialize, TS)]
pub struct CompactAnswer {
    /// `None` leaves the request as it is.
    pub instructions: Option<String>,
}

/// The user has typed `/trimtab:handoff`, and this after it.
#[derive(Deserialize, TS)]
pub struct ForkEvent {
    pub instructions: String,
}

#[derive(Serialize, TS)]
pub struct ForkAnswer {
    pub prompt: String,
}

/// A model has summarised the conversation.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HandoffEvent {
    pub notes: String,
    pub is_compacting: bool,
    /// Each text on the user's side of the conversation, whoever wrote it.
    #[serde(default)]
    pub texts: Vec<HistoryText>,
    /// The conversation has more messages than a plugin may read.
    #[serde(default)]
    pub is_history_cut: bool,
    /// The calls of the conversation and of its subagents.
    #[serde(default)]
    pub calls: Vec<ToolCall>,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HistoryText {
    pub text: String,
    pub is_tool_result: bool,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    pub tool: String,
    #[ts(type = "unknown")]
    pub input: Value,
    pub has_succeeded: bool,
}

#[derive(Serialize, TS)]
pub struct HandoffAnswer {
    /// What is added to the summary, if code knows anything.
    pub addition: Option<String>,
    /// What the user is told.
    pub notice: String,
}

/// Sent as milliseconds since 1970.
#[derive(Clone, Copy, TS)]
pub struct Time(#[ts(type = "number")] pub Timestamp);

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let milliseconds = f64::deserialize(deserializer)? as i64;
        Timestamp::from_millisecond(milliseconds).map(Self).map_err(serde::de::Error::custom)
    }
}

/// The main conversation waits, for a tool or for the user.
#[derive(Deserialize, TS)]
pub struct CacheEvent {
    pub now: Time,
    /// The one that the next request would name.
    pub model: String,
    /// The kinds of rate limit that the last reply reported.
    pub limits: Vec<String>,
    /// `None` before the first reply, and on a Claude Code that does not tell.
    pub cache: Option<PromptCache>,
    pub step: Option<Step>,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PromptCache {
    #[ts(optional)]
    pub expires_at: Option<Time>,
    pub ttl: String,
    #[ts(optional, type = "number")]
    pub recache_tokens: Option<u64>,
}

/// The last request that this process of Claude Code sent, and its reply.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub model: String,
    /// The request held no earlier reply.
    pub is_first: bool,
    pub has_calls: bool,
    #[ts(type = "number")]
    pub cache_read: u64,
    /// The slash commands that have run since.
    pub commands: Vec<String>,
}

#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CacheAnswer {
    /// What stands above the prompt.
    pub line: Option<String>,
    /// The prompt of a ping to send now.
    pub ping: Option<String>,
    /// When to look again.
    pub wait_ms: Option<u32>,
}

/// A ping has ended.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PingEvent {
    pub sent_at: Time,
    pub model: String,
    #[ts(as = "Option<PingUsage>", optional)]
    #[serde(default)]
    pub usage: PingUsage,
}

#[derive(Default, Deserialize, TS)]
#[serde(default)]
pub struct PingUsage {
    pub input_tokens: u32,
    pub output_tokens: u32,
    pub cache_read_input_tokens: u32,
    pub cache_creation_input_tokens: u32,
}

/// As the plugin of 0.1.0 expects it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FirstOpenAnswer {
    pub watch: Vec<String>,
    /// Globs of the form `<source>:<name>`, and the exceptions to them.
    pub hidden_agents: Vec<String>,
    pub shown_agents: Vec<String>,
    pub default_agent: Option<String>,
}

/// As the plugin of 0.1.0 expects it.
#[derive(Serialize)]
pub struct FirstHandoffAnswer {
    /// Always null, which makes that plugin leave a compaction to Claude Code.
    pub first: (),
    pub notice: String,
}
