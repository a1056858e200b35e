use std::path::PathBuf;
use std::process::ExitCode;

use serde::Serialize;

use super::history_args::HistoryArgs;
use crate::cache::chain::Chain;
use crate::cache::ledger::Ledger;
use crate::report::cache;
use crate::report::html::{self, PageFile};
use crate::report::json::print_json;
use crate::support::error::Result;
use crate::support::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    history: HistoryArgs,
    /// Show the text that changed, for each miss that has one
    #[arg(long)]
    diff: bool,
    /// How many misses to list; JSON has them all
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// Also draw the timeline of the newest conversation among these, with its subagents
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    ledger: &'a Ledger<'a>,
    skipped_lines: usize,
    prices_date: &'a str,
    warnings: &'a [String],
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let page_file = args.html.as_deref().map(PageFile::claim).transpose()?;
    let (history, prices) = args.history.load(args.diff)?;
    let ledger = Ledger::from_chains(&history.chains, &prices);
    if let Some(file) = page_file {
        let newest = history
            .chains
            .iter()
            .max_by_key(|chain| chain.replies.last().and_then(|reply| reply.start));
        let is_shown =
            |chain: &&Chain| newest.is_some_and(|newest| newest.session == chain.session);
        let timelines: Vec<_> = history
            .chains
            .iter()
            .filter(is_shown)
            .map(|chain| cache::timeline(chain, &prices))
            .collect();
        file.save(&html::timeline_page("Prompt cache", &timelines)?)?;
    }
    if args.history.json {
        let (skipped_lines, warnings) = (history.skipped_lines, &history.warnings[..]);
        print_json(&Report {
            ledger: &ledger,
            skipped_lines,
            prices_date: &prices.date,
            warnings,
        })?;
        return Ok(ExitCode::SUCCESS);
    }
    terminal::print(&cache::describe(&ledger, &prices, args.top))?;
    for (miss, diff) in
        ledger.misses.iter().take(args.top).filter_map(|miss| Some((miss, miss.diff.as_ref()?)))
    {
        terminal::print_diff(&format!("\n{}: {}\n{diff}", miss.session, miss.detail))?;
    }
    Ok(ExitCode::SUCCESS)
}
