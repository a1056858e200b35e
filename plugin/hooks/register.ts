// Forwards the host's events to `trimtab hook`. Every decision and every prompt text is on that side.
import type { EngineInterface, On } from "claude-code";
import { anyOf, Conversation, type Host, type Process } from "./bridge";
import { command } from "./command";
import { compacted, type HandoffHost, writeHandoff } from "./handoff";

/** A hanging binary delays the first request by this much, once. */
const TIMEOUT_MS = 3000;

/** Known only to a copy that `trimtab setup` wrote. */
const CONFIG_DIR = command.find((_, at) => command[at - 1] === "--config-dir");

function hostOf($: EngineInterface, signal: AbortSignal): Host {
  return {
    signal,
    session: async () => {
      const [state, id, { startedAt }, messages] = await Promise.all([
        $.env.get("TRIMTAB"),
        $.session.id(),
        $.session.usage(),
        $.session.messages(),
      ]);
      if (state?.toLowerCase() === "off") return undefined;
      return { id, startedAt, hasHistory: messages.some(({ role }) => role === "assistant") };
    },
    hasConfig: async () => !CONFIG_DIR || $.fs.exists(`${CONFIG_DIR}/trimtab.toml`),
    pause: () => $.session.id(),
    run: (stdin) => $.process.run(command, { stdin, timeoutMs: TIMEOUT_MS }),
    tell: (line) => $.ui.log(line),
  };
}

function handoffHostOf($: EngineInterface, signal: AbortSignal): HandoffHost {
  return {
    ...hostOf($, signal),
    fork: (prompt) => $.model.fork({ prompt }),
    version: async () => (await $.session.version()).version,
  };
}

async function toolNames($: EngineInterface): Promise<string[]> {
  return (await $.tool.list()).map(({ name }) => name);
}

async function foreignSkills($: EngineInterface): Promise<string[]> {
  return (await $.command.list()).filter(({ source }) => source !== "builtin").map(({ name }) => name);
}

