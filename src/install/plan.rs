//! Works out every change of a `setup` or an `uninstall` first, so that it can be shown.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::change::FileChange;
use super::config_edit::ConfigEdit;
use super::deletion::{self, Deletion};
use super::journal::{Blank, Journal};
use super::json_edit::Document;
use super::ownership::{self, Found, PluginFolder};
use super::plugin::{HookCommand, MANIFEST_FILE};
use super::{marketplace, settings_types};
use crate::policy::config::Profile;
use crate::policy::settings;
use crate::policy::switches::{self, Group, Switch};
use crate::sources::config_file;
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::format::Format;
use crate::support::paths::ConfigDir;
use crate::support::text::without_bom;

const EMPTY_SETTINGS: &str = "{}\n";

#[derive(Default)]
pub struct Choice {
    /// `None` keeps the profile in `trimtab.toml`.
    pub profile: Option<Profile>,
    pub with: Vec<Group>,
    pub without: Vec<Group>,
}

pub struct Plan {
    pub(super) folder: ConfigDir,
    pub profile: Profile,
    /// `settings.json` and `trimtab.toml`.
    pub edits: Vec<FileChange>,
    pub plugin: Vec<FileChange>,
    pub deletions: Vec<Deletion>,
    /// What the user should know before they agree.
    pub notes: Vec<String>,
    /// The journal's text as the plan found it.
    stored_journal: Option<String>,
    old: Journal,
    new: Journal,
    goal: Goal,
}

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Setup,
    Uninstall,
}

impl Plan {
    pub fn setup(folder: &ConfigDir, choice: &Choice, binary: &Path) -> Result<Self> {
        let mut plan = Self::begin(folder, Goal::Setup)?;
        let config = config_file::load(folder)?;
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
        let wanted = switches::wanted(plan.profile, &plan.new.groups);
        plan.check_settings(&wanted)?;
        plan.edit_settings(&wanted)?;
        plan.edit_config(FileChange::read(folder.config())?, &keys)?;
        plan.edit_plugin(HookCommand { binary, config: folder, trace: None }.files()?)?;
        plan.find_leftovers();
        Ok(plan)
    }

    pub fn uninstall(folder: &ConfigDir) -> Result<Self> {
        let mut plan = Self::begin(folder, Goal::Uninstall)?;
        if !plan.old.settings.is_empty() {
            plan.edit_settings(&[])?;
        }
        if !plan.old.config.is_empty() {
            plan.take_back_config()?;
        }
        plan.edit_plugin(BTreeMap::new())?;
        let removal_commands = marketplace::removal_commands(folder);
        if removal_commands.is_empty() {
            plan.deletions = deletion::plugin_state(folder);
        }
        for command in removal_commands {
            plan.notes.push(format!(
                "a marketplace copy is installed, so its conversation records stay; \
                 remove it with {command}, then run `trimtab uninstall` again"
            ));
        }
        plan.find_leftovers();
        Ok(plan)
    }

    fn begin(folder: &ConfigDir, goal: Goal) -> Result<Self> {
        if folder.state().ancestors().any(Path::is_file) {
            // Reading the journal would fail with no word on which part of its path is at fault.
            files::require_writable_folder(&folder.state())?;
        }
        let old = Journal::load(folder)?.unwrap_or_default();
        Ok(Self {
            folder: folder.clone(),
            profile: Profile::default(),
            edits: Vec::new(),
            plugin: Vec::new(),
            deletions: Vec::new(),
            notes: Vec::new(),
            stored_journal: files::read_optional(&folder.journal())?,
            new: old.clone(),
            old,
            goal,
        })
    }

    /// Refuses to put settings into a file that the host ignores. The plugin alone needs none.
    fn check_settings(&mut self, wanted: &[Switch]) -> Result<()> {
        let path = self.folder.settings();
        let in_file = |failure: Failure| failure.within(path.display());
        let text = files::read_optional(&path)?.unwrap_or_default();
        match settings_types::find_invalid(&text).map_err(in_file)?.map(in_file) {
            Some(failure) if wanted.is_empty() => self.notes.push(failure.message),
            Some(failure) => return Err(failure),
            None => {}
        }
        Ok(())
    }

