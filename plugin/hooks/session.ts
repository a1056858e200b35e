// Opens and ends conversations, and gives them the host's calls.
import type { EngineInterface, On } from "claude-code";
import { Channel, TIMEOUT_MS } from "./channel";
import { command } from "./command";
import { Conversation, current, type Host } from "./conversation";
import { readHeld } from "./history";
import { addLateHooks, tellOfMissingHooks } from "./late";
import { endPause } from "./pause";

/** Where `trimtab setup` and a marketplace put the plugin, under the config folder. */
const INSTALLED = /^((?:[\\/]|[A-Za-z]:).*)[\\/](?:skills[\\/]trimtab|plugins[\\/]cache(?:[\\/][^\\/]+){3})$/;

/** The first request is usually out by then, so what waits this long does not delay it. */
const AFTER_START_MS = 500;

const REPORT_TIMEOUT_MS = 20_000;

/** How the host opens a summary, which may be all that a conversation holds. */
const SUMMARY_OPENING = "This session is being continued";

/** The folder can be moved or mounted elsewhere, so the plugin's own place outranks what `setup` wrote. */
function configDirOf($: EngineInterface): string | null {
  const written = command.find((_, index) => command[index - 1] === "--config-dir");
  return INSTALLED.exec($.plugin.root)?.[1] ?? written ?? null;
}

function channelOf($: EngineInterface): Channel {
  // The session's working folder can vanish, and the root cannot.
  const cwd = "/";
  return new Channel({
    run: (stdin) => $.process.run(command, { stdin, cwd, timeoutMs: TIMEOUT_MS }),
    open: async () => (await $.process.open({ argv: [...command, "--lines"], cwd })).token,
    send: (token, text) => $.process.send({ token, text }),
    read: (token) => $.process.read({ token }),
    close: (token) => $.process.close({ token }),
    after: (ms, act) => $.clock.after(ms, act),
  });
}

function hostOf($: EngineInterface, startFolder: string, isInteractive: boolean): Host {
  const configDir = configDirOf($);
  const untold: string[] = [];
  return {
    configDir,
    startFolder,
    isInteractive,
    channel: channelOf($),
    session: async () => {
      const [id, root, { version }, state, messages] = await Promise.all([
        $.session.id(),
        $.session.root(),
        $.session.version(),
        $.env.get("TRIMTAB"),
        $.session.messages(),
      ]);
      const hasHistory = messages.some(({ role, text }) => role === "assistant" || text.startsWith(SUMMARY_OPENING));
      return { id, root, hostVersion: version, hasHistory, isOff: state?.trim().toLowerCase() === "off" };
    },
    sessionId: () => $.session.id(),
    held: async () => readHeld(await $.session.messages({ as: "api" })),
    tools: async () => (await $.tool.list()).map(({ name }) => name),
    commands: () => $.command.list(),
    now: () => $.clock.now(),
    model: () => $.session.model(),
    usage: () => $.session.usage(),
    ask: (question, options) => $.ui.ask(question, options),
    report: (flag, stdin) => $.process.run([...command, flag], { stdin, cwd: "/", timeoutMs: REPORT_TIMEOUT_MS }),
    redraw: () => $.ui.invalidate("ui.render"),
    debug: (line) => $.ui.log(line, { to: "debug" }),
    tell: async (line) => {
      $.ui.log(line);
      // Print mode shows no line of a plugin, so there it is also left for the next trimtab command.
      if (isInteractive || !configDir || (await $.env.get("TRIMTAB_MEASURING"))) return;
      untold.push(line);
      const json = JSON.stringify({ format: 1, notices: untold });
      // If the folder cannot be written, `trimtab doctor` reports that.
      await $.fs.write(`${configDir}/trimtab/notices.json`, json).catch(() => undefined);
    },
  };
}

async function hasConfig($: EngineInterface, { configDir, startFolder }: Host): Promise<boolean> {
  if (!configDir) return true;
  const files = [`${configDir}/trimtab.toml`, `${startFolder}/.claude/trimtab.toml`];
  return (await Promise.all(files.map((file) => $.fs.exists(file).catch(() => true)))).includes(true);
}

/** The conversation that began with the process, whose id was known from the start. */
let first: Conversation | undefined;

/** An event can open the next conversation while the host still gives the last one's id. */
export async function renewIfStale(): Promise<void> {
  const { conversation } = current;
  if (!conversation || conversation === first || conversation.hasPrompt) return;
  const [known, id] = await Promise.all([conversation.session(), conversation.host.sessionId()]);
  if (known.id !== id) startAfresh();
}

function startAfresh(): void {
  if (current.conversation) current.conversation = new Conversation(current.conversation.host, tellOfMissingHooks);
}

export function hookSession(on: On): void {
  on("session.start", async ($, e, next) => {
    const conversation = new Conversation(hostOf($, e.cwd, e.isInteractive));
    current.conversation = conversation;
    first = conversation;
    // The binary starts while the host does. That also tells a person of drift before they type.
    const opening = conversation.open();
    const inner = next(e);
    const [isConfigured, isResumed] = await Promise.all([hasConfig($, conversation.host), conversation.isResumed()]);
    const opened = isConfigured || isResumed ? await opening : undefined;
    if (opened || isResumed) await addLateHooks(on, conversation, isResumed);
    if (e.isInteractive) {
      $.clock.after(AFTER_START_MS, () => {
        const description = "Show this conversation's context, cache and savings";
        $.command.register({ name: "trimtab", description, immediate: true }).catch(() => undefined);
        if (!conversation.hasPrompt) conversation.rest();
      });
    }
    const started = await inner;
    // This count is made locally, and describes each tool on the way.
    if (opened?.describesToolsFirst) await $.session.usage({ breakdown: "summary" }).catch(() => undefined);
    return started;
  });

  on("session.end", async (_, e, next) => {
    const ended = current.conversation;
    if (ended) endPause(ended);
    if (ended?.hasReferences) ended.enqueue("end", {});
    startAfresh();
    await ended?.rest();
    return next(e);
  });

  // A conversation takes its project's rules as it opens, which can be before the user has chosen one.
  on("command.run", { command: "cd" }, async (_, e, next) => {
    const result = await next(e);
    const { conversation } = current;
    if (conversation && !conversation.hasPrompt && !(await conversation.isResumed())) startAfresh();
    return result;
  });
}