export function register(on: On): void {
  const process: Process = { isDown: false, debug: new Set() };
  const foreignAgents = new Set<string>();
  let conversation = new Conversation(process);
  let pool: string[] | undefined;
  let logged = 0;
  /** The model of each subagent that has started and not yet been given its task. */
  const starting = new Map<string, string>();

  // A hook on this event slows the host's start, so it exists only where a tool is to be hidden.
  const hideTools = (): void => {
    on("tool.list", async ($, e, next) => {
      const listed = await next(e);
      // The bridge's own reads pass, since a batch may be waiting for one.
      if (next.origin.plugin === "trimtab" || !listed.value) return listed;
      const question = { pool: listed.value.map(({ name }) => name) };
      const answer = await conversation.ask(hostOf($, next.signal), "pool", question, () => question);
      return { value: listed.value.filter(({ name }) => !answer?.hidden.includes(name)) };
    });
  };

  // Opening now also tells a person of drift before they type.
  on("session.start", async ($, e, next) => {
    const opened = await conversation.openIfConfigured(hostOf($, next.signal));
    try {
      if (opened && conversation.watches("pool")) hideTools();
    } catch {
      // An old host takes no late hook. There a hidden tool is deferred and never named.
    }
    return next(e);
  });

  // `/clear` and `/resume` end one conversation and begin another in the same process.
  on("session.end", (_, e, next) => {
    conversation = new Conversation(process);
    return next(e);
  });

  // A hundred lines would hold up the first request, so they wait for the end of the turn.
  on("turn.complete", ($, e, next) => {
    for (const line of [...process.debug].slice(logged)) $.ui.log(line, { to: "debug" });
    logged = process.debug.size;
    return next(e);
  });

  on("prompt.compose", async ($, e, next) => {
    if (!conversation.watches("compose")) return next(e);
    const host = hostOf($, next.signal);
    const [stock] = await Promise.all([next(e), conversation.identify(host)]);
    const question = { model: e.model, traits: e.traits, sections: stock.sections };
    pool = [...e.tools];
    return (await conversation.ask(host, "compose", question, () => question)) ?? stock;
  });

  on("tool.describe", async ($, e, next) => {
    if (!conversation.watches(`tool:${e.tool}`)) return next(e);
    const stock = await next(e);
    const isDeferred = (stock.isDeferred ?? e.isDeferred) === true;
    const tool = { name: e.tool, description: stock.description, isDeferred };
    const answer = await conversation.ask(hostOf($, next.signal), "tool", tool, async () => {
      pool ??= await toolNames($);
      return { ...tool, pool };
    });
    if (!answer) return stock;
    return { ...stock, description: answer.description, ...(answer.isDeferred && { isDeferred: true }) };
  });

  on("prompt.attachment", async ($, e, next) => {
    const stock = await next(e);
    if (stock.text === null || !conversation.watches(`attachment:${e.type}`)) return stock;
    const isToolList = e.type === "deferred_tools_delta";
    const attachment = { name: e.type, text: stock.text, isSubagent: isToolList && e.agentId !== undefined };
    const answer = await conversation.ask(hostOf($, next.signal), "attachment", attachment, async () => {
      if (e.type === "mcp_instructions_delta" || (isToolList && !pool)) pool = await toolNames($);
      const foreign = e.type === "skill_listing" ? await foreignSkills($) : [...foreignAgents];
      return { ...attachment, pool: pool ?? [], foreign };
    });
    return answer ?? stock;
  });

  on("agent.offer", async ($, e, next) => {
    if (e.source !== "built-in") foreignAgents.add(e.agent);
    const opened = await conversation.openIfConfigured(hostOf($, next.signal));
    const matches = (globs: string[]): boolean => anyOf(globs).test(`${e.source}:${e.agent}`);
    // Our role agents are no part of a stock request.
    const isListed = matches(opened?.hiddenAgents ?? ["plugin:trimtab:*"]) && !matches(opened?.shownAgents ?? []);
    const isHidden = isListed && e.agentId === undefined;
    return isHidden ? { isOffered: false } : next(e);
  });

  on("tool.call", { tool: "Agent" }, async ($, e, next) => {
    const agent = (await conversation.open(hostOf($, next.signal)))?.defaultAgent;
    const isDefault =
      (e.subagent_type || "general-purpose") === "general-purpose" && !foreignAgents.has("general-purpose");
    return next(agent && isDefault ? { ...e, subagent_type: agent } : e);
  });

  // Only the result says which model a subagent runs on. Its task is stored after that.
  on("agent.spawn", async (_, e, next) => {
    const started = await next(e);
    if (started.agentId && !e.fork && !e.resume) starting.set(started.agentId, started.model);
    return started;
  });

  on("session.append", { door: "prompt", agentId: /./ }, async ($, e, next) => {
    const model = starting.get(e.agentId ?? "");
    starting.delete(e.agentId ?? "");
    if (model === undefined || !conversation.watches("task")) return next(e);
    const text = (await conversation.ask(hostOf($, next.signal), "task", { model }, () => ({ model })))?.notes;
    const last = e.message.content.at(-1);
    if (!text || last?.type !== "text" || typeof last.text !== "string" || last.text.endsWith(text)) return next(e);
    const content = [...e.message.content.slice(0, -1), { ...last, text: `${last.text}\n\n${text}` }];
    return next({ ...e, message: { ...e.message, content } });
  });

  on("session.compact", async ($, e, next) => {
    const host = handoffHostOf($, next.signal);
    const isOurs = !e.agentId && (await conversation.open(host)) && conversation.watches("compact");
    if (!isOurs || process.isDown) return next(e);
    // A summary made ahead of time would be paid for and never used.
    if (e.trigger === "precompute") return { skip: "trimtab writes a handoff when the time comes" };
    const handoff = await writeHandoff(host, conversation, e.messages, e.instructions ?? "", true);
    if (typeof handoff === "string") {
      $.ui.log(`${handoff}, so Claude Code compacts as usual.`);
      return next(e);
    }
    $.ui.log(handoff.notice);
    return { messages: compacted(e.messages, handoff) };
  });

  on("command.run", { command: "trimtab:handoff" }, async ($, e, next) => {
    const host = handoffHostOf($, next.signal);
    if (!(await conversation.open(host)) || process.isDown) return next(e);
    const handoff = await writeHandoff(host, conversation, await $.session.messages(), e.args, false);
    return { text: typeof handoff === "string" ? `${handoff}. Send a message, then try again.` : handoff.notice };
  });
}
