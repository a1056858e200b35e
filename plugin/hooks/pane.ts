// `/trimtab`, which shows a text from the binary in a pane.
import type { On } from "claude-code";
import { type Conversation, current } from "./conversation";
import { cacheQuestion } from "./pause";
import { reportOf } from "./reports";

let paneText = "";

async function textOf(conversation: Conversation): Promise<string> {
  await conversation.open();
  const text = await reportOf(conversation, "--pane", await cacheQuestion(conversation));
  return text || "No answer from the binary. Run `trimtab doctor`.";
}

export function hookPane(on: On): void {
  on("command.run", { command: "trimtab" }, async ($, e, next) => {
    if (!current.conversation) return next(e);
    paneText = await textOf(current.conversation);
    const rows = paneText.split("\n").length;
    await $.ui.open({ id: "trimtab", focus: true, closeOnEscape: true, rows, columns: 78 });
    $.ui.invalidate("ui.render");
    // An answer with a text would enter the context.
    return {};
  });

  on("ui.render", { component: "Pane", requestId: "trimtab" }, () => ({ type: "Text", children: [paneText] }));
}
