//! Why the plugin did not do its work.

use std::collections::BTreeSet;

use super::debug_log::{PluginLog, StandDown};
use super::finding::{Cause, Finding};
use crate::hook::store;
use crate::host::{Home, settings_files};
use crate::policy::change::Change;
use crate::policy::config::Profile;
use crate::policy::settings::Settings;
use crate::support::error::FailureKind;

const HOOK_SWITCHES: [&str; 3] =
    ["disableAllHooks", "allowManagedHooksOnly", "allowManagedModsOnly"];

pub fn findings(home: &Home, log: &PluginLog) -> Vec<Finding> {
    [first_obstacle(home, log), unwritable_state(home)].into_iter().flatten().collect()
}

fn first_obstacle(home: &Home, log: &PluginLog) -> Option<Finding> {
    if !log.is_admitted {
        return Some(disabled_hooks(home).unwrap_or_else(|| not_loaded(home, log)));
    }
    if home.variable("TRIMTAB").is_some_and(|value| value.eq_ignore_ascii_case("off")) {
        return Some(Finding::new(
            Cause::TurnedOff,
            "TRIMTAB=off turns the plugin off",
            "unset it",
        ));
    }
    match &log.stand_down {
        Some(stand_down) => binary_failure(stand_down),
        None => organisation_guard(&log.bypassed_events),
    }
}

/// The settings file of the highest rank that passes `test`.
fn settings_file_where(home: &Home, test: impl Fn(&Settings) -> bool) -> Option<String> {
    let path = home.settings_files().into_iter().rfind(|path| test(&settings_files::read(path)))?;
    Some(path.display().to_string())
}

fn disabled_hooks(home: &Home) -> Option<Finding> {
    HOOK_SWITCHES.into_iter().find_map(|key| {
        let is_on = |settings: &Settings| settings.get(key).is_some_and(|value| value == true);
        let file = settings_file_where(home, is_on)?;
        let detail = format!("hooks are disabled by {key} in {file}");
        Some(Finding::new(Cause::HooksDisabled, detail, "remove that key, or ask whoever set it"))
    })
}

fn not_loaded(home: &Home, log: &PluginLog) -> Finding {
    let finding = |reason: &str, step: &str| {
        Finding::new(Cause::PluginNotLoaded, format!("the plugin is not loaded: {reason}"), step)
    };
    if let Some(file) = settings_file_where(home, disables_our_plugin) {
        return finding(&format!("{file} disables it"), "turn it on with /plugin");
    }
    let reason = match &log.load_error {
        Some(error) => error,
        None if home.config().plugin().exists() => "Claude Code did not pick up its folder",
        None => "it is not installed",
    };
    finding(reason, "run `trimtab setup`")
}

fn disables_our_plugin(settings: &Settings) -> bool {
    let Some(plugins) = settings.get("enabledPlugins").and_then(|value| value.as_object()) else {
        return false;
    };
    plugins.iter().any(|(id, is_on)| id.starts_with("trimtab@") && is_on == false)
}

fn binary_failure(stand_down: &StandDown) -> Option<Finding> {
    let detail = &stand_down.detail;
    Some(match stand_down.failure {
        // The config is examined directly.
        FailureKind::Config => return None,
        FailureKind::Version => Finding::new(
            Cause::BinaryVersion,
            format!("the binary is of another version: {detail}"),
            "run `trimtab setup`, and update a marketplace copy with /plugin",
        ),
        FailureKind::NoAnswer => Finding::new(
            Cause::BinaryMissing,
            format!("the binary is missing or does not run: {detail}"),
            "run `trimtab setup`; a marketplace copy needs trimtab on the PATH",
        ),
        FailureKind::Record | FailureKind::Io | FailureKind::Malformed | FailureKind::Other => {
            Finding::new(
                Cause::HookFailed,
                format!("the binary ran and failed: {detail}"),
                "mend what the message names",
            )
        }
    })
}

fn organisation_guard(bypassed_events: &BTreeSet<String>) -> Option<Finding> {
    if bypassed_events.is_empty() {
        return None;
    }
    let mut skipped = bypassed_events.clone();
    // One request raises no compaction, but the guard skips that hook too.
    skipped.insert("session.compact".into());
    let detail = format!(
        "your organisation's guard (sec-default) skips these hooks: {}. So sections and attachments stay stock, as does \
         a tool text that names a settings file, and there is no handoff. Other tool texts, deferred tools and role agents still work",
        Vec::from_iter(skipped).join(", ")
    );
    // Its settings recover a part of the saving.
    let remedy = Change::Profile(Some(Profile::Minimal));
    Some(Finding { cause: Cause::OrganisationGuard, detail, fix: None, remedy })
}

fn unwritable_state(home: &Home) -> Option<Finding> {
    let failure = store::require_writable(&home.config()).err()?;
    Some(Finding::new(
        Cause::StateUnwritable,
        format!("trimtab cannot save its records, handoffs or notices: {failure}"),
        "make that a folder which you can write to",
    ))
}
