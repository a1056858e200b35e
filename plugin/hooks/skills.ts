// The text of a skill or a command, as it is loaded.
import type { EngineInterface, On } from "claude-code";
import { runningAgents } from "./agents";
import { command } from "./command";
import { watching } from "./conversation";

/** An old host cannot be asked. By default it lets the model read there. */
async function mayRead($: EngineInterface, file: string): Promise<boolean> {
  try {
    return (await $.tool.check({ tool: "Read", input: { file_path: file } })).decision === "allow";
  } catch {
    return true;
  }
}

function quotedForShell(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

export function hookSkills(on: On): void {
  on("skill.prompt", async ($, e, next) => {
    const stock = await next(e);
    if (e.skill === "trimtab:slim") {
      return { text: stock.text.replace("<binary>", () => quotedForShell(command[0] ?? "trimtab")) };
    }
    const conversation = watching("skill");
    if (!conversation || (await conversation.foreignSkills()).includes(e.skill)) return stock;
    const pool = await conversation.builtInTools();
    const question = { name: e.skill, text: stock.text, pool, mayBeForSubagent: runningAgents.size > 0 };
    const answer = await conversation.askAnew("skill", question);
    if (!answer?.mustRead) return { text: answer?.text ?? stock.text };
    conversation.hasReferences = true;
    return (await mayRead($, answer.mustRead)) ? { text: answer.text } : stock;
  });
}
