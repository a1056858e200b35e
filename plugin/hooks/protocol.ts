// What crosses the pipe to `trimtab hook`. `src/engine/protocol.rs` is the other side.
import type { PromptComposeSection } from "claude-code";

export const VERSION = "0.2.0";

export type Session = { id: string; startedAt: number; hasHistory: boolean };
export type ToolCall = { tool: string; input: unknown; hasSucceeded: boolean };
export type FailureKind = "config" | "version" | "record" | "no_answer" | "other";

/** Each kind of event, with what the bridge sends and what it gets back. */
export type Exchanges = {
  open: [object, { watchedNames: string[]; watchedPrefixes: string[] }];
  compose: [
    { model: string; traits: readonly string[]; sections: readonly PromptComposeSection[] },
    { sections: PromptComposeSection[] },
  ];
  tool: [
    { name: string; description: string; isDeferred: boolean; pool: string[] },
    { description: string; isDeferred: boolean },
  ];
  pool: [{ pool: string[] }, { hidden: string[] }];
  attachment: [
    { name: string; text: string; isSubagent: boolean; isStoredUnseen: boolean; pool: string[]; foreign: string[] },
    { text: string | null; isOnRequest: boolean },
  ];
  agent: [{ name: string; source: string; isForSubagent: boolean }, { isOffered: boolean }];
  spawn: [{ requested: string; foreign: string[] }, { substitute: string | null }];
  task: [{ model: string }, { notes: string | null }];
  prompt: [{ text: string; origin: string; isMeta: boolean; command: { name: string; args: string } | null }, null];
  compact: [{ instructions: string }, { instructions: string }];
  fork: [{ instructions: string }, { prompt: string }];
  handoff: [
    { notes: string; isCompacting: boolean; texts: string[]; calls: ToolCall[] },
    { addition: string | null; notice: string },
  ];
};

export type Kind = keyof Exchanges;
export type Question<K extends Kind> = Exchanges[K][0];
export type Answer<K extends Kind> = Exchanges[K][1];

export type Reply = { version: string; answers: unknown[]; debug: string[]; notices: string[]; unsavedRecord: unknown };
