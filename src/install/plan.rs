//! Works out every change of a `setup` or an `uninstall` first, so that it can be shown.

use std::path::{Path, PathBuf};

use super::change::FileChange;
use super::deletion::{self, Deletion};
use super::journal::Journal;
use super::plugin::HookCommand;
use super::{config_plan, marketplace, plugin_plan, settings_plan};
use crate::policy::config::Profile;
use crate::policy::switches::{self, Group};
use crate::sources::config_file;
use crate::support::error::Result;
use crate::support::files;
use crate::support::format::Format;
use crate::support::paths::ConfigDir;

#[derive(Default)]
pub struct Choice {
    /// `None` keeps the profile in `trimtab.toml`.
    pub profile: Option<Profile>,
    pub with: Vec<Group>,
    pub without: Vec<Group>,
    /// The user's Claude Code takes no hook after the plugin has loaded.
    pub has_old_host: bool,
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
    old_journal: Journal,
    new_journal: Journal,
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
        plan.new_journal.groups.extend(&choice.with);
        plan.new_journal.groups.retain(|group| !choice.without.contains(group));

        if plan.profile != config.profile
            && let Some(summary) = &plan.profile.definition().summary
        {
            plan.notes.push(summary.clone());
        }
        if plan.new_journal.groups.contains(&Group::Agents) && config.role_agents == Some(false) {
            plan.notes.push("keeping your role_agents = false".into());
        }
        if plan.new_journal.groups.contains(&Group::KeepWarm) && config.keep_warm == Some(false) {
            plan.notes.push("keeping your keep_warm = false".into());
        }

        let journal = &mut plan.new_journal;
        let notes = &mut plan.notes;
        let wanted = switches::wanted(plan.profile, &journal.groups);
        settings_plan::require_usable(&folder.settings(), &wanted, notes)?;
        plan.edits.push(settings_plan::change(folder.settings(), &wanted, journal, notes)?);
        plan.edits.push(config_plan::for_setup(folder.config(), &config, plan.profile, journal)?);
        let takes_late_hooks = !choice.has_old_host;
        let files =
            HookCommand { binary, config: folder, trace: None, takes_late_hooks }.files()?;
        plan.plugin = plugin_plan::for_setup(folder.plugin(), files, journal, notes)?;
        plan.find_leftovers();
        Ok(plan)
    }

    pub fn uninstall(folder: &ConfigDir) -> Result<Self> {
        let mut plan = Self::begin(folder, Goal::Uninstall)?;
        let journal = &mut plan.new_journal;
        let notes = &mut plan.notes;
        if !journal.settings.is_empty() {
            plan.edits.push(settings_plan::change(folder.settings(), &[], journal, notes)?);
        }
        if !journal.config.is_empty() {
            match config_plan::for_uninstall(folder.config(), journal) {
                Ok(change) => plan.edits.push(change),
                // Nothing reads the file once the plugin is gone, so it must not block the rest.
                Err(failure) => notes.push(format!("{failure}; the lines that setup wrote stay")),
            }
        }
        plan.plugin = plugin_plan::for_uninstall(folder.plugin(), journal, notes)?;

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
        let journal = Journal::load(folder)?.unwrap_or_default();
        Ok(Self {
            folder: folder.clone(),
            profile: Profile::default(),
            edits: Vec::new(),
            plugin: Vec::new(),
            deletions: Vec::new(),
            notes: Vec::new(),
            stored_journal: files::read_optional(&folder.journal())?,
            new_journal: journal.clone(),
            old_journal: journal,
            goal,
        })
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
            Goal::Setup => Some(Format::Journal.to_json(&self.new_journal)?),
            Goal::Uninstall => None,
        };
        Ok(FileChange { path: self.folder.journal(), before: self.stored_journal.clone(), after })
    }

    /// Every write in order, the journal's included. After a kill between any two, running
    /// the command again finishes the job.
    pub fn steps(&self) -> Result<Vec<FileChange>> {
        let mut closing = self.journal_change()?;
        let mut steps = Vec::new();
        if self.changes().next().is_some() {
            let mut during = self.old_journal.union(&self.new_journal);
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
