use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Serialize;

use crate::analysis::budget;
use crate::host::version_numbers;
use crate::report::json::print_json;
use crate::report::table::Table;
use crate::sources::transcript::start::{self, Start};
use crate::sources::transcript::{find, layout};
use crate::support::error::{Failure, Result};
use crate::support::numbers::count;
use crate::support::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A transcript, a session id, or a folder of transcripts [default: this project's latest conversation]
    path: Option<PathBuf>,
    /// Exit 1 above this size [default: start_tokens in the budget file]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// The budget file [default: trimtab-budget.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    budget: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    /// The newest conversation, which is the one held to the limit.
    #[serde(flatten, serialize_with = "start_keys")]
    newest: Start,
    max_tokens: Option<u64>,
    is_over: bool,
    versions: Vec<Version>,
}

fn start_keys<S: serde::Serializer>(start: &Start, serializer: S) -> Result<S::Ok, S::Error> {
    let keys = serde_json::json!({
        "file": start.file.to_string_lossy(),
        "start_tokens": start.start_tokens,
        "usage": start.usage,
        "host": start.origin.host,
        "model": start.origin.model,
        "time": start.time,
        "skipped_lines": start.skipped_lines,
    });
    keys.serialize(serializer)
}

#[derive(Serialize)]
struct Version {
    host: String,
    conversations: usize,
    median: u64,
    least: u64,
    most: u64,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let path = find::resolve(args.path.as_deref())?;
    let mut files = if path.is_dir() { find::under(&path)? } else { vec![path.clone()] };
    files.retain(|file| !path.is_dir() || !layout::is_subagent(file));
    let mut starts: Vec<Start> =
        files.iter().filter_map(|file| start::read(file).transpose()).collect::<Result<_>>()?;
    starts.sort_by(|a, b| a.time.cmp(&b.time));
    let skipped: usize = starts.iter().map(|start| start.skipped_lines).sum();
    if skipped > 0 {
        terminal::warn(&format!("skipped {skipped} damaged lines"));
    }

    let versions = by_version(&starts);
    let nothing = || {
        Failure::new("holds no billed reply")
            .within(path.display())
            .hint("name a transcript in which Claude has answered")
    };
    let newest = starts.pop().ok_or_else(nothing)?;
    let max_tokens = limit(args, &newest.file)?;
    let report = Report {
        is_over: max_tokens.is_some_and(|max| newest.start_tokens > max),
        newest,
        max_tokens,
        versions,
    };
    if args.json {
        print_json(&report)?
    } else {
        terminal::print(&describe(&report, path.is_dir()))?
    }
    Ok(ExitCode::from(u8::from(report.is_over)))
}

fn limit(args: &Args, transcript: &Path) -> Result<Option<u64>> {
    let file =
        args.budget.as_deref().or(Some(Path::new(budget::FILE)).filter(|file| file.exists()));
    let Some(file) = file.filter(|_| args.max_tokens.is_none()) else { return Ok(args.max_tokens) };
    let budget = super::check::read_budget(file)?;
    let limits = if layout::is_subagent(transcript) { budget.subagent } else { budget.main };
    Ok(limits.and_then(|limits| limits.start_tokens))
}

fn by_version(starts: &[Start]) -> Vec<Version> {
    let mut sizes: BTreeMap<_, Vec<u64>> = BTreeMap::new();
    for start in starts {
        let host = start.origin.host.as_deref().unwrap_or("unknown");
        sizes.entry((version_numbers(host), host)).or_default().push(start.start_tokens);
    }
    let summarise = |((_, host), mut sizes): ((_, &str), Vec<u64>)| {
        sizes.sort_unstable();
        let conversations = sizes.len();
        Version {
            host: host.into(),
            conversations,
            median: sizes[conversations / 2],
            least: sizes[0],
            most: sizes[conversations - 1],
        }
    };
    sizes.into_iter().map(summarise).collect()
}

fn describe(Report { newest, max_tokens, versions, .. }: &Report, is_folder: bool) -> String {
    let mut text = String::new();
    if is_folder {
        let mut table =
            Table::new(&["Claude Code", ">Conversations", ">Median start", ">Least", ">Most"]);
        for Version { host, conversations, median, least, most } in versions {
            table.row([
                host.clone(),
                count(*conversations),
                count(*median),
                count(*least),
                count(*most),
            ]);
        }
        text = format!("{table}\n\nNewest: ");
    }
    let [size, input, written, read] =
        [newest.start_tokens, newest.usage.input, newest.usage.written(), newest.usage.cache_read]
            .map(count);
    text += &format!(
        "{}\nStart size: {size} billed tokens (input {input}, cache write {written}, cache read {read}).\n",
        newest.file.display()
    );
    text + &match *max_tokens {
        Some(max) if newest.start_tokens > max => format!(
            "That is {} over the limit of {}.",
            count(newest.start_tokens - max),
            count(max)
        ),
        Some(max) => format!("That is within the limit of {}.", count(max)),
        None => String::new(),
    }
}
