// Reads the host's messages. The binary picks what it needs from them.
import type { ApiMessage, SessionMessage } from "claude-code";
import type { HandoffEvent, Held, HistoryText, ToolCall } from "./protocol";

type HistoryReader = {
  /** The main conversation as requests carry it, which alone shows a prompt typed during a turn. */
  sent: () => Promise<readonly ApiMessage[]>;
  ofAgent: (agentId: string) => Promise<readonly SessionMessage[]>;
};

/** Longer values are file contents and the like, which can be megabytes. */
const LONGEST_PATH = 4096;

/** The host gives a plugin this many of the newest messages. */
const MOST_MESSAGES = 4096;

const FOLDED_REMINDERS = /^<system-reminder>\n[\s\S]*?\n<\/system-reminder>$/gm;

export async function readHistory(
  messages: readonly SessionMessage[],
  reader: HistoryReader,
): Promise<Pick<HandoffEvent, "texts" | "isHistoryCut" | "calls">> {
  const sent = await reader.sent();
  const calls = await callsIn(messages, reader, new Set());
  return { texts: textsOnUsersSide(sent), isHistoryCut: sent.length >= MOST_MESSAGES, calls };
}

export function readHeld(sent: readonly ApiMessage[]): Held {
  // An old host folds its reminders into a tool result that comes before them.
  const texts = textsOnUsersSide(sent).flatMap(({ text, isToolResult }) =>
    isToolResult ? (text.match(FOLDED_REMINDERS) ?? []) : [text],
  );
  return { texts, replies: sent.filter(({ role }) => role === "assistant").length };
}

export function holds(sent: readonly ApiMessage[], sought: string): boolean {
  return textsOnUsersSide(sent).some(({ text }) => text.includes(sought));
}

function textsOnUsersSide(sent: readonly ApiMessage[]): HistoryText[] {
  const texts: HistoryText[] = [];
  for (const { content } of sent.filter(({ role }) => role !== "assistant")) {
    const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
    for (const block of blocks) {
      const isToolResult = block.type === "tool_result";
      texts.push(...textsIn([block]).map((text) => ({ text, isToolResult })));
    }
  }
  return texts;
}

/** Every text in a message's content, those inside tool results included. */
function textsIn(content: unknown): string[] {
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
