//! Which project a conversation belongs to. A repository is one project, with all its worktrees.

use std::path::{Path, PathBuf};

use crate::host::checkout;
use crate::support::files::real_place;

/// Where Claude Code puts the worktrees that it makes. Most are deleted before a report is asked for.
const OWN_WORKTREES: &str = ".claude/worktrees";
/// The same, inside the name of a folder of transcripts.
const OWN_WORKTREES_SLUG: &str = "--claude-worktrees-";

/// The project of a working folder, which need not exist any more.
pub fn root(folder: &Path) -> PathBuf {
    let worktrees = folder.ancestors().filter(|ancestor| ancestor.ends_with(OWN_WORKTREES)).last();
    let folder = worktrees.and_then(|worktrees| worktrees.ancestors().nth(2)).unwrap_or(folder);
    // A path from another system must not be looked up from the current folder.
    if !folder.is_absolute() {
        return folder.into();
    }
    let folder = real_place(folder);
    // A repository of dotfiles does not make one project of everything in the home folder.
    checkout::main_checkout(&folder).filter(|checkout| !is_home(checkout)).unwrap_or(folder)
}

/// The folders above a project's root that could be a project themselves, nearest first. A
/// repository is in no other project, and the home folder is above too many.
pub fn enclosing_folders(root: &Path) -> impl Iterator<Item = &Path> {
    let can_be_enclosed = root.is_dir() && !root.join(".git").exists() && !is_home(root);
    let can_enclose =
        move |above: &&Path| can_be_enclosed && above.parent().is_some() && !is_home(above);
    root.ancestors().skip(1).take_while(can_enclose)
}

/// For a transcript that records no working folder, all that is known is the name of its own.
pub fn from_slug(slug: &str) -> &str {
    slug.split_once(OWN_WORKTREES_SLUG).map_or(slug, |(project, _)| project)
}

fn is_home(folder: &Path) -> bool {
    std::env::home_dir().is_some_and(|home| real_place(&home) == folder)
}
