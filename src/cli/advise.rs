use std::process::ExitCode;

use super::history_args::HistoryArgs;
use crate::report::cache;
use crate::report::json::print_json;
use crate::support::error::Result;
use crate::support::terminal;

pub fn run(args: &HistoryArgs) -> Result<ExitCode> {
    let (history, prices) = args.load(false)?;
    let advice = crate::analysis::advise::advise(&history.chains, &prices);
    if args.json {
        print_json(&advice)?
    } else {
        terminal::print(&cache::describe_advice(&advice, &prices))?
    }
    Ok(ExitCode::SUCCESS)
}
