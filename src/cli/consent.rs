//! Shows a plan, and makes its changes only once the user has agreed.

use std::io::IsTerminal;

use crate::error::{Failure, Result};
use crate::install::plan::Plan;
use crate::report::terminal;

#[derive(clap::Args)]
pub struct Consent {
    /// Show the changes and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

impl Consent {
    /// Returns whether anything was changed.
    pub fn carry_out(&self, plan: &Plan) -> Result<bool> {
        for edit in plan.edits.iter().filter(|edit| edit.is_needed()) {
            terminal::print_diff(&edit.diff())?;
        }
        for file in plan.plugin.iter().filter(|file| file.is_needed()) {
            let verb = match (&file.before, &file.after) {
                (None, _) => "create",
                (_, None) => "delete",
                _ => "update",
            };
            terminal::print(&format!("{verb} {}", file.path.display()))?;
        }
        plan.notes.iter().try_for_each(|note| terminal::print(&format!("* {note}")))?;

        let has_changes = plan.changes().next().is_some();
        if !has_changes {
            terminal::print("Nothing to change.")?;
        }
        if self.dry_run || (has_changes && !self.yes && !agrees()?) {
            terminal::note("nothing was written");
            return Ok(false);
        }
        plan.apply()?;
        Ok(has_changes)
    }
}

fn agrees() -> Result<bool> {
    if !std::io::stdin().is_terminal() {
        return Err(Failure::new("there is no terminal to ask in, so nothing was written")
            .hint("pass --yes"));
    }
    terminal::ask("Make these changes? [y/N] ")
}
