use std::process::ExitCode;

use super::history_args::HistoryArgs;
use crate::error::Result;
use crate::report::{cache, terminal};

pub fn run(args: &HistoryArgs) -> Result<ExitCode> {
    let (history, prices) = args.load(false)?;
    let advice = crate::advise::advise(&history.chains, &prices);
    if args.json {
        terminal::print_json(&advice)?
    } else {
        terminal::print(&cache::describe_advice(&advice, &prices))?
    }
    Ok(ExitCode::SUCCESS)
}
