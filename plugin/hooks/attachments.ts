// Puts the binary's answer for an attachment into the row that the transcript stores.
//
// A row is stored only once, so what is written there goes out the same again whatever becomes of trimtab.
// Newer hosts store the answer to `prompt.attachment`. On older ones the row has to be changed as it is
// stored. All ask about old attachments again on a resume, and those must stay as they are.
import type { ApiContentBlock, EngineInterface, On } from "claude-code";
import { foreignAgents } from "./agents";
import { type Conversation, perConversation, watching } from "./conversation";
import { holds } from "./history";
import { takesLateHooks } from "./host";
import type { AttachmentAnswer } from "./protocol";

/** Those that the shipped rules or a project's can change. A test holds this to the rules. */
const USUAL_ATTACHMENTS = [
  "agent_listing_delta",
  "auto_mode",
  "deferred_tools_delta",
  "mcp_instructions_delta",
  "plan_mode",
  "sandbox_instructions",
  "skill_listing",
];

/** A row cannot be stored as empty. This marks one that each request is to leave out. */
const LEFT_OUT = "\n<!-- trimtab: left out -->";

const REMINDER = /^<system-reminder>\n([\s\S]*)\n<\/system-reminder>(\n?)$/;

const hasRowHook = !takesLateHooks;

class Rows {
  readonly stored = new Set<string>();
  readonly letThrough = new Set<string>();
  /** Some older hosts store all the rows of a typed `/compact` without showing them to a hook. */
  areUnseen: boolean | undefined;
}

export const rowsOf = perConversation(() => new Rows());

type Attachment = { name: string; text: string; agentId: string | null };

function decide(
  conversation: Conversation,
  attachment: Attachment,
  isStoredUnseen: boolean,
): Promise<AttachmentAnswer | undefined> {
  const { name } = attachment;
  const identity = { ...attachment, isStoredUnseen };
  return conversation.ask("attachment", identity, async () => {
    const foreign = name === "skill_listing" ? await conversation.foreignSkills() : [...foreignAgents.keys()];
    return { ...identity, foreign, pool: await toolsFor(conversation, name) };
  });
}

function toolsFor(conversation: Conversation, attachment: string): Promise<string[]> {
  // A server that has just connected is in no earlier list.
  if (attachment === "mcp_instructions_delta") return conversation.host.tools();
  return attachment === "deferred_tools_delta" ? conversation.allTools() : conversation.builtInTools();
}

/** Whether an earlier process sent this text, as it does when trimtab is off or has failed. */
async function wasSent(
  $: EngineInterface,
  conversation: Conversation,
  { text, agentId }: Attachment,
): Promise<boolean> {
  if (!(await conversation.isResumed())) return false;
  const sent = agentId ? await $.session.messages({ as: "api", agentId }) : await $.session.messages({ as: "api" });
  return Array.isArray(sent) && holds(sent, text);
}

/** What a request is to carry. Asking now also lets a burst share a process. */
async function toSend($: EngineInterface, attachment: Attachment): Promise<string | null> {
  const { name, text } = attachment;
  const conversation = watching(`attachment:${name}`);
  if (!conversation) return text;
  const rows = rowsOf(conversation);
  if (rows.stored.has(text)) return text;
  const areUnseen = hasRowHook && (rows.areUnseen ?? (await conversation.open())?.hasUnseenRows ?? false);
  const answer = await decide(conversation, attachment, areUnseen);
  if (answer?.isOnRequest) return answer.text;
  const isLeftToTheRow = hasRowHook && answer?.text !== null;
  if (!answer || answer.text === text || isLeftToTheRow) return text;
  if (!(await wasSent($, conversation, attachment))) return answer.text;
  rows.letThrough.add(text);
  return text;
}

/** The blocks to store in place of these, if they are to change. */
async function toStore(
  name: string,
  blocks: ApiContentBlock[],
  agentId?: string,
): Promise<ApiContentBlock[] | undefined> {
  const conversation = watching(`attachment:${name}`);
  const texts = blocks.filter(({ type }) => type === "text").map(({ text }) => String(text));
  if (!conversation || texts.length === 0) return undefined;
  const rows = rowsOf(conversation);
  const stock = texts.map((text) => REMINDER.exec(text)?.[1] ?? text).join("\n");
  const answer = await decide(conversation, { name, text: stock, agentId: agentId ?? null }, false);
  if (answer?.isOnRequest) return undefined;
  const isToMark = answer?.text === null && !rows.letThrough.has(stock);
  const text = isToMark ? stock + LEFT_OUT : (answer?.text ?? stock);
  rows.stored.add(text);
  if (text === stock) return undefined;

  const frame = REMINDER.exec(texts[0] ?? "");
  const framed = frame ? `<system-reminder>\n${text}\n</system-reminder>${frame[2]}` : text;
  return [{ type: "text", text: framed }, ...blocks.filter(({ type }) => type !== "text")];
}

function hookNames(on: On, names: string[] | RegExp): void {
  on("prompt.attachment", { type: names }, async ($, e, next) => {
    // This needs no binary, so it holds when trimtab is off or has failed.
    if (e.text.endsWith(LEFT_OUT)) return { text: null };
    const stock = await next(e);
    if (stock.text === null) return stock;
    return { text: await toSend($, { name: e.type, text: stock.text, agentId: e.agentId ?? null }) };
  });

  if (!hasRowHook) return;
  on("session.append", { message: { type: "attachment", name: names } }, async (_, e, next) => {
    const content = await toStore(e.message.name ?? "", e.message.content, e.agentId);
    return next(content ? { ...e, message: { ...e.message, content } } : e);
  });
}

export function hookAttachments(on: On): void {
  hookNames(on, USUAL_ATTACHMENTS);
  if (!takesLateHooks) hookOtherAttachments(on);
}

/** The host checks a list of names by itself, but sends every event over to be matched against a pattern. */
export function hookOtherAttachments(on: On): void {
  hookNames(on, new RegExp(`^(?!(${USUAL_ATTACHMENTS.join("|")})$)`));
}
