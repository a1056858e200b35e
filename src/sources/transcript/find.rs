//! Finds transcripts: `<config>/projects/<project>/<session>.jsonl`, with subagents in a folder beside each.

use std::path::{Path, PathBuf};

use crate::support::error::{Failure, Result};
use crate::support::paths::ConfigDir;

/// The host cuts a longer folder name here, and adds a hash.
const SLUG_LIMIT: usize = 200;

/// The name of a project's folder, or its start.
pub fn slug(project: &Path) -> String {
    let units = project.to_string_lossy().encode_utf16().take(SLUG_LIMIT).collect::<Vec<_>>();
    units
        .into_iter()
        .map(|unit| {
            u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from)
        })
        .collect()
}

pub fn has_slug(folder: &Path, slug: &str) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    name == slug || (slug.len() == SLUG_LIMIT && name.starts_with(slug))
}

/// Every transcript under a folder, in a fixed order. A link to a folder is not followed.
pub fn under(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut pending, mut found) = (vec![folder.to_owned()], Vec::new());
    while let Some(folder) = pending.pop() {
        for entry in fs_err::read_dir(folder)? {
            let (entry, is_jsonl) =
                (entry?, |path: &Path| path.extension().is_some_and(|e| e == "jsonl"));
            if entry.file_type()?.is_dir() && entry.file_name() != "tool-results" {
                pending.push(entry.path());
            } else if is_jsonl(&entry.path()) {
                found.push(entry.path());
            }
        }
    }
    found.sort();
    Ok(found)
}

pub fn is_subagent(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("agent-"))
}

/// The transcript of the conversation that a subagent's file belongs to.
pub fn parent_of(path: &Path) -> Option<PathBuf> {
    Some(session_path(path).with_extension("jsonl"))
        .filter(|parent| parent != path && parent.is_file())
}

/// The conversation's own file or folder, which a subagent's file lies under.
fn session_path(path: &Path) -> &Path {
    path.ancestors()
        .find(|folder| folder.ends_with("subagents"))
        .and_then(Path::parent)
        .unwrap_or(path)
}

pub fn session_of(path: &Path) -> String {
    session_path(path)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .split('.')
        .next()
        .unwrap_or_default()
        .to_owned()
}

pub fn project_of(path: &Path) -> String {
    session_path(path)
        .parent()
        .and_then(Path::file_name)
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn all(config: &ConfigDir) -> Result<Vec<PathBuf>> {
    if config.projects().is_dir() { under(&config.projects()) } else { Ok(Vec::new()) }
}

/// The newest conversation of the project in this folder, or in the nearest one above it.
pub fn latest(config: &ConfigDir, folder: &Path) -> Result<PathBuf> {
    let transcripts = all(config)?;
    let newest_of = |project: &Path| {
        let slug = slug(project);
        let own = transcripts
            .iter()
            .filter(|path| !is_subagent(path) && path.parent().is_some_and(|p| has_slug(p, &slug)));
        let with_reply =
            own.filter(|path| super::start::read(path).is_ok_and(|start| start.is_some()));
        with_reply
            .max_by_key(|path| fs_err::metadata(path).and_then(|m| m.modified()).ok())
            .cloned()
    };
    let depth = folder.ancestors().position(|path| path.join(".git").exists()).unwrap_or(0);
    folder.ancestors().take(depth + 1).find_map(newest_of).ok_or_else(|| {
        Failure::new(format!(
            "{} has no conversation of {}",
            config.projects().display(),
            folder.display()
        ))
        .hint("name a file or a session id")
    })
}

/// A path as it is, or the transcript of the session or agent whose id starts so. Without either, the latest.
pub fn resolve(given: Option<&Path>) -> Result<PathBuf> {
    let Some(given) = given else {
        return latest(&ConfigDir::of_user()?, &std::env::current_dir()?);
    };
    if given.exists() || given == Path::new("-") {
        return Ok(given.into());
    }
    let id = given.to_string_lossy().trim().to_lowercase();
    let mut found = all(&ConfigDir::of_user()?)?;
    found.retain(|path| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        !stem.contains(".orphaned-")
            && (stem.starts_with(&id) || stem.starts_with(&format!("agent-{id}")))
    });
    match found.len() {
        1 => Ok(found.remove(0)),
        0 => Err(Failure::new(format!("{} is no file and no session id", given.display()))
            .hint("check the spelling")),
        count => Err(Failure::new(format!("{count} session ids start with {id}"))
            .hint("give more of the id")),
    }
}
