//! `trimtab inspect`: splits one request by source.

use std::io::{BufRead, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use crate::analysis::inspect::{EvidenceFrom, inspect};
use crate::report;
use crate::report::html::PageFile;
use crate::report::json::print_json;
use crate::sources::loaded::Pick;
use crate::support::error::Result;
use crate::support::terminal;

#[derive(clap::Args)]
pub struct InspectArgs {
    /// A capture, a request body (- for stdin), a folder of either, a transcript or a session id
    /// [default: this project's latest conversation]
    #[arg(value_name = "FILE or SESSION")]
    source: Option<PathBuf>,
    /// Which request, counted from 1 [default: the conversation's last]
    #[arg(long, value_name = "N")]
    request: Option<usize>,
    /// List every part, file and command, and not only the largest
    #[arg(long)]
    all: bool,
    /// Also write a page with a map of the request and the text of each part
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &InspectArgs) -> Result<ExitCode> {
    let page_file = args.html.as_deref().map(PageFile::claim).transpose()?;
    let source = args.source.clone().or_else(|| has_piped_input().then(|| "-".into()));
    let pick = args.request.map_or(Pick::Latest, Pick::Number);
    let inspection = inspect(source.as_deref(), pick, EvidenceFrom::WholeHistory)?;
    if let Some(file) = page_file {
        file.save(report::inspect::page(&inspection))?;
    }
    if args.json {
        print_json(&report::inspect::json(&inspection))?;
    } else if args.all {
        terminal::print(&report::inspect::full_text(&inspection))?;
    } else {
        terminal::print(&report::inspect::summary(&inspection))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Scripts and CI often leave stdin open with nothing to say, so this does not wait for long.
fn has_piped_input() -> bool {
    if std::io::stdin().is_terminal() {
        return false;
    }
    let (sender, answer) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        sender.send(std::io::stdin().lock().fill_buf().is_ok_and(|bytes| !bytes.is_empty()))
    });
    answer.recv_timeout(Duration::from_millis(300)).unwrap_or(false)
}
