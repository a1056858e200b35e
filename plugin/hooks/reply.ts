// Reads what the binary printed, and says what kind of failure it was when that is no reply.
import type { ProcessRunResult } from "claude-code";
import { type FailureKind, type Reply, VERSION } from "./protocol";

export class Failure extends Error {
  constructor(
    readonly kind: FailureKind,
    detail: string,
  ) {
    super(detail.replace(/\s+/g, " ").trim().slice(0, 600));
  }

  static from(error: unknown): Failure {
    if (error instanceof Failure) return error;
    const cause = (error instanceof Error ? error.message : String(error)).slice(0, 400);
    return new Failure(
      "no_answer",
      `No answer from the binary (${cause}). \`trimtab doctor\` says more; if that is gone too, install trimtab again.`,
    );
  }
}

export function parseReply({ exitCode, stdout, stderr }: ProcessRunResult): Reply {
  if (exitCode !== 0) throw new Failure(failureKind(stdout), stderr.trim() || `The binary exited with ${exitCode}.`);
  const reply = JSON.parse(stdout) as Partial<Reply>;
  if (reply.version !== VERSION || !reply.answers || !reply.debug || !reply.notices) {
    throw new Failure("version", `The binary is not version ${VERSION}; run \`trimtab setup\`.`);
  }
  return reply as Reply;
}

/** A binary that crashed has printed no kind. */
function failureKind(stdout: string): FailureKind {
  try {
    return (JSON.parse(stdout) as { failure?: FailureKind }).failure ?? "no_answer";
  } catch {
    return "no_answer";
  }
}
