//! Reads a project's `.claude/trimtab.toml`, if Claude Code trusts the project.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::config_file;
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
    let real = files::real_path(folder);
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

/// The folders whose rules would reach most of these conversations. Empty if they are from several
/// projects, or the project is gone.
pub fn folders_for(config: &ConfigDir, chains: &[Chain]) -> Vec<PathBuf> {
    /// A folder in which fewer of the conversations began gets no file.
    const LEAST_SHARE: f64 = 0.2;
    let conversations = Vec::from_iter(chains.iter().filter(|chain| !chain.is_subagent));
    let roots: BTreeSet<&str> = conversations.iter().map(|chain| chain.project.as_str()).collect();
    if roots.len() != 1 {
        return Vec::new();
    }
    let mut starts: BTreeMap<PathBuf, f64> = BTreeMap::new();
    for folder in conversations.iter().filter_map(|chain| rules_folder(chain)) {
        *starts.entry(folder).or_default() += 1.0;
    }
    let most = starts.values().copied().fold(0.0, f64::max);
    starts.retain(|folder, count| {
        let is_usual = *count >= most.min(LEAST_SHARE * conversations.len() as f64);
        is_usual && folder.is_absolute() && folder.is_dir() && !is_home(config, folder)
    });
    starts.into_keys().collect()
}

/// The folder in which it began. A worktree gets its rules from the same place in its repository.
pub fn rules_folder(chain: &Chain) -> Option<PathBuf> {
    let start = Path::new(chain.folder.as_ref()?);
    let within = checkout::top(start).and_then(|top| start.strip_prefix(top).ok());
    let within = within.filter(|_| start.is_dir()).unwrap_or(Path::new(""));
    let in_project = Path::new(&chain.project).join(within);
    Some(if in_project.is_dir() { in_project.components().collect() } else { start.into() })
}
