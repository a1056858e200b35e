// Carries one conversation's events to the binary in batches, remembers the answers, and fails open.
import type { AskOptions, CommandInfo, SessionUsage } from "claude-code";
import { type Channel, isGuardRefusal, type Output } from "./channel";
import { takesLateHooks } from "./host";
import type { Answers, Call, Event, Held, HookReply, Session } from "./protocol";
import { Failure, parseReply } from "./reply";
import { VERSION } from "./version";

type Kind = Event["kind"];
export type Question<K extends Kind> = Omit<Extract<Event, { kind: K }>, "kind">;

/** The host's calls, and what lasts as long as its process. They outlive any turn, so no interrupt rejects them. */
export type Host = {
  configDir: string | null;
  startFolder: string;
  isInteractive: boolean;
  channel: Channel;
  session: () => Promise<Session>;
  sessionId: () => Promise<string>;
  held: () => Promise<Held>;
  tools: () => Promise<string[]>;
  commands: () => Promise<readonly CommandInfo[]>;
  now: () => Promise<number>;
  model: () => Promise<string>;
  usage: () => Promise<SessionUsage>;
  ask: (question: string, options: AskOptions) => Promise<string>;
  report: (flag: string, stdin: string) => Promise<Output>;
  redraw: () => void;
  tell: (line: string) => Promise<void>;
  debug: (line: string) => void;
};

/** The event is undefined if the host failed to give what it needs. */
type Queued = { key: string; event: Promise<Event | undefined> };

const OPEN: Queued = { key: "open", event: Promise.resolve({ kind: "open" }) };

/** `/clear`, `/resume` and `/branch` each put a new conversation here. */
export const current: { conversation?: Conversation } = {};

/** The current conversation, if the binary wants to hear of this. */
export function watching(name: string): Conversation | undefined {
  return current.conversation?.watches(name) ? current.conversation : undefined;
}

export class Conversation {
  isDown = false;
  hasPrompt = false;
  hasReferences = false;
  /** The binary's state, which each call hands back to it. */
  kept: unknown;
  deferredTools: readonly string[] = [];
  /** Those of the last system prompt. */
  tools: Promise<string[]> | undefined;
  private readonly answers = new Map<string, unknown>();
  private readonly queue: Queued[] = [OPEN];
  /** Each line, and whether it is in the log yet. */
  private readonly debugLines = new Map<string, boolean>();
  private running: Promise<void> | undefined;
  private identity: Promise<Session> | undefined;
  private batchLimit = Number.POSITIVE_INFINITY;
  private isSaveDue = false;
  private eventCount = 0;

  constructor(
    readonly host: Host,
    private readonly afterOpening?: (conversation: Conversation) => Promise<void>,
  ) {}

  get opened(): Answers["open"] | undefined {
    return this.answers.get(OPEN.key) as Answers["open"] | undefined;
  }

  /** The binary has failed, or has said that this conversation stays stock. */
  private get isIdle(): boolean {
    return this.isDown || (this.answers.has(OPEN.key) && !this.opened);
  }

  session(): Promise<Session> {
    this.identity ??= this.host.session();
    return this.identity;
  }

  async isResumed(): Promise<boolean> {
    return (await this.session().catch(() => undefined))?.hasHistory === true;
  }

  allTools(): Promise<string[]> {
    this.tools ??= this.host.tools().catch((error: unknown) => {
      this.tools = undefined;
      throw error;
    });
    return this.tools;
  }

  /** There can be hundreds of MCP tools, and few events need their names. */
  async builtInTools(): Promise<string[]> {
    return (await this.allTools()).filter((name) => !name.startsWith("mcp__"));
  }

  async foreignSkills(): Promise<string[]> {
    return (await this.host.commands()).filter(({ source }) => source !== "builtin").map(({ name }) => name);
  }

  /** Until the binary has said what it cares about, everything is worth asking. */
  watches(name: string): boolean {
    if (!this.answers.has(OPEN.key)) return !this.isDown;
    if (!this.opened) return false;
    const { watchedNames, watchedPrefixes } = this.opened;
    const lowerName = name.toLowerCase();
    return watchedNames.includes(lowerName) || watchedPrefixes.some((prefix) => lowerName.startsWith(prefix));
  }

  /** What the binary says of the conversation as a whole. Undefined when it is to stay stock. */
  async open(): Promise<Answers["open"] | undefined> {
    await this.settle(OPEN.key);
    return this.opened;
  }

  /**
   * The answer to a question, or undefined to leave the host's text alone. The same `identity` gets the
   * same answer with no process, even after a failure, so that the cached prefix holds.
   */
  async ask<K extends Kind>(
    kind: K,
    identity: object,
    question: () => Question<K> | Promise<Question<K>>,
  ): Promise<Answers[K] | undefined> {
    const key = kind + JSON.stringify(identity);
    if (!this.isSettled(key) && !this.queue.some((queued) => queued.key === key)) {
      this.queue.push({ key, event: eventOf(kind, question) });
    }
    await this.settle(key);
    return (this.answers.get(key) ?? undefined) as Answers[K] | undefined;
  }

  /** For an event that counts each time that it happens. */
  async askAnew<K extends Kind>(kind: K, question: Question<K>): Promise<Answers[K] | undefined> {
    const key = this.enqueue(kind, question);
    await this.settle(key);
    const answer = this.answers.get(key) ?? undefined;
    this.answers.delete(key);
    return answer as Answers[K] | undefined;
  }

