//! `trimtab measure`: the billed size of a conversation's first request.

use std::path::PathBuf;
use std::process::ExitCode;

use super::exit_code;
use crate::analysis::measure::{Limit, measure};
use crate::report;
use crate::report::json::print_json;
use crate::support::error::Result;
use crate::support::terminal;

#[derive(clap::Args)]
pub struct MeasureArgs {
    /// A transcript, a session id, or a folder of transcripts [default: this project's latest conversation]
    path: Option<PathBuf>,
    /// Exit 1 above this size [default: start_tokens in the budget file]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// The budget file [default: trimtab-budget.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    budget: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &MeasureArgs) -> Result<ExitCode> {
    let limit = match (args.max_tokens, &args.budget) {
        (Some(tokens), _) => Limit::Tokens(tokens),
        (None, Some(file)) => Limit::BudgetFile(file),
        (None, None) => Limit::DefaultBudget,
    };
    let measurement = measure(args.path.as_deref(), &limit, |lines| {
        terminal::warn(&report::measure::damage_warning(lines));
    })?;
    if args.json {
        print_json(&report::measure::json(&measurement))?;
    } else {
        terminal::print(&report::measure::text(&measurement))?;
    }
    Ok(exit_code(measurement.tokens_over().is_none()))
}
