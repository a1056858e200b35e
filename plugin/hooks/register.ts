// Forwards the host's events to `trimtab hook`. Every decision and every prompt text is on that side.
// The host checks each `$` call where it is written, so all of them stand in this file.
import type {
  ApiMessage,
  EngineInterface,
  On,
  SessionMessage,
  ToolDescribeInput,
  ToolDescribeResult,
  TurnStepInput,
} from "claude-code";
import { Attachments, type Decide, isLeftOut } from "./attachments";
import { Conversation, type Host, type Process } from "./bridge";
import { Channel, type Processes, TIMEOUT_MS } from "./channel";
import { command } from "./command";
import { type ModelCall, sentBefore, textFields } from "./deliveries";
import type { Answer, Question } from "./exchange";
import { readHistory, textsIn } from "./history";
import { takesLateHooks } from "./host";
import { type Look, Pause } from "./pause";
import type { PaneCall } from "./protocol";

/** Where `trimtab setup` and a marketplace put the plugin, under the config folder. */
const INSTALLED = /^((?:[\\/]|[A-Za-z]:).*)[\\/](?:skills[\\/]trimtab|plugins[\\/]cache(?:[\\/][^\\/]+){3})$/;

/** The first request is usually out by then, so what waits this long does not delay it. */
const AFTER_START_MS = 500;
const PING_TIMEOUT_MS = 60_000;
const PANE_TIMEOUT_MS = 20_000;

/** What lasts as long as the process. */
class ProcessState implements Process {
  isDown = false;
  readonly debug = new Set<string>();
  isInteractive = false;
  startFolder: string | undefined;
  /** The lines for the user that print mode could not show. */
  readonly untold: string[] = [];
  readonly channel = new Channel();
  readonly foreignAgents = new Set<string>();
  paneText = "";
}

const process = new ProcessState();

/** What `/clear` and `/resume` start afresh. */
class Current {
  readonly conversation = new Conversation(process);
  readonly attachments = new Attachments();
  /** Each subagent that has started and not yet been given its task. */
  readonly startingAgents = new Map<string, Question<"task">>();
  toolPool: Promise<string[]> | undefined;
  readonly pause = new Pause();
  /** That of the last request, which a ping has to repeat. */
  effort: TurnStepInput["effort"];
  hasReply = false;
  hasPrompted = false;
  hasPreparedSummary = false;
  /** What the last compaction has yet to add to its summary. */
  handoff: string | undefined;
}

let current = new Current();

/** The folder can be moved or mounted elsewhere, so the plugin's own place outranks what `setup` wrote. */
function configDirOf($: EngineInterface): string | undefined {
  return INSTALLED.exec($.plugin.root)?.[1] ?? command.find((_, index) => command[index - 1] === "--config-dir");
}

function processesOf($: EngineInterface): Processes {
  // The session's working folder can vanish, and the root cannot.
  const cwd = "/";
  return {
    run: (stdin) => $.process.run(command, { stdin, cwd, timeoutMs: TIMEOUT_MS }),
    open: async () => (await $.process.open({ argv: [...command, "--lines"], cwd })).token,
    send: (token, text) => $.process.send({ token, text }),
    read: (token) => $.process.read({ token }),
    close: (token) => $.process.close({ token }),
    after: (ms, act) => $.clock.after(ms, act),
  };
}

function hostOf($: EngineInterface, signal: AbortSignal): Host {
  const configDir = configDirOf($);
  return {
    signal,
    configDir,
    startFolder: process.startFolder,
    sessionId: () => $.session.id(),
    session: async () => {
      const [state, { startedAt }, messages] = await Promise.all([
        $.env.get("TRIMTAB"),
        $.session.usage(),
        $.session.messages(),
      ]);
      const hasHistory = messages.some(({ role }) => role === "assistant");
      return { startedAt, hasHistory, isOff: state?.trim().toLowerCase() === "off" };
    },
    hasConfig: async () => {
      if (!configDir) return true;
      const folders = [configDir, `${process.startFolder ?? "."}/.claude`];
      return (await Promise.all(folders.map((folder) => $.fs.exists(`${folder}/trimtab.toml`)))).includes(true);
    },
    call: (json) => process.channel.exchange(processesOf($), json),
    tell: (line) => tell($, line),
    debug: (line) => $.ui.log(line, { to: "debug" }),
  };
}

