//! The command line: one file for each command.

mod compare;
mod hook;
mod host_args;
mod rules;
mod setup;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::report::terminal;

#[derive(Parser)]
#[command(version, about, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show the first request stock beside trimmed, or one host beside another (no key, no cost)
    Compare(compare::Args),
    /// Install the plugin
    Setup(setup::Args),
    /// Show each rule as hit or missed on a host, and the sentences that nobody has reviewed
    Rules(rules::Args),
    #[command(hide = true)]
    Hook(hook::Args),
}

pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Compare(args) => compare::run(&args),
        Command::Setup(args) => setup::run(&args),
        Command::Rules(args) => rules::run(&args),
        Command::Hook(args) => hook::run(args),
    };
    result.unwrap_or_else(|failure| {
        terminal::fail(&failure);
        ExitCode::from(2)
    })
}
