// Forwards the host's events to `trimtab hook`. Every decision and every prompt text is on that side.
import type { EngineInterface, On } from "claude-code";
import { Conversation, type Host, type Process } from "./bridge";
import { command } from "./command";

/** A hanging binary delays the first request by this much, once. */
const TIMEOUT_MS = 3000;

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
    pause: () => $.session.id(),
    run: (stdin) => $.process.run(command, { stdin, timeoutMs: TIMEOUT_MS }),
    tell: (line) => $.ui.log(line),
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
    const question = { sections: stock.sections };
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
      if (isToolList) pool ??= await toolNames($);
      const foreign = e.type === "skill_listing" ? await foreignSkills($) : [...foreignAgents];
      return { ...attachment, pool: pool ?? [], foreign };
    });
    return answer ?? stock;
  });

  on("agent.offer", (_, e, next) => {
    if (e.source !== "built-in") foreignAgents.add(e.agent);
    return next(e);
  });
}
