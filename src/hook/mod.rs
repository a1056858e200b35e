//! One call from the bridge: a batch of events in, their answers out.

mod handoffs;
mod store;

use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};

use self::store::Store;
use crate::config::{Config, Profile};
use crate::error::{Failure, Result};
use crate::host::settings::{self, is_on};
use crate::install::drift;
use crate::install::journal::Journal;
use crate::paths::ConfigDir;
use crate::trim::conversation::Conversation;
use crate::trim::engine::Engine;
use crate::trim::event::{Answer, Event};
use crate::trim::review::Seen;
use crate::trim::texts::Texts;

#[derive(Deserialize)]
struct Call {
    session: Session,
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
pub struct Reply {
    version: &'static str,
    /// Empty for a conversation that stays stock.
    answers: Vec<Answer>,
    debug: Vec<String>,
    /// Lines for the user, which the model never sees.
    notices: Vec<String>,
}

pub fn answer(input: &[u8], folder: &ConfigDir, trace: Option<&Path>) -> Result<Reply> {
    let Call { session, events } = parse(input)?;
    let reply = Reply { version: crate::VERSION, ..Reply::default() };
    let store = Store::new(folder, &session)?;
    let stored = store.load()?;
    let mut conversation = match &stored {
        Some(conversation) => conversation.clone(),
        None if session.has_history || is_set("CLAUDE_CODE_SIMPLE") => {
            let debug = vec!["this conversation began as stock or bare, and stays so".into()];
            return Ok(Reply { debug, ..reply });
        }
        None => Conversation::begin(Config::load(folder)?, !is_set("DISABLE_COMPACT")),
    };

    let is_opening = matches!(events.first(), Some(Event::Open));
    let mut engine = Engine::new(&mut conversation);
    let mut answers: Vec<Answer> = events.into_iter().map(|event| engine.answer(event)).collect();
    let Texts { seen, log, .. } = engine.texts;

    for answer in &mut answers {
        if let Answer::Handoff { text, notice, copy, .. } = answer {
            *notice = match handoffs::save(folder, &session.id, copy) {
                Ok(path) => {
                    *text += &format!("\nA copy is saved as {}", path.display());
                    format!("Handoff saved as {}", path.display())
                }
                Err(failure) => format!("No copy of the handoff was saved: {failure}"),
            };
        }
    }
    if is_opening || stored.as_ref() != Some(&conversation) {
        store.save(&conversation)?;
    }
    if stored.is_none() {
        store.prune();
    }
    if let Some(trace) = trace {
        append_trace(trace, &seen)?;
    }
    // A traced run is the lab's, whose folder has no settings.
    let is_new = stored.is_none() && trace.is_none();
    let notices = is_new.then(|| drift_note(folder, conversation.config.profile)).flatten();
    Ok(Reply { answers, debug: log, notices: notices.into_iter().collect(), ..reply })
}

fn drift_note(folder: &ConfigDir, profile: Profile) -> Option<String> {
    let journal = Journal::load(folder).ok()?.unwrap_or_default();
    let drifted = drift::drifted(profile, &journal, &settings::read(&folder.settings()));
    let (profile, names) = (profile.name(), drifted.join(", "));
    (!drifted.is_empty()).then(|| {
        format!("your settings have left the {profile} profile ({names}); run `trimtab setup`.")
    })
}

/// The host passes its own environment on, with what its settings add to it.
fn is_set(switch: &str) -> bool {
    std::env::var(switch).is_ok_and(|value| is_on(&value))
}

/// Checks the version first: a bridge of another version may speak another protocol.
fn parse(input: &[u8]) -> Result<Call> {
    #[derive(Deserialize)]
    struct Greeting {
        version: String,
    }
    let Greeting { version } = serde_json::from_slice(input)?;
    if version != crate::VERSION {
        let ours = crate::VERSION;
        return Err(Failure::new(format!(
            "the plugin is version {version}, and the binary {ours}"
        ))
        .hint("run `trimtab setup`"));
    }
    Ok(serde_json::from_slice(input)?)
}

fn append_trace(path: &Path, seen: &[Seen]) -> Result<()> {
    let lines = seen.iter().map(|text| Ok(serde_json::to_string(text)? + "\n"));
    let lines: String = lines.collect::<Result<_>>()?;
    let mut file = fs_err::OpenOptions::new().create(true).append(true).open(path)?;
    Ok(file.write_all(lines.as_bytes())?)
}
