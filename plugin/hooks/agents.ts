// The agent types that are offered, and the start of a subagent.
import type { AgentOfferInput, AgentSpawnInput, On } from "claude-code";
import { current, type Question, watching } from "./conversation";
import { takesLateHooks } from "./host";
import type { SpawnAnswer } from "./protocol";

const FOREIGN_SOURCES = [
  "plugin",
  "userSettings",
  "projectSettings",
  "localSettings",
  "flagSettings",
  "policySettings",
];

/** The agent types that the user or a plugin wrote, each with where it is defined. */
export const foreignAgents = new Map<string, string>();

/** By id, or by the event while it starts. */
export const runningAgents = new Set<unknown>();

/** Each subagent that has started and not yet been given its task. */
const starting = new Map<string, Omit<Question<"task">, "text">>();

async function isOffered({ agent, source, agentId }: AgentOfferInput): Promise<boolean> {
  await current.conversation?.open();
  const question = { name: agent, source, isResuming: agentId !== undefined };
  const answer = await watching("agent")?.ask("agent", question, () => question);
  // With no answer the request is to be stock, and our own agents are no part of that.
  return answer?.isOffered ?? !agent.startsWith("trimtab:");
}

function changedSpawn(spawn: AgentSpawnInput, answer: SpawnAnswer | undefined): AgentSpawnInput {
  if (answer?.substitute) return { ...spawn, subagentType: answer.substitute };
  return answer?.model ? { ...spawn, model: answer.model } : spawn;
}

export function hookBuiltInAgents(on: On): void {
  on("agent.offer", { source: "built-in" }, async (_, e, next) =>
    (await isOffered(e)) ? next(e) : { isOffered: false },
  );
}

export function hookAgents(on: On): void {
  on("agent.offer", { source: FOREIGN_SOURCES }, async (_, e, next) => {
    foreignAgents.set(e.agent, e.source);
    return (await isOffered(e)) ? next(e) : { isOffered: false };
  });
  if (!takesLateHooks) hookBuiltInAgents(on);

  on("agent.spawn", { fork: false }, async (_, e, next) => {
    if (e.resume) return next(e);
    const asked = { agentType: e.subagentType, isBuiltIn: e.provider.plugin === "engine" };
    const question = {
      ...asked,
      source: foreignAgents.get(e.subagentType) ?? null,
      isInWorkflow: e.workflow !== undefined,
      model: e.model ?? null,
      parentModel: e.parentModel,
    };
    const answer = await watching("spawn")?.askAnew("spawn", question);
    const substitute = answer?.substitute;
    // Only the result says which model a subagent runs on. Its task is stored after that.
    runningAgents.add(e);
    const spawned = next(changedSpawn(e, answer));
    const started = await spawned.finally(() => runningAgents.delete(e));
    const { agentId, model } = started;
    if (agentId) runningAgents.add(agentId);
    const agent = substitute ? { agentType: substitute, isBuiltIn: false } : asked;
    if (agentId && model) starting.set(agentId, { ...agent, agentId, model });
    return started;
  });

  on("session.append", { door: "prompt", agentId: /./ }, async (_, e, next) => {
    const agent = starting.get(e.agentId ?? "");
    starting.delete(e.agentId ?? "");
    const last = e.message.content.at(-1);
    if (!agent || last?.type !== "text") return next(e);
    const answer = await watching("task")?.askAnew("task", { ...agent, text: String(last.text) });
    if (!answer || answer.text === last.text) return next(e);
    const content = e.message.content.with(-1, { ...last, text: answer.text });
    return next({ ...e, message: { ...e.message, content } });
  });
}
