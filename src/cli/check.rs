//! `trimtab check`: holds the first request to a budget.

use std::path::PathBuf;
use std::process::ExitCode;

use super::exit_code;
use super::host_args::HostArgs;
use crate::analysis::budget;
use crate::analysis::check::{BUDGET_FILE, FirstRequests, read_budget_of_kind, write_budget};
use crate::analysis::repo::Brought;
use crate::host::repository::Repository;
use crate::host::{Home, Sandbox};
use crate::policy::config::Profile;
use crate::report;
use crate::report::json::print_json;
use crate::support::error::Result;
use crate::support::terminal;

#[derive(clap::Args)]
pub struct CheckArgs {
    /// A capture, a request body, a folder of either, or a transcript [default: capture now]
    file: Option<PathBuf>,
    /// The budget file
    #[arg(long, value_name = "FILE", default_value = budget::FILE)]
    budget: PathBuf,
    /// Write the budget: the measured size plus 5%
    #[arg(long)]
    init: bool,
    /// Hold only what this git repository brings, measured in an empty home. It runs the repository's hooks and MCP servers
    #[arg(long, conflicts_with_all = ["file", "interactive"])]
    repo: bool,
    /// Measure with this profile, whatever is installed [default: the budget's, or as installed]
    #[arg(long, conflicts_with = "file")]
    profile: Option<Profile>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostArgs,
}

pub fn run(args: &CheckArgs) -> Result<ExitCode> {
    if args.init {
        return init(args);
    }
    let budget = read_budget_of_kind(&args.budget, args.repo)?;
    let profile = args.profile.or(budget.profile);
    let verdict = if args.repo {
        brought(args, profile)?.check(budget)
    } else {
        first_requests(args, profile)?.check(budget)?
    };
    if args.json {
        print_json(&report::check::json(&verdict))?;
    } else {
        terminal::print(&report::check::text(&verdict))?;
    }
    Ok(exit_code(verdict.is_within_budget()))
}

fn init(args: &CheckArgs) -> Result<ExitCode> {
    BUDGET_FILE.require_replaceable(&args.budget)?;
    let budget = if args.repo {
        let brought = brought(args, args.profile)?;
        for note in &brought.notes {
            terminal::note(note);
        }
        brought.budget(args.profile)
    } else {
        first_requests(args, args.profile)?.budget(args.profile)?
    };
    write_budget(&budget, &args.budget)?;
    if args.json {
        print_json(&report::check::budget_json(&budget))?;
    } else {
        terminal::print(&report::check::budget_text(&budget, &args.budget))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn first_requests(args: &CheckArgs, profile: Option<Profile>) -> Result<FirstRequests> {
    if let Some(path) = &args.file {
        return FirstRequests::read(path);
    }
    let home = args.host.home()?;
    FirstRequests::capture(&args.host.trial(&home)?, profile)
}

fn brought(args: &CheckArgs, profile: Option<Profile>) -> Result<Brought> {
    let repository = Repository::around(&std::env::current_dir()?)?;
    let home = Home::Clean(Sandbox::new()?);
    let trial = args.host.trial(&home)?;
    terminal::note("this starts the repository's hooks and MCP servers, in a copy of its files.");
    Brought::measure(&repository, &trial, profile)
}
