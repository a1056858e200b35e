use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::error::Result;
use crate::files::{MIB, read_bounded};
use crate::paths::ConfigDir;

#[derive(clap::Args)]
pub struct Args {
    /// Claude Code's config folder
    #[arg(long)]
    config_dir: Option<PathBuf>,
    /// Append each text and its trimmed form to this file
    #[arg(long)]
    trace: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let folder = args.config_dir.map_or_else(ConfigDir::of_user, |path| Ok(ConfigDir::at(path)))?;
    let input = read_bounded(std::io::stdin().lock(), 64 * MIB)?;
    let reply = crate::hook::answer(&input, &folder, args.trace.as_deref())?;
    std::io::stdout().write_all(&serde_json::to_vec(&reply)?)?;
    Ok(ExitCode::SUCCESS)
}
