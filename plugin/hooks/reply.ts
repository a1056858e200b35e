// Reads what the binary printed, and says what kind of failure it was when that is no reply.
import type { Output } from "./channel";
import type { FailureKind, HookFailure, HookReply } from "./protocol";
import { VERSION } from "./version";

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
      `No answer from the binary (${cause}). Install it again, from its npm tarballs or with \`cargo install --path .\` in a clone, then run \`trimtab setup\`.`,
    );
  }
}

export function parseReply({ exitCode, stdout, stderr }: Output): HookReply {
  if (exitCode !== 0) throw new Failure(failureKind(stdout), stderr.trim() || `The binary exited with ${exitCode}.`);
  const reply = JSON.parse(stdout) as Partial<HookReply>;
  if (reply.version !== VERSION || !reply.answers || !reply.deferred || !reply.debug || !reply.notices) {
    throw new Failure("version", `The binary is not version ${VERSION}; run \`trimtab setup\`.`);
  }
  return reply as HookReply;
}

/** A binary that crashed has printed no kind. */
function failureKind(stdout: string): FailureKind {
  try {
    return (JSON.parse(stdout) as Partial<HookFailure>).failure ?? "no_answer";
  } catch {
    return "no_answer";
  }
}
