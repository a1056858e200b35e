//! Holds the settings in effect against the profile.

use serde_json::Value;

use super::journal::Journal;
use crate::host::{Home, settings_files};
use crate::policy::config::Profile;
use crate::policy::settings::{self, Entry, Settings};
use crate::policy::switches::{self, Switch};

/// The settings that have left the profile. A value that the user had before `setup` is no drift.
pub fn drifted(profile: Profile, journal: &Journal, user: &Settings) -> Vec<String> {
    let wanted = switches::wanted(profile, &journal.groups);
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
    let user_file = place.config().settings();
    let files: Vec<_> = place
        .settings_files()
        .into_iter()
        .map(|path| (path == user_file, settings_files::read(&path)))
        .collect();
    let wanted =
        profile.map(|profile| switches::wanted(profile, &journal.groups)).unwrap_or_default();

    let mut overlay = Settings::new();
    for Switch { entry, stock, .. } in switches::wanted(Profile::Minimal, &journal.groups) {
        let is_ours =
            |is_user: bool, file| is_user && entry.is_in(file) && journal.settings.contains(&entry);
        let is_theirs = files
            .iter()
            .any(|(is_user, file)| entry.found_in(file).is_some() && !is_ours(*is_user, file));
        let is_wanted = wanted.iter().any(|switch| switch.entry == entry);
        if entry.is_item
            || is_theirs
            || is_wanted == files.iter().any(|(is_user, file)| is_ours(*is_user, file))
        {
            continue;
        }
        let value = if is_wanted { entry.value } else { stock };
        let nest = |value, key: &String| Value::Object(Settings::from_iter([(key.clone(), value)]));
        if let Value::Object(nested) = entry.path.iter().rev().fold(value, nest) {
            settings::merge(&mut overlay, nested);
        }
    }
    overlay
}
