//! `trimtab cache`: where the money went, and each cache miss.

use std::path::PathBuf;
use std::process::ExitCode;

use super::history_args::HistoryArgs;
use crate::analysis::cache::CacheUsage;
use crate::analysis::vet::Situation;
use crate::cache::groups::Grouping;
use crate::cache::prices::Prices;
use crate::report;
use crate::report::cache::RowsAsked;
use crate::report::html::PageFile;
use crate::report::json::print_json;
use crate::sources::history::Detail;
use crate::support::error::Result;
use crate::support::paths::ConfigDir;
use crate::support::terminal;

#[derive(clap::Args)]
pub struct CacheArgs {
    #[command(flatten)]
    history: HistoryArgs,
    /// Split the bill by what it paid for, by time, or by who spent it
    #[arg(long, value_name = "GROUP", ignore_case = true)]
    by: Option<Grouping>,
    /// List the dearest misses one by one
    #[arg(long)]
    misses: bool,
    /// Show the text that changed, for each miss that has one
    #[arg(long)]
    diff: bool,
    /// How many to list [default: 20, or 3 under each cause]; JSON has all misses and groups
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Also write a page with the cost by cause and by day, the dearest conversations and their requests
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(args: &CacheArgs) -> Result<ExitCode> {
    let page_file = args.html.as_deref().map(PageFile::claim).transpose()?;
    let situation = Situation::for_reading(&ConfigDir::of_user()?)?;
    let prices = Prices::new(&situation.config.prices)?;
    let has_things = args.by == Some(Grouping::Cause) || page_file.is_some();
    let history = args.history.load(Detail { has_diffs: args.diff, has_things })?;
    let usage = CacheUsage::new(&history, &prices, &situation, args.by);
    let listed = RowsAsked { top: args.top, has_misses: args.misses || args.diff };
    if let Some(file) = page_file {
        file.save(report::cache_page::page(&usage, args.history.selection().as_deref()))?;
    }
    if args.history.json {
        print_json(&report::cache::json(&usage, listed))?;
    } else {
        terminal::print(&report::cache::text(&usage, listed))?;
        for diff in report::cache::diffs(&usage, listed) {
            terminal::print_diff(&diff)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
