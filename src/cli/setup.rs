use std::process::ExitCode;

use crate::error::{Failure, Result};
use crate::install::plugin::HookCommand;
use crate::paths::ConfigDir;
use crate::report::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let config = ConfigDir::of_user()?;
    let folder = config.plugin();
    if !args.yes {
        return Err(
            Failure::new(format!("this would write {}", folder.display())).hint("pass --yes")
        );
    }
    HookCommand { binary: &std::env::current_exe()?, config: &config, trace: None }
        .write_plugin(&folder)?;
    terminal::print(&format!(
        "Installed the plugin in {}. New conversations are trimmed.",
        folder.display()
    ))?;
    Ok(ExitCode::SUCCESS)
}
