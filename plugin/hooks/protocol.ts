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
  prompt: null;
  compacted: null;
  compact: CompactAnswer;
  fork: ForkAnswer;
  handoff: HandoffAnswer;
  cache: CacheAnswer;
  ping: null;
  reading: null;
  brake: BrakeAnswer;
  verdict: VerdictAnswer;
  end: null;
};

export type AgentAnswer = { isOffered: boolean, };

/**
 * Claude Code is about to list an agent type.
 */
export type AgentEvent = { name: string, source: string,
/**
 * An agent of this type is being resumed.
 */
isResuming: boolean, };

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
export type AttachmentEvent = { name: string, text: string, agentId: string | null,
/**
 * Claude Code has just stored it without showing the row to a hook.
 */
isStoredUnseen: boolean, pool: Array<string>,
/**
 * The entries of a listing that the user or another plugin wrote.
 */
foreign: Array<string>, };

export type BrakeAnswer = {
/**
 * By the config as it is now. `None` if the brake has been turned off.
 */
allowanceUsd: number | null,
/**
 * `None` if that is not yet spent.
 */
question: BrakeQuestion | null, };

/**
 * The conversation has spent its allowance, and a request is about to go out. Each figure counts
 * from when the user last typed or answered.
 */
export type BrakeEvent = { spentUsd: number,
/**
 * The one that the bridge goes by.
 */
allowanceUsd: number, subagents: Array<SubagentSpending>,
/**
 * Agents that made requests, and whose cost Claude Code does not tell, such as a workflow's.
 */
otherAgents: number,
/**
 * The turns that a schedule began.
 */
wakeUps: number,
/**
 * The user has let it go on since they last typed.
 */
hasGoneOn: boolean, limits: Array<RateLimit>, };

export type BrakeQuestion = { text: string, header: string, stop: string, goOn: string,
/**
 * For a stop that the binary is no longer there to judge.
 */
stopText: string, };

export type CacheAnswer = {
/**
 * What stands above the prompt.
 */
line: string | null,
/**
 * The line would be better with `usdPerWeeklyPercent`.
 */
wantsWeeklyRate: boolean,
/**
 * One to send now.
 */
ping: PingRequest | null,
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
model: string, limits: Array<RateLimit>,
/**
 * `None` before the first reply, and on a Claude Code that does not tell.
 */
cache: PromptCache | null,
/**
 * The size of the last request that the conversation still holds. A rewind lowers it.
 */
contextTokens: number | null,
/**
 * Claude Code's own count for the conversation.
 */
costUsd: number | null, step: Step | null,
/**
 * The brake holds the conversation's requests.
 */
isBraked: boolean,
/**
 * Sent once an answer has asked for it, if there are enough readings.
 */
usdPerWeeklyPercent: number | null, };

export type Call = {
/**
 * The plugin's version.
 */
version: string,
/**
 * `setup` found a Claude Code that takes late hooks and stores a hook's answer for an attachment.
 */
takesLateHooks: boolean,
/**
 * Claude Code's config folder, where the plugin's own place shows it.
 */
configDir: string | null,
/**
 * Where Claude Code started, which a relative `CLAUDE_CONFIG_DIR` counts from.
 */
startFolder: string | null, session: Session,
/**
 * `None` until a reply has given one.
 */
kept: unknown, events: Array<Event>, };

export type CompactAnswer = {
/**
 * `None` leaves the request as it is.
 */
instructions: string | null,
/**
 * A `handoff` event is to follow the summary.
 */
hasHandoff: boolean, };

/**
 * Claude Code is about to write a summary.
 */
export type CompactEvent = {
/**
 * What the user typed after `/compact`, if anything.
 */
instructions: string, isAheadOfTime: boolean,
/**
 * The rows on the user's side that the screen shows.
 */
shownTexts: Array<string>, };

/**
 * Claude Code has written a summary of the main conversation.
 */
export type CompactedEvent = {
/**
 * It keeps it for later, and the conversation is as it was.
 */
isAheadOfTime: boolean, };

export type ComposeAnswer = { sections: readonly import('claude-code').PromptComposeSection[], };

/**
 * Claude Code has put a system prompt together.
 */
export type ComposeEvent = { model: string, traits: Array<string>, sections: readonly import('claude-code').PromptComposeSection[], };

/**
 * A conversation that has references is over.
 */
export type EndEvent = object;

export type Event = { "kind": "open" } & OpenEvent | { "kind": "compose" } & ComposeEvent | { "kind": "tool" } & ToolEvent | { "kind": "pool" } & PoolEvent | { "kind": "attachment" } & AttachmentEvent | { "kind": "agent" } & AgentEvent | { "kind": "spawn" } & SpawnEvent | { "kind": "task" } & TaskEvent | { "kind": "skill" } & SkillEvent | { "kind": "prompt" } & PromptEvent | { "kind": "compacted" } & CompactedEvent | { "kind": "compact" } & CompactEvent | { "kind": "fork" } & ForkEvent | { "kind": "handoff" } & HandoffEvent | { "kind": "cache" } & CacheEvent | { "kind": "ping" } & PingEvent | { "kind": "reading" } & ReadingEvent | { "kind": "brake" } & BrakeEvent | { "kind": "verdict" } & VerdictEvent | { "kind": "end" } & EndEvent;

