//! What `setup` and `uninstall` are about to change, and what they say afterwards.

use crate::install::change::FileChange;
use crate::install::plan::{Plan, Records};
use crate::support::error::Result;
use crate::support::terminal;

pub fn print_plan(plan: &Plan) -> Result<()> {
    for edit in plan.edits.iter().filter(|edit| edit.is_needed()) {
        terminal::print_diff(&edit.diff())?;
    }
    let journal = plan.journal_change()?;
    for file in plan.plugin.iter().chain([&journal]).filter(|file| file.is_needed()) {
        terminal::print(&format!("{} {}", verb(file), file.path.display()))?;
    }
    if let Some(copy) = &plan.binary_copy {
        terminal::print(&format!("copy this binary to {}", copy.path.display()))?;
    }
    for deletion in &plan.deletions {
        terminal::print(&format!("delete {} ({})", deletion.path.display(), deletion.what))?;
    }
    match plan.records {
        Records::Stay => {}
        Records::Move => terminal::print(
            "move earlier records and handoffs into their conversations' folders, and delete \
             the records whose transcript is gone",
        )?,
        Records::Delete => terminal::print(
            "delete trimtab's own record of each conversation, from which `savings` and `limits` read; transcripts stay",
        )?,
    }
    for note in &plan.notes {
        terminal::print(&format!("* {note}"))?;
    }
    if plan.is_empty()? {
        terminal::print("Nothing to change.")?;
    }
    Ok(())
}

fn verb(change: &FileChange) -> &'static str {
    match (&change.before, &change.after) {
        (None, _) => "create",
        (Some(_), None) => "delete",
        (Some(_), Some(_)) => "update",
    }
}

pub fn installed(plan: &Plan) -> String {
    format!("Installed, with the {} profile. It applies to new conversations.", plan.profile.name())
}

pub fn uninstalled(has_marketplace_copy: bool, is_from_npm: bool) -> &'static str {
    if has_marketplace_copy {
        "Took back what setup wrote. The marketplace copy is still installed."
    } else if is_from_npm {
        "Uninstalled. `npm uninstall` removes the packages, with --global if you installed them so."
    } else {
        "Uninstalled. `cargo uninstall trimtab` removes the binary."
    }
}
