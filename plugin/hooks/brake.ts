// Holds each request once the allowance is spent, until the user answers. The binary words the question
// and judges the answer.
import type { Child, EngineInterface, On } from "claude-code";
import { command } from "./command";
import { type Conversation, current, perConversation, type Question } from "./conversation";

/** The terminal, Remote Control and Slack. */
const TYPING_ORIGINS = /^(composer|bridge|slack-ping)$/;

/** A look at the figures is no reason to take up what was stopped. */
const LOOKING_COMMANDS = ["context", "cost", "help", "status", "tasks", "trimtab", "usage"];

/** One question, for which any number of loops wait. */
type Hold = { child: Promise<Child | undefined>; ended: Promise<void> };

class Brake {
  /** What the conversation and each subagent had cost when the user last typed or answered. */
  baseUsd: number | undefined;
  agentsBaseUsd = new Map<string, number>();
  /** Those that have made a request since. */
  agentIds = new Set<string>();
  /** Undefined until the binary has named another than it did at the start. */
  allowanceUsd: number | null | undefined;
  wakeUps = 0;
  hasGoneOn = false;
  stopText: string | undefined;
  hold: Hold | undefined;
  /** Asked for as each reply ends, so that the next request need not wait for it. */
  costUsd: Promise<number | undefined> | undefined;
}

const brakeOf = perConversation(() => new Brake());

function allowanceOf(conversation: Conversation): number | null {
  const { allowanceUsd } = brakeOf(conversation);
  return allowanceUsd === undefined ? (conversation.opened?.allowanceUsd ?? null) : allowanceUsd;
}

/** Whether no request may go out. Without the binary nothing is held, but a stop stands. */
export function isBraked(conversation: Conversation, costUsd: number | undefined): boolean {
  const { baseUsd, stopText } = brakeOf(conversation);
  const allowanceUsd = allowanceOf(conversation);
  if (stopText !== undefined) return true;
  if (conversation.isDown || allowanceUsd === null || baseUsd === undefined) return false;
  return (costUsd ?? 0) - baseUsd >= allowanceUsd;
}

function readCost(conversation: Conversation): Promise<number | undefined> {
  const usage = conversation.host.usage().catch(() => undefined);
  const costUsd = usage.then((found) => found?.cost?.usd);
  brakeOf(conversation).costUsd = costUsd;
  return costUsd;
}

async function renewAllowance($: EngineInterface, brake: Brake): Promise<void> {
  const [usage, agents] = await Promise.all([$.session.usage(), $.agent.list()]);
  brake.baseUsd = usage.cost?.usd ?? 0;
  brake.agentsBaseUsd = new Map(agents.map(({ id, cost }) => [id, cost?.usd ?? 0]));
  brake.agentIds.clear();
  brake.wakeUps = 0;
  brake.stopText = undefined;
}

async function noteTyping($: EngineInterface): Promise<void> {
  if (!current.conversation) return;
  const brake = brakeOf(current.conversation);
  await renewAllowance($, brake);
  brake.hasGoneOn = false;
}

async function spendingOf($: EngineInterface, conversation: Conversation): Promise<Question<"brake">> {
  const brake = brakeOf(conversation);
  const [usage, agents] = await Promise.all([$.session.usage(), $.agent.list()]);
  const subagents = agents.map(({ id, description, model, cost }) => {
    return { description, model: model ?? null, spentUsd: (cost?.usd ?? 0) - (brake.agentsBaseUsd.get(id) ?? 0) };
  });
  return {
    spentUsd: (usage.cost?.usd ?? 0) - (brake.baseUsd ?? 0),
    allowanceUsd: allowanceOf(conversation) ?? 0,
    subagents: subagents.filter(({ spentUsd }) => spentUsd > 0),
    otherAgents: [...brake.agentIds].filter((id) => !agents.some((agent) => agent.id === id && agent.cost)).length,
    wakeUps: brake.wakeUps,
    hasGoneOn: brake.hasGoneOn,
    limits: usage.rateLimits,
  };
}

