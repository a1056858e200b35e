//! One call from the bridge: gathers the facts, runs the engine's step and carries out its effects.

mod handoffs;
pub mod notices;
pub mod store;

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::store::Store;
use crate::engine::protocol::{Answer, Event};
use crate::engine::record::Record;
use crate::engine::{self, Effect, FIRST_RELEASE, Facts};
use crate::host::{settings_files, version_numbers};
use crate::install::drift;
use crate::install::journal::Journal;
use crate::policy::config::Profile;
use crate::policy::review::Seen;
use crate::policy::settings::is_on;
use crate::sources::config_file;
use crate::support::error::{Failure, FailureKind, Result};
use crate::support::files;
use crate::support::paths::ConfigDir;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    /// The plugin's version.
    version: String,
    /// Claude Code's config folder, where the plugin's own place shows it.
    pub config_dir: Option<PathBuf>,
    session: Session,
    /// The last reply's `unsaved_record`.
    unsaved_record: Option<Record>,
    events: Vec<Event>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    id: String,
    /// A fork has a new id, but keeps the start time of the conversation that it came from.
    started_at: f64,
    has_history: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HookReply {
    /// The version of the plugin that this reply is written for.
    version: String,
    /// Empty for a conversation that stays stock.
    answers: Vec<Answer>,
    debug: Vec<String>,
    /// Lines for the user, which the model never sees.
    notices: Vec<String>,
    /// A record that could not be written. The bridge keeps it for the next call.
    unsaved_record: Option<Record>,
}

impl Call {
    /// Checks the version first: a newer plugin may speak a protocol that this binary does not know.
    pub fn parse(input: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Greeting {
            version: String,
        }
        let Greeting { version } = serde_json::from_slice(input)?;
        let served = version_numbers(FIRST_RELEASE)..=version_numbers(crate::VERSION);
        if !served.contains(&version_numbers(&version)) {
            let message =
                format!("the plugin is version {version}, and the binary {}", crate::VERSION);
            return Err(Failure::new(message)
                .kind(FailureKind::Version)
                .hint("run `trimtab setup`"));
        }
        Ok(serde_json::from_slice(input)?)
    }
}

pub fn answer(call: Call, folder: &ConfigDir, trace: Option<&Path>) -> Result<HookReply> {
    let mut reply = HookReply { version: call.version, ..HookReply::default() };
    let is_opening = matches!(call.events.first(), Some(Event::Open));
    let has_failed_to_save = call.unsaved_record.is_some();
    let store = Store::new(folder, &call.session)?;
    let stored = match call.unsaved_record {
        Some(record) => Some(record),
        None => store.load()?,
    };
    if stored.is_none() && !call.session.has_history {
        store.prune();
        handoffs::prune(folder);
    }
    let mut record = match &stored {
        Some(record) => record.clone(),
        None if call.session.has_history || is_set("CLAUDE_CODE_SIMPLE") => {
            reply.debug.push("this conversation began as stock or bare, and stays so".into());
            return Ok(reply);
        }
        None => {
            let config = config_file::load(folder)?;
            Record::begin(config, !is_set("DISABLE_COMPACT"))
        }
    };

    let has_handoff = call.events.iter().any(|event| matches!(event, Event::Handoff(_)));
    let handoff_file =
        if has_handoff { handoffs::create_file(folder, &call.session.id).ok() } else { None };
    let facts = Facts {
        is_resumed: call.session.has_history,
        has_first_plugin: reply.version == FIRST_RELEASE,
        handoff_file: handoff_file.as_ref().map(|path| path.display().to_string()),
    };
    let (answers, effects) = engine::step(&mut record, &facts, call.events);
    reply.answers = answers;
    carry_out(effects, handoff_file.as_deref(), trace, &mut reply)?;

    // A traced run is a measurement, whose folder has no settings.
    if stored.is_none() && trace.is_none() {
        reply.notices.extend(drift_notice(folder, record.config.profile));
    }
    if is_opening && reply.version != crate::VERSION {
        reply.notices.push(outdated_notice(&reply.version));
    }
    // Saving on a resume too keeps a conversation that is in use from being pruned.
    let is_due = is_opening || has_failed_to_save || stored.as_ref() != Some(&record);
    if is_due && let Err(failure) = store.save(&record) {
        // The first plugin cannot keep the record, and without it no two answers would agree.
        if facts.has_first_plugin {
            return Err(failure);
        }
        if !has_failed_to_save {
            reply.notices.push(format!("this conversation's record cannot be saved ({failure}), so after a resume its new text will go out as stock."));
        }
        reply.unsaved_record = Some(record);
    }
    Ok(reply)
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

fn drift_notice(folder: &ConfigDir, profile: Profile) -> Option<String> {
    let journal = Journal::load(folder).ok()?.unwrap_or_default();
    let drifted = drift::drifted(profile, &journal, &settings_files::read(&folder.settings()));
    if drifted.is_empty() {
        return None;
    }
    let names = drifted.join(", ");
    Some(format!(
        "your settings have left the {} profile ({names}); run `trimtab setup`.",
        profile.name()
    ))
}

fn outdated_notice(plugin_version: &str) -> String {
    format!(
        "the plugin is version {plugin_version}, and the binary {}. Run `trimtab setup`, or update a marketplace copy with /plugin.",
        crate::VERSION
    )
}

/// The host passes its own environment on, with what its settings add to it.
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
