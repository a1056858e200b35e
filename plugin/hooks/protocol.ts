// Generated from `src/engine/protocol.rs` and `src/hook/call.rs` by `tests/offline/protocol.rs`.

export type Answers = {
  open: OpenAnswer;
  compose: ComposeAnswer;
  tool: ToolAnswer;
  pool: PoolAnswer;
  attachment: AttachmentAnswer;
  agent: AgentAnswer;
  spawn: SpawnAnswer;
  task: TaskAnswer;
  skill: SkillAnswer;
  intent: IntentAnswer;
  prompt: null;
  call: CallAnswer;
  result: ResultAnswer;
  compacted: null;
  compact: CompactAnswer;
  fork: ForkAnswer;
  handoff: HandoffAnswer;
  cache: CacheAnswer;
  ping: null;
};

export type AgentAnswer = { isOffered: boolean, };

/**
 * Claude Code is about to list an agent type.
 */
export type AgentEvent = { name: string, source: string, isForSubagent: boolean, };

export type AttachmentAnswer = {
/**
 * `None` leaves the attachment out.
 */
text: string | null,
/**
 * The stored row keeps the stock text, so each request needs this answer again.
 */
isOnRequest: boolean, };

/**
 * Claude Code adds a text of its own to the messages.
 */
export type AttachmentEvent = { name: string, text: string, isSubagent: boolean, agentId: string | null,
/**
 * Claude Code has just stored it without showing the row to a hook.
 */
isStoredUnseen: boolean, pool: Array<string>,
/**
 * The entries of a listing that the user or another plugin wrote.
 */
foreign: Array<string>, };

export type CacheAnswer = {
/**
 * What stands above the prompt.
 */
line: string | null,
/**
 * The prompt of a ping to send now.
 */
ping: string | null,
/**
 * When to look again.
 */
waitMs: number | null, };

/**
 * The main conversation waits, for a tool or for the user.
 */
export type CacheEvent = { now: Time,
/**
 * The one that the next request would name.
 */
model: string,
/**
 * The kinds of rate limit that the last reply reported.
 */
limits: Array<string>,
/**
 * `None` before the first reply, and on a Claude Code that does not tell.
 */
cache: PromptCache | null, step: Step | null, };

export type Call = {
/**
 * The plugin's version.
 */
version: string,
/**
 * Claude Code's config folder, where the plugin's own place shows it.
 */
configDir: string | null,
/**
 * Where Claude Code started, which a relative `CLAUDE_CONFIG_DIR` counts from.
 */
startFolder: string | null, session: Session,
/**
 * The last reply's `unsavedRecord`.
 */
unsavedRecord: unknown, events: Array<Event>, };

export type CallAnswer = {
/**
 * If the model has not read one of these, the call is refused.
 */
texts: Array<string>,
/**
 * What it then reads ahead of them.
 */
refusal: string, };

/**
 * The model has called a tool.
 */
export type CallEvent = { agentId: string | null, tool: string,
/**
 * The fields that are text.
 */
input: Record<string, string>,
/**
 * The result as JSON, where that is watched.
 */
output: string, };

export type CompactAnswer = {
/**
 * `None` leaves the request as it is.
 */
instructions: string | null, };

/**
 * Claude Code is about to write a summary.
 */
export type CompactEvent = {
/**
 * What the user typed after `/compact`, if anything.
 */
instructions: string,
/**
 * It has written one ahead of time, which it could use now.
 */
hasPreparedSummary: boolean, };

/**
 * A summary has taken the place of an agent's conversation.
 */
export type CompactedEvent = { agentId: string | null, };

export type ComposeAnswer = { sections: readonly import('claude-code').PromptComposeSection[], };

/**
 * Claude Code has put a system prompt together.
 */
export type ComposeEvent = { model: string, traits: Array<string>, sections: readonly import('claude-code').PromptComposeSection[], };

export type Event = { "kind": "open" } | { "kind": "compose" } & ComposeEvent | { "kind": "tool" } & ToolEvent | { "kind": "pool" } & PoolEvent | { "kind": "attachment" } & AttachmentEvent | { "kind": "agent" } & AgentEvent | { "kind": "spawn" } & SpawnEvent | { "kind": "task" } & TaskEvent | { "kind": "skill" } & SkillEvent | { "kind": "intent" } & IntentEvent | { "kind": "prompt" } & PromptEvent | { "kind": "call" } & CallEvent | { "kind": "result" } & CallEvent | { "kind": "compacted" } & CompactedEvent | { "kind": "compact" } & CompactEvent | { "kind": "fork" } & ForkEvent | { "kind": "handoff" } & HandoffEvent | { "kind": "cache" } & CacheEvent | { "kind": "ping" } & PingEvent;

/**
 * What a caller may act on, so that none has to read the message.
 */
export type FailureKind = "config" | "version" | "record" | "no_answer" | "io" | "malformed" | "other";

export type ForkAnswer = { prompt: string, };

/**
 * The user has typed `/trimtab:handoff`, and this after it.
 */
