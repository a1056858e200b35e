//! Holds the settings in effect against the profile.

use serde_json::Value;

use super::journal::Journal;
use super::wanted;
use crate::host::{Home, settings_files};
use crate::policy::config::{Config, Profile};
use crate::policy::settings::{self, Entry, Settings};
use crate::policy::switches::{self, Switch};

/// The settings that have left the profile. A value that the user had before `setup` is no drift.
pub fn drifted(config: &Config, journal: &Journal, user: &Settings) -> Vec<String> {
    let wanted = wanted::switches(config, journal, user);
    let missing = wanted.iter().map(|switch| &switch.entry).filter(|entry| {
        !entry.is_in(user) && (entry.found_in(user).is_none() || journal.settings.contains(entry))
    });
    let is_wanted = |entry: &Entry| wanted.iter().any(|switch| switch.entry == *entry);
    let left_over = journal.settings.iter().filter(|entry| entry.is_in(user) && !is_wanted(entry));
    let mut names: Vec<String> =
        missing.chain(left_over).map(|entry| entry.path.join(".")).collect();
    names.dedup();
    names
}

/// Settings for one run that give it this profile, or with `None` undo all that `setup` wrote.
/// A value that the user set themselves, in any file, stays.
pub fn overlay(place: &Home, journal: &Journal, profile: Option<Profile>) -> Settings {
    let files = read_settings_files(place);
    let wanted = match profile {
        Some(profile) => switches::wanted(profile, &journal.groups),
        None => Vec::new(),
    };

    let mut overlay = Settings::new();
    for Switch { entry, stock, .. } in switches::wanted(Profile::Minimal, &journal.groups) {
        let is_ours_in = |file: &SettingsFile| {
            file.is_users && entry.is_in(&file.settings) && journal.settings.contains(&entry)
        };
        let is_theirs =
            files.iter().any(|file| entry.found_in(&file.settings).is_some() && !is_ours_in(file));
        let is_installed = files.iter().any(is_ours_in);
        let is_wanted = wanted.iter().any(|switch| switch.entry == entry);
        // Lists from all files are joined, so no overlay can take an item out.
        if entry.is_item || is_theirs || is_wanted == is_installed {
            continue;
        }
        let value = if is_wanted { entry.value } else { stock };
        settings::merge(&mut overlay, nested(&entry.path, value));
    }
    overlay
}

struct SettingsFile {
    /// Whether it is the user's `settings.json`, the only one that `setup` writes.
    is_users: bool,
    settings: Settings,
}

fn read_settings_files(place: &Home) -> Vec<SettingsFile> {
    let user_file = place.config().settings();
    let mut files = Vec::new();
    for path in place.settings_files() {
        files.push(SettingsFile {
            is_users: path == user_file,
            settings: settings_files::read(&path),
        });
    }
    files
}

/// Settings that hold only this value, at this path.
fn nested(path: &[String], value: Value) -> Settings {
    match path {
        [] => Settings::new(),
        [key] => Settings::from_iter([(key.clone(), value)]),
        [key, rest @ ..] => Settings::from_iter([(key.clone(), nested(rest, value).into())]),
    }
}
