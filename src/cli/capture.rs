//! `trimtab capture`: saves each request that Claude Code sends.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use super::host_args::{HostArgs, LIVE, OFFLINE};
use crate::analysis::capture::{self, CaptureRun, Captured};
use crate::host::probe;
use crate::report;
use crate::report::json::print_json;
use crate::support::error::Result;
use crate::support::terminal;

#[derive(clap::Args)]
pub struct CaptureArgs {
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

pub fn run(args: &CaptureArgs) -> Result<ExitCode> {
    if args.report_variables {
        terminal::print(&probe::report()?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let captured = match (&args.listen, &args.upstream) {
        (Some(address), Some(upstream)) => capture::listen(&args.out, address, upstream, |url| {
            terminal::note(&report::capture::listening(url));
            terminal::note(report::capture::SIDE_EFFECTS);
        })?,
        _ => run_claude_code(args)?,
    };
    captured.require_files()?;
    if let Some(warning) = report::capture::warning(&captured) {
        terminal::warn(&warning);
    }
    if args.json {
        print_json(&report::capture::json(&captured))?;
    } else {
        terminal::note(&report::capture::text(&captured));
    }
    captured.require_success()?;
    Ok(ExitCode::SUCCESS)
}

fn run_claude_code(args: &CaptureArgs) -> Result<Captured> {
    let home = args.host.home()?;
    let trial = args.host.trial_saying(&home, if args.live { LIVE } else { OFFLINE })?;
    terminal::note(report::capture::SIDE_EFFECTS);
    let capture = CaptureRun {
        trial: &trial,
        folder: &args.out,
        claude_args: &args.claude_args,
        is_stdout_taken: args.json,
    };
    if args.live {
        capture.live(|upstream| terminal::note(&report::capture::forwarding(upstream)))
    } else {
        capture.offline()
    }
}
