//! What `slim --move` and `slim --undo` are about to change, and what they say afterwards.

use std::path::Path;

use crate::analysis::slim::{Inventory, Loading, Move, Past, Proof};
use crate::install::change::FileChange;
use crate::install::moves::{BlockedMove, Undoing};
use crate::report::money::dollars;
use crate::support::error::Result;
use crate::support::numbers::{count, plural};
use crate::support::terminal;
use crate::support::text::{shell_word, unified_diff, without_bom, wrapped};

const GIVEN_UP_FOR_PATHS: &str = "What you give up: Claude Code loads the text when a matching file is read. With a new \
    file it comes only after the first Write, and it does not come with `sed -i` or `grep`.";
const GIVEN_UP_FOR_LINK: &str = "What you give up: Claude sees only that line. It has to notice that the time has come, \
    and spend a step on reading the file. No history can tell how often that would have been.";

pub fn print_plan(plan: &Move, inventory: &Inventory, past: &Past) -> Result<()> {
    print_diffs(&plan.changes, &inventory.project)?;
    let bytes = usize::try_from(plan.saved_bytes).unwrap_or(0);
    let mut saving = format!("This takes about {} bytes off every request.", count(bytes));
    if let Some(usd) = past.bytes_usd(&plan.source, bytes) {
        saving += &format!(" They have cost about {} in this project.", dollars(usd));
    }
    let given_up = match &plan.loading {
        Loading::ByLink(_) => GIVEN_UP_FOR_LINK,
        Loading::WithPaths(_) if past.conversations == 0 => {
            saving += " No past conversation tells how often the text would have loaded anyway.";
            GIVEN_UP_FOR_PATHS
        }
        Loading::WithPaths(globs) => {
            saving += &format!(
                " The text would have loaded anyway in {} of {}.",
                count(past.conversations_matching(globs)),
                plural(past.conversations, "past conversation")
            );
            GIVEN_UP_FOR_PATHS
        }
    };
    terminal::print(&format!("\n{}\n{}", wrapped(&saving), wrapped(given_up)))?;
    for warning in &plan.warnings {
        terminal::warn(warning);
    }
    Ok(())
}

fn print_diffs(changes: &[FileChange], project: &Path) -> Result<()> {
    for FileChange { path, before, after } in changes {
        let name = path.strip_prefix(project).unwrap_or(path).display().to_string();
        let [before, after] =
            [before, after].map(|text| without_bom(text.as_deref().unwrap_or_default()));
        terminal::print_diff(&unified_diff(before, after, (&name, &name)))?;
    }
    Ok(())
}

pub fn proved(plan: &Move, proof: &Proof) -> String {
    let trigger = match plan.loading {
        Loading::WithPaths(_) => "a matching file",
        Loading::ByLink(_) => "its file",
    };
    let outcome = wrapped(&format!(
        "Moved, and tried on Claude Code: the instruction files of the first request went from {} to {} \
         bytes, and the text arrives whole when {trigger} is read. It applies to new conversations.",
        count(proof.bytes_before),
        count(proof.bytes_after)
    ));
    format!("{outcome}\nTo take it back: trimtab slim --undo {}", shell_word(&plan.subject))
}

pub fn print_undoing(undoing: &Undoing, project: &Path) -> Result<()> {
    print_diffs(&undoing.changes, project)?;
    let name = |file: &Path| file.strip_prefix(project).unwrap_or(file).display().to_string();
    for BlockedMove { note, file, later_move } in &undoing.blocked {
        let step = match later_move {
            Some(subject) => format!("first run: trimtab slim --undo {}", shell_word(subject)),
            None => format!("take it back by hand. The text is in {}", name(&note.destination)),
        };
        let (subject, file) = (&note.subject, name(file));
        terminal::warn(&format!(
            "the move of {subject} stays, because {file} has changed since; {step}"
        ));
    }
    if undoing.taken_back.is_empty() && undoing.blocked.is_empty() {
        terminal::print("No move was made in this folder.")?;
    }
    Ok(())
}

pub fn undone(undoing: &Undoing) -> String {
    format!("Took back {}.", plural(undoing.taken_back.len(), "move"))
}
