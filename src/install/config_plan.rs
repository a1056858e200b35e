//! Works out the change to `trimtab.toml`.

use std::path::PathBuf;

use toml_edit::Value;

use super::change::FileChange;
use super::config_edit::ConfigEdit;
use super::journal::Journal;
use super::rule_edit;
use crate::policy::brake;
use crate::policy::change::UserRule;
use crate::policy::config::Config;
use crate::policy::switches::Group;
use crate::support::error::Result;
use crate::support::format::Format;

const FORMAT: &str = "format";
const PROFILE: &str = "profile";
const ROLE_AGENTS: &str = "role_agents";
const CEILING: &str = "ceiling";
const BRAKE: &str = "brake";
const BRAKE_USD: &str = "brake_usd";
const SUBAGENT_MODEL: &str = "subagent_model";
pub(super) const KEEP_WARM: &str = "keep_warm";

/// Makes the file, which now reads as `config`, agree with `goal` and the journal's groups, and
/// adds the rules.
pub fn for_setup(
    path: PathBuf,
    config: &Config,
    goal: &Config,
    rules: &[UserRule],
    journal: &mut Journal,
) -> Result<FileChange> {
    let mut draft = ConfigDraft::read(path, journal)?;
    for rule in rules.iter().rev() {
        draft.add(rule)?;
    }
    if goal.profile != config.profile {
        draft.set(PROFILE, goal.profile.name().into())?;
    }
    if !draft.journal.groups.contains(&Group::Ceiling) {
        draft.take_back(CEILING);
    } else if goal.ceiling_tokens() != config.ceiling_tokens() {
        draft.set(CEILING, goal.ceiling_tokens().cast_signed().into())?;
    }
    draft.follow_group(Group::Agents, ROLE_AGENTS, config.role_agents)?;
    draft.follow_group(Group::KeepWarm, KEEP_WARM, config.keep_warm)?;
    draft.follow_brake(config)?;
    if let Some(model) = goal.subagent_model.as_deref().filter(|_| config.subagent_model.is_none())
    {
        draft.set(SUBAGENT_MODEL, model.into())?;
    }
    let is_new_file = draft.change.before.is_none() && !draft.text.is_empty();
    if is_new_file {
        draft.journal.created_config = true;
        draft.set(FORMAT, Format::Config.version().cast_signed().into())?;
    }
    if !rules.is_empty() {
        // A rule that the user has written meanwhile could clash with one of these.
        let path = draft.change.path.display();
        Config::parse(&draft.text).map_err(|failure| failure.within(path))?;
    }
    Ok(draft.finish())
}

pub fn for_uninstall(path: PathBuf, journal: &mut Journal) -> Result<FileChange> {
    let mut draft = ConfigDraft::read(path, journal)?;
    for key in [SUBAGENT_MODEL, BRAKE, BRAKE_USD, CEILING, KEEP_WARM, ROLE_AGENTS, PROFILE, FORMAT]
    {
        draft.take_back(key);
    }
    while let Some(edit) = draft.journal.rules.pop() {
        edit.undo(&mut draft.text);
    }
    Ok(draft.finish())
}

/// The text while it is edited, with the journal that records each edit.
struct ConfigDraft<'a> {
    change: FileChange,
    text: String,
    journal: &'a mut Journal,
}

impl<'a> ConfigDraft<'a> {
    fn read(path: PathBuf, journal: &'a mut Journal) -> Result<Self> {
        let change = FileChange::read(path)?;
        let text = change.before.clone().unwrap_or_default();
        Ok(Self { change, text, journal })
    }

    fn set(&mut self, key: &str, value: Value) -> Result<()> {
        self.take_back(key);
        let edit = ConfigEdit::apply(&mut self.text, key, &value)
            .map_err(|failure| failure.within(self.change.path.display()))?;
        self.journal.config.push(edit);
        Ok(())
    }

    /// It goes to the top of its table.
    fn add(&mut self, rule: &UserRule) -> Result<()> {
        let edits = rule_edit::add(&mut self.text, rule)
            .map_err(|failure| failure.within(self.change.path.display()))?;
        self.journal.rules.extend(edits);
        Ok(())
    }

    /// Turns the key on with its group, unless the file already gives it a value.
    fn follow_group(&mut self, group: Group, key: &str, value: Option<bool>) -> Result<()> {
        if !self.journal.groups.contains(&group) {
            self.take_back(key);
        } else if value.is_none() {
            self.set(key, true.into())?;
        }
        Ok(())
    }

    /// An amount that the user has typed stays in the file, whether the brake is on or off.
    fn follow_brake(&mut self, config: &Config) -> Result<()> {
        let is_wanted = self.journal.groups.contains(&Group::Brake);
        if is_wanted == config.allowance_usd().is_some() {
            return Ok(());
        }
        self.take_back(BRAKE);
        self.take_back(BRAKE_USD);
        if is_wanted && Config::parse(&self.text)?.brake_usd.is_none() {
            self.set(BRAKE_USD, i64::from(brake::DEFAULT_USD).into())?;
        }
        if is_wanted != Config::parse(&self.text)?.allowance_usd().is_some() {
            self.set(BRAKE, is_wanted.into())?;
        }
        Ok(())
    }

    fn take_back(&mut self, key: &str) {
        for edit in self.journal.config.extract_if(.., |edit| edit.key == key) {
            edit.undo(&mut self.text);
        }
    }

    /// A file that only we wrote goes with its last line.
    fn finish(self) -> FileChange {
        let is_ours = self.journal.created_config || self.change.before.is_none();
        let after = if is_ours && self.text.is_empty() { None } else { Some(self.text) };
        FileChange { after, ..self.change }
    }
}
