//! What the user asks of `setup`, and what they should know before they agree.

use super::config_plan;
use super::journal::Journal;
use crate::host::{FIRST_WITH_STEP_HOOKS, HostFacts};
use crate::policy::brake;
use crate::policy::config::{Config, Profile};
use crate::policy::switches::Group;
use crate::support::paths::ConfigDir;

#[derive(Default)]
pub struct Choice {
    /// `None` keeps the profile in `trimtab.toml`.
    pub profile: Option<Profile>,
    pub with: Vec<Group>,
    pub without: Vec<Group>,
    pub host: HostFacts,
}

impl Choice {
    /// Takes the journal before the choice and after it.
    pub(super) fn notes(
        &self,
        config: &Config,
        [before, after]: [&Journal; 2],
        folder: &ConfigDir,
    ) -> Vec<String> {
        let has = |group| after.groups.contains(&group);
        let new_profile = self.profile.filter(|profile| *profile != config.profile);
        let mut notes = Vec::from_iter(new_profile.and_then(|it| it.definition().summary.clone()));
        if has(Group::Agents) && config.role_agents == Some(false) {
            notes.push("keeping your role_agents = false".into());
        }
        if has(Group::KeepWarm) && config.keep_warm == Some(false) {
            notes.push("keeping your keep_warm = false".into());
        }
        if has(Group::Ceiling) && has(Group::NoCompact) {
            notes.push("the ceiling does nothing while no-compact is on".into());
        }
        let facts = HostFacts::of_user(folder);
        if let Some(name) = facts.outranking_ceiling().filter(|_| has(Group::Ceiling)) {
            notes.push(format!("your {name} outranks the ceiling; remove it"));
        }
        notes.extend(self.keep_warm_note(config, before));
        notes.extend(self.brake_note(config));
        notes
    }

    /// Keep-warm spends money, so a choice that does not do what it says must not pass in silence.
    fn keep_warm_note(&self, config: &Config, journal: &Journal) -> Option<String> {
        if self.without.contains(&Group::KeepWarm) {
            let is_our_line = journal.config.iter().any(|edit| edit.key == config_plan::KEEP_WARM);
            let note = "your own keep_warm = true stays, and so pings go on; delete that line";
            return (config.keeps_warm() && !is_our_line).then(|| note.into());
        }
        let note = "keep-warm spends money: up to four requests in a pause, each reading the whole context";
        self.with.contains(&Group::KeepWarm).then(|| self.unless_too_old("keep-warm", note))
    }

    fn brake_note(&self, config: &Config) -> Option<String> {
        if self.without.contains(&Group::Brake) {
            return config.allowance_usd().map(|_| "the brake goes off".into());
        }
        let usd = config.brake_usd.unwrap_or(brake::DEFAULT_USD.into());
        let note = format!(
            "the brake goes on at ${usd}, from the next start of Claude Code. It does nothing where \
             nobody can be asked: in print mode, under the SDK or an editor, or with dontAsk"
        );
        self.with.contains(&Group::Brake).then(|| self.unless_too_old("the brake", &note))
    }

    fn unless_too_old(&self, feature: &str, note: &str) -> String {
        if self.host.takes_step_hooks() {
            return note.into();
        }
        format!("your Claude Code is too old for {feature}, which needs {FIRST_WITH_STEP_HOOKS}")
    }
}
