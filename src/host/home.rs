//! Whose configuration Claude Code runs on: the user's own, or an empty one.

use std::path::{Path, PathBuf};

use super::sandbox::Sandbox;
use super::settings_files;
use crate::policy::settings::{self, text_of};
use crate::support::error::Result;
use crate::support::paths::ConfigDir;

pub enum Home {
    Clean(Sandbox),
    Own { config: ConfigDir, folder: PathBuf, is_trusted: bool },
}

impl Home {
    pub fn own() -> Result<Self> {
        let folder = std::env::current_dir()?;
        let is_trusted = settings_files::is_trusted(&folder)?;
        Ok(Self::Own { config: ConfigDir::of_user()?, folder, is_trusted })
    }

    pub fn config(&self) -> ConfigDir {
        match self {
            Self::Clean(sandbox) => sandbox.config(),
            Self::Own { config, .. } => config.clone(),
        }
    }

    pub fn folder(&self) -> PathBuf {
        match self {
            Self::Clean(sandbox) => sandbox.project(),
            Self::Own { folder, .. } => folder.clone(),
        }
    }

    pub fn is_trusted(&self) -> bool {
        !matches!(self, Self::Own { is_trusted: false, .. })
    }

    /// The settings files that the host would load here, lowest in rank first.
    pub fn settings_files(&self) -> Vec<PathBuf> {
        let project = self.is_trusted().then(|| self.folder());
        settings_files::files_in_effect(&self.config(), project.as_deref())
    }

    /// A variable as the host would see it here: settings files beat its state file, which beats the shell.
    pub fn variable(&self, name: &str) -> Option<String> {
        if let Self::Clean(sandbox) = self {
            return variable_in(&sandbox.config().settings(), name);
        }
        let in_files = self.settings_files().iter().rev().find_map(|path| variable_in(path, name));
        let in_state = || settings::variable(&settings_files::state().ok()?, name).map(text_of);
        in_files.or_else(in_state).or_else(|| std::env::var(name).ok())
    }
}

fn variable_in(path: &Path, name: &str) -> Option<String> {
    settings::variable(&settings_files::read(path), name).map(text_of)
}
