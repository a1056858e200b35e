// The system prompt and the tools.
import type { On, ToolDescribeInput, ToolDescribeResult } from "claude-code";
import { current, watching } from "./conversation";
import { takesLateHooks } from "./host";

/** The built-in tools that a request usually loads. A test holds this to the rules. */
const USUAL_TOOLS = [
  ...["Agent", "Bash", "Edit", "Read", "Skill", "ToolSearch", "Write", "Glob", "Grep", "PowerShell"],
  ...["Artifact", "AskUserQuestion", "ListAgents", "ReportFindings", "ScheduleWakeup", "SendFeedback", "Workflow"],
];

/** For when there is no answer. A tool that has gone out as deferred must stay so, for the cache. */
async function isNamedAsDeferred(tool: string): Promise<boolean> {
  const { conversation } = current;
  if (!conversation || conversation.kept) return conversation?.deferredTools.includes(tool) ?? false;
  // On a resume the host keeps each other tool where it was.
  if (tool !== "Agent" || !(await conversation.isResumed())) return false;
  const paragraphs = (await conversation.host.held()).texts.flatMap((text) => text.split("\n\n"));
  return paragraphs.some((paragraph) => /deferred tools.*ToolSearch[\s\S]*\nAgent(:|\n|$)/i.test(paragraph));
}

async function describe(e: ToolDescribeInput, stock: ToolDescribeResult): Promise<ToolDescribeResult> {
  const conversation = watching(`tool:${e.tool}`);
  const isDeferred = (stock.isDeferred ?? e.isDeferred) === true;
  const tool = { name: e.tool, description: stock.description, isDeferred };
  const answer = await conversation?.ask("tool", tool, async () => ({
    ...tool,
    pool: await conversation.builtInTools(),
  }));
  const isToDefer = answer?.isDeferred ?? (await isNamedAsDeferred(e.tool));
  return { ...stock, description: answer?.description ?? stock.description, ...(isToDefer && { isDeferred: true }) };
}

export function hookTexts(on: On): void {
  on("prompt.compose", async (_, e, next) => {
    const conversation = watching("compose");
    const stock = await next(e);
    if (!conversation) return stock;
    if (!e.traits.includes("teammate")) conversation.tools = Promise.resolve([...e.tools]);
    const question = { model: e.model, traits: [...e.traits], sections: stock.sections };
    return (await conversation.ask("compose", question, () => question)) ?? stock;
  });

  on("tool.describe", { tool: USUAL_TOOLS }, async (_, e, next) => describe(e, await next(e)));
  if (!takesLateHooks) {
    hookRareTools(on);
    hookOtherTools(on);
  }
}

export function hookRareTools(on: On): void {
  on("tool.describe", { provider: { plugin: "engine" } }, async (_, e, next) =>
    USUAL_TOOLS.includes(e.tool) ? next(e) : describe(e, await next(e)),
  );
}

/** With 500 MCP tools this hook delays the start by a third. */
export function hookOtherTools(on: On): void {
  on("tool.describe", { provider: { plugin: /^(?!engine$)/ } }, async (_, e, next) => describe(e, await next(e)));
}

export function hookToolList(on: On): void {
  on("tool.list", async (_, e, next) => {
    const listed = await next(e);
    // The bridge's own reads pass, since a batch may be waiting for one.
    if (next.origin.plugin === "trimtab" || !listed.value) return listed;
    const question = { pool: listed.value.map(({ name }) => name) };
    const answer = await watching("pool")?.ask("pool", question, () => question);
    return { value: listed.value.filter(({ name }) => !answer?.hidden.includes(name)) };
  });
}
