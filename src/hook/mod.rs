//! One call from the bridge: gathers the facts, runs the engine's step and carries out its effects.

pub mod call;
pub(crate) mod environment;
mod facts;
pub(crate) mod notices;
mod opening;
pub(crate) mod store;

use std::io::Write;
use std::path::Path;

use self::call::{Call, HookReply, Kept, Saving};
use self::opening::Opening;
use self::store::Store;
use crate::cache::log::LogEntry;
use crate::engine::protocol::{Answer, Event};
use crate::engine::record::State;
use crate::engine::{self, Effect};
use crate::policy::references::ReferenceFile;
use crate::policy::review::SeenText;
use crate::support::error::Result;
use crate::support::files;
use crate::support::paths::ConfigDir;

/// Where Claude Code keeps no transcript, they would pile up.
const MOST_UNLOGGED: usize = 64;

pub fn answer(mut call: Call, folder: &ConfigDir, trace: Option<&Path>) -> Result<HookReply> {
    let mut reply = HookReply { version: crate::VERSION.into(), ..HookReply::default() };
    let session = call.session.id.clone();
    let mut store = Store::new(folder, &session)?;
    let before = call.kept.take();
    let mut kept = match before.clone() {
        Some(kept) => kept,
        None => {
            let opening =
                Opening { call: &call, folder, store: &store, is_traced: trace.is_some() };
            let Some(record) = opening.record(&mut reply)? else { return Ok(reply) };
            let mut state = State::new(record);
            let mut earlier_transcript_bytes = 0;
            if call.session.has_history {
                earlier_transcript_bytes = store.transcript_bytes();
                state = state
                    .with_logged_pings(store.log().into_iter().filter_map(LogEntry::into_ping));
            }
            Kept { state, saving: Saving::Due, earlier_transcript_bytes, unlogged: Vec::new() }
        }
    };
    store.earlier_bytes = kept.earlier_transcript_bytes;

    let mut facts = facts::gather(&call, folder, &store);
    if call.events.iter().any(|event| matches!(event, Event::Skill(_))) {
        // A measurement's config folder is not the one that the model may read in.
        let hosts_folder = if trace.is_some() { &ConfigDir::of_user()? } else { folder };
        facts.references = Some(Store::new(hosts_folder, &session)?.references(&call.session.root));
    }
    let (answers, effects) = engine::step(&mut kept.state, &facts, call.events);
    reply.answers = answers;
    reply.deferred = kept.state.record.deferred_tools();
    carry_out(effects, &store, &call.session.root, trace, &mut kept.unlogged, &mut reply)?;
    log(&store, &mut kept.unlogged, &mut reply);

    let has_changed = before.as_ref().is_none_or(|old| old.state.record != kept.state.record);
    if has_changed || kept.saving != Saving::Done {
        save(&store, &mut kept, &mut reply);
    }
    reply.is_save_due = kept.saving == Saving::Due || !kept.unlogged.is_empty();
    reply.kept = (before.as_ref() != Some(&kept)).then_some(kept);
    Ok(reply)
}

fn save(store: &Store<'_>, kept: &mut Kept, reply: &mut HookReply) {
    kept.saving = match store.save(&kept.state.record) {
        Ok(true) => Saving::Done,
        Ok(false) => Saving::Due,
        Err(failure) => {
            if kept.saving != Saving::Failed {
                reply.notices.push(format!(
                    "this conversation's record cannot be saved ({failure}), so `trimtab savings` will leave it out."
                ));
            }
            Saving::Failed
        }
    };
}

fn log(store: &Store<'_>, unlogged: &mut Vec<LogEntry>, reply: &mut HookReply) {
    if unlogged.is_empty() {
        return;
    }
    match store.append_to_log(unlogged) {
        Ok(true) => unlogged.clear(),
        Ok(false) => {}
        Err(failure) => reply.debug.push(format!("the log cannot be written: {failure}")),
    }
    unlogged.drain(..unlogged.len().saturating_sub(MOST_UNLOGGED));
}

fn carry_out(
    effects: Vec<Effect>,
    store: &Store<'_>,
    root: &Path,
    trace: Option<&Path>,
    unlogged: &mut Vec<LogEntry>,
    reply: &mut HookReply,
) -> Result<()> {
    let mut traced = Vec::new();
    for effect in effects {
        match effect {
            Effect::Note(entry) => unlogged.push(entry),
            Effect::Tell(line) => reply.notices.push(line),
            Effect::Log(line) => reply.debug.push(line),
            Effect::Trace(seen) => traced.push(seen),
            // A measurement ends before the model could read them, and leaves nothing behind.
            Effect::SaveReferences { .. } if environment::is_set("TRIMTAB_MEASURING") => {}
            Effect::SaveReferences { folder, files } => {
                if let Err(failure) = save_references(&folder, &files) {
                    reply.debug.push(format!("a skill goes out as stock: {failure}"));
                    withdraw_references(&mut reply.answers);
                }
            }
            Effect::TidyReferences => store.delete_references_without_transcript(root),
            Effect::SaveHandoff { file, copy } => {
                if let Err(failure) = files::write_private(file.as_ref(), copy.as_bytes()) {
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

fn save_references(folder: &Path, references: &[ReferenceFile]) -> Result<()> {
    for ReferenceFile { name, text } in references {
        files::write_private(&folder.join(name), text.as_bytes())?;
    }
    Ok(())
}

fn withdraw_references(answers: &mut [Answer]) {
    for answer in answers {
        if matches!(answer, Answer::Skill(skill) if skill.must_read.is_some()) {
            *answer = Answer::Nothing;
        }
    }
}

/// The caller makes the file, so a wrong path fails and writes nothing.
fn append_trace(path: &Path, traced: &[SeenText]) -> Result<()> {
    let mut lines = String::new();
    for seen in traced {
        lines += &serde_json::to_string(seen)?;
        lines.push('\n');
    }
    let mut file = fs_err::OpenOptions::new().append(true).open(path)?;
    Ok(file.write_all(lines.as_bytes())?)
}
