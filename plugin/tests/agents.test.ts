// @ts-nocheck: tests carry no types, and the host would otherwise check them.
import { expect, test } from "claude-code/testing";
import { ENGINE, offer, world } from "./world";

test("agent.offer hides what the binary names", async ($, on) => {
  world(on);
  expect(await offer($, "Plan", "built-in")).toEqual({ isOffered: false });
  expect(await offer($, "Explore", "built-in")).toEqual({ isOffered: true });
});

test("without the binary, only our role agents are hidden", async ($, on) => {
  world(on, { fail: () => ({ deny: "gone" }) });
  expect(await offer($, "trimtab:edit", "plugin")).toEqual({ isOffered: false });
  expect(await offer($, "Plan", "built-in")).toEqual({ isOffered: true });
});

test("tool.call gives an untyped spawn the default agent", async ($, on) => {
  world(on);
  const types = [];
  on("tool.call", (_, e) => {
    types.push(e.subagent_type);
    return { result: {} };
  });
  await $.tool.call({ tool: "Agent", description: "d", prompt: "p" });
  await $.tool.call({ tool: "Agent", description: "d", prompt: "p", subagent_type: "mine" });
  expect(types).toEqual(["trimtab:edit", "mine"]);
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
  await $.agent.spawn({ ...spawn, description: "fresh", fork: false });
  await $.agent.spawn({ ...spawn, description: "forked", fork: true });
  expect(await append("fresh", "1")).toBe("task\n\n<notes for haiku>");
  expect(await append("fresh", "2")).toBe("task");
  expect(await append("forked", "3")).toBe("task");
});
