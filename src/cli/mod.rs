//! The command line: one file for each command.

mod advise;
mod cache;
mod capture;
mod check;
mod compare;
mod consent;
mod doctor;
mod history_args;
mod hook;
mod host_args;
mod inspect;
mod limits;
mod measure;
mod period;
mod rules;
mod savings;
mod setup;
mod slim;
mod uninstall;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::hook::notices;
use crate::support::error::Result;
use crate::support::paths::ConfigDir;
use crate::support::terminal;

#[derive(Parser)]
#[command(version, about, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show the first request stock beside trimmed, or one Claude Code beside another (no key, no cost)
    Compare(compare::CompareArgs),
    /// Install the plugin and the chosen settings
    Setup(setup::SetupArgs),
    /// Take back exactly what setup and advise wrote
    Uninstall(consent::Consent),
    /// Check on the wire that each cut lands, and say why one does not
    Doctor(doctor::DoctorArgs),
    /// Show each rule as hit or missed in Claude Code, and the sentences that nobody has reviewed
    Rules(rules::RulesArgs),
    /// Run Claude Code through a loopback server and save each request
    Capture(capture::CaptureArgs),
    /// Split one request, past or captured, by source
    Inspect(inspect::InspectArgs),
    /// Show the billed size of a transcript's first request
    Measure(measure::MeasureArgs),
    /// Hold the first request to trimtab-budget.toml (for CI; no key)
    Check(check::CheckArgs),
    /// Show where the money went, and each cache miss with its cause and price
    Cache(cache::CacheArgs),
    /// Plan the changes that would have saved the most on your own history, and make them
    Advise(advise::AdviseArgs),
    /// Show what trimtab has saved, by cause and by day, net of its own cost
    Savings(history_args::HistoryArgs),
    /// Show what has used a subscription's 5-hour and weekly limits
    Limits(limits::LimitsArgs),
    /// Show the instruction files that every request carries, and have parts of them load later
    Slim(slim::SlimArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    Hook(hook::HookArgs),
}

pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    tell_notices(&command);
    let result = match command {
        Command::Compare(args) => compare::run(&args),
        Command::Setup(args) => setup::run(&args),
        Command::Uninstall(consent) => uninstall::run(&consent),
        Command::Doctor(args) => doctor::run(&args),
        Command::Completions { shell } => completions(shell),
        Command::Capture(args) => capture::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Measure(args) => measure::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Cache(args) => cache::run(&args),
        Command::Advise(args) => advise::run(&args),
        Command::Savings(args) => savings::run(&args),
        Command::Limits(args) => limits::run(&args),
        Command::Slim(args) => slim::run(&args),
        Command::Rules(args) => rules::run(&args),
        Command::Hook(args) => hook::run(&args),
    };
    result.unwrap_or_else(|failure| {
        terminal::fail(&failure);
        ExitCode::from(2)
    })
}

/// 1 means that a check ran and did not pass. An error is 2.
fn exit_code(has_passed: bool) -> ExitCode {
    if has_passed { ExitCode::SUCCESS } else { ExitCode::from(1) }
}

/// Says what the plugin could not say in print mode.
fn tell_notices(command: &Command) {
    let is_dry_run = match command {
        Command::Hook(_) | Command::Completions { .. } => return,
        Command::Setup(args) => args.consent.dry_run,
        Command::Advise(args) => args.consent.dry_run,
        Command::Slim(args) => args.consent.dry_run,
        Command::Uninstall(consent) => consent.dry_run,
        _ => false,
    };
    let Ok(folder) = ConfigDir::of_user() else { return };
    for notice in notices::read(&folder) {
        terminal::warn(&format!("in an earlier `claude -p`, the plugin said: {notice}"));
    }
    if !is_dry_run {
        notices::clear(&folder);
    }
}

fn completions(shell: clap_complete::Shell) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "trimtab", &mut script);
    terminal::print(&String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
