//! The time to the first request: with an empty hooks module, with trimtab, and with a hanging binary.

mod support;

use std::time::{Duration, SystemTime};

use support::{BINARY, median};
use trimtab::host::api::fake::{FakeApi, Script};
use trimtab::host::{Home, Host, Launch, NEWEST, Sandbox};
use trimtab::install::plugin::{COMMAND_FILE, HookCommand};
use trimtab::request::origin::{Class, Mode};
use trimtab::support::error::Result;
use trimtab::support::terminal::print;

const ROUNDS: usize = 61;

fn main() -> Result<()> {
    let host = Host::resolve(NEWEST)?;
    let empty = home(Some(("hooks/register.ts", "export function register() {}")))?;
    let trimtab = home(None)?;
    let hanging = home(Some((COMMAND_FILE, r#"export const command = ["sleep", "600"];"#)))?;

    for mode in [Mode::Print, Mode::Interactive] {
        // Taking turns spreads any drift of the machine over both.
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            times[0].push(time(&host, &empty, mode)?);
            times[1].push(time(&host, &trimtab, mode)?);
        }
        let [base, ours] = times.map(median);
        let ratio = ours.div_duration_f64(base);
        print(&format!("{mode}: empty module {base:.0?}, trimtab {ours:.0?}, ratio {ratio:.2}"))?;
    }
    print(&format!("hanging binary: {:.1?}", time(&host, &hanging, Mode::Print)?))
}

/// A home with the plugin installed, one of its files perhaps replaced.
fn home(replaced: Option<(&str, &str)>) -> Result<Home> {
    let sandbox = Sandbox::new()?;
    let config = sandbox.config();
    HookCommand { binary: BINARY.as_ref(), config: &config, trace: None }
        .write_plugin(&config.plugin())?;
    if let Some((file, text)) = replaced {
        fs_err::write(config.plugin().join(file), text)?;
    }
    Ok(Home::Clean(sandbox))
}

fn time(host: &Host, place: &Home, mode: Mode) -> Result<Duration> {
    let api = FakeApi::playing(Script::default())?;
    let start = SystemTime::now();
    let mut running = Launch::new(host, place, mode).prompt("hi").start_offline(&api.url())?;
    let first = running.wait_for(Duration::from_secs(30), |_| api.first(Class::Main))?;
    Ok(first.at.duration_since(start).unwrap_or_default())
}
