//! `trimtab rules`: which rules hit on a Claude Code, and what nobody has reviewed.

use std::process::ExitCode;

use super::host_args::HostArgs;
use crate::analysis::rules;
use crate::host::{Home, Sandbox};
use crate::policy::selection;
use crate::report;
use crate::report::json::print_json;
use crate::support::error::Result;
use crate::support::terminal::{self, Progress};

#[derive(clap::Args)]
pub struct RulesArgs {
    /// Show Claude Code's text beside trimtab's, for a rule (TARGET/RULE or RULE) or a whole TARGET
    #[arg(long, value_name = "ID", num_args = 1..=2, action = clap::ArgAction::Set)]
    explain: Option<Vec<String>>,
    /// Try every model family, mode and prompt form that the rules cover, each in an empty home
    #[arg(long, conflicts_with_all = ["model", "interactive"])]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostArgs,
}

pub fn run(args: &RulesArgs) -> Result<ExitCode> {
    // A row of the table, pasted with no quotes, is two words. A wrong name fails before any launch.
    let name = args.explain.as_ref().map(|words| words.join(" "));
    let selection = name.as_deref().map(selection::select).transpose()?;
    let home = if args.all { Home::Clean(Sandbox::new()?) } else { args.host.home()? };
    let trial = args.host.trial(&home)?;
    let texts = if args.all {
        let progress = Progress::spinner("Trying each variant of the prompt");
        rules::for_every_scenario(&trial, |scenario| progress.step(&scenario.to_string()))?
    } else {
        rules::for_one_launch(&trial)?
    };
    match selection {
        Some(selection) if args.json => {
            print_json(&report::explain::json(&texts.explain(&selection)))?
        }
        Some(selection) => terminal::print(&report::explain::text(&texts.explain(&selection)))?,
        None if args.json => print_json(&report::rules::json(&texts.coverage()))?,
        None => terminal::print(&report::rules::text(&texts.coverage()))?,
    }
    Ok(ExitCode::SUCCESS)
}
