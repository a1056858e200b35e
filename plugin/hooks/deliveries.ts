// Sees to it that each agent gets a postponed text once. The binary says which texts are due, and the
// agent's own conversation says which of them it already holds.
import type { ApiMessage } from "claude-code";
import { textsIn } from "./history";
import type { Owed } from "./protocol";

/** An agent's conversation as requests carry it. Undefined if the host does not show it. */
export type ReadMessages = () => Promise<readonly ApiMessage[] | undefined>;

export type ModelCall = { tool_use_id?: string; agentId?: string };

/** What one agent has been given. */
export class Inbox {
  private readonly read = new Set<string>();
  /** Given, but not yet in a request. Each has the number of messages that the model had been sent by then. */
  private readonly underway = new Map<string, number | undefined>();
  private sentCount: number | undefined;

  /** Those of the texts that were in no request yet. */
  async unread(texts: readonly string[], readMessages: ReadMessages): Promise<string[]> {
    if (texts.every((text) => this.read.has(text))) return [];
    const sent = (await readMessages())?.filter(({ role }) => role !== "assistant");
    const found = sent?.flatMap(({ content }) => textsIn(content)) ?? [];
    this.sentCount = sent?.length;
    for (const text of texts) {
      // Even a text that cannot be found again counts as read after a request, or refusals would never end.
      const hasGoneOut = this.underway.has(text) && (!sent || this.underway.get(text) !== sent.length);
      if (hasGoneOut || found.some((other) => other.includes(text))) this.read.add(text);
    }
    return texts.filter((text) => !this.read.has(text));
  }

  /** Takes the unread texts that no other call is bringing. The caller has to deliver them. */
  claim(unread: readonly string[]): string[] {
    const claimed = unread.filter((text) => !this.underway.has(text));
    for (const text of claimed) this.underway.set(text, this.sentCount);
    return claimed;
  }
}

export class Deliveries {
  private readonly inboxes = new Map<string | undefined, Inbox>();
  private readonly owed = new Map<string, Owed>();

  inbox(agentId: string | undefined): Inbox {
    const inbox = this.inboxes.get(agentId) ?? new Inbox();
    this.inboxes.set(agentId, inbox);
    return inbox;
  }

  /** After a compaction, and at a prompt, which may follow a rewind or an interrupted call. */
  lookAgain(agentId: string | undefined): void {
    this.inboxes.delete(agentId);
  }

  noteOwed(owed: Owed): void {
    this.owed.set(`${owed.agentId} ${owed.text}`, owed);
  }

  /** A text of the conversation, less what was delivered in it. */
  without(text: string): string {
    let rest = text;
    for (const owed of this.owed.values()) rest = rest.replaceAll(owed.text, "");
    return rest;
  }

  /** Without the binary no moment is known, so all of this is due at once. */
  owedTo(agentId: string | undefined): string[] {
    const owed = [...this.owed.values()].filter((one) => one.isForAll || one.agentId === (agentId ?? null));
    return owed.map(({ text }) => text);
  }
}

/** The request that the model answered with this call. Results of the same reply come after it. */
export function sentBefore(messages: readonly ApiMessage[], callId: string | undefined): readonly ApiMessage[] {
  const reply = messages.findLastIndex(
    ({ content }) =>
      Array.isArray(content) && content.some((block) => block.type === "tool_use" && block.id === callId),
  );
  return reply < 0 ? messages : messages.slice(0, reply);
}

/** Longer values are file contents, in which no moment is looked for. */
const LONGEST_VALUE = 50_000;

/** The fields of a tool call that are text. */
export function textFields(call: object): Record<string, string> {
  const fields: Record<string, string> = {};
  for (const [name, value] of Object.entries(call)) {
    const isEnvelope = name === "tool" || name === "tool_use_id" || name === "agentId";
    if (typeof value === "string" && !isEnvelope) fields[name] = value.slice(0, LONGEST_VALUE);
  }
  return fields;
}
