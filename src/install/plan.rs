//! Works out every change of a `setup` or an `uninstall` first, so that it can be shown, and then makes them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::change::Change;
use super::config_edit::ConfigEdit;
use super::journal::{Blank, Journal};
use super::json_edit::{self, Document};
use super::plugin::{HookCommand, MANIFEST_FILE};
use super::switches::{self, Group, Switch};
use crate::config::{Config, Profile};
use crate::error::{Failure, Result};
use crate::files;
use crate::format::Format;
use crate::paths::ConfigDir;

const EMPTY_SETTINGS: &str = "{}\n";

#[derive(Default)]
pub struct Choice {
    /// `None` keeps the profile in `trimtab.toml`.
    pub profile: Option<Profile>,
    pub with: Vec<Group>,
    pub without: Vec<Group>,
}

pub struct Plan {
    folder: ConfigDir,
    pub profile: Profile,
    /// `settings.json` and `trimtab.toml`.
    pub edits: Vec<Change>,
    pub plugin: Vec<Change>,
    /// What the user should know before they agree.
    pub notes: Vec<String>,
    old: Option<Journal>,
    new: Journal,
    is_removal: bool,
}

impl Plan {
    pub fn setup(folder: &ConfigDir, choice: &Choice, binary: &Path) -> Result<Self> {
        let mut plan = Self::begin(folder, false)?;
        plan.require_own_plugin_folder()?;
        let config = Config::load(folder)?;
        plan.profile = choice.profile.unwrap_or(config.profile);
        plan.new.groups.extend(&choice.with);
        plan.new.groups.retain(|group| !choice.without.contains(group));

        let mut keys = Vec::new();
        if plan.profile != config.profile {
            keys.push(("profile", Some(format!("\"{}\"", plan.profile.name()))));
            plan.notes.extend(
                (plan.profile == Profile::Minimal).then(|| switches::MINIMAL_IN_PLUGIN.into()),
            );
        }
        match (plan.new.groups.contains(&Group::Agents), config.role_agents) {
            (true, None) => keys.push(("role_agents", Some("true".into()))),
            (true, Some(false)) => plan.notes.push("keeping your role_agents = false".into()),
            (true, Some(true)) => {}
            (false, _) => keys.push(("role_agents", None)),
        }
        plan.edit_settings(&switches::wanted(plan.profile, &plan.new.groups))?;
        plan.edit_config(&keys)?;
        plan.edit_plugin(HookCommand { binary, config: folder, trace: None }.files()?)?;
        Ok(plan)
    }

    pub fn uninstall(folder: &ConfigDir) -> Result<Self> {
        let mut plan = Self::begin(folder, true)?;
        plan.edit_settings(&[])?;
        plan.edit_config(&[("role_agents", None), ("profile", None), ("format", None)])?;
        plan.edit_plugin(BTreeMap::new())?;
        Ok(plan)
    }

    fn begin(folder: &ConfigDir, is_removal: bool) -> Result<Self> {
        let old = Journal::load(folder)?;
        let (profile, edits, plugin, notes) = Default::default();
        let new = old.clone().unwrap_or_default();
        Ok(Self { folder: folder.clone(), profile, edits, plugin, notes, old, new, is_removal })
    }

    fn require_own_plugin_folder(&self) -> Result<()> {
        let folder = self.folder.plugin();
        // A killed uninstall can leave empty folders.
        let is_empty_folder = |entry: fs_err::DirEntry| {
            fs_err::read_dir(entry.path()).is_ok_and(|mut inner| inner.next().is_none())
        };
        let is_empty =
            fs_err::read_dir(&folder).into_iter().flatten().flatten().all(is_empty_folder);
        let manifest = crate::host::settings::read(&folder.join(MANIFEST_FILE));
        if is_empty
            || self.old.is_some()
            || manifest.get("name").is_some_and(|name| name == "trimtab")
        {
            return Ok(());
        }
        Err(Failure::new("holds files that trimtab did not write")
            .within(folder.display())
            .hint("move them away"))
    }

    fn edit_settings(&mut self, wanted: &[Switch]) -> Result<()> {
        let mut change = Change::of(self.folder.settings())?;
        if !(self.is_removal && self.new.settings.is_empty()) {
            let edited = self.edited_settings(change.before.as_deref(), wanted);
            change.after = edited.map_err(|failure| failure.within(change.path.display()))?;
        }
        self.edits.push(change);
        Ok(())
    }

