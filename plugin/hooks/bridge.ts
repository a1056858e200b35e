// Carries events to the binary in batches, remembers the answers, and fails open.
import { isGuardRefusal, type Output } from "./channel";
import { Deliveries } from "./deliveries";
import type { Answer, Kind, Question } from "./exchange";
import type { Call, Event, Session } from "./protocol";
import { Failure, parseReply } from "./reply";
import { VERSION } from "./version";

/** The host's calls, bound to the hook that is asking. */
export type Host = {
  signal: AbortSignal;
  configDir: string | undefined;
  startFolder: string | undefined;
  sessionId: () => Promise<string>;
  session: () => Promise<Omit<Session, "id">>;
  hasConfig: () => Promise<boolean>;
  call: (json: string) => Promise<Output>;
  tell: (line: string) => Promise<void>;
  debug: (line: string) => void;
};

/** The event is undefined if the host failed to give what it needs. */
type Queued = { key: string; event: Promise<Event | undefined> };

/** What all conversations of one process share. */
export type Process = { isDown: boolean; debug: Set<string> };

const OPEN: Queued = { key: "open", event: Promise.resolve({ kind: "open" }) };

export class Conversation {
  readonly deliveries = new Deliveries();
  private readonly answers = new Map<string, unknown>();
  private readonly queue: Queued[] = [OPEN];
  private running: Promise<void> | undefined;
  private batchLimit = Number.POSITIVE_INFINITY;
  private hasConfig: Promise<boolean> | undefined;
  private id: string | undefined;
  private session: Omit<Session, "id"> | undefined;
  private unsavedRecord: unknown;
  private eventCount = 0;

  constructor(private readonly process: Process) {}

  get opened(): Answer<"open"> | undefined {
    return this.answers.get(OPEN.key) as Answer<"open"> | undefined;
  }

  get isResumed(): boolean {
    return this.session?.hasHistory === true;
  }

  /** Until the binary has said what it cares about, everything is worth asking. */
  watches(name: string): boolean {
    if (!this.answers.has(OPEN.key)) return !this.process.isDown;
    if (!this.opened) return false;
    const { watchedNames, watchedPrefixes } = this.opened;
    const lowerName = name.toLowerCase();
    return watchedNames.includes(lowerName) || watchedPrefixes.some((prefix) => lowerName.startsWith(prefix));
  }

  /** What the binary says of the conversation as a whole. Undefined when it is to stay stock. */
  async open(host: Host): Promise<Answer<"open"> | undefined> {
    await this.settle(host, OPEN.key);
    return this.opened;
  }

  /** As `open`, for start-up hooks that only a config can change. Without one they start no process. */
  async openIfConfigured(host: Host): Promise<Answer<"open"> | undefined> {
    this.hasConfig ??= host.hasConfig().catch(() => true);
    return this.opened || (await this.hasConfig) ? this.open(host) : undefined;
  }

  async identify(host: Host): Promise<void> {
    this.session ??= await host.session();
    // Turned off, only a resumed conversation needs the binary: to send again what it has sent.
    this.process.isDown ||= this.session.isOff && !this.session.hasHistory;
  }

  /**
   * The answer to a question, or undefined to leave the host's text alone. The same `identity` gets the
   * same answer with no process, even after a failure, so that the cached prefix holds.
   */
  async ask<K extends Kind>(
    host: Host,
    kind: K,
    identity: object,
    question: () => Question<K> | Promise<Question<K>>,
  ): Promise<Answer<K> | undefined> {
    const key = keyOf(kind, identity);
    if (!this.isSettled(host, key) && !this.queue.some((queued) => queued.key === key)) {
      this.queue.push({ key, event: eventOf(kind, question) });
    }
    await this.settle(host, key);
    return (this.answers.get(key) ?? undefined) as Answer<K> | undefined;
  }

  /** For an event that counts each time that it happens. */
  async askAnew<K extends Kind>(host: Host, kind: K, question: Question<K>): Promise<Answer<K> | undefined> {
    this.eventCount += 1;
    const identity = { number: this.eventCount };
    const answer = await this.ask(host, kind, identity, () => question);
    this.answers.delete(keyOf(kind, identity));
    return answer;
  }

