// Makes the calls that a handoff needs. The binary words it and says which messages stay.
import type { ModelForkResult, SessionMessage } from "claude-code";
import type { Conversation, Host } from "./bridge";
import type { Answer } from "./protocol";

export type HandoffHost = Host & {
  fork: (prompt: string) => Promise<ModelForkResult>;
  version: () => Promise<string>;
};

let written = 0;

/** The handoff, or why there is none. */
export async function writeHandoff(
  host: HandoffHost,
  conversation: Conversation,
  messages: readonly SessionMessage[],
  instructions: string,
  isCompacting: boolean,
): Promise<Answer<"handoff"> | string> {
  const none = (reason: string): string => `No handoff was written (${reason})`;
  const request = await conversation.ask(host, "fork", { instructions }, () => ({ instructions }));
  if (!request) return none("no binary");
  const reply = await host.fork(request.prompt).catch(() => ({ isAnswered: false, reason: "no fork" }) as const);
  if (!reply.isAnswered) return none(reply.reason);
  if (!reply.text.trim()) return none("empty-reply");
  written += 1;
  const handoff = await conversation.ask(host, "handoff", { written }, async () => ({
    notes: reply.text,
    messages: messages.map(outline),
    isCompacting,
    hostVersion: await host.version(),
  }));
  if (isCompacting && handoff?.first === null) return "The first message cannot be kept";
  return handoff ?? none("no binary");
}

export function compacted(messages: readonly SessionMessage[], handoff: Answer<"handoff">): SessionMessage[] {
  const tail = messages.slice(handoff.tail);
  return [
    ...messages.slice(0, (handoff.first ?? 0) + 1),
    { role: "user", text: handoff.text, toolUses: [] },
    ...(handoff.keepsRows ? tail : tail.map(({ handle: _, ...built }) => built)),
  ];
}

/** A message without its tool output, which can be megabytes. */
function outline({ role, text, toolUses, toolResults = [] }: SessionMessage): object {
  return {
    role,
    text,
    toolUses: toolUses.map(({ tool_use_id: id, tool, input, isError, result }) => {
      const matches = tool === "ToolSearch" ? (result as { matches?: unknown } | undefined)?.matches : undefined;
      return { id, tool, input, isError, matches };
    }),
    toolResults: toolResults.map(({ tool_use_id: id, text }) => ({ id, bytes: text.length })),
  };
}
