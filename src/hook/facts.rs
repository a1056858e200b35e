//! Gathers what the engine needs to know for one call.

use std::path::Path;

use super::call::Call;
use super::environment;
use super::store::Store;
use crate::engine::protocol::{Event, SpawnEvent};
use crate::engine::{Facts, HandoffFile};
use crate::host::{HostFacts, settings_files};
use crate::policy::postponed::{ATTRIBUTION, SESSION_CONTEXT};
use crate::policy::subagent_model::INHERITING_BUILT_INS;
use crate::sources::transcript::prompts;
use crate::sources::{agent_files, config_file};
use crate::support::paths::ConfigDir;

/// Reads files only for the events that need them.
pub fn gather(call: &Call, folder: &ConfigDir, store: &Store<'_>) -> Facts {
    let has = |is_wanted: fn(&Event) -> bool| call.events.iter().any(is_wanted);
    let host = HostFacts::default().with_version(Some(&call.session.host_version));
    let is_old_host = !host.takes_late_hooks();
    let mut facts = Facts {
        are_rows_unseen: call.takes_late_hooks && is_old_host,
        lacks_step_hooks: !host.takes_step_hooks(),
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
    if has(|event| matches!(event, Event::Open(_) | Event::Brake(_))) {
        facts.config = config_file::load(folder).ok();
    }
    if has(|event| matches!(event, Event::Cache(_) | Event::Spawn(_))) {
        facts.present = environment::present(folder, &call.session).ok();
    }
    for event in &call.events {
        if let Event::Spawn(spawn) = event
            && inherits_model(spawn, folder, &call.session.root)
        {
            facts.inheriting_agents.push(spawn.agent_type.clone());
        }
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

fn inherits_model(spawn: &SpawnEvent, folder: &ConfigDir, root: &Path) -> bool {
    if HostFacts::of_user(folder).subagent_model_variable(spawn.is_in_workflow).is_some() {
        return false;
    }
    if spawn.is_built_in {
        return INHERITING_BUILT_INS.contains(&spawn.agent_type.as_str());
    }
    let source = spawn.source.as_deref().unwrap_or_default();
    agent_files::inherits_model(&spawn.agent_type, source, folder, root)
}