/**
 * What a caller may act on, so that none has to read the message.
 */
export type FailureKind = "config" | "version" | "record" | "no_answer" | "io" | "malformed" | "other";

export type ForkAnswer = { "prompt": string } | { "refusal": string };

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

/**
 * What a conversation holds as it is taken up.
 */
export type Held = {
/**
 * Each text on the user's side, the results of tools aside.
 */
texts: Array<string>, replies: number, };

export type HistoryText = { text: string, isToolResult: boolean, };

/**
 * What is printed in place of a reply. The message goes to stderr.
 */
export type HookFailure = { failure: FailureKind, };

export type HookReply = {
/**
 * The binary's version.
 */
version: string,
/**
 * One for each event, or none at all for a conversation that stays stock.
 */
answers: unknown[],
/**
 * The call is to be made again, with what the conversation holds in its `open` event.
 */
needsHeld: boolean,
/**
 * The tools that are named as deferred, and so must be deferred even if the binary fails.
 */
deferred: Array<string>, debug: Array<string>,
/**
 * Lines for the user, which the model never sees.
 */
notices: Array<string>,
/**
 * `None` if it has not changed.
 */
kept: unknown,
/**
 * Another call is to follow when the turn ends, by when there may be a transcript.
 */
isSaveDue: boolean, };

export type OpenAnswer = {
/**
 * The events that are worth a process. They have names such as `tool:bash`, in lower case.
 */
watchedNames: Array<string>, watchedPrefixes: Array<string>,
/**
 * Those that the conversation lacks go beside its next prompt.
 */
owed: Array<Owed>,
/**
 * Claude Code has to learn which tools are deferred before it builds a request.
 */
describesToolsFirst: boolean,
/**
 * The rows that it holds were stored unseen.
 */
hasUnseenRows: boolean,
/**
 * What may be spent before a `brake` event is due. `None` with the brake off.
 */
allowanceUsd: number | null, };

/**
 * The first event of a conversation in one process of Claude Code.
 */
export type OpenEvent = {
/**
 * Sent only when a reply has asked for it.
 */
held?: Held, };

/**
 * A text that 0.2.0 postponed.
 */
export type Owed = { text: string,
/**
 * The text in its frame.
 */
delivery: string, };

/**
 * What the bridge writes to `trimtab hook --pane` or `--weekly-rate`. It reads back plain text.
 */
export type PaneCall = { configDir: string | null, startFolder: string | null, session: Session, kept: unknown,
/**
 * The bridge has stood down after a failure.
 */
isDown: boolean, look: CacheEvent, };

/**
 * A ping has ended.
 */
export type PingEvent = { sentAt: Time, model: string, usage?: PingUsage, };

export type PingRequest = { prompt: string,
/**
 * Claude Code tries a refused request again, and after the expiry that would pay for the whole context.
 */
timeoutMs: number, };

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

/**
 * As the last reply reported it.
 */
export type RateLimit = { kind: string, percentUsed: number, resetsAt?: string, };

/**
 * A turn has ended, of the main conversation or of a subagent.
 */
export type ReadingEvent = { now: Time, limits: Array<RateLimit>, };

export type Session = { id: string,
/**
 * The project, which follows `/cd`.
 */
root: string, hostVersion: string, hasHistory: boolean,
/**
 * The user has set `TRIMTAB=off`.
 */
isOff: boolean, };

export type SkillAnswer = { text: string,
/**
 * The answer holds only if the model may read this file without asking.
 */
mustRead: string | null, };

/**
 * A skill that comes with Claude Code is about to be read.
 */
export type SkillEvent = { name: string, text: string, pool: Array<string>,
/**
 * Claude Code does not say who reads it, and a subagent is running.
 */
mayBeForSubagent: boolean, };

export type SlashCommand = { name: string, args: string, };

export type SpawnAnswer = {
/**
 * The agent type to start in its place.
 */
substitute: string | null,
/**
 * The model to run it on, in place of the one that it would inherit.
 */
model: string | null, };

/**
 * The model has asked for a subagent.
 */
export type SpawnEvent = { agentType: string, isBuiltIn: boolean,
/**
 * Where the type is defined, in Claude Code's word for that. `None` for a built-in one.
 */
source: string | null, isInWorkflow: boolean,
/**
 * The one that the call names.
 */
model: string | null, parentModel: string, };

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

export type SubagentSpending = { description: string, model: string | null, spentUsd: number, };

export type TaskAnswer = { text: string, };

/**
 * A subagent has started, and is about to be given its task.
 */
export type TaskEvent = { model: string, agentId: string, agentType: string, isBuiltIn: boolean, text: string, };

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

export type VerdictAnswer = {
/**
 * What stands in place of each reply until the user types. `None` lets the requests go.
 */
stopText: string | null,
/**
 * What the user is told.
 */
notice: string | null, };

/**
 * The brake's question is over.
 */
export type VerdictEvent = {
/**
 * The option that the user chose, or the words that they typed.
 */
reply: string | null,
/**
 * Why Claude Code has no reply to give.
 */
error: string | null, waitedMs: number, };
