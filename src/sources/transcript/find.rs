//! Finds transcripts: all in a folder, the latest of a project, or one by its id.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{layout, start};
use crate::support::error::{Failure, Result};
use crate::support::numbers::plural;
use crate::support::paths::ConfigDir;

/// Every transcript under a folder, in a fixed order. The folder itself may be a link, and so may a
/// transcript, but a link to another folder is not followed.
pub fn under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut transcripts = Vec::new();
    let walk = WalkDir::new(folder).min_depth(1).into_iter();
    for entry in walk.filter_entry(|entry| !is_tool_output(entry)) {
        let entry = entry.map_err(|error| unreadable(error, folder))?;
        let is_jsonl = entry.path().extension().is_some_and(|extension| extension == "jsonl");
        if is_jsonl && !entry.file_type().is_dir() {
            transcripts.push(entry.into_path());
        }
    }
    transcripts.sort();
    Ok(transcripts)
}

/// Claude Code saves long tool results here, and some of those are `.jsonl` files too.
fn is_tool_output(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name() == "tool-results"
}

/// The message of a `walkdir` error leaves out the reason.
fn unreadable(error: walkdir::Error, root: &Path) -> Failure {
    let path = error.path().unwrap_or(root).display();
    let message = match error.io_error() {
        Some(reason) => format!("cannot read the folder {path}: {reason}"),
        None => error.to_string(),
    };
    Failure { message, ..Failure::from(error) }
}

/// A path as it is, or the transcript of the session or agent whose id starts so.
/// With nothing given, the latest conversation of the current project.
pub fn resolve(given: Option<&Path>) -> Result<PathBuf> {
    match given {
        None => latest(&ConfigDir::of_user()?, &std::env::current_dir()?),
        Some(path) if path.exists() || path == Path::new("-") => Ok(path.into()),
        Some(id) => by_id(&ConfigDir::of_user()?, &id.to_string_lossy()),
    }
}

fn all(config: &ConfigDir) -> Result<Vec<PathBuf>> {
    let projects = config.projects();
    if projects.is_dir() { under(&projects) } else { Ok(Vec::new()) }
}

/// The newest conversation that was started in this folder, or else above it in the same repository.
fn latest(config: &ConfigDir, folder: &Path) -> Result<PathBuf> {
    let transcripts = all(config)?;
    let levels_to_root = folder.ancestors().position(|path| path.join(".git").exists());
    for project in folder.ancestors().take(levels_to_root.unwrap_or(0) + 1) {
        if let Some(newest) = newest_with_reply(&transcripts, project) {
            return Ok(newest.clone());
        }
    }
    let projects = config.projects();
    let message = format!("{} has no conversation for {}", projects.display(), folder.display());
    Err(Failure::new(message).hint("name a file or a session id"))
}

fn newest_with_reply<'a>(transcripts: &'a [PathBuf], project: &Path) -> Option<&'a PathBuf> {
    let slug = layout::slug(project);
    transcripts
        .iter()
        .filter(|path| !layout::is_subagent(path))
        .filter(|path| path.parent().is_some_and(|folder| layout::has_slug(folder, &slug)))
        .filter(|path| matches!(start::read(path), Ok(Some(_))))
        .max_by_key(|path| fs_err::metadata(path).and_then(|metadata| metadata.modified()).ok())
}

fn by_id(config: &ConfigDir, given: &str) -> Result<PathBuf> {
    let id = given.trim().to_lowercase();
    let agent_name = format!("{}{id}", layout::SUBAGENT_PREFIX);
    let mut matches = all(config)?;
    matches.retain(|path| {
        let stem = path.file_stem().unwrap_or_default();
        let name = stem.to_string_lossy();
        let has_id = name.starts_with(&id) || name.starts_with(&agent_name);
        has_id && !layout::is_orphaned(Path::new(stem))
    });
    match matches.len() {
        1 => Ok(matches.remove(0)),
        0 => Err(Failure::new(format!("there is no file or session named {given}"))
            .hint("check the spelling")),
        several => Err(Failure::new(format!("{} start with {id}", plural(several, "session id")))
            .hint("give more of the id")),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_walk_follows_links_only_at_its_root_and_to_files() {
        let scratch = tempfile::tempdir().unwrap();
        let path = |name: &str| scratch.path().join(name);
        for file in ["real/a.jsonl", "real/a.txt", "real/tool-results/b.jsonl", "other/c.jsonl"] {
            fs_err::create_dir_all(path(file).parent().unwrap()).unwrap();
            fs_err::write(path(file), "").unwrap();
        }
        fs_err::create_dir(path("real/folder.jsonl")).unwrap();
        symlink(path("other"), path("real/linked")).unwrap();
        symlink(path("other/c.jsonl"), path("real/d.jsonl")).unwrap();
        symlink(path("real"), path("root")).unwrap();

        assert_eq!(under(&path("root")).unwrap(), [path("root/a.jsonl"), path("root/d.jsonl")]);
        let failure = under(&path("absent")).unwrap_err();
        assert!(failure.message.contains("absent: No such file"), "{failure}");
    }
}
