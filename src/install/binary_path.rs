//! The path by which the installed plugin calls this binary.
//!
//! Package managers keep each version in a folder of its own, behind a link that an upgrade moves.
//! The resolved path dies with the next upgrade, and the path that the user called does not.

use std::env;
use std::path::{Component, Path, PathBuf};

use crate::support::error::Result;
use crate::support::files;
use crate::support::paths::ConfigDir;

/// These last only as long as a process, a login or a boot.
const SHORT_LIVED: [&str; 6] = ["/proc", "/dev", "/run/user", "/tmp", "/private/tmp", "/var/tmp"];

pub fn stable(config: &ConfigDir) -> Result<PathBuf> {
    let resolved = env::current_exe()?;
    let short_lived = short_lived_folders(&[&resolved, config.path()]);
    let called = env::args_os().next().map(PathBuf::from).unwrap_or_default();
    let mut starts = Vec::new();
    if called.components().count() > 1 {
        starts.push(called);
    } else {
        starts.extend(which::which_all(called).into_iter().flatten());
    }
    // A caller can put anything in argv[0].
    starts.extend(which::which_all("trimtab").into_iter().flatten());

    // A short-lived link may lead to a lasting one.
    let links = starts.iter().flat_map(|start| files::link_chain(start));
    let found = links.flat_map(|link| absolute_spellings(&link)).find(|path| {
        files::is_same(path, &resolved) && !short_lived.iter().any(|root| path.starts_with(root))
    });
    Ok(found.unwrap_or(resolved))
}

/// A folder that holds something which the plugin needs anyway is no further risk.
fn short_lived_folders(needed: &[&Path]) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = SHORT_LIVED.map(PathBuf::from).into();
    folders.push(env::temp_dir());
    folders.extend(env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from));
    folders.retain(|folder| !needed.iter().any(|path| path.starts_with(folder)));
    folders
}

/// Best first. The shell's `PWD` keeps the links by which the user came to the working folder.
/// Any of these may be wrong, so the caller checks where it leads.
fn absolute_spellings(path: &Path) -> Vec<PathBuf> {
    let by_shell = env::var_os("PWD").map(PathBuf::from).filter(|pwd| pwd.is_absolute());
    let mut spellings: Vec<PathBuf> =
        by_shell.map(|pwd| without_dots(&pwd.join(path))).into_iter().collect();
    spellings.extend(std::path::absolute(path).map(|path| without_dots(&path)));
    spellings
}

/// `project/../bin` would stop working when `project` is deleted.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}
