//! Finds a folder's git checkout from the files alone, so that no repository's config gets to run.

use std::path::{Path, PathBuf};

use crate::support::files::{self, real_path};

/// The top of the repository, submodule or worktree that `folder` is in.
pub fn top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|path| path.join(".git").exists())
}

/// The checkout under which the host keeps the trust and the local settings of `folder`.
///
/// For a linked worktree this is the checkout that it was added to, or the repository's own folder
/// if that is bare or a submodule's. For any other it is its [`top`].
pub fn main_checkout(folder: &Path) -> Option<PathBuf> {
    let top = top(folder)?;
    Some(owner_of_worktree(top).unwrap_or_else(|| top.to_owned()))
}

fn owner_of_worktree(worktree: &Path) -> Option<PathBuf> {
    let link = worktree.join(".git");
    let entry = resolve(worktree, read(&link)?.strip_prefix("gitdir:")?)?;
    let repository = resolve(&entry, &read(&entry.join("commondir"))?)?;
    // Any download can hold a `.git` file that names a trusted repository. That has to name it back.
    let is_listed = entry.parent()? == repository.join("worktrees");
    let named_back = resolve(&entry, &read(&entry.join("gitdir"))?)?;
    if !is_listed || named_back != real_path(worktree)?.join(".git") {
        return None;
    }
    if repository.ends_with(".git") {
        repository.parent().map(Into::into)
    } else {
        Some(repository)
    }
}

fn read(path: &Path) -> Option<String> {
    files::read_optional(path).ok()?
}

fn resolve(base: &Path, line: &str) -> Option<PathBuf> {
    real_path(&base.join(line.trim()))
}
