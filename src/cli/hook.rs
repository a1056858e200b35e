//! `trimtab hook`, which only the plugin calls.

use std::io::{BufRead, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::analysis::limits;
use crate::analysis::pane::Pane;
use crate::cache::prices::Prices;
use crate::hook::call::{Call, HookFailure, HookReply, PaneCall};
use crate::sources::config_file;
use crate::support::error::Result;
use crate::support::files::read_bounded;
use crate::support::numbers::MIB;
use crate::support::paths::ConfigDir;
use crate::support::terminal;
use crate::{hook, report};

const LONGEST_CALL: u64 = 64 * MIB;

#[derive(clap::Args)]
pub struct HookArgs {
    /// Claude Code's config folder, unless the plugin names another
    #[arg(long)]
    config_dir: Option<PathBuf>,
    /// Append each text and its trimmed form to this file
    #[arg(long)]
    trace: Option<PathBuf>,
    /// Answer each line of the input as a call, until the input ends
    #[arg(long)]
    lines: bool,
    /// Print the text of the /trimtab pane
    #[arg(long)]
    pane: bool,
    /// Print what 1% of the weekly limit has cost, if the readings tell
    #[arg(long)]
    weekly_rate: bool,
}

pub fn run(args: &HookArgs) -> Result<ExitCode> {
    let mut stdin = std::io::stdin().lock();
    if args.pane || args.weekly_rate {
        print_from_history(args, &read_bounded(stdin, LONGEST_CALL)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    if !args.lines {
        answer(args, &read_bounded(stdin, LONGEST_CALL)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut line = Vec::new();
    while stdin.by_ref().take(LONGEST_CALL).read_until(b'\n', &mut line)? > 0 {
        answer(args, &line)?;
        line.clear();
    }
    Ok(ExitCode::SUCCESS)
}

fn answer(args: &HookArgs, input: &[u8]) -> Result<()> {
    let reply = reply(args, input);
    let mut json = match &reply {
        Ok(reply) => serde_json::to_vec(reply)?,
        Err(failure) => serde_json::to_vec(&HookFailure { failure: failure.kind })?,
    };
    // Only a reply ends its line. Without that the bridge reads on, to the message and the exit.
    if reply.is_ok() {
        json.push(b'\n');
    }
    let mut stdout = std::io::stdout();
    stdout.write_all(&json)?;
    stdout.flush()?;
    reply.map(drop)
}

fn reply(args: &HookArgs, input: &[u8]) -> Result<HookReply> {
    let call = Call::parse(input)?;
    let folder = config_folder(args, call.config_dir.as_deref(), call.start_folder.as_deref())?;
    hook::answer(call, &folder, args.trace.as_deref())
}

/// These read transcripts, so each has a process of its own, whose failure stops nothing else.
fn print_from_history(args: &HookArgs, input: &[u8]) -> Result<()> {
    let call: PaneCall = serde_json::from_slice(input)?;
    let folder = config_folder(args, call.config_dir.as_deref(), call.start_folder.as_deref())?;
    if args.pane {
        return terminal::print(&report::pane::text(&Pane::gather(&call, &folder)?));
    }
    let prices = Prices::new(&config_file::load(&folder)?.prices)?;
    let rate = limits::weekly_rate(&folder, &prices);
    rate.map_or(Ok(()), |rate| terminal::print(&rate.usd_per_percent().to_string()))
}

fn config_folder(args: &HookArgs, named: Option<&Path>, start: Option<&Path>) -> Result<ConfigDir> {
    match named.or(args.config_dir.as_deref()) {
        Some(path) => Ok(ConfigDir::at(path)),
        None => ConfigDir::of_user_in(start.unwrap_or(".".as_ref())),
    }
}
