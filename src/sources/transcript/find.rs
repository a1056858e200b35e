//! Finds transcripts: all in a folder, the latest of a project, or one by its id.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{head, layout, selection, start};
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::numbers::plural;
use crate::support::paths::ConfigDir;
use crate::support::terminal;

#[derive(Default)]
pub struct FoundTranscripts {
    /// In a fixed order, and each once however many links lead to it.
    pub transcripts: Vec<PathBuf>,
    /// What could not be read.
    pub warnings: Vec<String>,
}

/// Every transcript under a folder, following links. Only an unreadable `folder` is an error.
pub fn walk(folder: &Path) -> Result<FoundTranscripts> {
    let mut found = FoundTranscripts::default();
    let mut has_links = false;
    let mut compressed = Vec::new();
    let walk = WalkDir::new(folder).follow_links(true).min_depth(1).into_iter();
    for entry in walk.filter_entry(|entry| !is_tool_output(entry)) {
        match entry {
            Ok(entry) => {
                has_links |= entry.path_is_symlink();
                if entry.file_type().is_file() && layout::has_extension(entry.path()) {
                    found.transcripts.push(entry.into_path());
                } else if layout::is_compressed(entry.path()) {
                    compressed.push(entry.into_path());
                }
            }
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) if error.depth() == 0 => return Err(unreadable(error, folder)),
            Err(error) => {
                found.warnings.push(format!("{}; skipped it", unreadable(error, folder).message))
            }
        }
    }
    if has_links {
        drop_aliases(&mut found.transcripts, folder);
    }
    compressed.retain(|path| !path.with_extension("").exists());
    if let Some(first) = compressed.iter().min() {
        found.warnings.push(format!(
            "left out {}, such as {}; unpack a transcript to have it counted",
            plural(compressed.len(), "compressed file"),
            first.display()
        ));
    }
    found.transcripts.sort();
    found.warnings.sort();
    Ok(found)
}

/// For a caller that has no list of warnings to add to.
pub fn under(folder: &Path) -> Result<Vec<PathBuf>> {
    let found = walk(folder)?;
    for warning in &found.warnings {
        terminal::warn(warning);
    }
    Ok(found.transcripts)
}

/// Keeps one path to each file, and of those the one without a link if there is one.
fn drop_aliases(transcripts: &mut Vec<PathBuf>, folder: &Path) {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let real_folder = real(folder);
    transcripts.sort_by_cached_key(|path| {
        let is_direct =
            path.strip_prefix(folder).is_ok_and(|rest| real_folder.join(rest) == real(path));
        (!is_direct, path.clone())
    });
    let mut seen = HashSet::new();
    transcripts.retain(|path| seen.insert(real(path)));
}

/// A transcript, and those of its subagents.
pub fn with_subagents(transcript: PathBuf) -> FoundTranscripts {
    // A conversation without subagents has no such folder.
    let folder = transcript.with_extension("");
    let mut found = FoundTranscripts::default();
    if folder.is_dir() {
        match walk(&folder) {
            Ok(subagents) => found = subagents,
            Err(failure) => found.warnings.push(format!("{}; skipped it", failure.message)),
        }
    }
    if !layout::is_subagent(&transcript) {
        found.transcripts.extend(loose_subagents(&transcript));
    }
    found.transcripts.push(transcript);
    found
}

fn loose_subagents(transcript: &Path) -> Vec<PathBuf> {
    let session = layout::session_id(transcript);
    let Ok(entries) = fs_err::read_dir(transcript.with_file_name(".")) else { return Vec::new() };
    let beside = entries.flatten().map(|entry| transcript.with_file_name(entry.file_name()));
    beside
        .filter(|path| layout::is_subagent(path) && layout::has_extension(path) && path.is_file())
        .filter(|path| head::session_id(path) == session)
        .collect()
}

/// Claude Code saves long tool results here, and some of those are `.jsonl` files too.
fn is_tool_output(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name() == "tool-results"
}

