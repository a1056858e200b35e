//! `trimtab cache`: usage totals, and each cache miss.

use std::path::PathBuf;
use std::process::ExitCode;

use super::history_args::{self, Diffs, HistoryArgs};
use crate::analysis::cache::CacheUsage;
use crate::cache::groups::Grouping;
use crate::report;
use crate::report::html::PageFile;
use crate::report::json::print_json;
use crate::support::error::Result;
use crate::support::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    history: HistoryArgs,
    /// Split the bill by local day, by project or by conversation
    #[arg(long, value_name = "GROUP", ignore_case = true)]
    by: Option<Grouping>,
    /// Show the text that changed, for each miss that has one
    #[arg(long)]
    diff: bool,
    /// How many misses, projects or conversations to list; JSON has them all
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// Also write a page with the cost by day, the dearest conversations and their requests
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let page_file = args.html.as_deref().map(PageFile::claim).transpose()?;
    let prices = history_args::prices()?;
    let history = args.history.load(if args.diff { Diffs::Keep } else { Diffs::Skip })?;
    let usage = CacheUsage::new(&history, &prices, args.by);
    if let Some(file) = page_file {
        file.save(report::cache_page::page(&usage))?;
    }
    if args.history.json {
        print_json(&report::cache::json(&usage))?;
    } else {
        terminal::print(&report::cache::text(&usage, args.top))?;
        for diff in report::cache::diffs(&usage, args.top) {
            terminal::print_diff(&diff)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