/** Print mode shows no line of a plugin, so there it is also left for the next trimtab command. */
async function tell($: EngineInterface, line: string): Promise<void> {
  $.ui.log(line);
  const configDir = configDirOf($);
  if (process.isInteractive || !configDir) return;
  process.untold.push(line);
  try {
    if (await $.env.get("TRIMTAB_MEASURING")) return;
    await $.fs.write(`${configDir}/trimtab/notices.json`, JSON.stringify({ format: 1, notices: process.untold }));
  } catch {
    // The folder cannot be written, which `trimtab doctor` reports.
  }
}

async function toolNames($: EngineInterface): Promise<string[]> {
  return (await $.tool.list()).map(({ name }) => name);
}

async function toolPool($: EngineInterface): Promise<string[]> {
  current.toolPool ??= toolNames($);
  return current.toolPool.catch((error: unknown) => {
    current.toolPool = undefined;
    throw error;
  });
}

/** There can be hundreds of MCP tools, and only two attachments need their names. */
async function builtInTools($: EngineInterface): Promise<string[]> {
  return (await toolPool($)).filter((name) => !name.startsWith("mcp__"));
}

async function foreignSkills($: EngineInterface): Promise<string[]> {
  return (await $.command.list()).filter(({ source }) => source !== "builtin").map(({ name }) => name);
}

function attachmentDecider($: EngineInterface, signal: AbortSignal, name: string, agentId?: string): Decide {
  return (text, isStoredUnseen) => {
    const attachment = {
      name,
      text,
      isSubagent: agentId !== undefined,
      agentId: agentId ?? null,
      isStoredUnseen: isStoredUnseen && !agentId,
    };
    return current.conversation.ask(hostOf($, signal), "attachment", attachment, async () => {
      const [pool, foreign] = await Promise.all([
        toolsFor($, name),
        name === "skill_listing" ? foreignSkills($) : [...process.foreignAgents],
      ]);
      return { ...attachment, pool, foreign };
    });
  };
}

function toolsFor($: EngineInterface, attachment: string): Promise<string[]> {
  // A server that has just connected is in no earlier list.
  if (attachment === "mcp_instructions_delta") return toolNames($);
  return attachment === "deferred_tools_delta" ? toolPool($) : builtInTools($);
}

async function describe(
  $: EngineInterface,
  signal: AbortSignal,
  e: ToolDescribeInput,
  stock: ToolDescribeResult,
): Promise<ToolDescribeResult> {
  const isDeferred = (stock.isDeferred ?? e.isDeferred) === true;
  const tool = { name: e.tool, description: stock.description, isDeferred };
  const answer = await current.conversation.ask(hostOf($, signal), "tool", tool, async () => {
    return { ...tool, pool: await builtInTools($) };
  });
  if (!answer) return stock;
  return { ...stock, description: answer.description, ...(answer.isDeferred && { isDeferred: true }) };
}

async function sentMessages($: EngineInterface, agentId?: string): Promise<readonly ApiMessage[] | undefined> {
  const sent = agentId ? await $.session.messages({ as: "api", agentId }) : await $.session.messages({ as: "api" });
  return Array.isArray(sent) ? sent : undefined;
}

/** Whether an earlier process sent this text, as it does when trimtab is off or has failed. */
async function wasSent($: EngineInterface, text: string, agentId?: string): Promise<boolean> {
  if (!current.conversation.isResumed) return false;
  const sent = (await sentMessages($, agentId)) ?? [];
  const found = sent.flatMap(({ content }) => textsIn(content));
  return found.some((other) => current.conversation.deliveries.without(other).includes(text));
}

/** Those of the due texts that the model had not read when it made this call. A prompt has no call. */
function unread($: EngineInterface, due: readonly string[], call?: ModelCall): Promise<string[]> {
  return current.conversation.deliveries.inbox(call?.agentId).unread(due, async () => {
    const messages = await sentMessages($, call?.agentId).catch(() => undefined);
    return messages && call ? sentBefore(messages, call.tool_use_id) : messages;
  });
}

/** What the caller is now to deliver of the texts that the binary named. */
async function claim($: EngineInterface, named: readonly string[] | undefined, call?: ModelCall): Promise<string[]> {
  const { deliveries } = current.conversation;
  const due = process.isDown ? deliveries.owedTo(call?.agentId) : (named ?? []);
  return deliveries.inbox(call?.agentId).claim(await unread($, due, call));
}

