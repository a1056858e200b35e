// @ts-nocheck: tests carry no types, and the host would otherwise check them.
import { expect, test } from "claude-code/testing";
import { world } from "./world";

const message = (role, text) => ({ role, text, toolUses: [] });
const MESSAGES = [message("user", "first"), message("assistant", "old"), message("assistant", "new")];

function compacting(on, reply) {
  const seen = world(on);
  on("model.fork", (_, e) => reply(e.prompt));
  on("session.compact", () => ({ messages: [message("user", "summary")] }));
  return seen;
}

const answering = (prompt) => ({ value: { isAnswered: true, text: `did ${prompt}`, usage: {} } });
const texts = ({ messages }) => messages.map(({ text }) => text);

test("session.compact answers with the first message, the handoff and the tail", async ($, on) => {
  const seen = compacting(on, answering);
  const result = await $.session.compact({ trigger: "manual", instructions: "briefly", messages: MESSAGES });
  expect(texts(result)).toEqual(["first", "did write briefly", "new"]);
  expect(seen.told).toEqual(["saved"]);
});

test("session.compact leaves a subagent to the host, and precomputes nothing", async ($, on) => {
  compacting(on, answering);
  expect(texts(await $.session.compact({ trigger: "auto", agentId: "a", messages: MESSAGES }))).toEqual(["summary"]);
  expect((await $.session.compact({ trigger: "precompute", messages: MESSAGES })).skip).toBeDefined();
});

test("session.compact falls back when the fork is refused", async ($, on) => {
  compacting(on, () => ({ deny: "no" }));
  expect(texts(await $.session.compact({ trigger: "auto", messages: MESSAGES }))).toEqual(["summary"]);
});

test("command.run saves a handoff without compacting", async ($, on) => {
  const seen = compacting(on, answering);
  expect((await $.command.run({ command: "trimtab:handoff", args: "now" })).text).toBe("saved");
  expect(seen.calls.at(-1).events[0]).toMatchObject({ notes: "did write now", isCompacting: false });
});
