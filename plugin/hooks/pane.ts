// `/trimtab`, which shows a text from the binary in a pane.
import type { EngineInterface, On } from "claude-code";
import { command } from "./command";
import { type Conversation, current, wellFormed } from "./conversation";
import { cacheQuestion } from "./pause";
import type { PaneCall } from "./protocol";

const PANE_TIMEOUT_MS = 20_000;

let paneText = "";

/** It reads the whole transcript, so it has a process of its own, whose failure stops nothing else. */
async function textOf($: EngineInterface, conversation: Conversation): Promise<string> {
  await conversation.open();
  const { configDir, startFolder } = conversation.host;
  const { kept, isDown } = conversation;
  const [session, look] = await Promise.all([conversation.session(), cacheQuestion(conversation)]);
  const call: PaneCall = { configDir, startFolder, session, kept, isDown, look };
  const init = { stdin: wellFormed(JSON.stringify(call)), cwd: "/", timeoutMs: PANE_TIMEOUT_MS };
  const output = await $.process.run([...command, "--pane"], init).catch(() => undefined);
  return (output?.stdout || output?.stderr || "No answer from the binary. Run `trimtab doctor`.").trimEnd();
}

export function hookPane(on: On): void {
  on("command.run", { command: "trimtab" }, async ($, e, next) => {
    if (!current.conversation) return next(e);
    paneText = await textOf($, current.conversation);
    const rows = paneText.split("\n").length;
    await $.ui.open({ id: "trimtab", focus: true, closeOnEscape: true, rows, columns: 78 });
    $.ui.invalidate("ui.render");
    // An answer with a text would enter the context.
    return {};
  });

  on("ui.render", { component: "Pane", requestId: "trimtab" }, () => ({ type: "Text", children: [paneText] }));
}
