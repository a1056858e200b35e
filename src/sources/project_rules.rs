//! Reads a project's `.claude/trimtab.toml`, if Claude Code trusts the project.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::transcript::head;
use super::{config_file, project};
use crate::cache::chain::Chain;
use crate::host::{Home, checkout, settings_files};
use crate::policy::config::{Config, ProjectRules};
use crate::support::error::{FailureKind, Result};
use crate::support::files;
use crate::support::paths::ConfigDir;

pub enum Found {
    Nothing,
    /// The file is there, but was not read.
    Untrusted,
    Rules(Box<ProjectRules>),
}

/// Like `.claude/settings.json`, it counts only in the folder where Claude Code starts.
pub fn file(folder: &Path) -> PathBuf {
    folder.join(".claude").join("trimtab.toml")
}

/// In the home folder, the path of a project's file is that of the user's own.
pub fn is_home(config: &ConfigDir, folder: &Path) -> bool {
    files::is_same(&folder.join(".claude"), config.path())
        || std::env::home_dir().is_some_and(|home| files::is_same(&home, folder))
}

pub fn find(config: &ConfigDir, folder: &Path) -> Result<Found> {
    if !file(folder).is_file() || is_home(config, folder) {
        return Ok(Found::Nothing);
    }
    if !is_trusted(config, folder) {
        return Ok(Found::Untrusted);
    }
    Ok(Found::Rules(Box::new(read(folder)?)))
}

pub fn is_trusted(config: &ConfigDir, folder: &Path) -> bool {
    let real = checkout::real_path(folder);
    real.is_some_and(|folder| settings_files::trusts(&settings_files::state_of(config), &folder))
}

/// Whether or not the folder is trusted. A folder without the file has no rules.
pub fn read(folder: &Path) -> Result<ProjectRules> {
    let path = file(folder);
    let text = files::read_optional(&path).map_err(|failure| failure.kind(FailureKind::Config))?;
    ProjectRules::parse(&text.unwrap_or_default())
        .map_err(|failure| failure.kind(FailureKind::Config).within(path.display()))
}

/// The config that a new conversation would begin with here.
pub fn config_in(home: &Home) -> Result<Config> {
    let users = config_file::load(&home.config())?;
    match find(&home.config(), &home.folder())? {
        Found::Rules(rules) => Ok(rules.over(&users)),
        Found::Nothing | Found::Untrusted => Ok(users),
    }
}

/// The folder whose rules would reach these conversations: the one in which they all began, or else
/// the top of their repository. `None` if they are from several projects, or the folder is gone.
pub fn folder_for(config: &ConfigDir, chains: &[Chain]) -> Option<PathBuf> {
    let conversations = chains.iter().filter(|chain| !chain.is_subagent);
    let starts: BTreeSet<PathBuf> =
        conversations.filter_map(|chain| head::folder(&chain.file)).map(PathBuf::from).collect();
    let roots: BTreeSet<PathBuf> = starts.iter().map(|start| project::root(start)).collect();
    let only = |folders: BTreeSet<PathBuf>| {
        folders
            .first()
            .filter(|folder| folders.len() == 1 && folder.is_absolute() && folder.is_dir())
            .cloned()
    };
    only(starts).or_else(|| only(roots)).filter(|folder| !is_home(config, folder))
}