/** The postponed texts that go beside a prompt. */
async function textsForPrompt($: EngineInterface, host: Host, text: string, isMidTurn: boolean): Promise<string[]> {
  const { conversation, hasPrompted } = current;
  await conversation.identify(host);
  // A first prompt finds its texts where they were. One in a turn may never enter, so a result brings them.
  if (isMidTurn || !(hasPrompted || conversation.isResumed)) {
    if (conversation.watches("intent")) conversation.enqueue("intent", { text });
    return [];
  }
  const answer = conversation.watches("intent") ? await conversation.askAnew(host, "intent", { text }) : undefined;
  conversation.deliveries.lookAgain(undefined);
  return claim($, answer?.texts);
}

function historyOf($: EngineInterface, messages: readonly SessionMessage[]): ReturnType<typeof readHistory> {
  return readHistory(messages, {
    sent: () => $.session.messages({ as: "api" }),
    ofAgent: async (agentId) => {
      const found = await $.session.messages({ agentId });
      return Array.isArray(found) ? found : [];
    },
  });
}

/** Writes a handoff without compacting, and returns what to tell the user. */
async function saveHandoff($: EngineInterface, host: Host, request: Answer<"fork">): Promise<string> {
  const none = (reason: string): string => `No handoff was written (${reason}). Send a message, then try again.`;
  const reply = await $.model.fork(request).catch(() => ({ isAnswered: false, reason: "no fork" }) as const);
  if (!reply.isAnswered) return none(reply.reason);
  if (!reply.text.trim()) return none("empty-reply");
  const history = await historyOf($, await $.session.messages());
  const question = { notes: reply.text, isCompacting: false, ...history };
  return (await current.conversation.askAnew(host, "handoff", question))?.notice ?? none("no binary");
}

function takeHandoff(): string | undefined {
  const handoff = current.handoff;
  current.handoff = undefined;
  return handoff;
}

async function cacheQuestion($: EngineInterface): Promise<Question<"cache">> {
  const [now, model, usage] = await Promise.all([$.clock.now(), $.session.model(), $.session.usage()]);
  const limits = usage.rateLimits.map(({ kind }) => kind);
  return { now, model, limits, cache: usage.promptCache ?? null, step: current.pause.step ?? null };
}

function lookOf($: EngineInterface): Look {
  const watched = current;
  const { conversation } = watched;
  // A look outlasts the hook that started it.
  const host = hostOf($, new AbortController().signal);
  return {
    ask: async () => {
      const question = await cacheQuestion($);
      if (!question.cache || watched !== current) return undefined;
      const answer = await conversation.askAnew(host, "cache", question);
      await process.channel.rest(processesOf($));
      return answer;
    },
    ping: async (prompt) => {
      const effort = typeof watched.effort === "string" ? watched.effort : undefined;
      const [sentAt, model] = await Promise.all([$.clock.now(), $.session.model()]);
      const request = { from: {}, prompt, effort, maxTokens: 1, timeoutMs: PING_TIMEOUT_MS };
      const reply = await $.model.complete(request).catch(() => undefined);
      await conversation.askAnew(host, "ping", { sentAt, model, usage: reply?.usage });
    },
    redraw: () => $.ui.invalidate("ui.render"),
    after: (ms, act) => $.clock.after(ms, act),
  };
}

/** Begins a pause. Without a terminal only keep-warm has a use for it. */
function watchCache($: EngineInterface): void {
  const { conversation, pause } = current;
  if (!conversation.watches(process.isInteractive ? "cache" : "step")) return;
  const look = lookOf($);
  pause.show(undefined, look);
  pause.watch(look);
}

/** It reads the whole transcript, so it has a process of its own, whose failure stops nothing else. */
async function paneText($: EngineInterface): Promise<string> {
  const host = hostOf($, new AbortController().signal);
  const call: PaneCall = {
    configDir: host.configDir ?? null,
    startFolder: host.startFolder ?? null,
    session: { id: await host.sessionId(), ...(await host.session()) },
    isDown: process.isDown,
    look: await cacheQuestion($),
  };
  const init = { stdin: JSON.stringify(call), cwd: "/", timeoutMs: PANE_TIMEOUT_MS };
  const output = await $.process.run([...command, "--pane"], init).catch(() => undefined);
  return (output?.stdout || output?.stderr || "No answer from the binary. Run `trimtab doctor`.").trimEnd();
}

