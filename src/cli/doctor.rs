//! `trimtab doctor`: checks that each cut lands.

use std::process::ExitCode;

use super::exit_code;
use super::host_args::HostArgs;
use crate::analysis::doctor;
use crate::report;
use crate::report::json::print_json;
use crate::support::error::Result;
use crate::support::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let home = args.host.home()?;
    let diagnosis = doctor::examine(&args.host.trial(&home)?)?;
    if args.json {
        print_json(&report::doctor::json(&diagnosis))?;
    } else {
        terminal::print(&report::doctor::text(&diagnosis))?;
    }
    Ok(exit_code(diagnosis.is_sound()))
}
