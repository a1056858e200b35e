//! `trimtab rules`: which rules hit on a Claude Code, and what nobody has reviewed.

use std::process::ExitCode;

use super::host_args::HostArgs;
use crate::analysis::rules;
use crate::host::{Home, Sandbox};
use crate::report;
use crate::report::json::print_json;
use crate::support::error::Result;
use crate::support::terminal::{self, Progress};

#[derive(clap::Args)]
pub struct Args {
    /// Try every model family, mode and prompt form that the rules cover, each in an empty home
    #[arg(long, conflicts_with_all = ["model", "interactive"])]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let home = if args.all { Home::Clean(Sandbox::new()?) } else { args.host.home()? };
    let trial = args.host.trial(&home)?;
    let coverage = if args.all {
        let progress = Progress::spinner("Trying each variant of the prompt");
        rules::for_every_scenario(&trial, |scenario| progress.step(&scenario.to_string()))?
    } else {
        rules::for_one_launch(&trial)?
    };
    if args.json {
        print_json(&report::rules::json(&coverage))?;
    } else {
        terminal::print(&report::rules::text(&coverage))?;
    }
    Ok(ExitCode::SUCCESS)
}
