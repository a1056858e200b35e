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
pub struct DoctorArgs {
    /// List every cut, and not only those that were not applied
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostArgs,
}

pub fn run(args: &DoctorArgs) -> Result<ExitCode> {
    let home = args.host.home()?;
    let diagnosis = doctor::examine(&args.host.trial(&home)?)?;
    if args.json {
        print_json(&report::doctor::json(&diagnosis))?;
    } else if args.all {
        terminal::print(&report::doctor::full_text(&diagnosis))?;
    } else {
        terminal::print(&report::doctor::summary(&diagnosis))?;
    }
    Ok(exit_code(diagnosis.is_sound()))
}
