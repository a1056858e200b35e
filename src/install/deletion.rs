//! What a plan deletes whole: trimtab's own state, and files that a killed run left.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::sources::conversation_records::conversation_folders;
use crate::support::error::Result;
use crate::support::files;
use crate::support::paths::{ConfigDir, ConversationDir};

/// A file, or a folder with all that is in it. A link is deleted, and never followed.
#[derive(Clone, Debug, PartialEq)]
pub struct Deletion {
    pub path: PathBuf,
    /// What the user loses.
    pub what: &'static str,
}

/// What the plugin has stored while it ran. Handoffs are the user's, and so not listed.
pub(super) fn plugin_state(folder: &ConfigDir) -> Vec<Deletion> {
    let places = [
        (folder.earlier_records(), "records that an earlier trimtab kept of conversations"),
        (folder.notices(), "failures that you have not been told of"),
    ];
    places
        .into_iter()
        .filter(|(path, _)| path.symlink_metadata().is_ok())
        .map(|(path, what)| Deletion { path, what })
        .collect()
}

/// The record and the log of each conversation that has them.
pub(super) fn records(folder: &ConfigDir) -> Vec<Deletion> {
    let own = conversation_folders(folder).map(|it| ConversationDir::of(&it));
    let places = own.flat_map(|own| [own.record(), own.log()]);
    places.filter(|path| path.is_file()).map(|path| Deletion { path, what: "a record" }).collect()
}

/// The staged files beside `paths` that no live process holds.
pub(super) fn leftovers<'a>(paths: impl Iterator<Item = &'a Path>) -> Vec<Deletion> {
    let folders: BTreeSet<PathBuf> =
        paths.filter_map(|path| Some(files::follow_links(path).parent()?.to_owned())).collect();
    let entries = folders.iter().flat_map(fs_err::read_dir).flatten().flatten();
    let abandoned: BTreeSet<PathBuf> = entries
        .map(|entry| entry.path())
        .filter(|path| files::lock_abandoned(path).is_some())
        .collect();
    abandoned
        .into_iter()
        .map(|path| Deletion { path, what: "left by an interrupted run" })
        .collect()
}

impl Deletion {
    pub(super) fn require_writable(&self) -> Result<()> {
        if self.is_folder() {
            files::require_writable_folder(&self.path)?;
        }
        self.path.parent().map_or(Ok(()), files::require_writable_folder)
    }

    pub(super) fn apply(&self) -> Result<()> {
        // A file that was staged a moment before the plan was made had no lock yet.
        let lock = files::lock_abandoned(&self.path);
        if files::is_staged(&self.path) && lock.is_none() {
            return Ok(());
        }
        let removal = if self.is_folder() {
            fs_err::remove_dir_all(&self.path)
        } else {
            fs_err::remove_file(&self.path)
        };
        match removal {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removal => Ok(removal?),
        }
    }

    fn is_folder(&self) -> bool {
        self.path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
    }
}
