// Forwards the host's events to `trimtab hook`. Every decision and every prompt text is on that side.
import type { EngineInterface, On } from "claude-code";
import { Bridge, type Host } from "./bridge";
import { command } from "./command";

/** A hanging binary delays the first request by this much, once. */
const TIMEOUT_MS = 3000;

function hostOf($: EngineInterface, signal: AbortSignal): Host {
  return {
    signal,
    sessionId: () => $.session.id(),
    session: async () => {
      const [id, { startedAt }, messages] = await Promise.all([
        $.session.id(),
        $.session.usage(),
        $.session.messages(),
      ]);
      return { id, startedAt, hasHistory: messages.some(({ role }) => role === "assistant") };
    },
    isOff: async () => (await $.env.get("TRIMTAB"))?.toLowerCase() === "off",
    run: (stdin) => $.process.run(command, { stdin, timeoutMs: TIMEOUT_MS }),
    debug: (line) => $.ui.log(line, { to: "debug" }),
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
  const bridge = new Bridge();
  const foreignAgents = new Set<string>();
  let pool: Promise<string[]> | undefined;

  on("session.start", async ($, e, next) => {
    pool = undefined;
    await bridge.conversation(hostOf($, next.signal));
    return next(e);
  });

  on("prompt.compose", async ($, e, next) => {
    const host = hostOf($, next.signal);
    const [stock, conversation] = await Promise.all([next(e), bridge.conversation(host)]);
    if (!conversation.watches("compose")) return stock;
    const question = { sections: stock.sections };
    return (await conversation.ask(host, "compose", JSON.stringify(question), () => question)) ?? stock;
  });

  on("tool.describe", async ($, e, next) => {
    const host = hostOf($, next.signal);
    const [stock, conversation] = await Promise.all([next(e), bridge.conversation(host)]);
    if (!conversation.watches(`tool:${e.tool}`)) return stock;
    const isDeferred = (stock.isDeferred ?? e.isDeferred) === true;
    const tool = { name: e.tool, description: stock.description, isDeferred };
    const answer = await conversation.ask(host, "tool", JSON.stringify(tool), async () => ({
      ...tool,
      pool: await (pool ??= toolNames($)),
    }));
    if (!answer) return stock;
    return { ...stock, description: answer.description, ...(answer.isDeferred && { isDeferred: true }) };
  });

  on("prompt.attachment", async ($, e, next) => {
    const host = hostOf($, next.signal);
    const [stock, conversation] = await Promise.all([next(e), bridge.conversation(host)]);
    if (stock.text === null || !conversation.watches(`attachment:${e.type}`)) return stock;
    const isToolList = e.type === "deferred_tools_delta";
    const attachment = { name: e.type, text: stock.text, isSubagent: isToolList && e.agentId !== undefined };
    const answer = await conversation.ask(host, "attachment", JSON.stringify(attachment), async () => ({
      ...attachment,
      pool: isToolList ? await (pool = toolNames($)) : [],
      foreign: e.type === "skill_listing" ? await foreignSkills($) : [...foreignAgents],
    }));
    return answer ?? stock;
  });

  on("agent.offer", (_, e, next) => {
    if (e.source !== "built-in") foreignAgents.add(e.agent);
    return next(e);
  });
}