async function askUser($: EngineInterface, conversation: Conversation, signal: AbortSignal): Promise<void> {
  const { host } = conversation;
  const brake = brakeOf(conversation);
  const spending = await spendingOf($, conversation);
  // An organisation's guard can refuse the call for a word in a subagent's description.
  const unnamed = { ...spending, subagents: [], otherAgents: brake.agentIds.size };
  const answer = (await conversation.askAnew("brake", spending)) ?? (await conversation.askAnew("brake", unnamed));
  if (!answer) return renewAllowance($, brake);
  brake.allowanceUsd = answer.allowanceUsd;
  const { question } = answer;
  if (!question) return;

  const shownAt = await host.now();
  const outcome = await host
    .ask(question.text, { header: question.header, options: [question.stop, question.goOn] })
    .then(
      (reply) => ({ reply, error: null }),
      (error: unknown) => ({ reply: null, error: String(error) }),
    );
  // The question went with the loop that asked it, so another loop asks again.
  if (signal.aborted && outcome.reply === null) return;
  const verdict = await conversation.askAnew("verdict", { ...outcome, waitedMs: (await host.now()) - shownAt });
  if (verdict?.notice) await host.tell(verdict.notice);
  const unjudged = outcome.reply === null || outcome.reply === question.goOn ? null : question.stopText;
  brake.stopText = (verdict ? verdict.stopText : unjudged) ?? undefined;
  if (brake.stopText !== undefined) return;
  await renewAllowance($, brake);
  brake.hasGoneOn = true;
}

/** Asks, and keeps a process open meanwhile that prints nothing. */
function beginHold($: EngineInterface, conversation: Conversation, signal: AbortSignal): Hold {
  const opening = $.process.open({ argv: [...command, "--lines"], cwd: "/" });
  const child = opening.then(({ token }) => token).catch(() => undefined);
  const ended = askUser($, conversation, signal).finally(async () => {
    brakeOf(conversation).hold = undefined;
    const token = await child;
    if (token) await $.process.close({ token }).catch(() => undefined);
  });
  return { child, ended };
}

/** The host gives up on a hook that waits for anything but a call of its own, so each loop reads from that process. */
async function waitOut($: EngineInterface, { child, ended }: Hold): Promise<void> {
  const token = await child;
  if (token) await $.process.read({ token }).catch(() => undefined);
  await ended.catch(() => undefined);
}

/** Returns once the request may go out, or with the text that is to stand in place of its reply. */
async function passBrake(
  $: EngineInterface,
  conversation: Conversation,
  signal: AbortSignal,
): Promise<string | undefined> {
  const brake = brakeOf(conversation);
  while (!signal.aborted && conversation === current.conversation) {
    const costUsd = await (brake.costUsd ?? readCost(conversation));
    brake.baseUsd ??= costUsd;
    if (!isBraked(conversation, costUsd)) return undefined;
    if (brake.stopText !== undefined) return brake.stopText;
    if (brake.hold) {
      await waitOut($, brake.hold);
    } else {
      brake.hold = beginHold($, conversation, signal);
      await brake.hold.ended;
    }
  }
  return undefined;
}

/** The host takes a second hook on an event only with a matcher, so each has one. */
export function hookBrake(on: On): void {
  on("turn.step", { turnId: /./ }, async function* ($, e, next) {
    const { conversation } = current;
    if (!conversation) return yield* next(e);
    const text = await passBrake($, conversation, next.signal).catch(() => undefined);
    if (text === undefined) {
      if (e.agentId) brakeOf(conversation).agentIds.add(e.agentId);
      const result = yield* next(e);
      readCost(conversation);
      return result;
    }
    yield { kind: "text", index: 0, text };
    yield { kind: "stop", stopReason: "end_turn", usage: null };
    return { turnId: e.turnId, index: e.index, answer: text, toolUses: [], stopReason: "end_turn", usage: null };
  });

  on("prompt.submit", { origin: { kind: TYPING_ORIGINS } }, async ($, e, next) => {
    if (!e.isMeta) await noteTyping($);
    return next(e);
  });

  // A command that runs in a subagent submits no prompt.
  on("command.run", { origin: { kind: TYPING_ORIGINS } }, async ($, e, next) => {
    if (!LOOKING_COMMANDS.includes(e.command)) await noteTyping($);
    return next(e);
  });

  on("prompt.submit", { origin: { kind: "scheduled-trigger" } }, (_, e, next) => {
    const { conversation } = current;
    if (!conversation) return next(e);
    const brake = brakeOf(conversation);
    if (brake.stopText !== undefined) return { drop: "trimtab's brake is on until you type." };
    brake.wakeUps += 1;
    return next(e);
  });
}
