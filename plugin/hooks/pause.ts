// Looks at the cache while the conversation waits. The binary says what to show, to send, and when to look again.
import type { EngineInterface, On, Timer, TurnStepInput } from "claude-code";
import { runningAgents } from "./agents";
import { isBraked } from "./brake";
import { type Conversation, current, perConversation, type Question, watching } from "./conversation";
import type { PingRequest, Step } from "./protocol";
import { reportOf } from "./reports";

/** No event tells of a rewind, so a line that is shown is checked this often. */
const RECHECK_MS = 2000;

class Pause {
  line: string | undefined;
  /** The main conversation's last request, once it is answered. Only keep-warm notes it. */
  step: Step | undefined;
  /** That of the last request, which a ping has to repeat. */
  effort: TurnStepInput["effort"];
  hasReply = false;
  isPinging = false;
  /** Null if the readings do not tell, and undefined until the binary wants it. */
  usdPerWeeklyPercent: number | null | undefined;
  timer: Timer | undefined;
  recheck: Timer | undefined;
  lookCount = 0;

  /** Also voids an answer that is still on its way. */
  stop(): void {
    this.lookCount += 1;
    this.timer?.cancel();
    this.recheck?.cancel();
  }
}

const pauseOf = perConversation(() => new Pause());

export async function cacheQuestion(conversation: Conversation): Promise<Question<"cache">> {
  const { host } = conversation;
  const [now, model, usage] = await Promise.all([host.now(), host.model(), host.usage()]);
  const { step, usdPerWeeklyPercent } = pauseOf(conversation);
  return {
    now,
    model,
    limits: usage.rateLimits,
    cache: usage.promptCache ?? null,
    contextTokens: usage.context.tokens ?? null,
    costUsd: usage.cost?.usd ?? null,
    step: step ?? null,
    isBraked: isBraked(conversation, usage.cost?.usd),
    usdPerWeeklyPercent: usdPerWeeklyPercent ?? null,
  };
}

/** The prefix is gone, and with it all that was known of the cache. */
export function endPause(conversation: Conversation): void {
  pauseOf(conversation).stop();
  pauseOf(conversation).step = undefined;
  show(conversation, undefined);
}

function show(conversation: Conversation, line: string | undefined): void {
  const pause = pauseOf(conversation);
  if (line === pause.line) return;
  pause.line = line;
  conversation.host.redraw();
}

/** Without a terminal only keep-warm has a use for it. */
function beginPause($: EngineInterface, conversation: Conversation): void {
  if (!conversation.watches(conversation.host.isInteractive ? "cache" : "step")) return;
  show(conversation, undefined);
  pauseOf(conversation).usdPerWeeklyPercent = undefined;
  watch($, conversation);
}

/** Nothing waits for this, and a failure only ends the looks of this pause. */
function watch($: EngineInterface, conversation: Conversation): void {
  // Until its ping is recorded the binary would ask for another. A look follows each ping anyway.
  if (!pauseOf(conversation).isPinging) look($, conversation).catch(() => undefined);
}

async function look($: EngineInterface, conversation: Conversation): Promise<void> {
  const pause = pauseOf(conversation);
  pause.stop();
  const { lookCount } = pause;
  const question = await cacheQuestion(conversation);
  if (!question.cache || conversation !== current.conversation) return;
  const answer = await conversation.askAnew("cache", question);
  await conversation.host.channel.rest();
  if (lookCount !== pause.lookCount) return;
  if (answer?.wantsWeeklyRate && pause.usdPerWeeklyPercent === undefined) {
    pause.usdPerWeeklyPercent = Number(await reportOf(conversation, "--weekly-rate", question)) || null;
    return lookCount === pause.lookCount ? watch($, conversation) : undefined;
  }
  show(conversation, answer?.line ?? undefined);
  if (answer?.line) watchForChange($, conversation, question);
  if (answer?.waitMs != null) pause.timer = $.clock.after(answer.waitMs, () => watch($, conversation));
  if (!answer?.ping) return;
  pause.isPinging = true;
  // If a ping cannot be recorded, the flag stays and no other follows.
  await ping($, conversation, answer.ping);
  pause.isPinging = false;
  watch($, conversation);
}

/** It asks only the host, so it starts no process until the size or the model has changed. */
function watchForChange($: EngineInterface, conversation: Conversation, shown: Question<"cache">): void {
  const pause = pauseOf(conversation);
  const { lookCount } = pause;
  const check = async (): Promise<void> => {
    const { contextTokens, model } = await cacheQuestion(conversation);
    if (lookCount !== pause.lookCount) return;
    if (contextTokens === shown.contextTokens && model === shown.model) watchForChange($, conversation, shown);
    else watch($, conversation);
  };
  pause.recheck = $.clock.after(RECHECK_MS, () => void check().catch(() => undefined));
}

async function ping($: EngineInterface, conversation: Conversation, { prompt, timeoutMs }: PingRequest): Promise<void> {
  const { effort: lastEffort } = pauseOf(conversation);
  const effort = typeof lastEffort === "string" ? lastEffort : undefined;
  const [sentAt, model] = await Promise.all([$.clock.now(), $.session.model()]);
  const request = { from: {}, prompt, effort, maxTokens: 1, timeoutMs };
  const reply = await $.model.complete(request).catch(() => undefined);
  await conversation.askAnew("ping", { sentAt, model, usage: reply?.usage });
}

/** A subagent's turn is worth a process only on a subscription. */
async function noteLimits(isMain: boolean): Promise<void> {
  const conversation = watching("reading");
  if (!conversation) return;
  const [now, { rateLimits }] = await Promise.all([conversation.host.now(), conversation.host.usage()]);
  if (isMain || rateLimits.length > 0) conversation.enqueue("reading", { now, limits: rateLimits });
}

export function hookPauses(on: On): void {
  on("turn.complete", async ($, e, next) => {
    const { conversation } = current;
    runningAgents.delete(e.agentId);
    await noteLimits(!e.agentId).catch(() => undefined);
    await conversation?.rest();
    if (conversation && !e.agentId) beginPause($, conversation);
    return next(e);
  });

  on("ui.render", { component: "AbovePrompt", props: { isWorking: false, hasSurvey: false } }, (_, e, next) => {
    const line = current.conversation && pauseOf(current.conversation).line;
    return line ? { type: "Text", props: { dimColor: true }, children: [line] } : next(e);
  });
}

/** Every piece of every reply passes through the first hook, so only keep-warm adds these. */
export function hookSteps(on: On): void {
  on("turn.step", async function* ($, e, next) {
    const { conversation } = current;
    if (!conversation || e.agentId) return yield* next(e);
    const pause = pauseOf(conversation);
    pause.stop();
    pause.step = undefined;
    const result = yield* next(e);
    if (!result.usage) return result;
    const isFirst = !pause.hasReply && !(await conversation.isResumed());
    const hasCalls = result.toolUses.length > 0;
    pause.step = { model: e.model, isFirst, hasCalls, cacheRead: result.usage.cache_read_input_tokens, commands: [] };
    pause.effort = e.effort;
    pause.hasReply = true;
    beginPause($, conversation);
    return result;
  });

  on("command.run", (_, e, next) => {
    if (current.conversation) pauseOf(current.conversation).step?.commands.push(e.command);
    return next(e);
  });
}
