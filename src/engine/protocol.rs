//! What the bridge asks and what the engine answers. `plugin/hooks/protocol.ts` is generated from this.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::policy::prompts::Section;

#[derive(Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Event {
    Open(OpenEvent),
    Compose(ComposeEvent),
    Tool(ToolEvent),
    Pool(PoolEvent),
    Attachment(AttachmentEvent),
    Agent(AgentEvent),
    Spawn(SpawnEvent),
    Task(TaskEvent),
    Skill(SkillEvent),
    Prompt(PromptEvent),
    Compacted(CompactedEvent),
    Compact(CompactEvent),
    Fork(ForkEvent),
    Handoff(HandoffEvent),
    Cache(CacheEvent),
    Ping(PingEvent),
    Reading(ReadingEvent),
    Brake(BrakeEvent),
    Verdict(VerdictEvent),
    End(EndEvent),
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
    Compact(CompactAnswer),
    Fork(ForkAnswer),
    Handoff(HandoffAnswer),
    Cache(CacheAnswer),
    Brake(BrakeAnswer),
    Verdict(VerdictAnswer),
    /// The event is only noted, or its text is left alone.
    Nothing,
}

/// The first event of a conversation in one process of Claude Code.
#[derive(Deserialize, TS)]
pub struct OpenEvent {
    /// Sent only when a reply has asked for it.
    #[ts(optional)]
    pub held: Option<Held>,
}

/// What a conversation holds as it is taken up.
#[derive(Deserialize, TS)]
pub struct Held {
    /// Each text on the user's side, the results of tools aside.
    pub texts: Vec<String>,
    pub replies: usize,
}

#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OpenAnswer {
    /// The events that are worth a process. They have names such as `tool:bash`, in lower case.
    pub watched_names: Vec<String>,
    pub watched_prefixes: Vec<String>,
    /// Those that the conversation lacks go beside its next prompt.
    pub owed: Vec<Owed>,
    /// Claude Code has to learn which tools are deferred before it builds a request.
    pub describes_tools_first: bool,
    /// The rows that it holds were stored unseen.
    pub has_unseen_rows: bool,
    /// What may be spent before a `brake` event is due. `None` with the brake off.
    pub allowance_usd: Option<f64>,
}

/// A text that 0.2.0 postponed.
#[derive(Serialize, TS)]
pub struct Owed {
    pub text: String,
    /// The text in its frame.
    pub delivery: String,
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
    pub agent_id: Option<String>,
    /// Claude Code has just stored it without showing the row to a hook.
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
    /// An agent of this type is being resumed.
    pub is_resuming: bool,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentAnswer {
    pub is_offered: bool,
}

/// The model has asked for a subagent.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SpawnEvent {
    pub agent_type: String,
    pub is_built_in: bool,
    /// Where the type is defined, in Claude Code's word for that. `None` for a built-in one.
    pub source: Option<String>,
    pub is_in_workflow: bool,
    /// The one that the call names.
    pub model: Option<String>,
    pub parent_model: String,
}

#[derive(Serialize, TS)]
pub struct SpawnAnswer {
    /// The agent type to start in its place.
    pub substitute: Option<String>,
    /// The model to run it on, in place of the one that it would inherit.
    pub model: Option<String>,
}

/// A subagent has started, and is about to be given its task.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TaskEvent {
    pub model: String,
    pub agent_id: String,
    pub agent_type: String,
    pub is_built_in: bool,
    pub text: String,
}

#[derive(Serialize, TS)]
pub struct TaskAnswer {
    pub text: String,
}

/// A skill that comes with Claude Code is about to be read.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SkillEvent {
    pub name: String,
    pub text: String,
    pub pool: Vec<String>,
    /// Claude Code does not say who reads it, and a subagent is running.
    pub may_be_for_subagent: bool,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SkillAnswer {
    pub text: String,
    /// The answer holds only if the model may read this file without asking.
    pub must_read: Option<String>,
}

/// A conversation that has references is over.
#[derive(Deserialize, TS)]
#[ts(type = "object")]
pub struct EndEvent {}

