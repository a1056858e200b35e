// @ts-nocheck: tests carry no types, and the host would otherwise check them.
import { expect, test } from "claude-code/testing";
import { start, world } from "./world";

const message = (role, text) => ({ role, text, toolUses: [] });
const MESSAGES = [message("user", "first"), message("assistant", "old")];

function compacting(on, result = { messages: [message("user", "summary")] }) {
  const seen = world(on);
  seen.instructions = [];
  on("session.compact", (_, e) => {
    seen.instructions.push(e.instructions);
    return result;
  });
  return seen;
}

async function storeSummary($) {
  const summary = { type: "user", role: "user", content: [{ type: "text", text: "summary" }] };
  const row = await $.session.append({ door: "compaction", uuid: "1", origin: { kind: "engine" }, message: summary });
  return row.message.content.map(({ text }) => text);
}

test("a compaction gets our instructions, and its summary row the handoff once", async ($, on) => {
  const seen = compacting(on);
  await start($);
  const result = await $.session.compact({ trigger: "manual", instructions: "briefly", messages: MESSAGES });
  expect(seen.instructions).toEqual(["ours, then briefly"]);
  expect(result.messages.map(({ text }) => text)).toEqual(["summary"]);
  expect(await storeSummary($)).toEqual(["summary", "facts for summary"]);
  expect(await storeSummary($)).toEqual(["summary"]);
  expect(seen.told).toEqual(["saved"]);
});

test("a subagent's compaction is left alone, and one made ahead of time saves nothing", async ($, on) => {
  const seen = compacting(on);
  await start($);
  await $.session.compact({ trigger: "auto", agentId: "a", messages: MESSAGES });
  await $.session.compact({ trigger: "precompute", messages: MESSAGES });
  expect(seen.instructions).toEqual([undefined, "ours, then "]);
  expect(await storeSummary($)).toEqual(["summary"]);
  expect(seen.told).toEqual([]);
});

test("a compaction that a hook stops saves nothing", async ($, on) => {
  const seen = compacting(on, { skip: "not now" });
  await start($);
  expect((await $.session.compact({ trigger: "auto", messages: MESSAGES })).skip).toBe("not now");
  expect(seen.told).toEqual([]);
});

test("command.run saves a handoff without compacting", async ($, on) => {
  const seen = world(on);
  on("model.fork", (_, e) => ({ value: { isAnswered: true, text: `did ${e.prompt}`, usage: {} } }));
  await start($);
  expect((await $.command.run({ command: "trimtab:handoff", args: "now" })).text).toBe("saved");
  expect(seen.calls.at(-1).events[0]).toMatchObject({ notes: "did write now", isCompacting: false });
});
