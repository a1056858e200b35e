//! `trimtab uninstall`: takes back what `setup` wrote.

use std::process::ExitCode;

use super::consent::{Consent, Outcome};
use crate::install::plan::Plan;
use crate::install::{binary_copy, marketplace};
use crate::report;
use crate::sources::conversation_records::conversation_folders;
use crate::support::error::Result;
use crate::support::paths::{ConfigDir, ConversationDir};
use crate::support::terminal;

pub fn run(consent: &Consent) -> Result<ExitCode> {
    let folder = ConfigDir::of_user()?;
    let Outcome::Applied(_) = consent.carry_out(&folder, || Plan::uninstall(&folder))? else {
        return Ok(ExitCode::SUCCESS);
    };
    let has_marketplace_copy = !marketplace::removal_commands(&folder).is_empty();
    let is_from_npm = std::env::current_exe().is_ok_and(|path| binary_copy::is_from_npm(&path));
    terminal::print(report::setup::uninstalled(has_marketplace_copy, is_from_npm))?;
    if conversation_folders(&folder).any(|own| ConversationDir::of(&own).handoffs().exists()) {
        terminal::note("your saved handoffs stay for as long as their transcripts do");
    }
    if folder.moves().exists() {
        terminal::note(
            "the moves of `slim` stay, and need no trimtab. To take them back, run \
             `trimtab slim --undo` in the project before you remove the binary",
        );
    }
    let earlier = folder.earlier_handoffs();
    if earlier.exists() {
        terminal::note(&format!("your saved handoffs stay in {}", earlier.display()));
    }
    Ok(ExitCode::SUCCESS)
}
