// Forwards the host's events to `trimtab hook`. Every decision and every prompt text is on that side.
// The host checks each `$` call where it is written, so all of them stand in this file.
import type { EngineInterface, On, SessionMessage } from "claude-code";
import { Attachments, type Decide, isLeftOut } from "./attachments";
import { Conversation, type Host, type Process } from "./bridge";
import { command } from "./command";
import type { Answer } from "./exchange";
import { readHistory, textsIn } from "./history";

/** A hanging binary delays the first request by this much, once. */
const TIMEOUT_MS = 3000;

/** Where `trimtab setup` and a marketplace put the plugin, under the config folder. */
const INSTALLED = /^((?:[\\/]|[A-Za-z]:).*)[\\/](?:skills[\\/]trimtab|plugins[\\/]cache(?:[\\/][^\\/]+){3})$/;

/** What lasts as long as the process. */
class ProcessState implements Process {
  isDown = false;
  readonly debug = new Set<string>();
  isInteractive = false;
  startFolder: string | undefined;
  /** The lines for the user that print mode could not show. */
  readonly untold: string[] = [];
  readonly foreignAgents = new Set<string>();
}

const process = new ProcessState();

/** What `/clear` and `/resume` start afresh. */
class Current {
  readonly conversation = new Conversation(process);
  readonly attachments = new Attachments();
  /** The model of each subagent that has started and not yet been given its task. */
  readonly startingAgents = new Map<string, string>();
  toolPool: string[] | undefined;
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

function hostOf($: EngineInterface, signal: AbortSignal): Host {
  const configDir = configDirOf($);
  return {
    signal,
    configDir,
    startFolder: process.startFolder,
    session: async () => {
      const [state, id, { startedAt }, messages] = await Promise.all([
        $.env.get("TRIMTAB"),
        $.session.id(),
        $.session.usage(),
        $.session.messages(),
      ]);
      const hasHistory = messages.some(({ role }) => role === "assistant");
      return { id, startedAt, hasHistory, isOff: state?.trim().toLowerCase() === "off" };
    },
    hasConfig: async () => !configDir || $.fs.exists(`${configDir}/trimtab.toml`),
    pause: () => $.session.id(),
    // The session's working folder can vanish, and the root cannot.
    run: (stdin) => $.process.run(command, { stdin, cwd: "/", timeoutMs: TIMEOUT_MS }),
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

async function foreignSkills($: EngineInterface): Promise<string[]> {
  return (await $.command.list()).filter(({ source }) => source !== "builtin").map(({ name }) => name);
}

function attachmentDecider($: EngineInterface, signal: AbortSignal, name: string, agentId?: string): Decide {
  const isToolList = name === "deferred_tools_delta";
  return (text, isStoredUnseen) => {
    const attachment = {
      name,
      text,
      isSubagent: isToolList && agentId !== undefined,
      isStoredUnseen: isStoredUnseen && !agentId,
    };
    return current.conversation.ask(hostOf($, signal), "attachment", attachment, async () => {
      if (name === "mcp_instructions_delta" || (isToolList && !current.toolPool)) {
        current.toolPool = await toolNames($);
      }
      const foreign = name === "skill_listing" ? await foreignSkills($) : [...process.foreignAgents];
      return { ...attachment, pool: current.toolPool ?? [], foreign };
    });
  };
}

/** Whether an earlier process sent this text, as it does when trimtab is off or has failed. */
async function wasSent($: EngineInterface, text: string, agentId?: string): Promise<boolean> {
  if (!current.conversation.isResumed) return false;
  const sent = agentId ? await $.session.messages({ as: "api", agentId }) : await $.session.messages({ as: "api" });
  return Array.isArray(sent) && sent.some(({ content }) => textsIn(content).some((found) => found.includes(text)));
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

function hookSession(on: On): void {
  // Opening now also tells a person of drift before they type.
  on("session.start", async ($, e, next) => {
    process.isInteractive = e.isInteractive;
    process.startFolder = e.cwd;
    const opened = await current.conversation.openIfConfigured(hostOf($, next.signal));
    try {
      if (opened && current.conversation.watches("pool")) hookToolList(on);
    } catch {
      // An old host takes no late hook. There a hidden tool is deferred and never named.
    }
    return next(e);
  });

  on("session.end", (_, e, next) => {
    current = new Current();
    return next(e);
  });

  // A hundred lines would hold up the first request, so they wait for the end of the turn.
  let linesLogged = 0;
  on("turn.complete", ($, e, next) => {
    for (const line of [...process.debug].slice(linesLogged)) $.ui.log(line, { to: "debug" });
    linesLogged = process.debug.size;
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

function hookTexts(on: On): void {
  on("prompt.compose", async ($, e, next) => {
    const { conversation } = current;
    if (!conversation.watches("compose")) return next(e);
    const host = hostOf($, next.signal);
    const [stock] = await Promise.all([next(e), conversation.identify(host)]);
    const question = { model: e.model, traits: [...e.traits], sections: stock.sections };
    current.toolPool = [...e.tools];
    return (await conversation.ask(host, "compose", question, () => question)) ?? stock;
  });

  on("tool.describe", async ($, e, next) => {
    if (!current.conversation.watches(`tool:${e.tool}`)) return next(e);
    const stock = await next(e);
    const isDeferred = (stock.isDeferred ?? e.isDeferred) === true;
    const tool = { name: e.tool, description: stock.description, isDeferred };
    const answer = await current.conversation.ask(hostOf($, next.signal), "tool", tool, async () => {
      current.toolPool ??= await toolNames($);
      return { ...tool, pool: current.toolPool };
    });
    if (!answer) return stock;
    return { ...stock, description: answer.description, ...(answer.isDeferred && { isDeferred: true }) };
  });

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
    if (started.agentId && !e.fork && !e.resume) current.startingAgents.set(started.agentId, started.model);
    return started;
  });

  on("session.append", { door: "prompt", agentId: /./ }, async ($, e, next) => {
    const { conversation, startingAgents } = current;
    const model = startingAgents.get(e.agentId ?? "");
    startingAgents.delete(e.agentId ?? "");
    if (model === undefined || !conversation.watches("task")) return next(e);
    const notes = (await conversation.ask(hostOf($, next.signal), "task", { model }, () => ({ model })))?.notes;
    const last = e.message.content.at(-1);
    if (!notes || last?.type !== "text" || typeof last.text !== "string" || last.text.endsWith(notes)) return next(e);
    const content = [...e.message.content.slice(0, -1), { ...last, text: `${last.text}\n\n${notes}` }];
    return next({ ...e, message: { ...e.message, content } });
  });
}

function hookHandoff(on: On): void {
  on("prompt.submit", async ($, e, next) => {
    const { conversation, hasPrompted } = current;
    current.hasPrompted = true;
    // Some old hosts store the summary of a typed `/compact` without telling a hook.
    const handoff = e.turnId === undefined ? current.handoff : undefined;
    const entered = await next(handoff ? { ...e, context: [...(e.context ?? []), handoff] } : e);
    if (entered.drop !== undefined) return entered;
    if (handoff) takeHandoff();
    if (!conversation.watches("prompt")) return entered;
    const prompt = { text: entered.text, origin: e.origin.kind, isMeta: e.isMeta === true, command: e.command ?? null };
    if (hasPrompted) await conversation.askAnew(hostOf($, next.signal), "prompt", prompt);
    // The first request is about to bring a batch anyway.
    else conversation.enqueue("prompt", prompt);
    return entered;
  });

  on("session.compact", async ($, e, next) => {
    const { conversation } = current;
    const host = hostOf($, next.signal);
    if (e.agentId || !(await conversation.open(host))) return next(e);
    const question = {
      instructions: e.instructions ?? "",
      hasPreparedSummary: current.hasPreparedSummary && e.trigger !== "precompute",
    };
    const isHandoff = conversation.watches("compact");
    const asked = isHandoff ? await conversation.ask(host, "compact", question, () => question) : undefined;
    const result = await next(asked?.instructions ? { ...e, instructions: asked.instructions } : e);
    if (!result.messages) return result;
    current.hasPreparedSummary = e.trigger === "precompute";
    if (current.hasPreparedSummary) return result;

    conversation.forget("tool");
    conversation.forget("attachment");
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
  hookHandoff(on);
}
