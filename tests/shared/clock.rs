//! A plugin with a clock that can be put forward, so that a cache expires in seconds.

use std::path::Path;

/// It lies in the sandbox's root, and holds how many seconds the clock is ahead.
pub const FILE: &str = "ahead";

/// Moves the time that other plugins see, their timers, and the cache's expiry. Claude Code's own
/// clock stays as it is.
const MODULE: &str = r#"
let aheadAtRequest = 0;
async function ahead($) {
  return 1000 * Number(await $.fs.read(`${$.plugin.root}/../ahead`));
}
export function register(on) {
  on("clock.now", async ($) => ({ value: Date.now() + (await ahead($)) }));
  on("clock.after", async ($, e, next) => {
    // The limit on an answer from the binary stays in real time.
    if (e.ms === 3000) return next(e);
    const due = Date.now() + (await ahead($)) + e.ms;
    while (!next.signal.aborted && Date.now() + (await ahead($)) < due) await next({ ms: 200 });
    return { value: undefined };
  });
  on("turn.step", async function* ($, e, next) {
    if (!e.agentId) aheadAtRequest = await ahead($);
    return yield* next(e);
  });
  on("session.usage", async (_, e, next) => {
    const { value } = await next(e);
    const cache = value.promptCache;
    if (!cache?.expiresAt) return { value };
    return { value: { ...value, promptCache: { ...cache, expiresAt: cache.expiresAt + aheadAtRequest } } };
  });
}"#;

/// Writes the plugin, with the right time on it, and returns the flag that adds it to a run.
pub fn install(root: &Path) -> std::io::Result<String> {
    let plugin = root.join("clock");
    for folder in [".claude-plugin", "hooks"] {
        fs_err::create_dir_all(plugin.join(folder))?;
    }
    fs_err::write(plugin.join(".claude-plugin/plugin.json"), r#"{"name": "clock"}"#)?;
    fs_err::write(plugin.join("hooks/hooks.json"), r#"{"modules": ["./register.ts"]}"#)?;
    fs_err::write(plugin.join("hooks/register.ts"), MODULE)?;
    fs_err::write(root.join(FILE), "0")?;
    Ok(format!("--plugin-dir={}", plugin.display()))
}
