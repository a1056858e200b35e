//! Works out every change of a `setup`, an `advise --apply` or an `uninstall` first, so that it can be shown.

use std::path::{Path, PathBuf};

use super::binary_copy::{self, BinaryCopy};
use super::change::FileChange;
use super::choice::Choice;
use super::deletion::{self, Deletion};
use super::journal::Journal;
use super::plugin::HookCommand;
use super::{
    config_plan, earlier_state, marketplace, plugin_plan, project_plan, settings_plan, wanted,
};
use crate::host::{HostFacts, settings_files};
use crate::policy::change::{Change, UserRule};
use crate::policy::config::{Config, Profile};
use crate::policy::settings::Entry;
use crate::policy::switches::Group;
use crate::sources::config_file;
use crate::support::error::Result;
use crate::support::files;
use crate::support::format::Format;
use crate::support::paths::ConfigDir;

/// What only `advise` asks for.
#[derive(Default)]
struct Advised {
    rules: Vec<UserRule>,
    settings: Vec<Entry>,
    ceiling: Option<u64>,
    subagent_model: Option<String>,
}

pub struct Plan {
    pub(super) folder: ConfigDir,
    pub profile: Profile,
    /// `settings.json` and `trimtab.toml`.
    pub edits: Vec<FileChange>,
    pub plugin: Vec<FileChange>,
    pub binary_copy: Option<BinaryCopy>,
    pub deletions: Vec<Deletion>,
    pub records: Records,
    /// What the user should know before they agree.
    pub notes: Vec<String>,
    /// The journal's text as the plan found it.
    stored_journal: Option<String>,
    old_journal: Journal,
    new_journal: Journal,
    goal: Goal,
}

/// What becomes of the conversations' records. They are not listed, since more come all the time.
#[derive(Clone, Copy, PartialEq)]
pub enum Records {
    Stay,
    /// Those of an earlier release, with its handoffs.
    Move,
    Delete,
}

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Setup,
    Uninstall,
}

impl Plan {
    pub fn setup(folder: &ConfigDir, choice: &Choice, binary: &Path) -> Result<Self> {
        let mut plan = Self::begin(folder, Goal::Setup)?;
        plan.configure(choice, &Advised::default())?;
        plan.install_plugin(choice, binary)?;
        if !earlier_state::moves(folder).is_empty() {
            plan.records = Records::Move;
        }
        plan.find_leftovers();
        Ok(plan)
    }

    /// Makes these changes, and leaves the plugin alone unless one of them is a profile.
    /// The rules go into `project_files`, if there are any.
    pub fn advised(
        folder: &ConfigDir,
        changes: &[&Change],
        project_files: &[PathBuf],
        host: &HostFacts,
        binary: &Path,
    ) -> Result<Self> {
        let mut choice = Choice { host: host.clone(), ..Choice::default() };
        let mut advised = Advised::default();
        for change in changes {
            match change {
                Change::Rules(rules) => advised.rules.extend_from_slice(rules),
                Change::Setting(entry) => advised.settings.push(entry.clone()),
                Change::Profile(profile) => choice.profile = *profile,
                Change::Ceiling(tokens) => {
                    choice.with.push(Group::Ceiling);
                    advised.ceiling = Some(*tokens);
                }
                Change::SubagentModel(model) => advised.subagent_model = Some((*model).into()),
                Change::Group(group) => choice.with.push(*group),
                Change::Compact(_) | Change::Step(_) => {}
            }
        }
        let mut plan = Self::begin(folder, Goal::Setup)?;
        let has_profile = changes.iter().any(|change| matches!(change, Change::Profile(_)));
        if project_files.is_empty() {
            plan.configure(&choice, &advised)?;
        } else if has_profile {
            plan.configure(&choice, &Advised::default())?;
        }
        for file in project_files {
            plan.add_project_rules(file, &advised.rules)?;
        }
        if has_profile && marketplace::removal_commands(folder).is_empty() {
            plan.install_plugin(&choice, binary)?;
        }
        plan.find_leftovers();
        Ok(plan)
    }

    /// Plans `settings.json` and `trimtab.toml`.
    fn configure(&mut self, choice: &Choice, advised: &Advised) -> Result<()> {
        let config = config_file::load(&self.folder)?;
        let user = settings_files::read(&self.folder.settings());
        self.profile = choice.profile.unwrap_or(config.profile);
        let ceiling = advised.ceiling.or(config.ceiling);
        let subagent_model = advised.subagent_model.clone();
        let goal = Config { profile: self.profile, ceiling, subagent_model, ..config.clone() };
        // Pings cost money, so deleting the line switches them off for good.
        if config.keep_warm.is_none() {
            self.new_journal.groups.retain(|group| *group != Group::KeepWarm);
        }
        // The file alone says whether the brake is on.
        self.new_journal.groups.remove(&Group::Brake);
        self.new_journal.groups.extend(config.allowance_usd().map(|_| Group::Brake));
        self.new_journal.groups.extend(&choice.with);
        self.new_journal.groups.retain(|group| !choice.without.contains(group));
        let journals = [&self.old_journal, &self.new_journal];
        self.notes.extend(choice.notes(&config, journals, &self.folder));

        let journal = &mut self.new_journal;
        let notes = &mut self.notes;
        let is_replaced = |old: &Entry| advised.settings.iter().any(|new| new.path == old.path);
        journal.advised_settings.retain(|entry| entry.is_in(&user) && !is_replaced(entry));
        let mut wanted = wanted::switches(&goal, journal, &user);
        wanted.extend(advised.settings.iter().map(|entry| wanted::switch(entry.clone(), "")));
        journal.advised_settings.extend_from_slice(&advised.settings);

        settings_plan::require_usable(&self.folder.settings(), &wanted, notes)?;
        self.edits = vec![
            settings_plan::change(self.folder.settings(), &wanted, journal, notes)?,
            config_plan::for_setup(self.folder.config(), &config, &goal, &advised.rules, journal)?,
        ];
        // A value that the user already had stays theirs, and out of the journal.
        journal.advised_settings.retain(|entry| journal.settings.contains(entry));
        Ok(())
    }

