//! Why a cut did not land, from the files and from the host's debug log.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Cut;
use crate::analysis::trial::Observation;
use crate::hook::store;
use crate::host::{Home, NEWEST, OLDEST, PINNED, settings_files, version_numbers};
use crate::install::drift;
use crate::install::journal::Journal;
use crate::policy::config::Config;
use crate::policy::deferral::SEARCH_TOOL;
use crate::policy::settings::{self, Settings};
use crate::policy::switches;
use crate::support::error::FailureKind;
use crate::support::files;
use crate::support::numbers::count;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    PluginNotLoaded,
    HooksDisabled,
    TurnedOff,
    BinaryMissing,
    BinaryVersion,
    BadConfig,
    HookFailed,
    StateUnwritable,
    OrganisationGuard,
    SettingsDrifted,
    SettingShadowed,
    SettingsIgnored,
    SettingKept,
    SettingWithoutEffect,
    ToolSearchOff,
    HostTooOld,
    HostNotPinned,
    Unknown,
}

#[derive(Serialize)]
pub struct Finding {
    pub cause: Cause,
    pub detail: String,
    pub remedy: String,
    /// Worth knowing, but no failure.
    pub is_note: bool,
}

impl Finding {
    pub fn new(cause: Cause, detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        let is_note = matches!(
            cause,
            Cause::SettingKept | Cause::SettingWithoutEffect | Cause::HostNotPinned
        );
        Self { cause, detail: detail.into(), remedy: remedy.into(), is_note }
    }
}

pub fn of_plugin(place: &Home, run: &Observation) -> Option<Finding> {
    let line_with = |words: &str| {
        run.debug_log.lines().find(|line| line.contains("trimtab") && line.contains(words))
    };
    let file_with = |is_set: &dyn Fn(&Settings) -> bool| {
        place
            .settings_files()
            .into_iter()
            .rfind(|path| is_set(&settings_files::read(path)))
            .map(|path| path.display().to_string())
    };
    let hook_switch =
        ["disableAllHooks", "allowManagedHooksOnly", "allowManagedModsOnly"].into_iter().find_map(
            |key| Some((key, file_with(&|file| file.get(key).is_some_and(|value| value == true))?)),
        );

    if line_with("plugin.register: trimtab (").is_none_or(|line| !line.contains("admitted")) {
        let is_ours_off = |(id, is_on): (&String, &serde_json::Value)| {
            id.starts_with("trimtab@") && is_on == false
        };
        let disabled_in = file_with(&|file| {
            file.get("enabledPlugins")
                .and_then(|plugins| plugins.as_object())
                .is_some_and(|plugins| plugins.iter().any(is_ours_off))
        });
        let not_loaded = |why: &str, remedy: &str| {
            Finding::new(Cause::PluginNotLoaded, format!("the plugin is not loaded: {why}"), remedy)
        };
        return Some(match (hook_switch, disabled_in, line_with("not load")) {
            (Some((key, file)), ..) => Finding::new(
                Cause::HooksDisabled,
                format!("hooks are disabled by {key} in {file}"),
                "remove that key, or ask whoever set it",
            ),
            (_, Some(file), _) => {
                not_loaded(&format!("{file} disables it"), "turn it on with /plugin")
            }
            (.., Some(line)) => not_loaded(
                line.split_once("] ").map_or(line, |(_, rest)| rest),
                "run `trimtab setup`",
            ),
            _ if place.config().plugin().exists() => {
                not_loaded("the host did not take its folder", "run `trimtab setup`")
            }
            _ => not_loaded("it is not installed", "run `trimtab setup`"),
        });
    }
    if place.variable("TRIMTAB").is_some_and(|value| value.eq_ignore_ascii_case("off")) {
        return Some(Finding::new(
            Cause::TurnedOff,
            "TRIMTAB=off turns the plugin off",
            "unset it",
        ));
    }
    if let Some(failure) = StandDown::in_log(&run.debug_log) {
        return failure.finding();
    }
    guard(&run.debug_log)
}

/// The line that the bridge writes to the debug log when it stands down.
#[derive(Deserialize)]
struct StandDown {
    failure: FailureKind,
    detail: String,
}

impl StandDown {
    fn in_log(log: &str) -> Option<Self> {
        log.lines()
            .find_map(|line| serde_json::from_str(line.split_once("trimtab-failure ")?.1).ok())
    }

