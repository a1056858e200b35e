//! The set-up that a budget was measured in, so that `check` can tell another set-up from growth.

use serde::{Deserialize, Serialize};

use crate::host::{Home, settings_files};
use crate::policy::sentence::fingerprint;
use crate::policy::settings::Settings;
use crate::request::Request;
use crate::request::parts::{self, PartKind};

const NOTHING_PERSONAL: &str = "none";

/// What is `None` is unknown, as for a request from a file or a budget of an earlier release.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    trimmed: Option<bool>,
    clean: Option<bool>,
    trusted: Option<bool>,
    /// A fingerprint of the names of the user's own skills, agents, servers and so on.
    personal: Option<String>,
}

impl Setup {
    pub fn observe(home: &Home, request: &Request) -> Self {
        let is_trimmed = parts::by_source(request)
            .iter()
            .any(|part| part.kind == PartKind::System && part.name.starts_with("trimtab:"));
        let names = personal_names(home);
        let personal =
            if names.is_empty() { NOTHING_PERSONAL.into() } else { fingerprint(&names.join("\n")) };
        Self {
            trimmed: Some(is_trimmed),
            clean: Some(matches!(home, Home::Clean(_))),
            trusted: Some(home.is_trusted()),
            personal: Some(personal),
        }
    }

    pub fn is_unknown(&self) -> bool {
        *self == Self::default()
    }

    /// How `here` differs from this, the budget's.
    pub fn differences(&self, here: &Self) -> Vec<String> {
        let mut differences = Vec::new();
        for (fact, in_budget, now) in [
            ("the trim is on", self.trimmed, here.trimmed),
            ("--clean is given", self.clean, here.clean),
            ("Claude Code trusts the folder", self.trusted, here.trusted),
        ] {
            match (in_budget, now) {
                (Some(true), Some(false)) => {
                    differences.push(format!("{fact} in the budget, but not here"))
                }
                (Some(false), Some(true)) => {
                    differences.push(format!("{fact} here, but not in the budget"))
                }
                _ => {}
            }
        }
        if self.personal.is_some() && here.personal.is_some() && self.personal != here.personal {
            differences.push(
                "the personal skills, agents, instructions, plugins or MCP servers differ".into(),
            );
        }
        differences
    }
}

fn personal_names(home: &Home) -> Vec<String> {
    let config = home.config();
    let mut names = Vec::new();
    for folder in ["skills", "agents", "commands", "rules"] {
        let entries = fs_err::read_dir(config.path().join(folder)).into_iter().flatten().flatten();
        let theirs = entries.filter(|entry| entry.path() != config.plugin());
        names.extend(theirs.map(|entry| format!("{folder}/{}", entry.file_name().display())));
    }
    for (name, folder) in [("CLAUDE.md", config.path()), ("CLAUDE.local.md", &home.folder())] {
        names.extend(folder.join(name).is_file().then(|| name.to_owned()));
    }
    names.extend(keys_in(&settings_files::read(&config.settings()), "enabledPlugins"));
    if matches!(home, Home::Own { .. }) {
        names.extend(keys_in(&settings_files::state_of(&config), "mcpServers"));
    }
    names.sort();
    names
}

fn keys_in(settings: &Settings, table: &str) -> Vec<String> {
    let entries = settings.get(table).and_then(|value| value.as_object());
    entries.into_iter().flatten().map(|(key, _)| format!("{table}/{key}")).collect()
}
