//! `trimtab hook`, which only the plugin calls.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::hook;
use crate::hook::call::{Call, HookFailure, HookReply};
use crate::support::error::Result;
use crate::support::files::read_bounded;
use crate::support::numbers::MIB;
use crate::support::paths::ConfigDir;

#[derive(clap::Args)]
pub struct Args {
    /// Claude Code's config folder, unless the plugin names another
    #[arg(long)]
    config_dir: Option<PathBuf>,
    /// Append each text and its trimmed form to this file
    #[arg(long)]
    trace: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let reply = reply(args);
    let json = match &reply {
        Ok(reply) => serde_json::to_vec(reply)?,
        Err(failure) => serde_json::to_vec(&HookFailure { failure: failure.kind })?,
    };
    std::io::stdout().write_all(&json)?;
    reply.map(|_| ExitCode::SUCCESS)
}

fn reply(args: &Args) -> Result<HookReply> {
    let call = Call::parse(&read_bounded(std::io::stdin().lock(), 64 * MIB)?)?;
    let folder = match call.config_dir.as_ref().or(args.config_dir.as_ref()) {
        Some(path) => ConfigDir::at(path),
        None => ConfigDir::of_user_in(call.start_folder.as_deref().unwrap_or(".".as_ref()))?,
    };
    hook::answer(call, &folder, args.trace.as_deref())
}
