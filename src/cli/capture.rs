use std::ffi::OsString;
use std::io::IsTerminal;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{ExitCode, ExitStatus};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use reqwest::Url;
use serde_json::json;

use super::host_args::HostArgs;
use crate::analysis::trial::{PROMPT, Trial};
use crate::host::api::fake::{FakeApi, FakeReply};
use crate::host::api::network::Connection;
use crate::host::api::proxy::{Outcome, Proxy, parse_upstream};
use crate::host::api::{ANY_PORT, Received};
use crate::host::{self, Launch, probe};
use crate::report::json::print_json;
use crate::request::origin::{Class, Mode};
use crate::sources::captures::{Recorder, Upstream};
use crate::support::error::{Failure, Result};
use crate::support::terminal;

const ALTERED: &str = "behind a custom base URL, Claude Code loses Remote Control and server-managed settings, may cap \
                       the window at 200K without [1m], and turns off fine-grained tool streaming and message threads. \
                       Tool search stays as you have it. No settings file is changed.";

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the captures
    #[arg(long, value_name = "DIR", default_value = "trimtab-capture")]
    out: PathBuf,
    /// Forward to your own endpoint, at its usual cost, and save the usage too
    #[arg(long, conflicts_with = "clean")]
    live: bool,
    /// Run the recording proxy alone on this loopback address, until interrupted
    #[arg(long, value_name = "ADDR", requires = "upstream", conflicts_with_all = ["live", "claude_args"])]
    listen: Option<String>,
    /// Where --listen forwards to
    #[arg(long, value_name = "URL", requires = "listen")]
    upstream: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// For trimtab itself, when it asks Claude Code where its requests go
    #[arg(long, hide = true)]
    report_variables: bool,
    /// Arguments for Claude Code
    #[arg(last = true)]
    claude_args: Vec<OsString>,
    #[command(flatten)]
    host: HostArgs,
}

/// The recorder, shared with the server's thread.
#[derive(Clone)]
struct Shared(Arc<Mutex<Recorder>>);

impl Shared {
    fn new(args: &Args, upstream: Upstream) -> Result<Self> {
        Ok(Self(Arc::new(Mutex::new(Recorder::new(&args.out, upstream)?))))
    }

    fn record(&self, received: &Received, outcome: Option<Outcome>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).record(received, outcome);
    }
}