function hookScreen(on: On): void {
  on("command.run", { command: "trimtab" }, async ($) => {
    process.paneText = await paneText($);
    const rows = process.paneText.split("\n").length;
    await $.ui.open({ id: "trimtab", focus: true, closeOnEscape: true, rows, columns: 78 });
    $.ui.invalidate("ui.render");
    // An answer with a text would enter the context.
    return {};
  });

  on("ui.render", { component: "Pane", requestId: "trimtab" }, () => ({ type: "Text", children: [process.paneText] }));

  on("ui.render", { component: "AbovePrompt", props: { isWorking: false, hasSurvey: false } }, (_, e, next) => {
    const { line } = current.pause;
    return line ? { type: "Text", props: { dimColor: true }, children: [line] } : next(e);
  });
}

/** Every piece of every reply passes through the first hook, so only keep-warm adds these. */
function hookSteps(on: On): void {
  on("turn.step", async function* ($, e, next) {
    const { conversation, pause } = current;
    if (e.agentId) return yield* next(e);
    pause.stop();
    pause.step = undefined;
    const result = yield* next(e);
    if (!result.usage) return result;
    const isFirst = !current.hasReply && !conversation.isResumed;
    const hasCalls = result.toolUses.length > 0;
    pause.step = { model: e.model, isFirst, hasCalls, cacheRead: result.usage.cache_read_input_tokens, commands: [] };
    current.effort = e.effort;
    current.hasReply = true;
    watchCache($);
    return result;
  });

  on("command.run", (_, e, next) => {
    current.pause.step?.commands.push(e.command);
    return next(e);
  });
}

function hookSession(on: On): void {
  // Opening now also tells a person of drift before they type.
  on("session.start", async ($, e, next) => {
    process.isInteractive = e.isInteractive;
    process.startFolder = e.cwd;
    const opened = await current.conversation.openIfConfigured(hostOf($, next.signal));
    const needsOtherTools = takesLateHooks && opened !== undefined && current.conversation.watches("other-tools");
    try {
      if (needsOtherTools) hookOtherTools(on);
      if (opened && current.conversation.watches("pool")) hookToolList(on);
    } catch {
      // An old host takes no late hook. There a hidden tool is deferred and never named.
      if (needsOtherTools) await tell($, "run `trimtab setup` again, or your rules for MCP tools may not apply.");
    }
    try {
      if (opened && current.conversation.watches("step")) hookSteps(on);
    } catch {
      await tell($, "this Claude Code is too old for keep-warm, so no ping is sent.");
    }
    if (e.isInteractive) {
      $.clock.after(AFTER_START_MS, () => {
        const description = "Show this conversation's context, cache and savings";
        $.command.register({ name: "trimtab", description, immediate: true }).catch(() => undefined);
      });
    }
    return next(e);
  });

  on("session.end", ($, e, next) => {
    current.pause.stop();
    current.pause.show(undefined, lookOf($));
    current = new Current();
    return next(e);
  });

  // A hundred lines would hold up the first request, so they wait for the end of the turn.
  let linesLogged = 0;
  on("turn.complete", async ($, e, next) => {
    await process.channel.rest(processesOf($));
    for (const line of [...process.debug].slice(linesLogged)) $.ui.log(line, { to: "debug" });
    linesLogged = process.debug.size;
    if (!e.agentId) watchCache($);
    return next(e);
  });
}

/** A hook on this event slows the host's start, so it exists only where a tool is to be hidden. */
function hookToolList(on: On): void {
  on("tool.list", async ($, e, next) => {
    const listed = await next(e);
    // The bridge's own reads pass, since a batch may be waiting for one.
    if (next.origin.plugin === "trimtab" || !listed.value) return listed;
    const question = { pool: listed.value.map(({ name }) => name) };
    const answer = await current.conversation.ask(hostOf($, next.signal), "pool", question, () => question);
    return { value: listed.value.filter(({ name }) => !answer?.hidden.includes(name)) };
  });
}

/** With 500 MCP tools this hook delays the start by a third, so where possible only a rule for one adds it. */
function hookOtherTools(on: On): void {
  on("tool.describe", { provider: { plugin: /^(?!engine$)/ } }, async ($, e, next) => {
    if (!current.conversation.watches(`tool:${e.tool}`)) return next(e);
    return describe($, next.signal, e, await next(e));
  });
}

