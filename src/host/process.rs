//! A running host, which never outlives the value that owns it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use super::interrupt::{interrupted, watch_for_interrupt};
use crate::request::origin::Mode;
use crate::support::error::{Failure, Result};

const POLL: Duration = Duration::from_millis(5);
const GRACE: Duration = Duration::from_secs(2);
const OUTPUT_KEPT: usize = 256 * 1024;

pub struct HostCommand {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub env: BTreeMap<OsString, OsString>,
    pub folder: PathBuf,
    /// The file that `--settings` names, which has to last as long as the process.
    pub _overlay: tempfile::NamedTempFile,
}

impl HostCommand {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.args).env_clear().envs(&self.env).current_dir(&self.folder);
        command
    }
}

struct Terminal {
    keyboard: Box<dyn Write + Send>,
    master: Box<dyn MasterPty + Send>,
}

pub struct Running {
    child: Box<dyn Child + Send + Sync>,
    terminal: Option<Terminal>,
    output: Arc<Mutex<Vec<u8>>>,
    collector: JoinHandle<()>,
    _invocation: HostCommand,
}

struct Started {
    child: Box<dyn Child + Send + Sync>,
    output: Box<dyn Read + Send>,
    terminal: Option<Terminal>,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Asked,
    Forced,
}

impl Running {
    /// Starts it in a process group of its own, on a pipe or a pty.
    pub(super) fn hidden(invocation: HostCommand, mode: Mode) -> Result<Self> {
        watch_for_interrupt()?;
        let started = match mode {
            Mode::Print => on_pipe(&invocation, Stdio::null()),
            Mode::Interactive => on_pty(&invocation),
        };
        Self::watch(started, invocation)
    }

    /// Starts it in print mode, with `input` as its standard input.
    pub(super) fn reading(invocation: HostCommand, input: std::io::PipeReader) -> Result<Self> {
        watch_for_interrupt()?;
        Self::watch(on_pipe(&invocation, input.into()), invocation)
    }

