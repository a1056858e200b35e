//! The settings that belong in a user's `settings.json`.

use serde_json::Value;

use super::journal::Journal;
use crate::policy::ceiling;
use crate::policy::config::Config;
use crate::policy::settings::{Entry, Settings};
use crate::policy::switches::{self, Group, Switch};

/// Those of the profile and the groups, and those from `advise` that the user has not taken out.
pub fn switches(config: &Config, journal: &Journal, user: &Settings) -> Vec<Switch> {
    let mut wanted = switches::wanted(config.profile, &journal.groups);
    if journal.groups.contains(&Group::Ceiling) {
        let window = ceiling::window(config.ceiling_tokens());
        let has_own_window = journal.is_users(&window, user);
        wanted.push(switch(window, ceiling::DRAWBACK));
        if !has_own_window {
            let exemptions = ceiling::exemptions(config.ceiling_tokens());
            let open = exemptions.into_iter().filter(|entry| !journal.is_users(entry, user));
            wanted.extend(open.map(|entry| switch(entry, "")));
        }
    }
    let advised = journal.advised_settings.iter().filter(|entry| entry.is_in(user));
    wanted.extend(advised.map(|entry| switch(entry.clone(), "")));
    wanted
}

/// The ceiling in tokens, if the user's settings still have the window that we wrote.
pub fn ceiling_in_force(journal: &Journal, user: &Settings) -> Option<u64> {
    let is_window = |entry: &&Entry| entry.path == [ceiling::WINDOW_KEY] && entry.is_in(user);
    journal.settings.iter().find(is_window)?.value.as_u64().map(ceiling::from_window)
}

pub(super) fn switch(entry: Entry, cost: &'static str) -> Switch {
    Switch { entry, stock: Value::Null, cost }
}