function hookTexts(on: On): void {
  on("prompt.compose", async ($, e, next) => {
    const { conversation } = current;
    if (!conversation.watches("compose")) return next(e);
    const host = hostOf($, next.signal);
    const [stock] = await Promise.all([next(e), conversation.identify(host)]);
    const question = { model: e.model, traits: [...e.traits], sections: stock.sections };
    current.toolPool = Promise.resolve([...e.tools]);
    return (await conversation.ask(host, "compose", question, () => question)) ?? stock;
  });

  on("tool.describe", { provider: { plugin: "engine" } }, async ($, e, next) => {
    if (!current.conversation.watches(`tool:${e.tool}`)) return next(e);
    return describe($, next.signal, e, await next(e));
  });
  if (!takesLateHooks) hookOtherTools(on);

  on("prompt.attachment", async ($, e, next) => {
    // This needs no binary, so it holds when trimtab is off or has failed.
    if (isLeftOut(e.text)) return { text: null };
    const { conversation, attachments } = current;
    const stock = await next(e);
    const { text } = stock;
    if (text === null || !conversation.watches(`attachment:${e.type}`)) return stock;
    const decide = attachmentDecider($, next.signal, e.type, e.agentId);
    return { text: await attachments.toSend(text, decide, () => wasSent($, text, e.agentId)) };
  });

  on("skill.prompt", async ($, e, next) => {
    const { conversation } = current;
    const stock = await next(e);
    if (!conversation.watches("skill") || (await foreignSkills($)).includes(e.skill)) return stock;
    const question = { text: stock.text, pool: await builtInTools($) };
    return (await conversation.askAnew(hostOf($, next.signal), "skill", question)) ?? stock;
  });

  on("session.append", { message: { type: "attachment" } }, async ($, e, next) => {
    const { conversation, attachments } = current;
    const name = e.message.name ?? "";
    if (!conversation.watches(`attachment:${name}`)) return next(e);
    const content = await attachments.toStore(e.message.content, attachmentDecider($, next.signal, name, e.agentId));
    return next(content === e.message.content ? e : { ...e, message: { ...e.message, content } });
  });
}

function hookAgents(on: On): void {
  on("agent.offer", async ($, e, next) => {
    const { conversation } = current;
    if (e.source !== "built-in") process.foreignAgents.add(e.agent);
    const host = hostOf($, next.signal);
    const question = { name: e.agent, source: e.source, isForSubagent: e.agentId !== undefined };
    const isWatched = (await conversation.openIfConfigured(host)) && conversation.watches("agent");
    const answer = isWatched ? await conversation.ask(host, "agent", question, () => question) : undefined;
    // With no answer the request is to be stock, and our own agents are no part of that.
    const isOffered = answer?.isOffered ?? !e.agent.startsWith(`${$.plugin.name}:`);
    return isOffered ? next(e) : { isOffered: false };
  });

  on("tool.call", { tool: "Agent" }, async ($, e, next) => {
    if (!current.conversation.watches("agent")) return next(e);
    const question = { requested: e.subagent_type ?? "", foreign: [...process.foreignAgents] };
    const answer = await current.conversation.ask(hostOf($, next.signal), "spawn", question, () => question);
    return next(answer?.substitute ? { ...e, subagent_type: answer.substitute } : e);
  });

  // Only the result says which model a subagent runs on. Its task is stored after that.
  on("agent.spawn", async (_, e, next) => {
    const started = await next(e);
    const { agentId, model } = started;
    if (agentId && model && !e.fork && !e.resume) {
      const isBuiltIn = !process.foreignAgents.has(e.subagentType);
      current.startingAgents.set(agentId, { model, agentId, agentType: e.subagentType, isBuiltIn, task: e.prompt });
    }
    return started;
  });

  on("session.append", { door: "prompt", agentId: /./ }, async ($, e, next) => {
    const { conversation, startingAgents } = current;
    const task = startingAgents.get(e.agentId ?? "");
    startingAgents.delete(e.agentId ?? "");
    if (!task || !conversation.watches("task")) return next(e);
    const notes = (await conversation.askAnew(hostOf($, next.signal), "task", task))?.notes;
    const last = e.message.content.at(-1);
    if (!notes || last?.type !== "text" || typeof last.text !== "string" || last.text.endsWith(notes)) return next(e);
    const content = [...e.message.content.slice(0, -1), { ...last, text: `${last.text}\n\n${notes}` }];
    return next({ ...e, message: { ...e.message, content } });
  });
}

