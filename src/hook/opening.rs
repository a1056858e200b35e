//! Takes a conversation up: from its record, from what it holds, or as a new one.

use std::path::Path;

use super::call::{Call, HookReply};
use super::environment;
use super::store::Store;
use crate::engine::held;
use crate::engine::protocol::Event;
use crate::engine::record::Record;
use crate::host::settings_files;
use crate::install::journal::Journal;
use crate::install::{drift, earlier_state, wanted};
use crate::policy::config::Config;
use crate::policy::postponed;
use crate::policy::settings::Settings;
use crate::sources::config_file;
use crate::sources::project_rules::{self, Found};
use crate::support::error::{FailureKind, Result};
use crate::support::paths::ConfigDir;
use crate::support::terminal;

pub struct Opening<'a> {
    pub call: &'a Call,
    pub folder: &'a ConfigDir,
    pub store: &'a Store<'a>,
    /// The run is a measurement, whose folder has no settings and whose config holds every rule.
    pub is_traced: bool,
}

impl Opening<'_> {
    /// `None` if the conversation stays stock, or if the bridge first has to say what it holds.
    pub fn record(&self, reply: &mut HookReply) -> Result<Option<Record>> {
        // A plugin from a marketplace is updated without `setup`.
        if let Err(failure) = earlier_state::carry_out(self.folder) {
            reply.debug.push(format!("an earlier release's file was not moved: {failure}"));
        }
        let session = &self.call.session;
        let stored = match self.store.load() {
            Err(failure) if failure.kind == FailureKind::Record => {
                reply.debug.push(format!("the record is damaged, and will be replaced: {failure}"));
                None
            }
            loaded => loaded?,
        };
        if stored.is_none() && (session.is_off || environment::is_set("CLAUDE_CODE_SIMPLE")) {
            return Ok(None);
        }
        let held = match self.call.events.first() {
            Some(Event::Open(open)) => open.held.as_ref(),
            _ => None,
        };
        if session.has_history && held.is_none() && stored.as_ref().is_none_or(Record::is_in_doubt)
        {
            reply.needs_held = true;
            return Ok(None);
        }
        if stored.is_some() {
            return Ok(stored);
        }
        if held.is_some_and(|held| !held::is_trimmed(held)) {
            reply.debug.push("this conversation began as stock, and stays so".into());
            return Ok(None);
        }
        let mut record = self.begin(reply)?;
        if let Some(held) = held.filter(|it| it.texts.iter().any(|text| postponed::has_trace(text)))
        {
            let waiting = self.store.waiting_in_project(&session.root).unwrap_or_default();
            record.waiting = waiting.shared_with(&held.texts);
        }
        Ok(Some(record))
    }

    fn begin(&self, reply: &mut HookReply) -> Result<Record> {
        let config = config_file::load(self.folder)?;
        let can_compact = !environment::is_set("DISABLE_COMPACT");
        if self.is_traced {
            return Ok(Record::begin(config, can_compact));
        }
        let config = self.with_project_rules(config, &self.call.session.root, reply);
        let mut record = Record::begin(config, can_compact);
        if let Ok(journal) = Journal::load(self.folder) {
            let journal = journal.unwrap_or_default();
            let settings = settings_files::read(&self.folder.settings());
            record.ceiling = wanted::ceiling_in_force(&journal, &settings);
            reply.notices.extend(drift_notice(&record.config, &journal, &settings));
        }
        Ok(record)
    }

    /// A mistake in a shared file must not turn the trim off for a whole team, so only that file is left out.
    fn with_project_rules(&self, users: Config, project: &Path, reply: &mut HookReply) -> Config {
        match project_rules::find(self.folder, project) {
            Ok(Found::Rules(rules)) => return rules.over(&users),
            Ok(Found::Nothing) => {}
            Ok(Found::Untrusted) => {
                reply.debug.push("this folder is not trusted, so its rules are left out".into())
            }
            Err(failure) => {
                let reason = terminal::inert(&failure.message);
                reply.notices.push(format!("this project's rules are left out. {reason}"));
            }
        }
        users
    }
}

fn drift_notice(config: &Config, journal: &Journal, settings: &Settings) -> Option<String> {
    let drifted = drift::drifted(config, journal, settings);
    if drifted.is_empty() {
        return None;
    }
    let names = drifted.join(", ");
    Some(format!(
        "your settings have left the {} profile ({names}); run `trimtab setup`.",
        config.profile.name()
    ))
}