  /** Sends an event with the next batch, and starts no process for it. */
  enqueue<K extends Kind>(kind: K, question: Question<K>): void {
    this.eventCount += 1;
    this.queue.push({ key: `${kind}${this.eventCount}`, event: eventOf(kind, () => question) });
  }

  /** A compaction starts a new prefix, so an answer may change. After a failure the old ones stay. */
  forget(kind: Kind): void {
    if (this.process.isDown) return;
    for (const key of this.answers.keys()) {
      if (key.startsWith(kind)) this.answers.delete(key);
    }
  }

  private isSettled(host: Host, key: string): boolean {
    return this.answers.has(key) || this.process.isDown || host.signal.aborted;
  }

  private async settle(host: Host, key: string): Promise<void> {
    while (!this.isSettled(host, key) && this.queue.length > 0) {
      // One process at a time: what arrives meanwhile makes the next batch.
      this.running ??= this.flush(host).finally(() => {
        this.running = undefined;
      });
      await this.running;
    }
  }

  private async flush(host: Host): Promise<void> {
    try {
      // The id is asked for each time, because the wait lets the rest of a burst join the queue.
      const [id] = await Promise.all([host.sessionId(), this.identify(host)]);
      this.id ??= id;
      if (this.session && !this.process.isDown) await this.sendBatch(host, { id: this.id, ...this.session });
    } catch (error) {
      // An interrupted turn is no fault of the binary: the next hook sends the batch again.
      if (host.signal.aborted || this.process.isDown) return;
      if (isGuardRefusal(error)) return this.leaveRefusedText();
      await this.standDown(host, Failure.from(error));
    }
  }

  private async sendBatch(host: Host, session: Session): Promise<void> {
    const batch = this.queue.slice(0, this.batchLimit);
    const events = await Promise.all(batch.map(({ event }) => event));
    const call: Call = {
      version: VERSION,
      configDir: host.configDir ?? null,
      startFolder: host.startFolder ?? null,
      session,
      unsavedRecord: this.unsavedRecord,
      events: events.filter((event) => event !== undefined),
    };
    const reply = parseReply(await host.call(wellFormed(JSON.stringify(call))));
    this.queue.splice(0, batch.length);
    this.unsavedRecord = reply.unsavedRecord;
    const sent = batch.filter((_, index) => events[index] !== undefined);
    for (const [index, { key }] of sent.entries()) this.answers.set(key, reply.answers[index]);
    for (const owed of reply.owed) this.deliveries.noteOwed(owed);
    for (const line of reply.debug) this.process.debug.add(line);
    for (const line of reply.notices) await host.tell(line);
  }

  /** The guard's refusal stands: that text stays stock. Asking one by one finds which it is. */
  private leaveRefusedText(): void {
    const isFound = this.batchLimit === 1;
    if (isFound) for (const { key } of this.queue.splice(0, 1)) this.answers.set(key, undefined);
    this.batchLimit = isFound ? Number.POSITIVE_INFINITY : 1;
  }

  private async standDown(host: Host, failure: Failure): Promise<void> {
    this.process.isDown = true;
    if (this.session?.isOff) return;
    // `trimtab doctor` reads this line.
    host.debug(`trimtab-failure ${JSON.stringify({ failure: failure.kind, detail: failure.message })}`);
    await host.tell(`standing down, so requests go out as stock. ${failure.message}`);
  }
}

function keyOf(kind: Kind, identity: object): string {
  return kind + JSON.stringify(identity);
}

async function eventOf<K extends Kind>(
  kind: K,
  question: () => Question<K> | Promise<Question<K>>,
): Promise<Event | undefined> {
  try {
    return { kind, ...(await question()) } as unknown as Event;
  } catch {
    // An interrupted turn rejects the host's calls, which is no fault of the binary.
    return undefined;
  }
}

/** A text that was cut short can end in half a surrogate pair, which the binary would refuse. */
function wellFormed(json: string): string {
  // JSON escapes only the halves that stand alone. An escaped backslash is matched to step over it.
  return json.replace(/\\(?:\\|ud[89a-f][0-9a-f]{2})/g, (found) => (found === "\\\\" ? found : "\uFFFD"));
}
