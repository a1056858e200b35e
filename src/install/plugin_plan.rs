//! Works out the changes to the plugin's folder.
//!
//! The manifest makes Claude Code load the folder, so it is written last and removed first.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::change::FileChange;
use super::journal::Journal;
use super::ownership::{self, FoundPlugin, PluginFolder};
use super::plugin::MANIFEST_FILE;
use crate::support::error::{Failure, Result};

pub fn for_setup(
    path: PathBuf,
    files: BTreeMap<PathBuf, String>,
    journal: &mut Journal,
    notes: &mut Vec<String>,
) -> Result<Vec<FileChange>> {
    let folder = PluginFolder::new(path, journal);
    if folder.is_theirs() {
        return Err(Failure::new("holds files that trimtab did not write")
            .within(folder.path.display())
            .hint("move them away"));
    }
    let mut changes = replace_files(&folder, files, journal, notes)?;
    changes.sort_by_key(is_manifest);
    Ok(changes)
}

pub fn for_uninstall(
    path: PathBuf,
    journal: &mut Journal,
    notes: &mut Vec<String>,
) -> Result<Vec<FileChange>> {
    let folder = PluginFolder::new(path, journal);
    let mut changes = replace_files(&folder, BTreeMap::new(), journal, notes)?;
    changes.sort_by_key(|change| !is_manifest(change));
    Ok(changes)
}

fn is_manifest(change: &FileChange) -> bool {
    change.path.ends_with(MANIFEST_FILE)
}

/// Puts `files` in the place of those that an earlier `setup` wrote.
fn replace_files(
    folder: &PluginFolder,
    mut files: BTreeMap<PathBuf, String>,
    journal: &mut Journal,
    notes: &mut Vec<String>,
) -> Result<Vec<FileChange>> {
    journal.plugin_files = files.keys().cloned().collect();
    journal.plugin_fingerprints = files.values().map(|text| ownership::fingerprint(text)).collect();
    let mut changes = Vec::new();
    for name in folder.earlier_names.union(&journal.plugin_files) {
        let path = folder.path.join(name);
        let after = files.remove(name);
        match folder.find(name) {
            FoundPlugin::Nothing => changes.push(FileChange { path, before: None, after }),
            FoundPlugin::Ours(text) => changes.push(FileChange { path, before: Some(text), after }),
            FoundPlugin::Theirs if after.is_some() => {
                return Err(Failure::new("is not as trimtab wrote it, so nothing was written")
                    .within(path.display())
                    .hint("move it away or delete it, and run the command again"));
            }
            FoundPlugin::Theirs => {
                notes.push(format!("keeping {}, which is not as trimtab wrote it", path.display()));
            }
        }
    }
    Ok(changes)
}
