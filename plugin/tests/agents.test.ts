// @ts-nocheck: tests carry no types, and the host would otherwise check them.
import { expect, test } from "claude-code/testing";
import { ENGINE, offer, start, world } from "./world";

test("agent.offer hides what the binary names", async ($, on) => {
  world(on);
  await start($);
  expect(await offer($, "Plan", "built-in")).toEqual({ isOffered: false });
  expect(await offer($, "Explore", "built-in")).toEqual({ isOffered: true });
});

test("without the binary, only our role agents are hidden", async ($, on) => {
  world(on, { fail: () => ({ deny: "gone" }) });
  await start($);
  expect(await offer($, "trimtab:edit", "plugin")).toEqual({ isOffered: false });
  expect(await offer($, "Plan", "built-in")).toEqual({ isOffered: true });
});

test("agent.spawn starts the type that the binary names", async ($, on) => {
  world(on);
  on("agent.spawn", (_, e) => ({ model: e.subagentType }));
  await start($);
  const spawn = { tool_use_id: "t", prompt: "p", description: "d", provider: ENGINE, parentModel: "opus" };
  const typeFor = async (subagentType) =>
    (await $.agent.spawn({ ...spawn, subagentType, background: false, fork: false })).model;
  expect([await typeFor("general-purpose"), await typeFor("mine")]).toEqual(["trimtab:edit", "mine"]);
});

test("agent.spawn and session.append add the notes once, and never to a fork", async ($, on) => {
  world(on);
  on("agent.spawn", (_, e) => ({ model: "haiku", agentId: e.description }));
  const spawn = {
    tool_use_id: "t",
    prompt: "p",
    subagentType: "x",
    provider: ENGINE,
    parentModel: "opus",
    background: false,
  };
  const append = async (agentId, uuid) => {
    const message = { type: "user", role: "user", content: [{ type: "text", text: "task" }] };
    const row = await $.session.append({ door: "prompt", agentId, uuid, origin: { kind: "coordinator" }, message });
    return row.message.content[0].text;
  };
  await start($);
  await $.agent.spawn({ ...spawn, description: "fresh", fork: false });
  await $.agent.spawn({ ...spawn, description: "forked", fork: true });
  expect(await append("fresh", "1")).toBe("task\n\n<notes for haiku>");
  expect(await append("fresh", "2")).toBe("task");
  expect(await append("forked", "3")).toBe("task");
});
