//! The files that a clone of a repository would have, and a copy of them in a sandbox.

use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Sandbox, checkout};
use crate::support::error::{Failure, Result};

/// Claude Code means these for one person, so they are left out even if someone committed them.
const PERSONAL: [&str; 2] = ["CLAUDE.local.md", "settings.local.json"];

pub struct Repository {
    pub top: PathBuf,
    /// What git tracks, from the top and with `/` on every system.
    pub files: Vec<String>,
}

impl Repository {
    pub fn around(folder: &Path) -> Result<Self> {
        let top = checkout::top(folder).ok_or_else(|| {
            Failure::new("is not in a git repository")
                .within(folder.display())
                .hint("run this in a checkout, or leave out --repo")
        })?;
        Ok(Self { top: top.to_owned(), files: list(top, &["--cached"])? })
    }

    /// The files that git neither tracks nor ignores.
    pub fn untracked(&self) -> Result<Vec<String>> {
        list(&self.top, &["--others", "--exclude-standard"])
    }

    /// Copies each file as it is now, so that a change counts before it is committed.
    pub fn copy_into(&self, sandbox: &Sandbox) -> Result<()> {
        // Links come last, so that nothing is written through one.
        let (links, files): (Vec<_>, Vec<_>) =
            self.files.iter().partition(|name| self.top.join(name).is_symlink());
        for name in files.into_iter().chain(links) {
            let source = self.top.join(name);
            // A submodule is a folder, and a tracked file may have been deleted.
            if !source.is_symlink() && !source.is_file() {
                continue;
            }
            let copy = sandbox.project().join(name);
            if let Some(folder) = copy.parent() {
                fs_err::create_dir_all(folder)?;
            }
            if source.is_symlink() {
                copy_link(name, &source, &copy)?;
            } else if source.extension().is_some_and(|extension| extension == "md") {
                // Git gives the same file CRLF on some machines.
                let text = String::from_utf8_lossy(&fs_err::read(&source)?).replace("\r\n", "\n");
                fs_err::write(&copy, text)?;
            } else {
                fs_err::copy(&source, &copy)?;
            }
        }
        sandbox.amend_commit()
    }
}

/// A link that leads out of the repository finds something else on each machine, so it is left out.
fn copy_link(name: &str, link: &Path, copy: &Path) -> Result<()> {
    let target = fs_err::read_link(link)?;
    if resolve_beside(name, &target).is_none() {
        return Ok(());
    }
    #[cfg(unix)]
    fs_err::os::unix::fs::symlink(target, copy)?;
    #[cfg(not(unix))]
    if link.is_file() {
        fs_err::copy(link, copy)?;
    }
    Ok(())
}

/// The name from the top for a path that is relative to `file`. `None` if it leaves the repository.
fn resolve_beside(file: &str, relative: &Path) -> Option<String> {
    let mut names: Vec<&str> = file.split('/').collect();
    names.pop();
    for component in relative.components() {
        match component {
            Component::Normal(name) => names.push(name.to_str()?),
            Component::ParentDir => names.truncate(names.len().checked_sub(1)?),
            Component::CurDir => {}
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(names.join("/"))
}

/// `None` outside a repository. The file need not exist.
pub fn is_ignored(folder: &Path, file: &Path) -> Option<bool> {
    let output = git(folder).args(["check-ignore", "--quiet"]).arg(file).output().ok()?;
    output.status.code().filter(|code| *code < 2).map(|code| code == 0)
}

/// A repository's own config could name a program to watch its files.
fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.args(["-c", "core.fsmonitor=false"]).current_dir(folder).stdin(Stdio::null());
    git
}

fn list(top: &Path, which: &[&str]) -> Result<Vec<String>> {
    let failure = |reason: &str| {
        Failure::new(format!("git cannot list the files: {}", reason.trim()))
            .within(top.display())
            .hint("check that `git ls-files` works there")
    };
    let output = git(top).args(["ls-files", "-z"]).args(which).output();
    let output = output.map_err(|error| failure(&error.to_string()))?;
    if !output.status.success() {
        return Err(failure(&String::from_utf8_lossy(&output.stderr)));
    }
    let listed = String::from_utf8_lossy(&output.stdout);
    let is_personal = |name: &str| PERSONAL.iter().any(|file| Path::new(name).ends_with(file));
    let is_inside = |name: &str| resolve_beside("", Path::new(name)).is_some();
    let shared = listed.split_terminator('\0').filter(|name| is_inside(name) && !is_personal(name));
    let mut names: Vec<String> = shared.map(str::to_owned).collect();
    // A file with a merge conflict is listed once for each side.
    names.dedup();
    Ok(names)
}
