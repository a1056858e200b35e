//! `trimtab savings`: what trimtab has saved, net of its own cost.

use std::process::ExitCode;

use super::history_args::{self, HistoryArgs};
use crate::analysis::savings::Savings;
use crate::report;
use crate::report::json::print_json;
use crate::sources::history::Detail;
use crate::support::error::Result;
use crate::support::terminal;

pub fn run(args: &HistoryArgs) -> Result<ExitCode> {
    let prices = history_args::prices()?;
    let history = args.load(Detail::THINGS)?;
    let savings = Savings::of_history(&history, &prices)?;
    for warning in &savings.warnings {
        terminal::warn(warning);
    }
    if args.json {
        print_json(&report::savings::json(&savings, &prices))?;
    } else {
        terminal::print(&report::savings::text(&savings, &prices))?;
    }
    Ok(ExitCode::SUCCESS)
}