    fn edit_settings(&mut self, wanted: &[Switch]) -> Result<()> {
        let mut change = FileChange::read(self.folder.settings())?;
        let edited = self.edited_settings(change.before.as_deref(), wanted);
        change.after = edited.map_err(|failure| failure.within(change.path.display()))?;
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
        let found = settings::parse(text)?;
        let is_blank = without_bom(text).trim().is_empty();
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
        let remaining = settings::parse(&document.text)?;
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

    fn take_back_config(&mut self) -> Result<()> {
        match FileChange::read(self.folder.config()) {
            Ok(change) => self.edit_config(
                change,
                &[("role_agents", None), ("profile", None), ("format", None)],
            )?,
            // Nothing reads the file once the plugin is gone, so it must not block the rest.
            Err(failure) => self.notes.push(format!("{failure}; the lines that setup wrote stay")),
        }
        Ok(())
    }

    /// Sets each key, or takes back our edit of it where the value is `None`.
    fn edit_config(
        &mut self,
        mut change: FileChange,
        keys: &[(&str, Option<String>)],
    ) -> Result<()> {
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
                edit.undo(&mut text);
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
        let folder = PluginFolder::new(self.folder.plugin(), &self.old);
        if self.goal == Goal::Setup && folder.is_theirs() {
            return Err(Failure::new("holds files that trimtab did not write")
                .within(folder.path.display())
                .hint("move them away"));
        }
        self.new.plugin_files = files.keys().cloned().collect();
        self.new.plugin_fingerprints =
            files.values().map(|text| ownership::fingerprint(text)).collect();
        for name in &folder.earlier_names | &self.new.plugin_files {
            let path = folder.path.join(&name);
            let after = files.remove(&name);
            match folder.find(&name) {
                Found::Nothing => self.plugin.push(FileChange { path, before: None, after }),
                Found::Ours(text) => {
                    self.plugin.push(FileChange { path, before: Some(text), after })
                }
                Found::Theirs if after.is_some() => {
                    return Err(Failure::new("is not as trimtab wrote it, so nothing was written")
                        .within(path.display())
                        .hint("move it away or delete it, and run the command again"));
                }
                Found::Theirs => self
                    .notes
                    .push(format!("keeping {}, which is not as trimtab wrote it", path.display())),
            }
        }
        // The manifest makes the host load the folder, so it comes last and goes first.
        let is_removal = self.goal == Goal::Uninstall;
        self.plugin.sort_by_key(|change| change.path.ends_with(MANIFEST_FILE) != is_removal);
        Ok(())
    }

    fn find_leftovers(&mut self) {
        let own_files = [self.folder.settings(), self.folder.config(), self.folder.journal()];
        let paths = own_files.iter().chain(self.plugin.iter().map(|change| &change.path));
        self.deletions.extend(deletion::leftovers(paths.map(PathBuf::as_path)));
    }

    fn changes(&self) -> impl Iterator<Item = &FileChange> {
        self.edits.iter().chain(&self.plugin).filter(|change| change.is_needed())
    }

    /// The journal before the plan and after it.
    pub fn journal_change(&self) -> Result<FileChange> {
        let after = match self.goal {
            Goal::Setup => Some(Format::Journal.to_json(&self.new)?),
            Goal::Uninstall => None,
        };
        Ok(FileChange { path: self.folder.journal(), before: self.stored_journal.clone(), after })
    }

    /// Every write in order, the journal's included. A kill between any two leaves a state that mends.
    pub fn steps(&self) -> Result<Vec<FileChange>> {
        let mut closing = self.journal_change()?;
        let mut steps = Vec::new();
        if self.changes().next().is_some() {
            let mut during = self.old.union(&self.new);
            // Files found without a journal must stay known once the command file is gone.
            let names = self.plugin.iter().map(|file| file.path.strip_prefix(self.folder.plugin()));
            during.plugin_files.extend(names.flatten().map(Path::to_owned));
            let during = Some(Format::Journal.to_json(&during)?);
            steps.push(FileChange { after: during.clone(), ..closing.clone() });
            steps.extend(self.changes().cloned());
            closing.before = during;
        }
        steps.push(closing);
        steps.retain(FileChange::is_needed);
        Ok(steps)
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.steps()?.is_empty() && self.deletions.is_empty())
    }

    pub fn does_the_same_as(&self, other: &Self) -> Result<bool> {
        Ok(self.steps()? == other.steps()? && self.deletions == other.deletions)
    }
}