function hookCalls(on: On): void {
  on("tool.call", async ($, e, next) => {
    // No model reads the result of a plugin's own call.
    if (next.origin.plugin !== "engine") return next(e);
    const { conversation } = current;
    const host = hostOf($, next.signal);
    const call = { agentId: e.agentId ?? null, tool: e.tool, input: textFields(e), output: "" };

    const needed = conversation.watches(`call:${e.tool}`) ? await conversation.askAnew(host, "call", call) : undefined;
    const lacking = await unread($, needed?.texts ?? [], e);
    if (needed && lacking.length > 0) {
      const claimed = conversation.deliveries.inbox(e.agentId).claim(lacking);
      return { deny: [needed.refusal, ...claimed].join("\n\n") };
    }

    const result = await next(e);
    if (result.deny !== undefined) return result;
    if (conversation.watches(`output:${e.tool}`)) call.output = JSON.stringify(result.result) ?? "";
    const isWatched = conversation.watches(`result:${e.tool}`);
    const due = isWatched ? await conversation.askAnew(host, "result", call) : undefined;
    const claimed = await claim($, due?.texts, e);
    return claimed.length === 0 ? result : { ...result, context: [...(result.context ?? []), ...claimed] };
  });
}

function hookPrompts(on: On): void {
  on("prompt.submit", async ($, e, next) => {
    // Where the command is not registered, as in print mode, it would go to the model as a prompt.
    if (e.text.trim() === "/trimtab") return { drop: "Type /trimtab in a running terminal session." };
    const { conversation, hasPrompted } = current;
    const isMidTurn = e.turnId !== undefined;
    const added = await textsForPrompt($, hostOf($, next.signal), e.text, isMidTurn);
    current.hasPrompted = true;
    // Some old hosts store the summary of a typed `/compact` without telling a hook.
    const handoff = isMidTurn ? undefined : current.handoff;
    if (handoff) added.unshift(handoff);
    const entered = await next(added.length > 0 ? { ...e, context: [...(e.context ?? []), ...added] } : e);
    if (entered.drop !== undefined) return entered;
    if (handoff) takeHandoff();
    if (!conversation.watches("prompt")) return entered;
    const prompt = { text: entered.text, origin: e.origin.kind, isMeta: e.isMeta === true, command: e.command ?? null };
    if (hasPrompted) await conversation.askAnew(hostOf($, next.signal), "prompt", prompt);
    // The first request is about to bring a batch anyway.
    else conversation.enqueue("prompt", prompt);
    return entered;
  });
}

function hookHandoff(on: On): void {
  on("session.compact", async ($, e, next) => {
    const { conversation } = current;
    const host = hostOf($, next.signal);
    if (!(await conversation.open(host))) return next(e);
    const question = {
      instructions: e.instructions ?? "",
      hasPreparedSummary: current.hasPreparedSummary && e.trigger !== "precompute",
    };
    const isHandoff = !e.agentId && conversation.watches("compact");
    const asked = isHandoff ? await conversation.ask(host, "compact", question, () => question) : undefined;
    const result = await next(asked?.instructions ? { ...e, instructions: asked.instructions } : e);
    if (!result.messages) return result;
    if (!e.agentId) current.hasPreparedSummary = e.trigger === "precompute";
    if (e.trigger === "precompute") return result;

    conversation.deliveries.lookAgain(e.agentId);
    await conversation.askAnew(host, "compacted", { agentId: e.agentId ?? null });
    conversation.forget("attachment");
    if (e.agentId) return result;
    current.pause.stop();
    current.pause.step = undefined;
    current.pause.show(undefined, lookOf($));
    conversation.forget("tool");
    current.attachments.noteCompaction();
    if (!asked) return result;
    const notes = result.messages[0]?.text ?? "";
    const history = await historyOf($, e.messages);
    const handoff = await conversation.askAnew(host, "handoff", { notes, isCompacting: true, ...history });
    current.handoff = handoff?.addition ?? undefined;
    if (handoff) $.ui.log(handoff.notice);
    return result;
  });

  on("session.append", { door: "compaction", message: { type: "user" } }, (_, e, next) => {
    if (e.agentId !== undefined) return next(e);
    current.attachments.noteSummaryRow();
    const handoff = takeHandoff();
    if (!handoff) return next(e);
    return next({ ...e, message: { ...e.message, content: [...e.message.content, { type: "text", text: handoff }] } });
  });

  on("command.run", { command: "trimtab:handoff" }, async ($, e, next) => {
    const host = hostOf($, next.signal);
    const question = { instructions: e.args };
    const request = await current.conversation.ask(host, "fork", question, () => question);
    if (!request || process.isDown) return next(e);
    return { text: await saveHandoff($, host, request) };
  });
}

export function register(on: On): void {
  hookSession(on);
  hookTexts(on);
  hookAgents(on);
  hookCalls(on);
  hookPrompts(on);
  hookHandoff(on);
  hookScreen(on);
}
