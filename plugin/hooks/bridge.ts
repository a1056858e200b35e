// Carries events to the binary in batches, remembers the answers, and fails open.
import type { ProcessRunResult } from "claude-code";
import { type Answer, type Kind, type Question, type Reply, type Session, VERSION } from "./protocol";

/** The host's calls, bound to the hook that is asking. */
export type Host = {
  signal: AbortSignal;
  sessionId: () => Promise<string>;
  session: () => Promise<Session>;
  isOff: () => Promise<boolean>;
  run: (stdin: string) => Promise<ProcessRunResult>;
  debug: (line: string) => void;
  tell: (line: string) => void;
};

type Queued = { key: string; event: object };

/** What all conversations of one process share. */
type Process = { isDown: boolean; logged: Set<string> };

export class Bridge {
  private readonly process: Process = { isDown: false, logged: new Set() };
  private readonly conversations = new Map<string, Conversation>();

  /** The running conversation, which `/clear` and `/resume` swap. */
  async conversation(host: Host): Promise<Conversation> {
    const id = await host.sessionId();
    const conversation = this.conversations.get(id) ?? new Conversation(this.process);
    this.conversations.set(id, conversation);
    await conversation.open(host);
    return conversation;
  }
}

export class Conversation {
  private readonly answers = new Map<string, unknown>();
  private readonly queue: Queued[] = [];
  private running: Promise<void> | undefined;
  private session: Session | undefined;
  private watched: RegExp | undefined;

  constructor(private readonly process: Process) {}

  async open(host: Host): Promise<void> {
    if (this.watched) return;
    const opened = await this.ask(host, "open", "", () => ({}));
    const patterns = opened?.watch.map((glob) => glob.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*"));
    if (patterns) this.watched = new RegExp(`^(?:${patterns.join("|")})$`);
  }

  watches(name: string): boolean {
    return this.watched?.test(name) ?? false;
  }

  /**
   * The answer to a question, or undefined to leave the host's text alone. The same `identity` gets the
   * same answer with no process, even after a failure, so that the cached prefix holds.
   */
  async ask<K extends Kind>(
    host: Host,
    kind: K,
    identity: string,
    question: () => Question<K> | Promise<Question<K>>,
  ): Promise<Answer<K> | undefined> {
    const key = `${kind}\n${identity}`;
    const isSettled = (): boolean => this.answers.has(key) || this.process.isDown || host.signal.aborted;
    const event = isSettled() ? undefined : { kind, ...(await question()) };
    if (event && !isSettled() && !this.queue.some((queued) => queued.key === key)) {
      this.queue.push({ key, event });
    }
    while (!isSettled()) {
      // One process at a time: what arrives meanwhile makes the next batch.
      this.running ??= this.flush(host).finally(() => (this.running = undefined));
      await this.running;
    }
    return this.answers.get(key) as Answer<K> | undefined;
  }

  private async flush(host: Host): Promise<void> {
    try {
      // These calls also give the rest of a burst time to join the queue.
      const [isOff, session] = await Promise.all([host.isOff(), this.session ?? host.session()]);
      this.session = session;
      this.process.isDown ||= isOff;
      if (isOff) return;
      const batch = [...this.queue];
      const events = batch.map(({ event }) => event);
      const reply = parse(await host.run(JSON.stringify({ version: VERSION, session, events })));
      batch.forEach(({ key }, at) => this.answers.set(key, reply.answers[at]));
      this.queue.splice(0, batch.length);
      for (const line of reply.debug.filter((line) => !this.process.logged.has(line))) {
        this.process.logged.add(line);
        host.debug(line);
      }
    } catch (error) {
      // An interrupted turn is no fault of the binary: the next hook sends the batch again.
      if (host.signal.aborted || this.process.isDown) return;
      this.process.isDown = true;
      host.tell(`standing down, so requests go out as stock. ${explain(error)}`);
    }
  }
}

class BadReply extends Error {}

function parse({ exitCode, stdout, stderr }: ProcessRunResult): Reply {
  if (exitCode !== 0) throw new BadReply(stderr.trim() || `The binary exited with ${String(exitCode)}.`);
  const reply = JSON.parse(stdout) as Partial<Reply>;
  if (reply.version !== VERSION || !reply.answers || !reply.debug) {
    throw new BadReply(`The binary is not version ${VERSION}; run \`trimtab setup\`.`);
  }
  return reply as Reply;
}

function explain(error: unknown): string {
  const cause = (error instanceof Error ? error.message : String(error)).replace(/\s+/g, " ").slice(0, 400);
  if (error instanceof BadReply) return cause;
  return `No answer from the binary (${cause}). Get it with \`cargo install --path .\` in a clone of trimtab, then run \`trimtab setup\`.`;
}
