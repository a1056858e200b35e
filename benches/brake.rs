//! What a step costs more with the brake on and never reached.

mod support;

use std::time::Duration;

use serde_json::json;
use support::{BINARY, median};
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::host::{Home, Host, Launch, NEWEST, Sandbox};
use trimtab::install::plugin::HookCommand;
use trimtab::request::origin::{Class, Mode};
use trimtab::support::error::Result;
use trimtab::support::terminal::print;

const ROUNDS: usize = 15;
const STEPS: usize = 60;
/// The least that any brake could cost: its hook, which only passes each step on.
const BARE_HOOK: &str = r#"
    export function isBraked() { return false; }
    export function hookBrake(on) {
      on("turn.step", { turnId: /./ }, async function* ($, e, next) { return yield* next(e); });
    }"#;

fn main() -> Result<()> {
    let host = Host::resolve(NEWEST)?;
    let bare = home("brake_usd = 10")?;
    fs_err::write(bare.config().plugin().join("hooks/brake.ts"), BARE_HOOK)?;
    let homes = [home("brake = false")?, home("brake_usd = 10")?, bare];
    // Taking turns spreads any drift of the machine over all.
    let mut times = [Vec::new(), Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (place, times) in homes.iter().zip(&mut times) {
            times.extend(steps(&host, place)?);
        }
    }
    let [off, on, bare] = times.map(median);
    print(&format!("a step: brake off {off:.1?}, brake on {on:.1?}, a bare hook {bare:.1?}"))
}

fn home(config: &str) -> Result<Home> {
    let sandbox = Sandbox::new()?;
    let folder = sandbox.config();
    HookCommand {
        binary: BINARY.as_ref(),
        config: &folder,
        trace: None,
        takes_late_hooks: true,
        has_brake: true,
    }
    .write_plugin(&folder.plugin())?;
    fs_err::write(folder.config(), config)?;
    fs_err::write(sandbox.project().join("kite.txt"), "Fly.")?;
    Ok(Home::Clean(sandbox))
}

/// The time from each request to the next.
fn steps(host: &Host, place: &Home) -> Result<Vec<Duration>> {
    let read = |_| FakeReply::call("Read", json!({"file_path": place.folder().join("kite.txt")}));
    let mut script = Script::main((0..STEPS).map(read));
    let (sender, times) = std::sync::mpsc::channel();
    let api = FakeApi::answering(move |sent| {
        if sent.class() == Class::Main {
            let _ = sender.send(sent.at);
        }
        script.reply(sent)
    })?;
    let _running =
        Launch::new(host, place, Mode::Interactive).prompt("hi").start_offline(&api.url())?;
    let next_time = |_| times.recv_timeout(Duration::from_secs(30)).ok();
    let times = Vec::from_iter((0..=STEPS).map_while(next_time));
    assert_eq!(times.len(), STEPS + 1, "the run got stuck");
    Ok(times.windows(2).filter_map(|pair| pair[1].duration_since(pair[0]).ok()).collect())
}
