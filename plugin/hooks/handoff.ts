// The user's prompts, compactions and `/trimtab:handoff`.
import type { EngineInterface, On, SessionMessage } from "claude-code";
import { rowsOf } from "./attachments";
import { type Conversation, current, perConversation, watching } from "./conversation";
import { holds, readHistory } from "./history";
import { endPause } from "./pause";
import { renewIfStale } from "./session";

class Undelivered {
  /** What the last compaction has yet to add to its summary. */
  handoff: string | undefined;
  /** A compaction has put the texts that were owed back in their places. */
  isOwedSettled = false;
}

const undeliveredOf = perConversation(() => new Undelivered());

function historyOf($: EngineInterface, messages: readonly SessionMessage[]): ReturnType<typeof readHistory> {
  return readHistory(messages, {
    sent: () => $.session.messages({ as: "api" }),
    ofAgent: async (agentId) => {
      const found = await $.session.messages({ agentId });
      return Array.isArray(found) ? found : [];
    },
  });
}

async function textsBesidePrompt($: EngineInterface, conversation: Conversation): Promise<string[]> {
  const { handoff, isOwedSettled } = undeliveredOf(conversation);
  // Some old hosts store the summary of a typed `/compact` without telling a hook.
  if (handoff) return [handoff];
  if (isOwedSettled || !(await conversation.isResumed())) return [];
  const owed = (await conversation.open())?.owed ?? [];
  const sent = owed.length > 0 ? await $.session.messages({ as: "api" }) : [];
  return owed.filter(({ text }) => !holds(sent, text)).map(({ delivery }) => delivery);
}

function startNewPrefix(conversation: Conversation): void {
  conversation.forget("attachment");
  conversation.forget("tool");
  undeliveredOf(conversation).isOwedSettled = true;
  rowsOf(conversation).stored.clear();
  rowsOf(conversation).areUnseen = true;
  endPause(conversation);
}

/** Writes a handoff without compacting, and returns what to tell the user. */
async function saveHandoff($: EngineInterface, conversation: Conversation, prompt: string): Promise<string> {
  const none = (reason: string): string => `No handoff was written (${reason}). Send a message, then try again.`;
  const reply = await $.model.fork({ prompt }).catch(() => ({ isAnswered: false, reason: "no fork" }) as const);
  if (!reply.isAnswered) return none(reply.reason);
  if (!reply.text.trim()) return none("empty-reply");
  const history = await historyOf($, await $.session.messages());
  const question = { notes: reply.text, isCompacting: false, ...history };
  return (await conversation.askAnew("handoff", question))?.notice ?? none("no binary");
}

export function hookHandoff(on: On): void {
  on("prompt.submit", async ($, e, next) => {
    // Where the command is not registered, as in print mode, it would go to the model as a prompt.
    if (e.text.trim() === "/trimtab") return { drop: "Type /trimtab in a running terminal session." };
    await renewIfStale();
    const { conversation } = current;
    if (!conversation) return next(e);
    conversation.hasPrompt = true;
    // A prompt that is typed during a turn may never enter.
    const startsTurn = e.turnId === undefined;
    const added = startsTurn ? await textsBesidePrompt($, conversation) : [];
    const entered = await next(added.length > 0 ? { ...e, context: [...(e.context ?? []), ...added] } : e);
    if (entered.drop !== undefined) return entered;
    if (startsTurn) undeliveredOf(conversation).handoff = undefined;
    const prompt = { text: entered.text, origin: e.origin.kind, isMeta: e.isMeta === true, command: e.command ?? null };
    if (conversation.watches("prompt")) conversation.enqueue("prompt", prompt);
    return entered;
  });

  on("session.compact", async ($, e, next) => {
    const conversation = watching("compact");
    if (!conversation || e.agentId) return next(e);
    const isAheadOfTime = e.trigger === "precompute";
    const shownTexts = e.messages.filter(({ role }) => role === "user").map(({ text }) => text);
    const question = { instructions: e.instructions ?? "", isAheadOfTime, shownTexts };
    const asked = await conversation.askAnew("compact", question);
    const result = await next(asked?.instructions ? { ...e, instructions: asked.instructions } : e);
    if (!result.messages) return result;
    await conversation.askAnew("compacted", { isAheadOfTime });
    if (!isAheadOfTime) startNewPrefix(conversation);
    if (!asked?.hasHandoff) return result;

    const notes = result.messages[0]?.text ?? "";
    const history = await historyOf($, e.messages);
    const handoff = await conversation.askAnew("handoff", { notes, isCompacting: true, ...history });
    undeliveredOf(conversation).handoff = handoff?.addition ?? undefined;
    if (handoff) $.ui.log(handoff.notice);
    return result;
  });

  on("session.append", { door: "compaction", message: { type: "user" } }, (_, e, next) => {
    const { conversation } = current;
    if (!conversation || e.agentId !== undefined) return next(e);
    rowsOf(conversation).areUnseen = false;
    const { handoff } = undeliveredOf(conversation);
    undeliveredOf(conversation).handoff = undefined;
    if (!handoff) return next(e);
    return next({ ...e, message: { ...e.message, content: [...e.message.content, { type: "text", text: handoff }] } });
  });

  on("command.run", { command: "trimtab:handoff" }, async ($, e, next) => {
    const { conversation } = current;
    const answer = await conversation?.askAnew("fork", { instructions: e.args });
    if (!conversation || !answer) return next(e);
    return { text: "refusal" in answer ? answer.refusal : await saveHandoff($, conversation, answer.prompt) };
  });
}
