//! A launch with the user's own arguments, on their own terminal.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use super::{Home, Launch, Sandbox, probe};
use crate::policy::settings::{self, Settings};
use crate::support::error::{Failure, Result};
use crate::support::files;

const TIME_TO_END: Duration = Duration::from_secs(1);

impl Launch<'_> {
    /// A second `--settings` would replace ours whole, and an offline run with it, so theirs is merged in.
    /// Of several, the last one counts, as it does for the host.
    pub fn users_args(mut self, args: &[OsString]) -> Result<Self> {
        let mut theirs = None;
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            if arg == "--settings" {
                theirs = Some(args.next().cloned().unwrap_or_default());
            } else if let Some(value) = arg.to_string_lossy().strip_prefix("--settings=") {
                theirs = Some(value.into());
            } else {
                self.args.push(arg.clone());
            }
        }
        if let Some(value) = theirs {
            let theirs = read_settings(&value).map_err(|failure| failure.within("--settings"))?;
            settings::merge(&mut self.settings, theirs);
        }
        Ok(self)
    }

    /// For one invalid value the host ignores the whole of `--settings`, the fake API's address included.
    /// So the user's settings are first tried in a sandbox, which has no other endpoint to fall back on.
    pub fn require_valid_settings(&self, url: &str, limit: Duration) -> Result<()> {
        if self.settings.is_empty() {
            return Ok(());
        }
        let place = Home::Clean(Sandbox::new()?);
        let fallback = serde_json::json!({"env": {"ANTHROPIC_BASE_URL": url}});
        files::write_private(&place.config().settings(), fallback.to_string().as_bytes())?;
        let mut trial = Launch::new(self.host, &place, self.mode);
        trial.settings = self.settings.clone();
        probe::ask(trial.offline().env("ANTHROPIC_BASE_URL", url).env("NO_PROXY", "*"), limit)?;
        Ok(())
    }

    /// Runs the host to its end against the server at `url`.
    pub fn run_attached(self, url: &str, keeps_stdout: bool) -> Result<ExitStatus> {
        super::watch_for_interrupt()?;
        let invocation = self.invocation(url)?;
        let mut command = invocation.command();
        if keeps_stdout {
            command.stdout(std::io::stderr());
        }
        let mut child = command
            .spawn()
            .map_err(|error| Failure::from(error).within(invocation.program.display()))?;
        let mut interrupted_at = None;
        while child.try_wait()?.is_none() {
            if super::interrupted() {
                // Ctrl-C reaches the host from the terminal. One that lives on did not get it.
                let waited = interrupted_at.get_or_insert_with(Instant::now).elapsed();
                if waited > TIME_TO_END {
                    return end(child);
                }
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(child.wait()?)
    }
}

/// Asks first, where the system has a way to, and then uses force.
fn end(mut child: Child) -> Result<ExitStatus> {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process};
        let _ = kill_process(Pid::from_child(&child), Signal::TERM);
    }
    let asked_at = Instant::now();
    while child.try_wait()?.is_none() && asked_at.elapsed() < TIME_TO_END {
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill()?;
    Ok(child.wait()?)
}

fn read_settings(json_or_path: &OsStr) -> Result<Settings> {
    let text = json_or_path.to_string_lossy();
    if text.trim_start().starts_with('{') {
        return settings::parse(&text);
    }
    let absent = || {
        Failure::new(format!("{text} is neither JSON nor a file")).hint("give it a settings file")
    };
    settings::parse(&files::read_optional(Path::new(json_or_path))?.ok_or_else(absent)?)
}
