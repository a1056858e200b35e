// Reads the host's messages for a handoff. The binary picks what it needs from them.
import type { ApiMessage, SessionMessage } from "claude-code";
import type { ToolCall } from "./protocol";

export type HistoryReader = {
  /** The main conversation as requests carry it, which alone shows a prompt typed during a turn. */
  sent: () => Promise<readonly ApiMessage[]>;
  ofAgent: (agentId: string) => Promise<readonly SessionMessage[]>;
};

/** Longer values are file contents and the like, which can be megabytes. */
const LONGEST_PATH = 4096;

export async function readHistory(
  messages: readonly SessionMessage[],
  reader: HistoryReader,
): Promise<{ texts: string[]; calls: ToolCall[] }> {
  const rows = messages.filter(({ role }) => role === "user").map(({ text }) => text);
  const sent = (await reader.sent()).filter(({ role }) => role !== "assistant");
  const texts = new Set([...rows, ...sent.flatMap(({ content }) => textsIn(content))]);
  return { texts: [...texts], calls: await callsIn(messages, reader, new Set()) };
}

/** Every text in a message's content, those inside tool results included. */
export function textsIn(content: unknown): string[] {
  if (typeof content === "string") return [content];
  if (!Array.isArray(content)) return [];
  return content.flatMap((block: { text?: unknown; content?: unknown }) => textsIn(block.text ?? block.content));
}

async function callsIn(
  messages: readonly SessionMessage[],
  reader: HistoryReader,
  agentsRead: Set<string>,
): Promise<ToolCall[]> {
  const calls: ToolCall[] = [];
  for (const { tool, input, isError, text, agentId } of messages.flatMap(({ toolUses }) => toolUses)) {
    calls.push({ tool, input: shortValues(input), hasSucceeded: text !== undefined && !isError });
    if (agentId === undefined || agentsRead.has(agentId)) continue;
    agentsRead.add(agentId);
    calls.push(...(await callsIn(await reader.ofAgent(agentId), reader, agentsRead)));
  }
  return calls;
}

function shortValues(input: object): object {
  const isShort = (value: unknown): boolean => typeof value === "string" && value.length <= LONGEST_PATH;
  return Object.fromEntries(Object.entries(input).filter(([, value]) => isShort(value)));
}
