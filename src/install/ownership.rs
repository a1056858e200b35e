//! Tells the files that trimtab wrote in the plugin's folder from anyone else's, by their contents.
//! A name in the journal is not enough: the user may have put their own file there since.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::journal::Journal;
use super::plugin::{self, COMMAND_FILE};
use crate::support::files;

/// The journal of 0.1.0 holds no fingerprints. These are its files', as `sha256sum` prints them.
const FIRST_RELEASE: &str = include_str!("../../data/plugin-0.1.0.sha256");

pub enum FoundPlugin {
    Nothing,
    Ours(String),
    Theirs,
}

pub struct PluginFolder {
    pub path: PathBuf,
    fingerprints: BTreeSet<String>,
    /// Where an earlier `setup` may have put a file.
    pub earlier_names: BTreeSet<PathBuf>,
}

pub fn fingerprint(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

impl PluginFolder {
    pub fn new(path: PathBuf, journal: &Journal) -> Self {
        let mut fingerprints = journal.plugin_fingerprints.clone();
        fingerprints.insert(fingerprint(plugin::WITH_LATE_HOOKS));
        let mut released_names = BTreeSet::new();
        for (fingerprint, name) in FIRST_RELEASE.lines().filter_map(|line| line.split_once("  ")) {
            fingerprints.insert(fingerprint.to_owned());
            released_names.insert(name.into());
        }
        for (name, text) in [false, true].into_iter().flat_map(plugin::embedded_files) {
            // A copy of the source has this file too, but `setup` never writes it so.
            if name != Path::new(COMMAND_FILE) {
                fingerprints.insert(fingerprint(&text));
            }
            released_names.insert(name);
        }
        let mut folder = Self { path, fingerprints, earlier_names: journal.plugin_files.clone() };
        // This shows that `setup` has been here, even if its journal is lost.
        if matches!(folder.find(COMMAND_FILE.as_ref()), FoundPlugin::Ours(_)) {
            folder.earlier_names.extend(released_names);
        }
        folder
    }

    pub fn find(&self, name: &Path) -> FoundPlugin {
        let path = self.path.join(name);
        match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => FoundPlugin::Nothing,
            // We write no links, pipes or the like.
            Ok(metadata) if metadata.is_file() => match files::read_optional(&path) {
                Ok(Some(text)) if self.is_ours(&text) => FoundPlugin::Ours(text),
                Ok(_) | Err(_) => FoundPlugin::Theirs,
            },
            Ok(_) | Err(_) => FoundPlugin::Theirs,
        }
    }

    fn is_ours(&self, text: &str) -> bool {
        self.fingerprints.contains(&fingerprint(text)) || plugin::is_written_command(text)
    }

    /// Whether the folder holds files and none is ours, as a user's own skill of this name would.
    pub fn is_theirs(&self) -> bool {
        let has_ours =
            self.earlier_names.iter().any(|name| matches!(self.find(name), FoundPlugin::Ours(_)));
        !has_ours && holds_files(&self.path)
    }
}

/// Empty folders and staged files do not count, because a killed run can leave them.
fn holds_files(folder: &Path) -> bool {
    fs_err::read_dir(folder).into_iter().flatten().flatten().any(|entry| {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            holds_files(&entry.path())
        } else {
            !files::is_staged(&entry.path())
        }
    })
}
