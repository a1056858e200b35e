// Pairs each kind of event with what the bridge sends and what it gets back.
import type { Answers, Event } from "./protocol";

export type Kind = Event["kind"];
export type Question<K extends Kind> = Omit<Extract<Event, { kind: K }>, "kind">;
export type Answer<K extends Kind> = Answers[K];