/// Claude Code has written a summary of the main conversation.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CompactedEvent {
    /// It keeps it for later, and the conversation is as it was.
    pub is_ahead_of_time: bool,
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
    pub is_ahead_of_time: bool,
    /// The rows on the user's side that the screen shows.
    pub shown_texts: Vec<String>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CompactAnswer {
    /// `None` leaves the request as it is.
    pub instructions: Option<String>,
    /// A `handoff` event is to follow the summary.
    pub has_handoff: bool,
}

/// The user has typed `/trimtab:handoff`, and this after it.
#[derive(Deserialize, TS)]
pub struct ForkEvent {
    pub instructions: String,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ForkAnswer {
    Prompt(String),
    /// What the user is told instead.
    Refusal(String),
}

/// A model has summarised the conversation.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HandoffEvent {
    pub notes: String,
    pub is_compacting: bool,
    /// Each text on the user's side of the conversation, whoever wrote it.
    pub texts: Vec<HistoryText>,
    /// The conversation has more messages than a plugin may read.
    pub is_history_cut: bool,
    /// The calls of the conversation and of its subagents.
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
#[serde(rename_all = "camelCase")]
pub struct CacheEvent {
    pub now: Time,
    /// The one that the next request would name.
    pub model: String,
    pub limits: Vec<RateLimit>,
    /// `None` before the first reply, and on a Claude Code that does not tell.
    pub cache: Option<PromptCache>,
    /// The size of the last request that the conversation still holds. A rewind lowers it.
    #[ts(type = "number | null")]
    pub context_tokens: Option<u64>,
    /// Claude Code's own count for the conversation.
    pub cost_usd: Option<f64>,
    pub step: Option<Step>,
    /// The brake holds the conversation's requests.
    pub is_braked: bool,
    /// Sent once an answer has asked for it, if there are enough readings.
    pub usd_per_weekly_percent: Option<f64>,
}

/// As the last reply reported it.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RateLimit {
    pub kind: String,
    pub percent_used: f64,
    #[ts(optional)]
    pub resets_at: Option<String>,
}

/// A turn has ended, of the main conversation or of a subagent.
#[derive(Deserialize, TS)]
pub struct ReadingEvent {
    pub now: Time,
    pub limits: Vec<RateLimit>,
}

/// The conversation has spent its allowance, and a request is about to go out. Each figure counts
/// from when the user last typed or answered.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct BrakeEvent {
    pub spent_usd: f64,
    /// The one that the bridge goes by.
    pub allowance_usd: f64,
    pub subagents: Vec<SubagentSpending>,
    /// Agents that made requests, and whose cost Claude Code does not tell, such as a workflow's.
    pub other_agents: u32,
    /// The turns that a schedule began.
    pub wake_ups: u32,
    /// The user has let it go on since they last typed.
    pub has_gone_on: bool,
    pub limits: Vec<RateLimit>,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SubagentSpending {
    pub description: String,
    pub model: Option<String>,
    pub spent_usd: f64,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct BrakeAnswer {
    /// By the config as it is now. `None` if the brake has been turned off.
    pub allowance_usd: Option<f64>,
    /// `None` if that is not yet spent.
    pub question: Option<BrakeQuestion>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct BrakeQuestion {
    pub text: String,
    pub header: String,
    pub stop: String,
    pub go_on: String,
    /// For a stop that the binary is no longer there to judge.
    pub stop_text: String,
}

/// The brake's question is over.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct VerdictEvent {
    /// The option that the user chose, or the words that they typed.
    pub reply: Option<String>,
    /// Why Claude Code has no reply to give.
    pub error: Option<String>,
    pub waited_ms: f64,
}

#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct VerdictAnswer {
    /// What stands in place of each reply until the user types. `None` lets the requests go.
    pub stop_text: Option<String>,
    /// What the user is told.
    pub notice: Option<String>,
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
    /// The line would be better with `usdPerWeeklyPercent`.
    pub wants_weekly_rate: bool,
    /// One to send now.
    pub ping: Option<PingRequest>,
    /// When to look again.
    pub wait_ms: Option<u32>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PingRequest {
    pub prompt: String,
    /// Claude Code tries a refused request again, and after the expiry that would pay for the whole context.
    pub timeout_ms: u32,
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
