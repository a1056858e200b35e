//! `trimtab savings`: what trimtab has saved, net of its own cost.

use std::process::ExitCode;

use super::history_args::{self, HistoryArgs};
use crate::analysis::limits;
use crate::analysis::savings::Savings;
use crate::report;
use crate::report::json::print_json;
use crate::sources::history::Detail;
use crate::support::error::Result;
use crate::support::paths::ConfigDir;
use crate::support::terminal;

pub fn run(args: &HistoryArgs) -> Result<ExitCode> {
    let prices = history_args::prices()?;
    let history = args.load(Detail::THINGS)?;
    let mut savings = Savings::of_history(&history, &prices)?;
    savings.weekly_rate = limits::weekly_rate(&ConfigDir::of_user()?, &prices);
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
