// The hooks that slow the start or change the host, and so are added only where a conversation needs them.
// That is possible only while the session starts.
import type { On } from "claude-code";
import { hookBuiltInAgents } from "./agents";
import { hookOtherAttachments } from "./attachments";
import { hookBrake } from "./brake";
import type { Conversation } from "./conversation";
import { takesLateHooks } from "./host";
import { hookSteps } from "./pause";
import { hookOtherTools, hookRareTools, hookToolList } from "./texts";

/** By the names under which the binary asks for them. On an old host these are always there. */
const FOR_RULES = ["agent", "other-attachments", "other-tools", "rare-tools"];

const BRAKE_IS_OFF = "the brake is off. To turn it on, run `trimtab setup` and restart Claude Code.";

const added = new Set(takesLateHooks ? [] : FOR_RULES);

/** Only in a terminal is there surely someone to ask. */
function needsBrake(conversation: Conversation): boolean {
  return conversation.host.isInteractive && conversation.watches("brake");
}

export async function addLateHooks(on: On, conversation: Conversation, isResumed: boolean): Promise<void> {
  const { tell } = conversation.host;
  const claim = (name: string, isNeeded = conversation.watches(name)): boolean => {
    const isNew = isNeeded && !added.has(name);
    if (isNew) added.add(name);
    return isNew;
  };
  try {
    if (claim("agent")) hookBuiltInAgents(on);
    if (claim("other-attachments")) hookOtherAttachments(on);
    if (claim("other-tools")) hookOtherTools(on);
    if (claim("rare-tools")) hookRareTools(on);
  } catch {
    await tell("run `trimtab setup` again, or some of your rules may not apply on this Claude Code.");
  }
  try {
    if (claim("brake", needsBrake(conversation))) hookBrake(on);
  } catch {
    await tell(BRAKE_IS_OFF);
  }
  try {
    if (claim("step")) hookSteps(on);
  } catch {
    await tell("this Claude Code has refused a hook, so keep-warm sends no ping.");
  }
  try {
    // Any row that a resumed conversation holds may be marked as left out.
    if (claim("other-attachments", isResumed)) hookOtherAttachments(on);
    if (claim("pool")) hookToolList(on);
  } catch {
    // An old host takes no late hook. There a hidden tool is deferred and never named.
  }
}

/** The usual hooks can still take an agent or a usual tool out of the request, so those need no word. */
export async function tellOfMissingHooks(conversation: Conversation): Promise<void> {
  const isMissing = (name: string): boolean => conversation.watches(name) && !added.has(name);
  if (needsBrake(conversation) && !added.has("brake")) await conversation.host.tell(BRAKE_IS_OFF);
  if (["other-attachments", "other-tools", "step"].some(isMissing)) {
    await conversation.host.tell("some of this config applies in full only once you restart Claude Code.");
  }
}
