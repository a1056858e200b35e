// Puts the binary's answer for an attachment into the row that the transcript stores.
//
// The host asks about old attachments again on a resume, and nothing tells those from new ones. A row is
// stored only once, so what is written there goes out the same again whatever becomes of trimtab.
import type { ApiContentBlock } from "claude-code";
import type { Answer } from "./exchange";

/** A row cannot be stored as empty. This marks one that each request is to leave out. */
const LEFT_OUT = "\n<!-- trimtab: left out -->";

const REMINDER = /^<system-reminder>\n([\s\S]*)\n<\/system-reminder>(\n?)$/;

/** Asks the binary about a text. Undefined leaves it alone. */
export type Decide = (text: string, isStoredUnseen: boolean) => Promise<Answer<"attachment"> | undefined>;

export function isLeftOut(text: string): boolean {
  return text.endsWith(LEFT_OUT);
}

/** Newer hosts ask about a new attachment and then store it. Older ones store it and then ask. */
export class Attachments {
  private readonly stored = new Set<string>();
  private readonly letThrough = new Set<string>();

  /** Some older hosts store all the rows of a typed `/compact` without showing them to a hook. */
  private hasUnseenRows = false;

  noteCompaction(): void {
    this.stored.clear();
    this.hasUnseenRows = true;
  }

  noteSummaryRow(): void {
    this.hasUnseenRows = false;
  }

  /** What a request is to carry for this attachment. Asking now also lets a burst share a process. */
  async toSend(text: string, decide: Decide, wasSent: () => Promise<boolean>): Promise<string | null> {
    if (this.stored.has(text)) return text;
    const answer = await decide(text, this.hasUnseenRows);
    if (answer?.isOnRequest) return answer.text;
    if (answer?.text !== null) return text;
    if (!(await wasSent())) return null;
    this.letThrough.add(text);
    return text;
  }

  /** The blocks to store in place of these. */
  async toStore(blocks: ApiContentBlock[], decide: Decide): Promise<ApiContentBlock[]> {
    const texts = blocks.filter(({ type }) => type === "text").map(({ text }) => String(text));
    if (texts.length === 0) return blocks;
    const stock = texts.map((text) => REMINDER.exec(text)?.[1] ?? text).join("\n");
    const answer = await decide(stock, false);
    if (answer?.isOnRequest) return blocks;
    const isToMark = answer?.text === null && !this.letThrough.has(stock);
    const text = isToMark ? stock + LEFT_OUT : (answer?.text ?? stock);
    this.stored.add(text);
    if (text === stock) return blocks;

    const frame = REMINDER.exec(texts[0] ?? "");
    const framed = frame ? `<system-reminder>\n${text}\n</system-reminder>${frame[2]}` : text;
    return [{ type: "text", text: framed }, ...blocks.filter(({ type }) => type !== "text")];
  }
}