export type ForkEvent = { instructions: string, };

export type HandoffAnswer = {
/**
 * What is added to the summary, if code knows anything.
 */
addition: string | null,
/**
 * What the user is told.
 */
notice: string, };

/**
 * A model has summarised the conversation.
 */
export type HandoffEvent = { notes: string, isCompacting: boolean,
/**
 * Each text on the user's side of the conversation, whoever wrote it.
 */
texts: Array<HistoryText>,
/**
 * The conversation has more messages than a plugin may read.
 */
isHistoryCut: boolean,
/**
 * The calls of the conversation and of its subagents.
 */
calls: Array<ToolCall>, };

export type HistoryText = { text: string, isToolResult: boolean, };

/**
 * What is printed in place of a reply. The message goes to stderr.
 */
export type HookFailure = { failure: FailureKind, };

export type HookReply = {
/**
 * The version of the plugin that this reply is written for.
 */
version: string,
/**
 * One for each event, or none at all for a conversation that stays stock.
 */
answers: unknown[], owed: Array<Owed>, debug: Array<string>,
/**
 * Lines for the user, which the model never sees.
 */
notices: Array<string>,
/**
 * A record that could not be written. The bridge keeps it for the next call.
 */
unsavedRecord: unknown, };

export type IntentAnswer = {
/**
 * Those that the conversation lacks go beside the prompt.
 */
texts: Array<string>, };

/**
 * A prompt is about to enter the conversation.
 */
export type IntentEvent = { text: string, };

/**
 * Which events are worth a process. They have names such as `tool:bash`, in lower case.
 */
export type OpenAnswer = { watchedNames: Array<string>, watchedPrefixes: Array<string>, };

/**
 * A postponed text, which the bridge delivers by itself if the binary fails.
 */
export type Owed = { text: string, agentId: string | null,
/**
 * Every agent lacks it.
 */
isForAll: boolean, };

/**
 * What the bridge writes to `trimtab hook --pane`. It reads back plain text.
 */
export type PaneCall = { configDir: string | null, startFolder: string | null, session: Session,
/**
 * The bridge has stood down after a failure.
 */
isDown: boolean, look: CacheEvent, };

/**
 * A ping has ended.
 */
export type PingEvent = { sentAt: Time, model: string, usage?: PingUsage, };

export type PingUsage = { input_tokens: number, output_tokens: number, cache_read_input_tokens: number, cache_creation_input_tokens: number, };

export type PoolAnswer = { hidden: Array<string>, };

/**
 * The session has these tools.
 */
export type PoolEvent = { pool: Array<string>, };

export type PromptCache = { expiresAt?: Time, ttl: string, recacheTokens?: number, };

/**
 * A prompt has entered the conversation, from the user or from elsewhere.
 */
export type PromptEvent = { text: string,
/**
 * Where it came from, in Claude Code's word for that.
 */
origin: string,
/**
 * The user did not see it as typed.
 */
isMeta: boolean, command: SlashCommand | null, };

export type ResultAnswer = {
/**
 * Those that the conversation lacks go after the result.
 */
texts: Array<string>, };

export type Session = { id: string,
/**
 * A fork has a new id, but keeps the start time of the conversation that it came from.
 */
startedAt: number, hasHistory: boolean,
/**
 * The user has set `TRIMTAB=off`.
 */
isOff: boolean, };

export type SkillAnswer = { text: string, };

/**
 * A skill that comes with Claude Code is about to be read.
 */
export type SkillEvent = { text: string, pool: Array<string>, };

export type SlashCommand = { name: string, args: string, };

export type SpawnAnswer = {
/**
 * The agent type to start in its place.
 */
substitute: string | null, };

/**
 * The model has asked for a subagent.
 */
export type SpawnEvent = {
/**
 * The agent type, or an empty text if the call named none.
 */
requested: string,
/**
 * The agent types that the user or another plugin wrote.
 */
foreign: Array<string>, };

/**
 * The last request that this process of Claude Code sent, and its reply.
 */
export type Step = { model: string,
/**
 * The request held no earlier reply.
 */
isFirst: boolean, hasCalls: boolean, cacheRead: number,
/**
 * The slash commands that have run since.
 */
commands: Array<string>, };

export type TaskAnswer = { notes: string | null, };

/**
 * A subagent has started, and is about to be given its task. The first plugin tells only its model.
 */
export type TaskEvent = { model: string, agentId: string | null, agentType: string, isBuiltIn: boolean, task: string, };

/**
 * Sent as milliseconds since 1970.
 */
export type Time = number;

export type ToolAnswer = { description: string,
/**
 * `false` leaves the tool where Claude Code has it.
 */
isDeferred: boolean, };

export type ToolCall = { tool: string, input: unknown, hasSucceeded: boolean, };

/**
 * Claude Code is about to describe a tool to the model.
 */
export type ToolEvent = { name: string, description: string, isDeferred: boolean,
/**
 * The names of the built-in tools in the session.
 */
pool: Array<string>, };
