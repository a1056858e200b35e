// Has the binary read transcripts. That takes time, so it has a process of its own, whose failure stops nothing else.
import { type Conversation, type Question, wellFormed } from "./conversation";
import type { PaneCall } from "./protocol";

/** What the binary prints with this flag, or else its complaint. Empty if it has no answer. */
export async function reportOf(conversation: Conversation, flag: string, look: Question<"cache">): Promise<string> {
  const { host, kept, isDown } = conversation;
  const { configDir, startFolder } = host;
  const call: PaneCall = { configDir, startFolder, session: await conversation.session(), kept, isDown, look };
  const output = await host.report(flag, wellFormed(JSON.stringify(call))).catch(() => undefined);
  return (output?.stdout || output?.stderr || "").trimEnd();
}
