// Carries calls to the binary. Starting a process costs the host far more than a call does, so where
// it can hold one open, a single process serves a whole turn.
import type { Child, ChildPiece, ProcessRunResult, Timer } from "claude-code";

/** A hanging binary delays the first request by this much, once. */
export const TIMEOUT_MS = 3000;

/** How an organisation's guard refuses to let a text that names a settings file reach a process. */
const GUARD_REFUSAL = "not for plugins outside policy";

/** The host's calls on processes, each for `trimtab hook`. */
export type Processes = {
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

  async exchange(processes: Processes, call: string): Promise<Output> {
    // A conversation that has just ended may still be waiting for its answer.
    if (!this.canHold || this.isBusy) return processes.run(call);
    this.isBusy = true;
    try {
      return await this.exchangeWithChild(processes, call);
    } catch (error) {
      await this.closeChild(processes);
      if (error instanceof Timeout) throw error;
      // The host is old, the call too long, or the child gone. A process of its own settles which.
      this.canHold = !(error instanceof TypeError);
      return await processes.run(call);
    } finally {
      this.isBusy = false;
    }
  }

  /** No process stays while the user is away, where it could stand in the way of an upgrade. */
  async rest(processes: Processes): Promise<void> {
    if (!this.isBusy) await this.closeChild(processes);
  }

  private async exchangeWithChild(processes: Processes, call: string): Promise<Output> {
    this.child ??= await processes.open();
    const { child } = this;
    let timer: Timer | undefined;
    const timeout = new Promise<never>((_, reject) => {
      timer = processes.after(TIMEOUT_MS, () => reject(new Timeout(`timed out after ${TIMEOUT_MS} ms`)));
    });
    try {
      const exchanged = Promise.all([readLine(processes, child), processes.send(child, `${call}\n`)]);
      const [stdout] = await Promise.race([exchanged, timeout]);
      return { exitCode: 0, stdout, stderr: "" };
    } finally {
      timer?.cancel();
    }
  }

  private async closeChild(processes: Processes): Promise<void> {
    const { child } = this;
    this.child = undefined;
    // A child that has exited is closed already.
    if (child) await processes.close(child).catch(() => undefined);
  }
}

async function readLine(processes: Processes, child: Child): Promise<string> {
  let line = "";
  while (!line.endsWith("\n")) {
    const piece = await processes.read(child);
    if ("exit" in piece) throw new Error("The binary has exited.");
    if ("text" in piece && piece.stream === "stdout") line += piece.text;
  }
  return line;
}
