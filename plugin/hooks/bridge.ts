// Carries events to the binary in batches, remembers the answers, and fails open.
import type { ProcessRunResult } from "claude-code";
import { type Answer, type Kind, type Question, type Reply, type Session, VERSION } from "./protocol";

/** The host's calls, bound to the hook that is asking. */
export type Host = {
  signal: AbortSignal;
  /** Undefined when the user has turned trimtab off. */
  session: () => Promise<Session | undefined>;
  hasConfig: () => Promise<boolean>;
  pause: () => Promise<unknown>;
  run: (stdin: string) => Promise<ProcessRunResult>;
  tell: (line: string) => void;
};

type Queued = { key: string; event: object | Promise<object> };

/** What all conversations of one process share. */
export type Process = { isDown: boolean; debug: Set<string> };

/** How an organisation's guard refuses to let a text that names a settings file reach a process. */
const GUARD_REFUSAL = "not for plugins outside policy";

const OPEN: Queued = { key: "open", event: { kind: "open" } };

export class Conversation {
  private readonly answers = new Map<string, unknown>();
  private readonly queue: Queued[] = [OPEN];
  private running: Promise<void> | undefined;
  private batchLimit = Number.POSITIVE_INFINITY;
  private hasConfig: Promise<boolean> | undefined;
  private session: Session | undefined;
  private watched: RegExp | undefined;

  constructor(private readonly process: Process) {}

  /** Until the binary has said what it cares about, everything is worth asking. */
  watches(name: string): boolean {
    return this.watched?.test(name) ?? !this.process.isDown;
  }

  /** What the binary says of the conversation as a whole. Undefined when it is to stay stock. */
  async open(host: Host): Promise<Answer<"open"> | undefined> {
    await this.settle(host, OPEN.key);
    return this.answers.get(OPEN.key) as Answer<"open"> | undefined;
  }

  /** As `open`, for start-up hooks that only a config can change. Without one they start no process. */
  async openIfConfigured(host: Host): Promise<Answer<"open"> | undefined> {
    this.hasConfig ??= host.hasConfig().catch(() => true);
    return this.watched || (await this.hasConfig) ? this.open(host) : undefined;
  }

  async identify(host: Host): Promise<void> {
    this.session ??= await host.session();
    this.process.isDown ||= !this.session;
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
    const key = kind + JSON.stringify(identity);
    if (!this.isSettled(host, key) && !this.queue.some((queued) => queued.key === key)) {
      this.queue.push({ key, event: Promise.resolve(question()).then((fields) => ({ kind, ...fields })) });
    }
    await this.settle(host, key);
    return this.answers.get(key) as Answer<K> | undefined;
  }

  private isSettled(host: Host, key: string): boolean {
    return this.answers.has(key) || this.process.isDown || host.signal.aborted;
  }

  private async settle(host: Host, key: string): Promise<void> {
    while (!this.isSettled(host, key)) {
      // One process at a time: what arrives meanwhile makes the next batch.
      this.running ??= this.flush(host).finally(() => {
        this.running = undefined;
      });
      await this.running;
    }
  }

  /** The guard's refusal stands: that text stays stock. Asking one by one finds which it is. */
  private leaveRefusedText(): void {
    const isFound = this.batchLimit === 1;
    if (isFound) for (const { key } of this.queue.splice(0, 1)) this.answers.set(key, undefined);
    this.batchLimit = isFound ? Number.POSITIVE_INFINITY : 1;
  }

  private async flush(host: Host): Promise<void> {
    try {
      // The wait lets the rest of a burst join the queue.
      await Promise.all([this.identify(host), host.pause()]);
      if (this.process.isDown) return;
      const batch = this.queue.slice(0, this.batchLimit);
      const events = await Promise.all(batch.map(({ event }) => event));
      const reply = parse(
        await host.run(JSON.stringify({ version: VERSION, session: this.session, events }, wellFormed)),
      );
      this.queue.splice(0, batch.length);
      for (const [at, { key }] of batch.entries()) this.answers.set(key, reply.answers[at]);
      for (const line of reply.debug) this.process.debug.add(line);
      for (const line of reply.notices) host.tell(line);
      this.watched ??= anyOf((this.answers.get(OPEN.key) as Answer<"open"> | undefined)?.watch ?? []);
    } catch (error) {
      // An interrupted turn is no fault of the binary: the next hook sends the batch again.
      if (host.signal.aborted || this.process.isDown) return;
      if (String(error).includes(GUARD_REFUSAL)) return this.leaveRefusedText();
      this.process.isDown = true;
      host.tell(`standing down, so requests go out as stock. ${explain(error)}`);
    }
  }
}

export function anyOf(globs: string[]): RegExp {
  return new RegExp(
    `^(?:${globs.map((glob) => glob.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")).join("|")})$`,
    "i",
  );
}

/** A text that was cut short can end in half a surrogate pair, which the binary would refuse. */
function wellFormed(_: string, value: unknown): unknown {
  return typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\uFFFD") : value;
}

class BadReply extends Error {}

function parse({ exitCode, stdout, stderr }: ProcessRunResult): Reply {
  if (exitCode !== 0) throw new BadReply(stderr.trim() || `The binary exited with ${exitCode}.`);
  const reply = JSON.parse(stdout) as Partial<Reply>;
  if (reply.version !== VERSION || !reply.answers || !reply.debug || !reply.notices) {
    throw new BadReply(`The binary is not version ${VERSION}; run \`trimtab setup\`.`);
  }
  return reply as Reply;
}

function explain(error: unknown): string {
  const cause = (error instanceof Error ? error.message : String(error)).replace(/\s+/g, " ").slice(0, 400);
  if (error instanceof BadReply) return cause;
  return `No answer from the binary (${cause}). Get it with \`cargo install --path .\` in a clone of trimtab, then run \`trimtab setup\`.`;
}
