//! What the user has set up now, and what their history shows.

use std::path::PathBuf;

use super::Evidence;
use crate::host::HostFacts;
use crate::install::journal::Journal;
use crate::install::plugin;
use crate::policy::config::Config;
use crate::sources::{config_file, project_rules};
use crate::support::error::Result;
use crate::support::paths::ConfigDir;

/// The default is a stock Claude Code with no history.
#[derive(Default)]
pub struct Situation {
    pub facts: HostFacts,
    pub has_plugin: bool,
    pub config: Config,
    pub journal: Journal,
    pub evidence: Evidence,
    pub reach: Reach,
}

/// Which conversations the advice is from, and so where it may hold.
#[derive(Default, PartialEq)]
pub enum Reach {
    #[default]
    Everywhere,
    /// With the folders in which its conversations begin.
    Project(Vec<PathBuf>),
    Part,
}

impl Situation {
    pub fn of_user(folder: &ConfigDir) -> Result<Self> {
        Ok(Self {
            journal: Journal::load(folder)?.unwrap_or_default(),
            ..Self::for_reading(folder)?
        })
    }

    /// For a report that proposes no setting, and so need not know which of them are ours.
    pub fn for_reading(folder: &ConfigDir) -> Result<Self> {
        Ok(Self { config: config_file::load(folder)?, ..Self::without_own_files(folder) })
    }

    /// For a report that has to go on despite a mistake in one of them.
    pub fn without_own_files(folder: &ConfigDir) -> Self {
        let facts = HostFacts::of_user(folder);
        Self { facts, has_plugin: plugin::is_installed(folder), ..Self::default() }
    }

    /// A rule that any of the folders has counts as decided.
    pub fn in_project(mut self, folders: Vec<PathBuf>) -> Result<Self> {
        for folder in &folders {
            self.config = project_rules::read(folder)?.over(&self.config);
        }
        Ok(Self { reach: Reach::Project(folders), ..self })
    }

    /// Empty unless the advice is for one project.
    pub fn project_files(&self) -> Vec<PathBuf> {
        let Reach::Project(folders) = &self.reach else { return Vec::new() };
        folders.iter().map(|folder| project_rules::file(folder)).collect()
    }
}
