// What crosses the pipe to `trimtab hook`. `src/trim/event.rs` is the other side.
import type { PromptComposeSection } from "claude-code";

export const VERSION = "0.1.0";

export type Session = { id: string; startedAt: number; hasHistory: boolean };

/** Each kind of event, with what the bridge sends and what it gets back. */
export type Exchanges = {
  open: [object, { watch: string[]; hiddenAgents: string[]; shownAgents: string[]; defaultAgent: string | null }];
  compose: [
    { model: string; traits: readonly string[]; sections: readonly PromptComposeSection[] },
    { sections: PromptComposeSection[] },
  ];
  tool: [
    { name: string; description: string; isDeferred: boolean; pool: string[] },
    { description: string; isDeferred: boolean },
  ];
  attachment: [
    { name: string; text: string; isSubagent: boolean; pool: string[]; foreign: string[] },
    { text: string | null },
  ];
  pool: [{ pool: string[] }, { hidden: string[] }];
  task: [{ model: string }, { notes: string | null }];
  fork: [{ instructions: string }, { prompt: string }];
  handoff: [
    { notes: string; messages: object[]; isCompacting: boolean; hostVersion: string },
    { first: number | null; text: string; tail: number; keepsRows: boolean; notice: string },
  ];
};

export type Kind = keyof Exchanges;
export type Question<K extends Kind> = Exchanges[K][0];
export type Answer<K extends Kind> = Exchanges[K][1];

export type Reply = { version: string; answers: unknown[]; debug: string[]; notices: string[] };
