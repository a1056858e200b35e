//! What `setup` wrote, so that `uninstall` takes back exactly that. It holds none of the user's values.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, PathBuf};

use serde::{Deserialize, Serialize};

use super::config_edit::ConfigEdit;
use super::json_edit::Filled;
use super::project_plan::ProjectEdits;
use super::rule_edit::RuleEdit;
use crate::policy::settings::{Entry, Settings};
use crate::policy::switches::Group;
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::format::Format;
use crate::support::paths::ConfigDir;

/// A field that an older release did not write reads as empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Journal {
    pub groups: BTreeSet<Group>,
    pub settings: Vec<Entry>,
    /// Those among them that `advise` chose, and that no profile or group asks for.
    pub(super) advised_settings: Vec<Entry>,
    pub(super) filled: Vec<Filled>,
    /// Set when `settings.json` held no object before ours.
    pub(super) blank_settings: Option<Blank>,
    pub(super) config: Vec<ConfigEdit>,
    /// Oldest first.
    pub(super) rules: Vec<RuleEdit>,
    pub(super) created_config: bool,
    /// By the path of a project's `trimtab.toml`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) projects: BTreeMap<PathBuf, ProjectEdits>,
    /// Relative to the plugin's folder.
    pub plugin_files: BTreeSet<PathBuf>,
    /// The SHA-256 of each of those files as it was written.
    pub(super) plugin_fingerprints: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Blank {
    Absent,
    WhiteSpace(String),
}

impl Journal {
    pub fn load(folder: &ConfigDir) -> Result<Option<Self>> {
        let path = folder.journal();
        let Some(text) = files::read_optional(&path)? else { return Ok(None) };
        let damaged = |failure: Failure| {
            let hint = "delete this file; settings that trimtab wrote then count as yours";
            failure.within(path.display()).or_hint(hint)
        };
        let journal: Self = Format::Journal.parse_json(&text).map_err(damaged)?;
        let mut parts = journal.plugin_files.iter().flat_map(|file| file.components());
        if !parts.all(|part| matches!(part, Component::Normal(_))) {
            return Err(damaged(Failure::new("names a file outside the plugin's folder")));
        }
        Ok(Some(journal))
    }

    /// Whether the user's settings have a value in this entry's place that we did not write.
    pub fn is_users(&self, entry: &Entry, user: &Settings) -> bool {
        let is_ours = |written: &Entry| written.path == entry.path && written.is_in(user);
        entry.found_in(user).is_some() && !self.settings.iter().any(is_ours)
    }

    /// Covers what either journal lists. It is stored while files are being changed, so that whatever
    /// a kill leaves behind is known to be ours.
    pub(super) fn union(&self, newer: &Self) -> Self {
        fn join<T: Clone + PartialEq>(old: &[T], new: &[T]) -> Vec<T> {
            old.iter().chain(new.iter().filter(|item| !old.contains(item))).cloned().collect()
        }
        Self {
            groups: newer.groups.clone(),
            settings: join(&self.settings, &newer.settings),
            advised_settings: join(&self.advised_settings, &newer.advised_settings),
            filled: join(&self.filled, &newer.filled),
            blank_settings: self.blank_settings.clone().or_else(|| newer.blank_settings.clone()),
            config: join(&self.config, &newer.config),
            rules: join(&self.rules, &newer.rules),
            created_config: self.created_config || newer.created_config,
            projects: self.projects.clone().into_iter().chain(newer.projects.clone()).collect(),
            plugin_files: &self.plugin_files | &newer.plugin_files,
            plugin_fingerprints: &self.plugin_fingerprints | &newer.plugin_fingerprints,
        }
    }
}
