// Puts the binary's answer for an attachment into the row that the transcript stores.
//
// The host asks about old attachments again on a resume, and nothing tells those from new ones. A row is
// stored only once, so what is written there goes out the same again whatever becomes of trimtab.
import type { ApiContentBlock } from "claude-code";

/** A row cannot be stored as empty. This marks one that each request is to leave out. */
const LEFT_OUT = "\n<!-- trimtab: left out -->";

const REMINDER = /^<system-reminder>\n([\s\S]*)\n<\/system-reminder>(\n?)$/;

/** What to send for a text: another text, null for nothing, or undefined to leave it alone. */
export type Decide = (text: string) => Promise<string | null | undefined>;

export function isLeftOut(text: string): boolean {
  return text.endsWith(LEFT_OUT);
}

/** Newer hosts ask about a new attachment and then store it. Older ones store it and then ask. */
export class Attachments {
  private readonly stored = new Set<string>();
  private readonly letThrough = new Set<string>();

  /** Whether a request is to leave this attachment out. Asking now also lets a burst share a process. */
  async isDropped(text: string, decide: Decide, wasSent: () => Promise<boolean>): Promise<boolean> {
    if (this.stored.has(text)) return false;
    if ((await decide(text)) !== null) return false;
    if (!(await wasSent())) return true;
    this.letThrough.add(text);
    return false;
  }

  /** The blocks to store in place of these. */
  async toStore(blocks: ApiContentBlock[], decide: Decide): Promise<ApiContentBlock[]> {
    const texts = blocks.filter(({ type }) => type === "text").map(({ text }) => String(text));
    if (texts.length === 0) return blocks;
    const stock = texts.map((text) => REMINDER.exec(text)?.[1] ?? text).join("\n");
    const answer = await decide(stock);
    const isToMark = answer === null && !this.letThrough.has(stock);
    const text = isToMark ? stock + LEFT_OUT : (answer ?? stock);
    this.stored.add(text);
    if (text === stock) return blocks;

    const frame = REMINDER.exec(texts[0] ?? "");
    const framed = frame ? `<system-reminder>\n${text}\n</system-reminder>${frame[2]}` : text;
    return [{ type: "text", text: framed }, ...blocks.filter(({ type }) => type !== "text")];
  }
}