struct Finished {
    shared: Shared,
    /// How the host ended, if it ran to its end.
    host_status: Option<ExitStatus>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    if args.report_variables {
        terminal::print(&probe::report()?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let Finished { shared, host_status } =
        if let Some((address, upstream)) = args.listen.as_ref().zip(args.upstream.as_ref()) {
            listen(args, address, upstream)?
        } else {
            let place = args.host.place()?;
            let trial = args.host.trial_saying(
                &place,
                if args.live {
                    "Requests go to your own endpoint, at its usual cost."
                } else {
                    super::host_args::OFFLINE
                },
            )?;
            terminal::note(ALTERED);
            if args.live { live(args, &trial)? } else { offline(args, &trial)? }
        };

    let recorder = shared.0.lock().unwrap_or_else(PoisonError::into_inner);
    let (saved, lost, folder) = (recorder.saved.len(), recorder.lost, args.out.display());
    if saved == 0 {
        let hint = if lost > 0 {
            "free some space, or choose another --out"
        } else {
            "check that Claude Code got as far as a request"
        };
        return Err(Failure::new("no request was captured").hint(hint));
    }
    if lost > 0 {
        terminal::warn(&format!("{lost} requests could not be saved"));
    }
    match args.json {
        true => print_json(&json!({"folder": args.out, "files": recorder.saved, "lost": lost}))?,
        false => terminal::note(&format!(
            "saved {saved} requests in {folder}; `trimtab inspect {folder}` splits them"
        )),
    }
    if recorder.succeeded == 0 {
        return Err(Failure::new("no request succeeded").hint(format!(
            "each capture in {folder} has the upstream's `status`, or 0 for no answer"
        )));
    }
    if let Some(status) = host_status.filter(|status| !status.success()) {
        return Err(Failure::new(format!("Claude Code failed ({status})"))
            .hint("its own output says why; the captures are kept"));
    }
    Ok(ExitCode::SUCCESS)
}

fn proxy(
    args: &Args,
    address: SocketAddr,
    upstream: &Url,
    connection: Connection,
) -> Result<(Proxy, Shared)> {
    let is_anthropic = upstream.host_str() == Some("api.anthropic.com");
    let shared =
        Shared::new(args, if is_anthropic { Upstream::Anthropic } else { Upstream::Other })?;
    let sink = shared.clone();
    Ok((
        Proxy::start(address, connection, move |received, outcome| {
            sink.record(received, Some(outcome))
        })?,
        shared,
    ))
}

fn listen(args: &Args, address: &str, upstream: &str) -> Result<Finished> {
    let unreadable =
        |_| Failure::new(format!("{address:?} is no address")).hint("write it as 127.0.0.1:PORT");
    let address = address.trim().replace("localhost", "127.0.0.1").parse().map_err(unreadable)?;
    host::watch_for_interrupt()?;
    let upstream = parse_upstream(upstream)?;
    let mut variables = probe::own_variables();
    if matches!(upstream.host_str(), Some("127.0.0.1" | "localhost" | "[::1]")) {
        // To a proxy, that address would mean its own machine.
        variables.insert("no_proxy".into(), "*".into());
    }
    let connection = Connection::new(&upstream, &variables)?;
    let (proxy, shared) = proxy(args, address, &upstream, connection)?;
    terminal::note(&format!(
        "listening on {}; set ANTHROPIC_BASE_URL to that, and press Ctrl-C to stop",
        proxy.url()
    ));
    terminal::note(ALTERED);
    while !host::interrupted() {
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(Finished { shared, host_status: None })
}

fn has_print_flag(args: &Args) -> bool {
    args.claude_args.iter().any(|arg| arg == "-p" || arg == "--print")
}

fn launch<'a>(args: &Args, trial: &'a Trial<'_>, mode: Mode) -> Result<Launch<'a>> {
    let launch = Launch::new(&trial.host, trial.place, mode)
        .args(trial.model.iter().flat_map(|model| ["--model", model]));
    launch.users_args(&args.claude_args)
}

fn live(args: &Args, trial: &Trial<'_>) -> Result<Finished> {
    let launch =
        launch(args, trial, if has_print_flag(args) { Mode::Print } else { Mode::Interactive })?;
    let route = launch.route(trial.timeout)?;
    let connection = Connection::new(&route.base_url, &route.variables)?;
    connection.require_reachable()?;
    terminal::note(&format!("forwarding to {}", route.base_url.origin().ascii_serialization()));
    let (proxy, shared) = proxy(args, ANY_PORT, &route.base_url, connection)?;
    let launch = launch.with_tool_search_default().env(route.base_url_variable, &proxy.url());
    let status = launch.run_attached(&proxy.url(), args.json)?;
    Ok(Finished { shared, host_status: Some(status) })
}

fn offline(args: &Args, trial: &Trial<'_>) -> Result<Finished> {
    let shared = Shared::new(args, Upstream::Fake)?;
    let sink = shared.clone();
    let api = FakeApi::answering(move |received| {
        sink.record(received, None);
        FakeReply::text("ok")
    })?;

    let mode = if has_print_flag(args) { Mode::Print } else { trial.mode };
    let mut launch = launch(args, trial, mode)?;
    launch.require_valid_settings(&api.url(), trial.timeout)?;
    launch = launch.unrecorded();
    let has_prompt =
        args.claude_args.first().is_some_and(|arg| !arg.to_string_lossy().starts_with('-'));
    launch = match (has_print_flag(args), has_prompt) {
        (true, _) => launch,
        (_, true) if mode == Mode::Print => launch.args(["-p"]),
        (_, true) => launch,
        _ => launch.prompt(PROMPT),
    };
    let is_users_run = if mode == Mode::Print {
        has_print_flag(args)
    } else {
        has_prompt && std::io::stdin().is_terminal()
    };
    if is_users_run {
        let status = launch.offline().run_attached(&api.url(), args.json)?;
        return Ok(Finished { shared, host_status: Some(status) });
    }
    let waited =
        launch.start_offline(&api.url())?.wait_for(trial.timeout, |_| api.first(Class::Main));
    waited.map_err(|failure| {
        failure.within("no request was captured").hint("check the arguments for Claude Code")
    })?;
    Ok(Finished { shared, host_status: None })
}