  /** Sends an event with the next batch, and starts no process for it. */
  enqueue<K extends Kind>(kind: K, question: Question<K>): string {
    this.eventCount += 1;
    const key = `${this.eventCount}`;
    if (!this.isIdle) this.queue.push({ key, event: eventOf(kind, () => question) });
    return key;
  }

  /** A compaction starts a new prefix, so an answer may change. After a failure the old ones stay. */
  forget(kind: Kind): void {
    if (this.isDown) return;
    for (const key of this.answers.keys()) {
      if (key.startsWith(kind)) this.answers.delete(key);
    }
  }

  /** Catches up on what would have held up a request. No process stays, where it could hinder an upgrade. */
  async rest(): Promise<void> {
    await this.running;
    if (this.opened && !this.isDown && (this.queue.length > 0 || this.isSaveDue)) await this.runBatch();
    await this.host.channel.rest();
    for (const [line, isLogged] of this.debugLines) {
      if (!isLogged) this.host.debug(line);
      this.debugLines.set(line, true);
    }
  }

  private isSettled(key: string): boolean {
    return this.answers.has(key) || this.isIdle;
  }

  private async settle(key: string): Promise<void> {
    while (!this.isSettled(key) && this.queue.length > 0) await this.runBatch();
  }

  /** One process at a time: what arrives meanwhile makes the next batch. */
  private runBatch(): Promise<void> {
    this.running ??= this.flush().finally(() => {
      this.running = undefined;
    });
    return this.running;
  }

  private async flush(): Promise<void> {
    let session: Session | undefined;
    try {
      // One round trip to the host lets the rest of a burst join the queue.
      [session] = await Promise.all([this.session(), this.opened && this.host.sessionId()]);
      // Turned off, only a resumed conversation needs the binary: to send again what it has sent.
      this.isDown = session.isOff && !session.hasHistory;
      if (!this.isDown) await this.sendBatch(session);
    } catch (error) {
      if (isGuardRefusal(error)) return this.leaveRefusedText();
      this.isDown = true;
      if (!session?.isOff) await this.reportFailure(Failure.from(error));
    }
  }

  private async sendBatch(session: Session): Promise<void> {
    const batch = this.queue.slice(0, this.batchLimit);
    const events = await Promise.all(batch.map(({ event }) => event));
    const known = events.filter((event) => event !== undefined);
    let reply = await this.call(session, known);
    if (reply.needsHeld) reply = await this.callWithHeld(session, known);

    this.queue.splice(0, batch.length);
    this.kept = reply.kept ?? this.kept;
    this.deferredTools = reply.deferred;
    this.isSaveDue = reply.isSaveDue;
    const sent = batch.filter((_, index) => events[index] !== undefined);
    for (const [index, { key }] of sent.entries()) this.answers.set(key, reply.answers[index]);
    for (const line of reply.debug) this.debugLines.set(line, this.debugLines.get(line) ?? false);
    for (const line of reply.notices) await this.host.tell(line);
    if (batch[0] === OPEN) await this.afterOpening?.(this);
  }

  private async callWithHeld(session: Session, events: Event[]): Promise<HookReply> {
    const callWith = (held: Held): Promise<HookReply> => this.call(session, events.with(0, { kind: "open", held }));
    const held = await this.host.held();
    return callWith(held).catch((error: unknown) => {
      if (!isGuardRefusal(error)) throw error;
      // Under an organisation's guard no message is trimmed, so only the lists of deferred tools can tell.
      const paragraphs = held.texts.flatMap((text) => text.split("\n\n"));
      return callWith({ ...held, texts: paragraphs.filter((paragraph) => paragraph.includes("ToolSearch")) });
    });
  }

  private async call(session: Session, events: Event[]): Promise<HookReply> {
    const { configDir, startFolder, channel } = this.host;
    const call: Call = { version: VERSION, takesLateHooks, configDir, startFolder, session, kept: this.kept, events };
    return parseReply(await channel.exchange(wellFormed(JSON.stringify(call))));
  }

  /** The guard's refusal stands: that text stays stock. Asking one by one finds which it is. */
  private leaveRefusedText(): void {
    const isFound = this.batchLimit === 1;
    if (isFound) for (const { key } of this.queue.splice(0, 1)) this.answers.set(key, undefined);
    this.batchLimit = isFound ? Number.POSITIVE_INFINITY : 1;
  }

  private async reportFailure(failure: Failure): Promise<void> {
    // `trimtab doctor` reads this line.
    this.host.debug(`trimtab-failure ${JSON.stringify({ failure: failure.kind, detail: failure.message })}`);
    const line = `standing down, so requests go out as stock. ${failure.message}`;
    await this.host.tell(line).catch(() => undefined);
  }
}

async function eventOf<K extends Kind>(
  kind: K,
  question: () => Question<K> | Promise<Question<K>>,
): Promise<Event | undefined> {
  try {
    return { kind, ...(await question()) } as unknown as Event;
  } catch {
    // The host has refused one of its own calls, which is no fault of the binary.
    return undefined;
  }
}

/** A text that was cut short can end in half a surrogate pair, which the binary would refuse. */
export function wellFormed(json: string): string {
  // JSON escapes only the halves that stand alone. An escaped backslash is matched to step over it.
  return json.replace(/\\(?:\\|ud[89a-f][0-9a-f]{2})/g, (found) => (found === "\\\\" ? found : "\uFFFD"));
}

/** A value that each conversation has its own of. */
export function perConversation<T>(create: () => T): (conversation: Conversation) => T {
  const values = new WeakMap<Conversation, T>();
  return (conversation) => {
    const value = values.get(conversation) ?? create();
    values.set(conversation, value);
    return value;
  };
}
