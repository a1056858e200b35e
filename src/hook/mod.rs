//! One call from the bridge: gathers the facts, runs the engine's step and carries out its effects.

pub mod call;
pub(crate) mod environment;
pub(crate) mod notices;
mod opening;
pub(crate) mod store;

use std::io::Write;
use std::path::Path;

use self::call::{Call, HookReply, Kept, Saving};
use self::opening::Opening;
use self::store::Store;
use crate::engine::protocol::{Answer, Event};
use crate::engine::record::State;
use crate::engine::{self, Effect, Facts, HandoffFile};
use crate::host::{HostFacts, settings_files};
use crate::policy::postponed::{ATTRIBUTION, SESSION_CONTEXT};
use crate::policy::references::ReferenceFile;
use crate::policy::review::SeenText;
use crate::sources::transcript::prompts;
use crate::support::error::Result;
use crate::support::files;
use crate::support::paths::ConfigDir;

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
            let earlier_transcript_bytes =
                if call.session.has_history { store.transcript_bytes() } else { 0 };
            Kept { state: State::new(record), saving: Saving::Due, earlier_transcript_bytes }
        }
    };
    store.earlier_bytes = kept.earlier_transcript_bytes;

    let mut facts = facts(&call, folder, &store);
    if call.events.iter().any(|event| matches!(event, Event::Skill(_))) {
        // A measurement's config folder is not the one that the model may read in.
        let hosts_folder = if trace.is_some() { &ConfigDir::of_user()? } else { folder };
        facts.references = Some(Store::new(hosts_folder, &session)?.references(&call.session.root));
    }
    let (answers, effects) = engine::step(&mut kept.state, &facts, call.events);
    reply.answers = answers;
    reply.deferred = kept.state.record.deferred_tools();
    carry_out(effects, &store, &call.session.root, trace, &mut reply)?;

    let has_changed = before.as_ref().is_none_or(|old| old.state.record != kept.state.record);
    if has_changed || kept.saving != Saving::Done {
        save(&store, &mut kept, &mut reply);
    }
    reply.is_save_due = kept.saving == Saving::Due;
    reply.kept = (before.as_ref() != Some(&kept)).then_some(kept);
    Ok(reply)
}

/// Reads files only for the events that need them.
fn facts(call: &Call, folder: &ConfigDir, store: &Store<'_>) -> Facts {
    let has = |is_wanted: fn(&Event) -> bool| call.events.iter().any(is_wanted);
    let host = HostFacts::default().with_version(Some(&call.session.host_version));
    let is_old_host = !host.takes_late_hooks();
    let mut facts = Facts {
        are_rows_unseen: call.takes_late_hooks && is_old_host,
        is_off: call.session.is_off,
        is_hosted_by_an_app: environment::is_hosted_by_an_app(),
        is_tool_search_automatic: environment::is_tool_search_automatic(),
        ..Facts::default()
    };
    if call.session.has_history && has(|event| matches!(event, Event::Open(_))) {
        facts.restated = restated(is_old_host, folder, &call.session.root);
    }
    if has(|event| matches!(event, Event::Compact(_) | Event::Fork(_))) {
        facts.is_transcript_kept = store.folder().is_some();
        facts.transcript_prompts =
            store.transcript().map(|path| prompts::since_compaction(&path).unwrap_or_default());
    }
    if has(|event| matches!(event, Event::Handoff(_))) {
        facts.handoff_file = match store.create_handoff() {
            Ok(Some(path)) => HandoffFile::At(path.display().to_string()),
            Ok(None) => HandoffFile::NoTranscript,
            Err(failure) => HandoffFile::Unwritable(failure.message),
        };
    }
    if has(|event| matches!(event, Event::Cache(_))) {
        facts.present = environment::present(folder).ok();
    }
    facts
}

/// A new host sends both notes again, since 0.2.0 rewrote their rows. An old one tells only of a change.
fn restated(is_old_host: bool, folder: &ConfigDir, project: &Path) -> Vec<&'static str> {
    if !is_old_host {
        return vec![ATTRIBUTION, SESSION_CONTEXT];
    }
    let of_project =
        ["settings.json", "settings.local.json"].map(|name| project.join(".claude").join(name));
    let mut settings =
        of_project.into_iter().chain([folder.settings()]).map(|it| settings_files::read(&it));
    let is_users_own = settings.any(|it| {
        it.contains_key("attribution") || it.get("includeCoAuthoredBy") == Some(&false.into())
    });
    Vec::from_iter(is_users_own.then_some(ATTRIBUTION))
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

fn carry_out(
    effects: Vec<Effect>,
    store: &Store<'_>,
    root: &Path,
    trace: Option<&Path>,
    reply: &mut HookReply,
) -> Result<()> {
    let mut traced = Vec::new();
    for effect in effects {
        match effect {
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
