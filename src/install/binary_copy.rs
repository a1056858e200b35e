//! The plugin's own copy of a binary whose folder will not last.
//!
//! npx's cache is cleared, a project is deleted, Node.js is switched, and a version manager deletes
//! the folder of the version before.

use std::path::{Path, PathBuf};

use super::deletion::Deletion;
use crate::policy::rules::pattern;
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::paths::ConfigDir;

#[derive(Clone, Debug, PartialEq)]
pub struct BinaryCopy {
    pub source: PathBuf,
    pub path: PathBuf,
}

/// A copy that is written in full, but not yet in its place.
pub(super) struct StagedCopy {
    file: tempfile::NamedTempFile,
    path: PathBuf,
}

pub fn is_from_npm(binary: &Path) -> bool {
    binary.canonicalize().is_ok_and(|real| real.iter().any(|name| name == "node_modules"))
}

/// Whether a folder on the way to it is named after a version. Those that also lead to the config last.
pub fn is_in_versioned_folder(binary: &Path, config: &ConfigDir) -> bool {
    let version = pattern(r"^v?\d+$|\d\.\d");
    let own_folders = binary.ancestors().skip(1).filter(|it| !config.path().starts_with(it));
    own_folders.filter_map(Path::file_name).any(|name| version.is_match(&name.to_string_lossy()))
}

/// `None` if there is no copy.
pub(super) fn deletion(folder: &ConfigDir) -> Option<Deletion> {
    let path = folder.binary_copy();
    path.is_file().then_some(Deletion { path, what: "the plugin's copy of the binary" })
}

impl BinaryCopy {
    /// `None` if the copy is already that of `source`, and can be run.
    pub(super) fn plan(source: &Path, folder: &ConfigDir) -> Result<Option<Self>> {
        let path = folder.binary_copy();
        let is_current =
            which::which(&path).is_ok() && fs_err::read(&path)? == fs_err::read(source)?;
        Ok((!is_current).then(|| Self { source: source.into(), path }))
    }

    pub(super) fn stage(&self) -> Result<StagedCopy> {
        let file = files::stage(&self.path, &fs_err::read(&self.source)?)?;
        #[cfg(unix)]
        file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        file.as_file().sync_all()?;
        Ok(StagedCopy { file, path: self.path.clone() })
    }
}

impl StagedCopy {
    pub(super) fn put_in_place(self) -> Result<()> {
        let Err(error) = self.file.persist(&self.path) else { return Ok(()) };
        let failure = Failure::from(error).within(self.path.display());
        if cfg!(windows) {
            return Err(failure.hint("Windows cannot replace a running program; close Claude Code"));
        }
        Err(failure)
    }
}