    fn edited_settings(
        &mut self,
        before: Option<&str>,
        wanted: &[Switch],
    ) -> Result<Option<String>> {
        let journal = &mut self.new;
        let text = before.unwrap_or_default();
        let found = json_edit::parse(text)?;
        let is_blank = files::without_bom(text).trim().is_empty();
        if is_blank {
            journal.blank_settings =
                Some(before.map_or(Blank::Absent, |text| Blank::WhiteSpace(text.into())));
        }
        let text = if is_blank { EMPTY_SETTINGS } else { text }.to_owned();
        let mut document = Document { text, filled: &mut journal.filled };

        // An entry that the user has changed or removed is no longer ours.
        journal.settings.retain(|entry| entry.is_in(&found));
        let is_unwanted = |entry: &mut _| !wanted.iter().any(|switch| switch.entry == *entry);
        for entry in journal.settings.extract_if(.., is_unwanted) {
            document.remove(&entry)?;
        }
        let remaining = json_edit::parse(&document.text)?;
        let mut costs = BTreeSet::new();
        for Switch { entry, cost, .. } in wanted {
            match entry.found_in(&remaining) {
                Some(value) if *value == entry.value => {}
                Some(value) => self.notes.push(format!(
                    "keeping your {} = {value}, not {}",
                    entry.name(),
                    entry.value
                )),
                None => {
                    document.add(entry)?;
                    journal.settings.push(entry.clone());
                    self.notes.extend(
                        costs.insert(cost).then(|| format!("{}: {cost}", entry.path.join("."))),
                    );
                }
            }
        }

        let text = document.text;
        if !journal.settings.is_empty() {
            return Ok(Some(text));
        }
        journal.filled.clear();
        Ok(match journal.blank_settings.take().filter(|_| text == EMPTY_SETTINGS) {
            Some(Blank::Absent) => None,
            Some(Blank::WhiteSpace(blank)) => Some(blank),
            None => Some(text),
        })
    }

    /// Sets each key, or takes back our edit of it where the value is `None`.
    fn edit_config(&mut self, keys: &[(&str, Option<String>)]) -> Result<()> {
        let mut change = Change::of(self.folder.config())?;
        let journal = &mut self.new;
        let mut text = change.before.clone().unwrap_or_default();
        let mut keys = keys.to_vec();
        if change.before.is_none() && keys.iter().any(|(_, value)| value.is_some()) {
            journal.created_config = true;
            keys.push(("format", Some(Format::Config.version().to_string())));
        }
        for (key, value) in keys {
            let in_file = |failure: Failure| failure.within(change.path.display());
            for edit in journal.config.extract_if(.., |edit| edit.key == key) {
                edit.undo(&mut text).map_err(in_file)?;
            }
            journal.config.extend(
                value
                    .map(|value| ConfigEdit::apply(&mut text, key, &value))
                    .transpose()
                    .map_err(in_file)?,
            );
        }
        let is_gone = text.is_empty() && (journal.created_config || change.before.is_none());
        change.after = (!is_gone).then_some(text);
        self.edits.push(change);
        Ok(())
    }

    fn edit_plugin(&mut self, mut files: BTreeMap<PathBuf, String>) -> Result<()> {
        let earlier =
            std::mem::replace(&mut self.new.plugin_files, files.keys().cloned().collect());
        for name in &earlier | &self.new.plugin_files {
            self.plugin.push(Change {
                after: files.remove(&name),
                ..Change::of(self.folder.plugin().join(&name))?
            });
        }
        // The manifest makes the host load the folder, so it comes last and goes first.
        self.plugin.sort_by_key(|change| change.path.ends_with(MANIFEST_FILE) != self.is_removal);
        Ok(())
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.edits.iter().chain(&self.plugin).filter(|change| change.is_needed())
    }

    /// Every write in order, the journal's included. A kill between any two leaves a state that mends.
    pub fn steps(&self) -> Result<Vec<Change>> {
        let stored = Change::of(self.folder.journal())?;
        let during =
            Some(Format::Journal.to_json(&self.old.clone().unwrap_or_default().union(&self.new))?);
        let last = (!self.is_removal).then(|| Format::Journal.to_json(&self.new)).transpose()?;
        if self.changes().next().is_none() {
            return Ok([Change { after: last, ..stored }]
                .into_iter()
                .filter(Change::is_needed)
                .collect());
        }
        let closing = Change { path: stored.path.clone(), before: during.clone(), after: last };
        let steps = [Change { after: during, ..stored }]
            .into_iter()
            .chain(self.changes().cloned())
            .chain([closing]);
        Ok(steps.filter(Change::is_needed).collect())
    }

    pub fn apply(&self) -> Result<()> {
        let steps = self.steps()?;
        self.edits.iter().chain(&self.plugin).chain(&steps).for_each(Change::sweep);
        steps.iter().try_for_each(Change::apply)?;
        if self.is_removal {
            let _ = fs_err::remove_dir_all(self.folder.conversations());
        }
        // A folder that still holds something refuses, as it should.
        let folders = self
            .plugin
            .iter()
            .filter(|change| change.after.is_none())
            .flat_map(|change| change.path.ancestors().skip(1));
        for folder in folders.filter(|folder| {
            folder.starts_with(self.folder.path()) && *folder != self.folder.path()
        }) {
            let _ = fs_err::remove_dir(folder);
        }
        let _ = fs_err::remove_dir(self.folder.state());
        Ok(())
    }
}
