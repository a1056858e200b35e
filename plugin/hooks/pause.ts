// Looks at the cache while the conversation waits. The binary says what to show, to send, and when to look again.
import type { Timer } from "claude-code";
import type { Answer } from "./exchange";
import type { Step } from "./protocol";

/** The host's calls for one look. */
export type Look = {
  ask: () => Promise<Answer<"cache"> | undefined>;
  ping: (prompt: string) => Promise<void>;
  redraw: () => void;
  after: (ms: number, act: () => void) => Timer;
};

export class Pause {
  line: string | undefined;
  /** The main conversation's last request, once it is answered. Only keep-warm notes it. */
  step: Step | undefined;
  private timer: Timer | undefined;
  private lookCount = 0;
  private isPinging = false;

  /** Also voids an answer that is still on its way. */
  stop(): void {
    this.lookCount += 1;
    this.timer?.cancel();
  }

  show(line: string | undefined, look: Pick<Look, "redraw">): void {
    if (line === this.line) return;
    this.line = line;
    look.redraw();
  }

  /** Nothing waits for this, and a failure only ends the looks of this pause. */
  watch(look: Look): void {
    // Until its ping is recorded the binary would ask for another. A look follows each ping anyway.
    if (!this.isPinging) this.lookOnce(look).catch(() => undefined);
  }

  private async lookOnce(look: Look): Promise<void> {
    this.stop();
    const { lookCount } = this;
    const answer = await look.ask();
    if (lookCount !== this.lookCount) return;
    this.show(answer?.line ?? undefined, look);
    if (answer?.waitMs != null) this.timer = look.after(answer.waitMs, () => this.watch(look));
    if (!answer?.ping) return;
    this.isPinging = true;
    // If a ping cannot be recorded, the flag stays and no other follows.
    await look.ping(answer.ping);
    this.isPinging = false;
    this.watch(look);
  }
}
