// @ts-nocheck: tests carry no types, and the host would otherwise check them.
// A host with a stand-in for the binary, which answers in capitals.
import { VERSION } from "../hooks/version";

const WATCHED = ["compose", "task", "spawn", "pool", "agent", "compact", "tool:bash", "attachment:skill_listing"];

const ANSWERS = {
  open: () => ({ owed: [], watchedNames: WATCHED, watchedPrefixes: ["tool:mcp__sky__", "attachment:agent_"] }),
  agent: ({ name, source }) => ({ isOffered: name !== "Plan" || source !== "built-in" }),
  spawn: ({ agentType }) => ({ substitute: agentType === "general-purpose" ? "trimtab:edit" : null }),
  compact: ({ instructions, isAheadOfTime }) => ({
    instructions: `ours, then ${instructions}`,
    hasHandoff: !isAheadOfTime,
  }),
  compacted: () => null,
  pool: () => ({ hidden: ["Kite"] }),
  task: ({ model, text }) => ({ text: `${text}\n\n<notes for ${model}>` }),
  fork: ({ instructions }) => ({ prompt: `write ${instructions}` }),
  handoff: ({ notes }) => ({ addition: `facts for ${notes}`, notice: "saved" }),
  compose: ({ sections }) => ({ sections: sections.map((s) => ({ ...s, text: s.text.toUpperCase() })) }),
  tool: ({ description }) => ({ description: description.toUpperCase(), isDeferred: true }),
  attachment: ({ text }) => ({ text: text === "noise" ? null : text.toUpperCase(), isOnRequest: false }),
};

export const ENGINE = { plugin: "engine", tier: "core" };

export function world(on, { env = {}, answers = {}, fail = () => undefined, reply = {} } = {}) {
  const seen = { id: "first", calls: [], told: [], debug: [] };
  const answer = (event) => ({ ...ANSWERS, ...answers })[event.kind](event);
  on("process.run", (_, e) => {
    const call = JSON.parse(e.init.stdin);
    seen.calls.push(call);
    const stdout = () =>
      JSON.stringify({
        version: VERSION,
        answers: call.events.map(answer),
        deferred: [],
        debug: ["missed"],
        notices: [],
        ...reply,
      });
    return fail(seen.calls.length) ?? { value: { exitCode: 0, stdout: stdout(), stderr: "" } };
  });
  on("process.open", () => ({ deny: "one process for each call" }));
  on("ui.log", (_, e) => {
    (e.to === "debug" ? seen.debug : seen.told).push(e.text);
    return { value: undefined };
  });
  on("env.get", (_, e) => ({ value: env[e.name] }));
  on("session.id", () => ({ value: seen.id }));
  on("session.root", () => ({ value: "/" }));
  on("session.version", () => ({ value: { version: "2.1.358" } }));
  on("session.messages", () => ({ value: [] }));
  on("tool.list", () => ({ value: [{ name: "Kite", description: "", mcp: false }] }));
  on("command.list", () => ({
    value: [
      { name: "mine", description: "", source: "user" },
      { name: "init", description: "", source: "builtin" },
    ],
  }));
  on("session.start", (_, e) => ({ cwd: e.cwd }));
  on("session.end", (_, e) => ({ sessionId: e.sessionId }));
  on("turn.complete", () => ({ text: "" }));
  on("prompt.compose", () => ({ sections: [{ id: "wind", text: "calm", scope: "session" }] }));
  on("tool.describe", (_, e) => ({ description: e.description }));
  on("prompt.attachment", (_, e) => ({ text: e.text }));
  on("agent.offer", () => ({ isOffered: true }));
  return seen;
}

export const start = ($, isInteractive = false) => $.session.start({ cwd: "/", surface: null, isInteractive });
export const endTurn = ($) =>
  $.turn.complete({ answer: "", durationMs: 1, isAborted: false, turnId: "t", reason: "answer" });
export const describeTool = ($, tool, description = "flies") =>
  $.tool.describe({ tool, description, provider: ENGINE });
export const attach = ($, type, text = "list") => $.prompt.attachment({ type, text, origin: { kind: "engine" } });
export const offer = ($, agent, source) => $.agent.offer({ agent, source, description: "", provider: ENGINE });
export const compose = ($) =>
  $.prompt.compose({ model: "m", promptModel: "m", surfaces: [], tools: [], outputStyle: null, traits: [] });
export async function store($, name, text) {
  const message = { type: "attachment", name, role: "user", content: [{ type: "text", text }] };
  const row = await $.session.append({ door: "attachment", uuid: "1", origin: { kind: "engine" }, message });
  return row.message.content[0].text;
}
