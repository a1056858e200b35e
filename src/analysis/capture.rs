//! Saves each request that Claude Code sends, through the fake API or the recording proxy.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use reqwest::Url;

use super::trial::{PROMPT, Trial};
use crate::host::api::ANY_PORT;
use crate::host::api::fake::{FakeApi, FakeReply};
use crate::host::api::network::Connection;
use crate::host::api::proxy::{Proxy, parse_upstream};
use crate::host::{self, Launch, probe};
use crate::request::origin::{Class, Mode};
use crate::sources::captures::{Recorder, Upstream};
use crate::support::error::{Failure, Result};

/// A run of Claude Code whose requests are saved.
pub struct CaptureRun<'a> {
    pub trial: &'a Trial<'a>,
    pub folder: &'a Path,
    pub claude_args: &'a [OsString],
    /// Keeps Claude Code's own output off stdout.
    pub is_stdout_taken: bool,
}

pub struct Captured {
    pub folder: PathBuf,
    pub files: Vec<PathBuf>,
    /// How many requests could not be saved.
    pub lost: usize,
    succeeded: usize,
    /// How Claude Code ended, if it ran to its end.
    exit_status: Option<ExitStatus>,
}

impl Captured {
    pub fn require_files(&self) -> Result<()> {
        if !self.files.is_empty() {
            return Ok(());
        }
        let hint = if self.lost > 0 {
            "free some space, or choose another --out"
        } else {
            "check that Claude Code got as far as a request"
        };
        Err(Failure::new("no request was captured").hint(hint))
    }

    pub fn require_success(&self) -> Result<()> {
        if self.succeeded == 0 {
            let folder = self.folder.display();
            return Err(Failure::new("no request succeeded").hint(format!(
                "each capture in {folder} has the upstream's `status`, or 0 for no answer"
            )));
        }
        if let Some(status) = self.exit_status.filter(|status| !status.success()) {
            return Err(Failure::new(format!("Claude Code failed ({status})"))
                .hint("its own output says why; the captures are kept"));
        }
        Ok(())
    }
}

impl CaptureRun<'_> {
    /// Forwards to the user's own endpoint, which `on_route` learns before anything is sent.
    pub fn live(&self, on_route: impl FnOnce(&Url)) -> Result<Captured> {
        let mode = if self.has_print_flag() { Mode::Print } else { Mode::Interactive };
        let launch = self.launch(mode)?;
        let route = launch.route(self.trial.timeout)?;
        let connection = Connection::new(&route.base_url, &route.variables)?;
        connection.require_reachable()?;
        on_route(&route.base_url);
        let recording = SharedRecorder::new(self.folder, upstream_kind(&route.base_url))?;
        let proxy = recording.start_proxy(ANY_PORT, connection)?;
        let launch = launch.with_tool_search_default().env(route.base_url_variable, &proxy.url());
        let status = launch.run_attached(&proxy.url(), self.is_stdout_taken)?;
        Ok(recording.finish(proxy, Some(status)))
    }

    pub fn offline(&self) -> Result<Captured> {
        let recording = SharedRecorder::new(self.folder, Upstream::Fake)?;
        let api = recording.start_fake_api()?;
        let mode = if self.has_print_flag() { Mode::Print } else { self.trial.mode };
        let launch = self.launch(mode)?;
        launch.require_valid_settings(&api.url(), self.trial.timeout)?;
        let launch = self.with_prompt(launch.unrecorded().awaiting_servers(), mode);

        let is_users_run = match mode {
            Mode::Print => self.has_print_flag(),
            Mode::Interactive => self.has_prompt() && std::io::stdin().is_terminal(),
        };
        if is_users_run {
            let status = launch.offline().run_attached(&api.url(), self.is_stdout_taken)?;
            return Ok(recording.finish(api, Some(status)));
        }
        let mut running = launch.start_offline(&api.url())?;
        running.wait_for(self.trial.timeout, |_| api.first(Class::Main)).map_err(|failure| {
            failure.within("no request was captured").hint("check the arguments for Claude Code")
        })?;
        drop(running);
        Ok(recording.finish(api, None))
    }

    fn launch(&self, mode: Mode) -> Result<Launch<'_>> {
        self.trial.launch(mode).users_args(self.claude_args)
    }

    /// Adds whatever the user's arguments lack for a request to go out.
    fn with_prompt<'a>(&self, launch: Launch<'a>, mode: Mode) -> Launch<'a> {
        if self.has_print_flag() {
            launch
        } else if !self.has_prompt() {
            launch.prompt(PROMPT)
        } else if mode == Mode::Print {
            launch.args(["-p"])
        } else {
            launch
        }
    }

    fn has_print_flag(&self) -> bool {
        self.claude_args.iter().any(|arg| arg == "-p" || arg == "--print")
    }

    fn has_prompt(&self) -> bool {
        self.claude_args.first().is_some_and(|arg| !arg.to_string_lossy().starts_with('-'))
    }
}

/// Runs the proxy alone until the user interrupts it. `on_ready` is given the proxy's URL.
pub fn listen(
    folder: &Path,
    address: &str,
    upstream: &str,
    on_ready: impl FnOnce(&str),
) -> Result<Captured> {
    let Ok(address) = address.trim().replace("localhost", "127.0.0.1").parse() else {
        return Err(Failure::new(format!("{address:?} is not an address"))
            .hint("write it as 127.0.0.1:PORT"));
    };
    host::watch_for_interrupt()?;
    let upstream = parse_upstream(upstream)?;
    let mut variables = probe::own_variables();
    if matches!(upstream.host_str(), Some("127.0.0.1" | "localhost" | "[::1]")) {
        // To a network proxy, that address would mean its own machine.
        variables.insert("no_proxy".into(), "*".into());
    }
    let connection = Connection::new(&upstream, &variables)?;
    let recording = SharedRecorder::new(folder, upstream_kind(&upstream))?;
    let proxy = recording.start_proxy(address, connection)?;
    on_ready(&proxy.url());
    while !host::interrupted() {
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(recording.finish(proxy, None))
}

fn upstream_kind(url: &Url) -> Upstream {
    if url.host_str() == Some("api.anthropic.com") { Upstream::Anthropic } else { Upstream::Other }
}

/// The recorder, shared with the server's thread.
#[derive(Clone)]
struct SharedRecorder {
    folder: PathBuf,
    recorder: Arc<Mutex<Recorder>>,
}

impl SharedRecorder {
    fn new(folder: &Path, upstream: Upstream) -> Result<Self> {
        let recorder = Recorder::new(folder, upstream)?;
        Ok(Self { folder: folder.to_owned(), recorder: Arc::new(Mutex::new(recorder)) })
    }

    fn recorder(&self) -> MutexGuard<'_, Recorder> {
        self.recorder.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start_proxy(&self, address: SocketAddr, connection: Connection) -> Result<Proxy> {
        let recording = self.clone();
        Proxy::start(address, connection, move |received, outcome| {
            recording.recorder().record(received, Some(outcome));
        })
    }

    fn start_fake_api(&self) -> Result<FakeApi> {
        let recording = self.clone();
        FakeApi::answering(move |received| {
            recording.recorder().record(received, None);
            FakeReply::text("ok")
        })
    }

    /// Stops the server first, which records the requests that are still under way.
    fn finish<Server>(&self, server: Server, exit_status: Option<ExitStatus>) -> Captured {
        drop(server);
        let recorder = self.recorder();
        Captured {
            folder: self.folder.clone(),
            files: recorder.saved.clone(),
            lost: recorder.lost,
            succeeded: recorder.succeeded,
            exit_status,
        }
    }
}
