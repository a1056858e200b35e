use std::process::ExitCode;

use super::consent::Consent;
use crate::error::Result;
use crate::install::plan::Plan;
use crate::paths::ConfigDir;
use crate::report::terminal;

pub fn run(consent: &Consent) -> Result<ExitCode> {
    let folder = ConfigDir::of_user()?;
    if consent.carry_out(&Plan::uninstall(&folder)?)? {
        terminal::print("Uninstalled. `cargo uninstall trimtab` removes the binary.")?;
        if folder.handoffs().exists() {
            terminal::note(&format!("your saved handoffs stay in {}", folder.handoffs().display()));
        }
    }
    Ok(ExitCode::SUCCESS)
}
