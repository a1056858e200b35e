//! `trimtab limits`: what has used a subscription's 5-hour and weekly limits.

use std::path::PathBuf;
use std::process::ExitCode;

use jiff::Timestamp;

use super::history_args;
use crate::analysis::limits::Limits;
use crate::report;
use crate::report::html::PageFile;
use crate::report::json::print_json;
use crate::support::error::Result;
use crate::support::paths::ConfigDir;
use crate::support::terminal;

#[derive(clap::Args)]
pub struct LimitsArgs {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write a page with every conversation, its subagents, and the dearest things of each cause
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(args: &LimitsArgs) -> Result<ExitCode> {
    let page_file = args.html.as_deref().map(PageFile::claim).transpose()?;
    let prices = history_args::prices()?;
    let limits = Limits::gather(&ConfigDir::of_user()?, &prices, Timestamp::now())?;
    for warning in &limits.warnings {
        terminal::warn(warning);
    }
    if let Some(file) = page_file {
        file.save(report::limits::page::page(&limits, &prices))?;
    }
    if args.json {
        print_json(&report::limits::json::json(&limits, &prices))?;
    } else {
        terminal::print(&report::limits::text(&limits, &prices))?;
    }
    Ok(ExitCode::SUCCESS)
}
