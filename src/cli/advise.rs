//! `trimtab advise`: ranks changes by what they would have saved.

use std::process::ExitCode;

use super::history_args::{self, Diffs, HistoryArgs};
use crate::analysis::advise::advise;
use crate::report;
use crate::report::json::print_json;
use crate::support::error::Result;
use crate::support::terminal;

pub fn run(args: &HistoryArgs) -> Result<ExitCode> {
    let prices = history_args::prices()?;
    let history = args.load(Diffs::Skip)?;
    let advice = advise(&history.chains, &prices);
    if args.json {
        print_json(&report::advise::json(&advice))?;
    } else {
        terminal::print(&report::advise::text(&advice, &prices))?;
    }
    Ok(ExitCode::SUCCESS)
}
