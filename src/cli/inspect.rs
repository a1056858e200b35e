use std::io::{BufRead, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use crate::report::html::{self, PageFile, Panel};
use crate::report::inspect::Inspection;
use crate::report::json::print_json;
use crate::sources::loaded::{LoadedRequest, Pick};
use crate::sources::transcript::find;
use crate::support::error::{Failure, Result};
use crate::support::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A capture, a request body (- for stdin), a folder of either, a transcript or a session id
    /// [default: this project's latest conversation]
    #[arg(value_name = "FILE or SESSION")]
    source: Option<PathBuf>,
    /// Which request, counted from 1 [default: the conversation's last]
    #[arg(long, value_name = "N")]
    request: Option<usize>,
    /// Also write a page with a treemap
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let page_file = args.html.as_deref().map(PageFile::claim).transpose()?;
    let given = args.source.clone().or_else(|| has_piped_input().then(|| "-".into()));
    let path = find::resolve(given.as_deref())?;
    let loaded = LoadedRequest::open(&path, args.request.map_or(Pick::Latest, Pick::Number))?;
    let loaded = loaded.ok_or_else(|| Failure::new("holds no request").within(path.display()))?;
    let inspection = Inspection::new(path.display().to_string(), loaded);
    if let Some(file) = page_file {
        let panel =
            Panel { title: "request", subtitle: &inspection.heading(), parts: &inspection.parts };
        file.save(&html::parts_page(&inspection.source, &[panel])?)?;
    }
    if args.json {
        print_json(&inspection)?
    } else {
        terminal::print(&inspection.describe())?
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
