//! Why a setting that `setup` wrote is not in effect.

use std::path::{Path, PathBuf};

use super::cuts::{CheckedCut, CutSubject};
use super::finding::{Cause, Finding};
use crate::host::{Home, settings_files};
use crate::install::journal::Journal;
use crate::install::{drift, wanted};
use crate::policy::config::Config;
use crate::policy::settings::{self, Entry, Settings};
use crate::support::files;

pub fn findings(
    home: &Home,
    config: &Config,
    journal: &Journal,
    cuts: &[CheckedCut],
) -> Vec<Finding> {
    let mut findings: Vec<_> =
        home.settings_files().iter().filter_map(|path| fault_in_file(path)).collect();
    if findings.iter().any(|finding| !finding.is_note()) {
        return findings;
    }

    let user_file = home.config().settings();
    let user_settings = settings_files::read(&user_file);
    if let Some(finding) = drift_from_profile(config, journal, &user_settings) {
        findings.push(finding);
    }
    let mut ignored = Vec::new();
    for switch in wanted::switches(config, journal, &user_settings) {
        let entry = &switch.entry;
        let name = entry.name();
        let missing_cut = cuts.iter().find(|cut| !cut.has_landed && is_for_setting(cut, entry));
        if let Some(path) = shadowing_file(home, entry) {
            let detail = format!("{name} is shadowed by {}", path.display());
            let step = "remove it there, if that was not meant";
            findings.push(Finding::new(Cause::SettingShadowed, detail, step));
        } else if missing_cut.is_some_and(|cut| cut.is_users_choice) {
            let detail = format!("{name} has your own value");
            let step = "remove it and run `trimtab setup`, if you want this cut";
            findings.push(Finding::new(Cause::SettingKept, detail, step));
        } else if missing_cut.is_some() && entry.is_in(&user_settings) {
            ignored.push(name);
        }
    }
    if !ignored.is_empty() {
        findings.push(Finding::new(
            Cause::SettingsIgnored,
            format!("Claude Code ignores {} in {}", ignored.join(", "), user_file.display()),
            "one invalid value voids the whole file; `claude doctor` names it",
        ));
    }
    findings
}

fn is_for_setting(cut: &CheckedCut, entry: &Entry) -> bool {
    matches!(&cut.subject, CutSubject::Setting(own) if own == entry)
}

fn fault_in_file(path: &Path) -> Option<Finding> {
    let name = path.display();
    let parsed =
        files::read_optional(path).and_then(|text| settings::parse(&text.unwrap_or_default()));
    match parsed {
        Err(failure) => Some(Finding::new(
            Cause::SettingsIgnored,
            format!("Claude Code ignores {name}: {failure}"),
            "mend the file",
        )),
        Ok(settings) if settings.contains_key("disabledTools") => Some(Finding::new(
            Cause::SettingWithoutEffect,
            format!("disabledTools in {name} has no effect: Claude Code has no such key"),
            "put each tool's bare name in permissions.deny",
        )),
        Ok(_) => None,
    }
}

fn drift_from_profile(config: &Config, journal: &Journal, settings: &Settings) -> Option<Finding> {
    let drifted = drift::drifted(config, journal, settings);
    if drifted.is_empty() {
        return None;
    }
    let names = drifted.join(", ");
    Some(Finding::new(
        Cause::SettingsDrifted,
        format!("the settings have drifted from the {} profile: {names}", config.profile.name()),
        "run `trimtab setup`; it keeps any value that you set",
    ))
}

/// The file that outranks the user's and gives the entry another value.
fn shadowing_file(home: &Home, entry: &Entry) -> Option<PathBuf> {
    let user_file = home.config().settings();
    let mut higher_files = home.settings_files().into_iter().filter(|path| *path != user_file);
    let highest =
        higher_files.rfind(|path| entry.found_in(&settings_files::read(path)).is_some())?;
    (!entry.is_in(&settings_files::read(&highest))).then_some(highest)
}
