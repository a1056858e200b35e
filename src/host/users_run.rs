//! A launch with the user's own arguments, on their own terminal.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use super::{Launch, offline, settings};
use crate::error::{Failure, Result};
use crate::files;
use crate::install::json_edit;

const ANTHROPIC: &str = "https://api.anthropic.com";

impl Launch<'_> {
    /// A second `--settings` would replace ours whole, and an offline run with it, so theirs is merged in.
    pub fn users_args(mut self, args: &[OsString]) -> Result<Self> {
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let value = match arg.to_string_lossy().strip_prefix("--settings") {
                Some("") => args
                    .next()
                    .map(|value| value.to_string_lossy().into_owned())
                    .unwrap_or_default(),
                Some(rest) if rest.starts_with('=') => rest[1..].to_owned(),
                _ => {
                    self.args.push(arg.clone());
                    continue;
                }
            };
            let absent =
                || Failure::new("is neither JSON nor a file").hint("give it a settings file");
            let text = if value.trim_start().starts_with('{') {
                Some(value)
            } else {
                files::read_optional(Path::new(&value))?
            };
            let theirs = text.ok_or_else(absent).and_then(|text| json_edit::parse(&text));
            settings::merge(
                &mut self.settings,
                theirs.map_err(|failure| failure.within("--settings"))?,
            );
        }
        Ok(self)
    }

    /// The variable that holds the user's endpoint, and its value.
    pub fn endpoint(&self) -> Result<(&'static str, String)> {
        let value =
            |name| self.variable(name).filter(|value| !matches!(value.trim(), "" | "0" | "false"));
        match offline::OTHER_ROUTES.into_iter().find(|name| value(name).is_some()) {
            None => Ok((
                "ANTHROPIC_BASE_URL",
                value("ANTHROPIC_BASE_URL").unwrap_or_else(|| ANTHROPIC.into()),
            )),
            Some("CLAUDE_CODE_USE_FOUNDRY")
                if let Some(url) = value("ANTHROPIC_FOUNDRY_BASE_URL") =>
            {
                Ok(("ANTHROPIC_FOUNDRY_BASE_URL", url))
            }
            Some(route) => Err(Failure::new(format!(
                "with {route}, requests do not go to a base URL that trimtab can stand in for"
            ))
            .hint(
                "capture without --live, or run `trimtab inspect` on the conversation afterwards",
            )),
        }
    }

    /// Runs the host to its end against the server at `url`.
    pub fn run_attached(self, url: &str, keeps_stdout: bool) -> Result<()> {
        super::watch_for_interrupt()?;
        let invocation = self.invocation(url)?;
        let mut command = invocation.command();
        if keeps_stdout {
            command.stdout(std::io::stderr());
        }
        let mut child = command
            .spawn()
            .map_err(|error| Failure::from(error).within(invocation.program.display()))?;
        // Ctrl-C reaches the host from the terminal. One that outlasts a signal for long did not get it.
        let mut polls_left = 100;
        while child.try_wait()?.is_none() {
            polls_left -= i32::from(super::interrupted());
            #[cfg(unix)]
            if polls_left == 50 {
                use rustix::process::{Pid, Signal, kill_process};
                let _ = kill_process(Pid::from_child(&child), Signal::TERM);
            }
            if polls_left == 0 {
                child.kill()?;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }
}
