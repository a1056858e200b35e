// Carries calls to the binary. Starting a process costs the host far more than a call does, so where
// it can hold one open, a single process serves a whole turn.
import type { Child, ChildPiece, ProcessRunResult, Timer } from "claude-code";

/** A hanging binary delays the first request by this much, once. */
export const TIMEOUT_MS = 3000;

/** How an organisation's guard refuses to let a text that names a settings file reach a process. */
const GUARD_REFUSAL = "not for plugins outside policy";

/** The host's calls on processes, each for `trimtab hook`. */
type Processes = {
  run: (stdin: string) => Promise<ProcessRunResult>;
  open: () => Promise<Child>;
  send: (child: Child, text: string) => Promise<void>;
  read: (child: Child) => Promise<ChildPiece>;
  close: (child: Child) => Promise<void>;
  after: (ms: number, act: () => void) => Timer;
};

export type Output = Pick<ProcessRunResult, "exitCode" | "stdout" | "stderr">;

class Timeout extends Error {}

export function isGuardRefusal(error: unknown): boolean {
  return String(error).includes(GUARD_REFUSAL);
}

export class Channel {
  private child: Child | undefined;
  private canHold = true;
  private isBusy = false;

  constructor(private readonly processes: Processes) {}

  async exchange(call: string): Promise<Output> {
    // A conversation that has just ended may still be waiting for its answer.
    if (!this.canHold || this.isBusy) return this.processes.run(call);
    this.isBusy = true;
    try {
      return await this.exchangeWithChild(call);
    } catch (error) {
      await this.closeChild();
      if (error instanceof Timeout) throw error;
      // The host is old, the call too long, or the child gone. A process of its own settles which.
      this.canHold = !(error instanceof TypeError);
      return await this.processes.run(call);
    } finally {
      this.isBusy = false;
    }
  }

  async rest(): Promise<void> {
    if (!this.isBusy) await this.closeChild();
  }

  private async exchangeWithChild(call: string): Promise<Output> {
    this.child ??= await this.processes.open();
    const { child } = this;
    let timer: Timer | undefined;
    const timeout = new Promise<never>((_, reject) => {
      timer = this.processes.after(TIMEOUT_MS, () => reject(new Timeout(`timed out after ${TIMEOUT_MS} ms`)));
    });
    try {
      const exchanged = Promise.all([this.readLine(child), this.processes.send(child, `${call}\n`)]);
      const [stdout] = await Promise.race([exchanged, timeout]);
      return { exitCode: 0, stdout, stderr: "" };
    } finally {
      timer?.cancel();
    }
  }

  private async readLine(child: Child): Promise<string> {
    let line = "";
    while (!line.endsWith("\n")) {
      const piece = await this.processes.read(child);
      if ("exit" in piece) throw new Error("The binary has exited.");
      if ("text" in piece && piece.stream === "stdout") line += piece.text;
    }
    return line;
  }

  private async closeChild(): Promise<void> {
    const { child } = this;
    this.child = undefined;
    // A child that has exited is closed already.
    if (child) await this.processes.close(child).catch(() => undefined);
  }
}