    fn watch(started: Result<Started>, invocation: HostCommand) -> Result<Self> {
        let Started { child, output: mut reader, terminal } = started.map_err(|failure| {
            failure.within(invocation.program.display()).hint("check that --host is Claude Code")
        })?;
        let output = Arc::<Mutex<Vec<u8>>>::default();
        let sink = Arc::clone(&output);
        let collector = std::thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = reader.read(&mut chunk) {
                let mut output = sink.lock().unwrap_or_else(PoisonError::into_inner);
                output.extend(&chunk[..length]);
                let excess = output.len().saturating_sub(OUTPUT_KEPT);
                output.drain(..excess);
            }
        });
        Ok(Self { child, terminal, output, collector, _invocation: invocation })
    }

    /// Waits until `probe` has a value. It fails when the host ends or the time is up before that.
    pub fn wait_for<T>(
        &mut self,
        limit: Duration,
        mut probe: impl FnMut(&Self) -> Option<T>,
    ) -> Result<T> {
        let start = Instant::now();
        loop {
            let status = self.child.try_wait()?;
            if let Some(found) = probe(self) {
                return Ok(found);
            }
            if let Some(status) = status {
                self.await_last_output();
                return Err(self.failure(&format!("exited with status {}", status.exit_code())));
            }
            self.pause(start, limit)?;
        }
    }

    pub fn wait_for_exit(&mut self, limit: Duration) -> Result<u32> {
        let start = Instant::now();
        loop {
            if let Some(status) = self.child.try_wait()? {
                self.await_last_output();
                return Ok(status.exit_code());
            }
            self.pause(start, limit)?;
        }
    }

    pub fn type_keys(&mut self, keys: &str) -> Result<()> {
        let terminal = self.terminal.as_mut().ok_or_else(|| Failure::new("it has no terminal"))?;
        Ok(terminal.keyboard.write_all(keys.as_bytes())?)
    }

    pub fn resize(&self, rows: u16, columns: u16) -> Result<()> {
        let terminal = self.terminal.as_ref().ok_or_else(|| Failure::new("it has no terminal"))?;
        let size = PtySize { rows, cols: columns, ..PtySize::default() };
        terminal.master.resize(size).map_err(|error| Failure::new(error.to_string()))
    }

    /// The last of what it has printed, as a terminal gets it.
    pub fn raw_output(&self) -> Vec<u8> {
        self.output.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The words that it has printed, without escape sequences and with single spaces between.
    pub fn output(&self) -> String {
        let bytes = self.output.lock().unwrap_or_else(PoisonError::into_inner);
        // A terminal UI moves the cursor in place of printing a space.
        let spaced = String::from_utf8_lossy(&bytes).replace('\x1b', " \x1b");
        let plain = anstream::adapter::strip_str(&spaced).to_string();
        plain.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The pipe may still hold its last words. A process that it left behind can keep the pipe open.
    fn await_last_output(&self) {
        let start = Instant::now();
        while !self.collector.is_finished() && start.elapsed() < 100 * POLL {
            std::thread::sleep(POLL);
        }
    }

    fn pause(&self, start: Instant, limit: Duration) -> Result<()> {
        if interrupted() {
            return Err(Failure::new("interrupted"));
        }
        if start.elapsed() > limit {
            return Err(self.failure(&format!("was still running after {} s", limit.as_secs())));
        }
        // A probe can be costly, so a long wait looks less often.
        std::thread::sleep((start.elapsed() / 16).clamp(POLL, 10 * POLL));
        Ok(())
    }

    fn failure(&self, what: &str) -> Failure {
        let output = self.output();
        let last_words = &output[output.ceil_char_boundary(output.len().saturating_sub(400))..];
        if last_words.is_empty() {
            return Failure::new(format!("Claude Code {what}, and printed nothing"));
        }
        Failure::new(format!("Claude Code {what}, and printed: {last_words}"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let Some(id) = self.child.process_id() else { return };
        end_group(id, Ending::Asked);
        let start = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && start.elapsed() < GRACE {
            std::thread::sleep(POLL);
        }
        // Also ends what the host started and left behind.
        end_group(id, Ending::Forced);
        let _ = self.child.wait();
    }
}

fn on_pipe(invocation: &HostCommand, input: Stdio) -> Result<Started> {
    let (reader, writer) = std::io::pipe()?;
    let mut command = invocation.command();
    command.stdin(input).stdout(writer.try_clone()?).stderr(writer);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    Ok(Started { child: Box::new(command.spawn()?), output: Box::new(reader), terminal: None })
}

fn on_pty(invocation: &HostCommand) -> Result<Started> {
    let failed = |error: &dyn std::fmt::Display| Failure::new(error.to_string());
    let size = PtySize { rows: 50, cols: 200, ..PtySize::default() };
    let pty = portable_pty::native_pty_system().openpty(size).map_err(|e| failed(&e))?;
    let mut command = CommandBuilder::new(&invocation.program);
    command.args(&invocation.args);
    command.cwd(&invocation.folder);
    command.env_clear();
    for (name, value) in &invocation.env {
        command.env(name, value);
    }
    let reader = pty.master.try_clone_reader().map_err(|e| failed(&e))?;
    let mut keyboard = pty.master.take_writer().map_err(|e| failed(&e))?;
    if cfg!(windows) {
        // The pseudo console asks where the cursor is, and holds the program until it is told.
        keyboard.write_all(b"\x1b[1;1R")?;
    }
    let child = pty.slave.spawn_command(command).map_err(|e| failed(&e))?;
    let terminal = Terminal { keyboard, master: pty.master };
    Ok(Started { child, output: reader, terminal: Some(terminal) })
}

#[cfg(unix)]
fn end_group(leader: u32, ending: Ending) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(group) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
        let signal = if ending == Ending::Forced { Signal::KILL } else { Signal::TERM };
        let _ = kill_process_group(group, signal);
    }
}

/// Windows cannot ask a console program to end, so the first call is already by force.
#[cfg(windows)]
fn end_group(leader: u32, ending: Ending) {
    if ending == Ending::Asked {
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &leader.to_string()]).output();
    }
}