    fn add_project_rules(&mut self, file: &Path, rules: &[UserRule]) -> Result<()> {
        if !rules.is_empty() {
            let edits = self.new_journal.projects.entry(file.to_owned()).or_default();
            self.edits.push(project_plan::add(file, rules, edits)?);
        }
        Ok(())
    }

    /// The `.claude` folders that were made for a project's rules.
    pub(super) fn created_project_folders(&self) -> impl Iterator<Item = &Path> {
        let created = self.old_journal.projects.iter().filter(|(_, edits)| edits.created_folder);
        created.filter_map(|(file, _)| file.parent())
    }

    fn install_plugin(&mut self, choice: &Choice, binary: &Path) -> Result<()> {
        let binary = &self.lasting_binary(binary)?;
        let config = &self.folder;
        let takes_late_hooks = choice.host.takes_late_hooks();
        let has_brake = self.new_journal.groups.contains(&Group::Brake);
        let files =
            HookCommand { binary, config, trace: None, takes_late_hooks, has_brake }.files()?;
        let journal = &mut self.new_journal;
        self.plugin = plugin_plan::for_setup(config.plugin(), files, journal, &mut self.notes)?;
        Ok(())
    }

    /// The binary that the plugin is to call: this one, or a copy if this one will not last.
    fn lasting_binary(&mut self, binary: &Path) -> Result<PathBuf> {
        let copy = self.folder.binary_copy();
        if files::is_same(binary, &copy) {
            return Ok(copy);
        }
        if binary_copy::is_from_npm(binary)
            || binary_copy::is_in_versioned_folder(binary, &self.folder)
        {
            self.binary_copy = BinaryCopy::plan(binary, &self.folder)?;
            return Ok(copy);
        }
        self.deletions.extend(binary_copy::deletion(&self.folder));
        Ok(binary.into())
    }

    pub fn uninstall(folder: &ConfigDir) -> Result<Self> {
        let mut plan = Self::begin(folder, Goal::Uninstall)?;
        let journal = &mut plan.new_journal;
        let notes = &mut plan.notes;
        if !journal.settings.is_empty() {
            plan.edits.push(settings_plan::change(folder.settings(), &[], journal, notes)?);
        }
        if !journal.config.is_empty() || !journal.rules.is_empty() {
            match config_plan::for_uninstall(folder.config(), journal) {
                Ok(change) => plan.edits.push(change),
                // Nothing reads the file once the plugin is gone, so it must not block the rest.
                Err(failure) => notes.push(format!("{failure}; the lines that setup wrote stay")),
            }
        }
        for (file, edits) in &journal.projects {
            let change =
                files::require_writable(file).and_then(|()| project_plan::take_back(file, edits));
            match change {
                Ok(change) => plan.edits.push(change),
                Err(failure) => {
                    notes.push(format!("{failure}; the rules that advise wrote there stay"))
                }
            }
        }
        plan.plugin = plugin_plan::for_uninstall(folder.plugin(), journal, notes)?;

        let removal_commands = marketplace::removal_commands(folder);
        if removal_commands.is_empty() {
            plan.deletions = deletion::plugin_state(folder);
            if !deletion::records(folder).is_empty() {
                plan.records = Records::Delete;
            }
        }
        plan.deletions.extend(binary_copy::deletion(folder));
        for command in removal_commands {
            plan.notes.push(format!(
                "a marketplace copy is installed, so its records of conversations stay; \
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
            binary_copy: None,
            deletions: Vec::new(),
            records: Records::Stay,
            notes: Vec::new(),
            stored_journal: files::read_optional(&folder.journal())?,
            new_journal: journal.clone(),
            old_journal: journal,
            goal,
        })
    }

    fn find_leftovers(&mut self) {
        let folder = &self.folder;
        let own_files =
            [folder.settings(), folder.config(), folder.journal(), folder.binary_copy()];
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
        let keeps_state = self.deletions.is_empty() && self.records == Records::Stay;
        Ok(self.steps()?.is_empty() && self.binary_copy.is_none() && keeps_state)
    }

    pub fn does_the_same_as(&self, other: &Self) -> Result<bool> {
        Ok(self.steps()? == other.steps()?
            && self.binary_copy == other.binary_copy
            && self.deletions == other.deletions)
    }
}