    fn finding(&self) -> Option<Finding> {
        let detail = &self.detail;
        Some(match self.failure {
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
}

pub fn of_state(place: &Home) -> Option<Finding> {
    let failure = store::require_writable(&place.config()).err()?;
    Some(Finding::new(
        Cause::StateUnwritable,
        format!("trimtab cannot save conversation records or handoffs: {failure}"),
        "make that a folder which you can write to",
    ))
}

fn guard(log: &str) -> Option<Finding> {
    let bypasses = log.lines().filter(|line| {
        line.contains("bypassed by cc-plugin-sec-default") && line.contains("trimtab")
    });
    let is_event =
        |word: &&str| ["prompt.", "session.", "tool."].iter().any(|noun| word.starts_with(noun));
    let events = bypasses.flat_map(|line| line.split([' ', ':', ',', '(', ')']).filter(is_event));
    let mut skipped: BTreeSet<&str> = events.collect();
    if skipped.is_empty() {
        return None;
    }
    // One request raises no compaction, but the guard skips that hook too.
    skipped.insert("session.compact");
    let recovering: Vec<_> = switches::for_profile(crate::policy::config::Profile::Minimal)
        .iter()
        .map(|s| s.entry.name())
        .collect();
    Some(Finding::new(
        Cause::OrganisationGuard,
        format!(
            "your organisation's guard (sec-default) skips these hooks: {}. So sections and attachments stay stock, as does \
             a tool text that names a settings file, and there is no handoff. Other tool texts, deferred tools and role agents still work",
            Vec::from_iter(skipped).join(", ")
        ),
        format!(
            "`trimtab setup --profile minimal` recovers part of the saving through settings: {}",
            recovering.join(", ")
        ),
    ))
}

pub fn of_settings(place: &Home, config: &Config, journal: &Journal, cuts: &[Cut]) -> Vec<Finding> {
    let (user_file, files) = (place.config().settings(), place.settings_files());
    let mut findings = Vec::new();
    for path in &files {
        let name = path.display();
        match files::read_optional(path).and_then(|text| settings::parse(&text.unwrap_or_default()))
        {
            Err(failure) => findings.push(Finding::new(
                Cause::SettingsIgnored,
                format!("the host ignores {name}: {failure}"),
                "mend the file",
            )),
            Ok(file) if file.contains_key("disabledTools") => findings.push(Finding::new(
                Cause::SettingWithoutEffect,
                format!("disabledTools in {name} has no effect: the host has no such key"),
                "put each tool's bare name in permissions.deny",
            )),
            Ok(_) => {}
        }
    }
    if findings.iter().any(|finding| !finding.is_note) {
        return findings;
    }

    let user = settings_files::read(&user_file);
    let drifted = drift::drifted(config.profile, journal, &user);
    if !drifted.is_empty() {
        let detail = format!(
            "the settings have drifted from the {} profile: {}",
            config.profile.name(),
            drifted.join(", ")
        );
        findings.push(Finding::new(
            Cause::SettingsDrifted,
            detail,
            "run `trimtab setup`; it keeps any value that you set",
        ));
    }
    let mut without_effect = Vec::new();
    for entry in
        switches::wanted(config.profile, &journal.groups).into_iter().map(|switch| switch.entry)
    {
        let name = entry.name();
        let cut = cuts.iter().find(|cut| cut.name == format!("setting {name}") && !cut.landed);
        let mut above = files.iter().filter(|path| **path != user_file);
        let highest = above.rfind(|path| entry.found_in(&settings_files::read(path)).is_some());
        if let Some(path) = highest.filter(|path| !entry.is_in(&settings_files::read(path))) {
            let detail = format!("{name} is shadowed by {}", path.display());
            findings.push(Finding::new(
                Cause::SettingShadowed,
                detail,
                "remove it there, if that was not meant",
            ));
        } else if cut.is_some_and(|cut| cut.is_users_choice) {
            let remedy = "remove it and run `trimtab setup`, if you want this cut";
            findings.push(Finding::new(
                Cause::SettingKept,
                format!("{name} has your own value"),
                remedy,
            ));
        } else if cut.is_some() && entry.is_in(&user) {
            without_effect.push(name);
        }
    }
    if !without_effect.is_empty() {
        let detail =
            format!("the host ignores {} in {}", without_effect.join(", "), user_file.display());
        findings.push(Finding::new(
            Cause::SettingsIgnored,
            detail,
            "one invalid value voids the whole file; `claude doctor` names it",
        ));
    }
    findings
}

pub fn of_host(run: &Observation, unreviewed_bytes: usize) -> Vec<Finding> {
    let mut findings = Vec::new();
    if run.received.request.tool(SEARCH_TOOL).is_none() {
        let remedy = "check ENABLE_TOOL_SEARCH, CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS, and deny rules on ToolSearch";
        findings.push(Finding::new(
            Cause::ToolSearchOff,
            "tool search is off, so no tool can be deferred",
            remedy,
        ));
    }
    let version = run.received.host_version().unwrap_or("of an unknown version");
    if version_numbers(version).is_some_and(|numbers| Some(numbers) < version_numbers(OLDEST)) {
        let detail = format!("Claude Code {version} is too old: trimtab needs {OLDEST} or later");
        findings.push(Finding::new(Cause::HostTooOld, detail, "run `claude update`"));
    } else if !PINNED.contains(&version) {
        let is_newer = version_numbers(version) > version_numbers(NEWEST);
        let how = if is_newer {
            "newer than the rules"
        } else {
            "not one that the rules were written for"
        };
        let detail = format!(
            "Claude Code {version} is {how}: {} bytes of new text go out uncut",
            count(unreviewed_bytes)
        );
        findings.push(Finding::new(
            Cause::HostNotPinned,
            detail,
            "nothing is lost; `trimtab rules` lists that text",
        ));
    }
    findings
}
