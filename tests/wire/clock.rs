//! A clock that a test can put forward, so that a cache expires in seconds.

use crate::support::World;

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

impl World {
    /// Adds the clock to a run, with the right time on it.
    pub fn clock_flag(&self) -> String {
        self.put_clock_ahead(0);
        format!("--plugin-dir={}", self.plugin("clock", MODULE).display())
    }

    /// A tool call can do the same by writing to `../ahead`.
    pub fn put_clock_ahead(&self, seconds: u32) {
        self.write("ahead", seconds.to_string());
    }
}
