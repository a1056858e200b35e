// Forwards the host's events to `trimtab hook`. Every decision and every prompt text is on that side.
// Older hosts follow `$` only within one file, so each file spells out its own calls.
// `trimtab setup` joins the files into one, so no two may declare the same name.
import type { On } from "claude-code";
import { hookAgents } from "./agents";
import { hookAttachments } from "./attachments";
import { hookHandoff } from "./handoff";
import { hookPane } from "./pane";
import { hookPauses } from "./pause";
import { hookSession } from "./session";
import { hookSkills } from "./skills";
import { hookTexts } from "./texts";

export function register(on: On): void {
  hookSession(on);
  hookTexts(on);
  hookSkills(on);
  hookAttachments(on);
  hookAgents(on);
  hookHandoff(on);
  hookPauses(on);
  hookPane(on);
}
