//! One call from the bridge: gathers the facts, runs the engine's step and carries out its effects.

pub mod call;
mod handoffs;
pub mod notices;
pub mod present;
pub mod store;

use std::io::Write;
use std::path::Path;

use self::call::{Call, HookReply};
use self::store::Store;
use crate::engine::protocol::Event;
use crate::engine::record::Record;
use crate::engine::{self, Effect, FIRST_RELEASE, Facts};
use crate::host::settings_files;
use crate::install::journal::Journal;
use crate::install::{drift, wanted};
use crate::policy::config::Config;
use crate::policy::review::Seen;
use crate::policy::settings::{Settings, is_on};
use crate::sources::config_file;
use crate::sources::project_rules::{self, Found};
use crate::support::error::{Failure, Result};
use crate::support::paths::ConfigDir;
use crate::support::{files, terminal};

pub fn answer(call: Call, folder: &ConfigDir, trace: Option<&Path>) -> Result<HookReply> {
    let Call { version, start_folder, session, unsaved_record, events, .. } = call;
    let mut reply = HookReply { version, ..HookReply::default() };
    let store = Store::new(folder, &session)?;
    let was_unsaved = unsaved_record.is_some();
    let stored = if was_unsaved { unsaved_record } else { store.load()? };
    let mut record = match &stored {
        Some(record) => record.clone(),
        None if session.has_history || session.is_off || is_set("CLAUDE_CODE_SIMPLE") => {
            reply.debug.push("this conversation began as stock or bare, and stays so".into());
            return Ok(reply);
        }
        None => {
            store.prune();
            handoffs::prune(folder);
            let mut config = config_file::load(folder)?;
            // A traced run is a measurement, whose config already holds every rule.
            if let Some(project) = start_folder.filter(|_| trace.is_none()) {
                config = with_project_rules(config, folder, &project, &mut reply);
            }
            Record::begin(config, !is_set("DISABLE_COMPACT"))
        }
    };

    let is_opening = matches!(events.first(), Some(Event::Open));
    let has_handoff = events.iter().any(|event| matches!(event, Event::Handoff(_)));
    let handoff_file =
        if has_handoff { handoffs::create_file(folder, &session.id).ok() } else { None };
    let has_look = events.iter().any(|event| matches!(event, Event::Cache(_)));
    let facts = Facts {
        is_resumed: session.has_history,
        is_off: session.is_off,
        has_first_plugin: reply.version == FIRST_RELEASE,
        handoff_file: handoff_file.as_ref().map(|path| path.display().to_string()),
        present: if has_look { present::read(folder).ok() } else { None },
    };
    let (answers, effects) = engine::step(&mut record, &facts, events);
    reply.answers = answers;
    carry_out(effects, handoff_file.as_deref(), trace, &mut reply)?;

    // A traced run is a measurement, whose folder has no settings.
    if stored.is_none()
        && trace.is_none()
        && let Ok(journal) = Journal::load(folder)
    {
        let journal = journal.unwrap_or_default();
        let settings = settings_files::read(&folder.settings());
        record.ceiling = wanted::ceiling_in_force(&journal, &settings);
        reply.notices.extend(drift_notice(&record.config, &journal, &settings));
    }
    if is_opening && reply.version != crate::VERSION {
        reply.notices.push(outdated_notice(&reply.version));
    }
    // Saving on a resume too keeps a conversation that is in use from being pruned.
    let is_due = is_opening || was_unsaved || stored.as_ref() != Some(&record);
    if is_due && let Err(failure) = store.save(&record) {
        // The first plugin cannot keep the record, and without it no two answers would agree.
        if facts.has_first_plugin {
            return Err(failure);
        }
        if !was_unsaved {
            reply.notices.push(unsaved_notice(&failure));
        }
        reply.unsaved_record = Some(record);
    }
    Ok(reply)
}

/// A mistake in a shared file must not turn the trim off for a whole team, so only that file is left out.
fn with_project_rules(
    users: Config,
    folder: &ConfigDir,
    project: &Path,
    reply: &mut HookReply,
) -> Config {
    match project_rules::find(folder, project) {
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

fn carry_out(
    effects: Vec<Effect>,
    handoff_file: Option<&Path>,
    trace: Option<&Path>,
    reply: &mut HookReply,
) -> Result<()> {
    let mut traced = Vec::new();
    for effect in effects {
        match effect {
            Effect::Owe(owed) => reply.owed.push(owed),
            Effect::Log(line) => reply.debug.push(line),
            Effect::Trace(seen) => traced.push(seen),
            Effect::SaveHandoff(copy) => {
                if let Some(path) = handoff_file
                    && let Err(failure) = files::write_private(path, copy.as_bytes())
                {
                    reply.notices.push(format!("the saved handoff is empty: {failure}"));
                }
            }
        }
    }
    match trace {
        Some(path) => append_trace(path, &traced),
        None => Ok(()),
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

fn unsaved_notice(failure: &Failure) -> String {
    format!(
        "this conversation's record cannot be saved ({failure}), so after a resume its new text will go out as stock."
    )
}

fn outdated_notice(plugin_version: &str) -> String {
    format!(
        "the plugin is version {plugin_version}, and the binary {}. Run `trimtab setup`, or update a marketplace copy with /plugin.",
        crate::VERSION
    )
}

/// Claude Code passes its own environment on, with what its settings add to it.
fn is_set(switch: &str) -> bool {
    std::env::var(switch).is_ok_and(|value| is_on(&value))
}

/// The caller makes the file, so a wrong path fails and writes nothing.
fn append_trace(path: &Path, traced: &[Seen]) -> Result<()> {
    let mut lines = String::new();
    for seen in traced {
        lines += &serde_json::to_string(seen)?;
        lines.push('\n');
    }
    let mut file = fs_err::OpenOptions::new().append(true).open(path)?;
    Ok(file.write_all(lines.as_bytes())?)
}
