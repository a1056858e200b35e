//! An empty home and a one-commit project, in which the host needs no account and asks nothing.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::json;

use super::offline::DUMMY_KEY;
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::paths::ConfigDir;

/// What a program needs in order to start at all.
const INHERITED: &[&str] = if cfg!(windows) {
    &["PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "CLAUDE_CODE_GIT_BASH_PATH"]
} else {
    &["PATH"]
};

pub struct Sandbox {
    root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Sandbox {
    pub fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("trimtab").tempdir()?;
        // The host records trust by real path. The temporary folder is behind a link on macOS, and
        // may have a short name on Windows.
        let root = files::real_path(folder.path()).unwrap_or_else(|| folder.path().to_owned());
        let sandbox = Self { root, _folder: folder };
        for folder in [sandbox.config().path(), &sandbox.project(), &sandbox.root.join("tmp")] {
            fs_err::create_dir_all(folder)?;
        }
        let project = sandbox.project().to_string_lossy().replace('\\', "/");
        let state = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": [DUMMY_KEY[DUMMY_KEY.len() - 20..]]},
            "projects": {project: {"hasTrustDialogAccepted": true}},
        });
        fs_err::write(sandbox.home().join(".claude.json"), state.to_string())?;
        sandbox.git(&["init", "--initial-branch=main"])?;
        sandbox.commit(&[])?;
        Ok(sandbox)
    }

    /// Puts every file of the project into its one commit, so that the git status reads as before.
    pub(super) fn amend_commit(&self) -> Result<()> {
        self.git(&["-c", "core.looseCompression=0", "add", "--all", "--force"])?;
        self.commit(&["--amend"])
    }

    fn commit(&self, flags: &[&str]) -> Result<()> {
        let author = ["-c", "user.name=trimtab", "-c", "user.email=trimtab@example.invalid"];
        // A repacking in the background would outlive the sandbox.
        let commit = ["-c", "gc.auto=0", "commit", "--allow-empty", "--message=Start"];
        self.git(&[&author[..], &commit, flags].concat())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    pub fn project(&self) -> PathBuf {
        self.root.join("project")
    }

    pub fn config(&self) -> ConfigDir {
        ConfigDir::at(self.home().join(".claude"))
    }

    /// The whole environment of a process that runs in here.
    pub fn environment(&self) -> BTreeMap<OsString, OsString> {
        let mut variables: BTreeMap<OsString, OsString> = BTreeMap::new();
        for name in INHERITED {
            if let Some(value) = std::env::var_os(name) {
                variables.insert(name.into(), value);
            }
        }
        for name in ["HOME", "USERPROFILE"] {
            variables.insert(name.into(), self.home().into());
        }
        for name in ["TMPDIR", "TEMP", "CLAUDE_CODE_TMPDIR"] {
            variables.insert(name.into(), self.root.join("tmp").into());
        }
        variables.insert("LANG".into(), "C.UTF-8".into());
        variables.insert("TERM".into(), "xterm-256color".into());
        variables.insert("GIT_CONFIG_NOSYSTEM".into(), "1".into());
        if cfg!(unix) {
            variables.insert("SHELL".into(), "/bin/bash".into());
        } else {
            let application_data = self.home().join("AppData");
            variables.insert("APPDATA".into(), application_data.join("Roaming").into());
            variables.insert("LOCALAPPDATA".into(), application_data.join("Local").into());
        }
        variables
    }

    fn git(&self, args: &[&str]) -> Result<()> {
        let mut git = Command::new("git");
        git.args(args).current_dir(self.project()).env_clear().envs(self.environment());
        let reason = match git.stdin(Stdio::null()).output() {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
            Err(error) => error.to_string(),
        };
        Err(Failure::new(format!("git cannot make the scratch project: {}", reason.trim()))
            .hint("install git 2.28 or later"))
    }
}
