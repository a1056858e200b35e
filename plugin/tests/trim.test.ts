// @ts-nocheck: tests carry no types, and the host would otherwise check them.
import { expect, test } from "claude-code/testing";
import { attach, compose, describeTool, endTurn, offer, start, store, world } from "./world";

test("session.end makes the next event open a new conversation", async ($, on) => {
  const seen = world(on);
  await start($);
  await compose($);
  await $.session.end({ reason: "clear", sessionId: "first", resume: { id: "first" } });
  seen.id = "second";
  await compose($);
  const openings = seen.calls.filter(({ events }) => events[0].kind === "open");
  expect(openings.map(({ session }) => session.id)).toEqual(["first", "second"]);
});

test("turn.complete writes each debug line once", async ($, on) => {
  const seen = world(on);
  await start($);
  await compose($);
  await endTurn($);
  await describeTool($, "Bash");
  await endTurn($);
  expect(seen.debug).toEqual(["missed"]);
});

test("prompt.compose is answered, and the same prompt starts no second process", async ($, on) => {
  const seen = world(on);
  await start($);
  expect((await compose($)).sections[0].text).toBe("CALM");
  expect((await compose($)).sections[0].text).toBe("CALM");
  expect(seen.calls).toHaveLength(2);
});

test("tool.describe sends a burst as a batch, and only the watched tools", async ($, on) => {
  const seen = world(on);
  await start($);
  await compose($);
  const names = ["Bash", "mcp__sky__a", "mcp__sky__b", "mcp__sky__c", "Boat"];
  const answers = await Promise.all(names.map((name) => describeTool($, name)));
  expect(answers[0]).toEqual({ description: "FLIES", isDeferred: true });
  expect(answers[4]).toEqual({ description: "flies" });
  expect(seen.calls.slice(2).flatMap(({ events }) => events)).toHaveLength(4);
  expect(seen.calls.length).toBe(3);
});

test("an attachment is trimmed in its stored row alone, and an unknown type passes", async ($, on) => {
  const seen = world(on);
  const reminder = (text) => `<system-reminder>\n${text}\n</system-reminder>`;
  await start($);
  expect(await attach($, "skill_listing")).toEqual({ text: "list" });
  expect(await store($, "skill_listing", reminder("list"))).toBe(reminder("LIST"));
  expect(await store($, "weather", "list")).toBe("list");
  expect(seen.calls).toHaveLength(2);
  expect(seen.calls[1].events.at(-1).foreign).toEqual(["mine"]);
});

test("an attachment is left out whether it is asked about or stored first", async ($, on) => {
  world(on);
  await start($);
  expect(await attach($, "skill_listing", "noise")).toEqual({ text: null });
  const stored = await store($, "agent_listing_delta", "noise");
  expect(await attach($, "agent_listing_delta", stored)).toEqual({ text: null });
});

test("agent.offer notes the user's own agents", async ($, on) => {
  const seen = world(on);
  await start($);
  expect(await offer($, "Plan", "userSettings")).toEqual({ isOffered: true });
  await offer($, "Explore", "built-in");
  await attach($, "agent_listing_delta");
  expect(seen.calls.at(-1).events.at(-1).foreign).toEqual(["Plan"]);
});

test("a failure keeps earlier answers, passes new text, and is told once", async ($, on) => {
  const seen = world(on, { fail: (call) => (call > 2 ? { deny: "gone" } : undefined) });
  await start($);
  await compose($);
  expect(await describeTool($, "Bash")).toEqual({ description: "flies" });
  expect(await attach($, "skill_listing")).toEqual({ text: "list" });
  expect((await compose($)).sections[0].text).toBe("CALM");
  expect(seen.calls).toHaveLength(3);
  expect(seen.told).toHaveLength(1);
});

test("a tool that is named as deferred is deferred after a failure too", async ($, on) => {
  world(on, { reply: { deferred: ["Bash"], kept: {} }, fail: (call) => (call > 1 ? { deny: "gone" } : undefined) });
  await start($);
  expect(await describeTool($, "Bash")).toEqual({ description: "flies", isDeferred: true });
});

test("a binary of another version is not believed", async ($, on) => {
  const seen = world(on, { reply: { version: "9.9.9" } });
  await start($);
  expect((await compose($)).sections[0].text).toBe("calm");
  expect(seen.told[0]).toContain("trimtab setup");
});

test("TRIMTAB=off starts no process and says nothing", async ($, on) => {
  const seen = world(on, { env: { TRIMTAB: "off" } });
  await start($);
  expect((await compose($)).sections[0].text).toBe("calm");
  expect([...seen.calls, ...seen.told]).toEqual([]);
});

test("session.start shows a person the binary's notices", async ($, on) => {
  const seen = world(on, { reply: { notices: ["drifted"] } });
  await start($, true);
  expect(seen.told).toEqual(["drifted"]);
});

const reader = {
  name: "reader",
  register(on) {
    on("command.run", async ($) => ({ text: `${(await $.tool.list()).length} tools` }));
  },
};

test("tool.list leaves out the tools that the binary hides", { plugins: [reader] }, async ($, on) => {
  world(on);
  await start($);
  expect((await $.command.run({ command: "count", args: "" })).text).toBe("0 tools");
});

test("a text that the organisation's guard refuses stays stock, and the others do not", async ($, on) => {
  const isRefused = () => JSON.stringify(seen.calls.at(-1)).includes("policy text");
  const seen = world(on, { fail: () => (isRefused() ? { deny: "not for plugins outside policy" } : undefined) });
  await start($);
  await compose($);
  const answers = await Promise.all([describeTool($, "Bash", "policy text"), describeTool($, "mcp__sky__a")]);
  expect(answers.map(({ description }) => description)).toEqual(["policy text", "FLIES"]);
  expect(seen.told).toEqual([]);
});