/// The message of a `walkdir` error leaves out the reason.
fn unreadable(error: walkdir::Error, root: &Path) -> Failure {
    let path = error.path().unwrap_or(root).display();
    let message = match error.io_error() {
        Some(reason) => format!("cannot read {path}: {reason}"),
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

/// The newest conversation that was started in this folder, or else above it in the same
/// repository, or else anywhere in its project.
fn latest(config: &ConfigDir, folder: &Path) -> Result<PathBuf> {
    let mut transcripts = all(config)?;
    transcripts.retain(|path| !layout::is_subagent(path) && !layout::is_orphaned(path));
    let levels_to_root = folder.ancestors().position(|path| path.join(".git").exists());
    let nearby = folder.ancestors().take(levels_to_root.unwrap_or(0) + 1).map(layout::slug);
    for slug in layout::chosen_slug().into_iter().chain(nearby) {
        let is_in_slug =
            |path: &&PathBuf| path.parent().is_some_and(|folder| layout::has_slug(folder, &slug));
        if let Some(newest) = newest_with_reply(transcripts.iter().filter(is_in_slug)) {
            return Ok(newest);
        }
    }
    if let Some(newest) =
        newest_with_reply(selection::in_folder(&transcripts, folder).transcripts.iter())
    {
        return Ok(newest);
    }
    let projects = config.projects();
    let message = format!("{} has no conversation for {}", projects.display(), folder.display());
    Err(Failure::new(message).hint("name a file or a session id"))
}

fn newest_with_reply<'a>(transcripts: impl Iterator<Item = &'a PathBuf>) -> Option<PathBuf> {
    let mut transcripts: Vec<&PathBuf> = transcripts.collect();
    transcripts
        .sort_by_cached_key(|path| fs_err::metadata(path).and_then(|file| file.modified()).ok());
    transcripts.into_iter().rfind(|path| matches!(start::read(path), Ok(Some(_)))).cloned()
}

pub fn by_id(config: &ConfigDir, given: &str) -> Result<PathBuf> {
    let id = given.trim().to_lowercase();
    let agent_name = format!("{}{id}", layout::SUBAGENT_PREFIX);
    let mut matches = all(config)?;
    matches.retain(|path| {
        let stem = path.file_stem().unwrap_or_default();
        let name = stem.to_string_lossy();
        let has_id = name.starts_with(&id) || name.starts_with(&agent_name);
        has_id && !layout::is_orphaned(Path::new(stem))
    });
    // A conversation that has moved can leave its older copy in another project's folder.
    matches.sort_by_cached_key(|path| {
        (path.file_name().map(ToOwned::to_owned), Reverse(files::modified(path)))
    });
    matches.dedup_by(|one, other| one.file_name() == other.file_name());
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
    fn a_walk_follows_links_and_finds_each_file_once() {
        let scratch = tempfile::tempdir().unwrap();
        let path = |name: &str| scratch.path().join(name);
        for file in ["real/a.jsonl", "real/a.txt", "real/tool-results/b.jsonl", "other/c.jsonl"] {
            fs_err::create_dir_all(path(file).parent().unwrap()).unwrap();
            fs_err::write(path(file), "").unwrap();
        }
        fs_err::create_dir(path("real/folder.jsonl")).unwrap();
        symlink(path("other"), path("real/linked")).unwrap();
        symlink(path("real/a.jsonl"), path("real/0.jsonl")).unwrap();
        symlink(path("real"), path("real/loop")).unwrap();
        symlink(path("real"), path("root")).unwrap();

        let found = walk(&path("root")).unwrap();
        assert_eq!(found.transcripts, [path("root/a.jsonl"), path("root/linked/c.jsonl")]);
        assert_eq!(found.warnings, [""; 0]);
        let failure = under(&path("absent")).unwrap_err();
        assert!(failure.message.contains("absent: No such file"), "{failure}");
    }
}
