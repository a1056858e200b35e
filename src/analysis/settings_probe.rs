//! Asks Claude Code whether it reads a settings file. One invalid value makes it ignore them all.
//!
//! Some of our settings leave no trace in a request. So a copy of the file gets one that does, and
//! Claude Code runs on that copy in an empty home.

use serde_json::json;

use super::trial::{Trial, Variant};
use crate::host::settings_files;
use crate::install::journal::Journal;
use crate::policy::settings::Settings;
use crate::request::origin::{Class, Mode};
use crate::support::error::Result;
use crate::support::files;
use crate::support::paths::ConfigDir;

const MARK: &str = "trimtab_settings_probe";

/// Whether `setup` has written any setting in this folder.
pub fn has_our_settings(folder: &ConfigDir) -> Result<bool> {
    Ok(Journal::load(folder)?.is_some_and(|journal| !journal.settings.is_empty()))
}

/// Tries the settings in `folder`. `trial` is in a sandbox, whose settings file this overwrites.
pub fn is_ignored(trial: Trial<'_>, folder: &ConfigDir) -> Result<bool> {
    // A terminal session would stop at a dialog about the invalid value.
    let trial = Trial { mode: Mode::Print, ..trial };
    if shows_mark(&trial, settings_files::read(&folder.settings()))? {
        return Ok(false);
    }
    // This rules out a Claude Code that would not show the mark from any file.
    shows_mark(&trial, Settings::new())
}

fn shows_mark(trial: &Trial<'_>, mut settings: Settings) -> Result<bool> {
    // The user's own variables go. They may hold credentials, and none can void the file.
    let extra_body = json!({MARK: true}).to_string();
    settings.insert("env".into(), json!({"CLAUDE_CODE_EXTRA_BODY": extra_body}));
    files::write_private(&trial.home.config().settings(), &serde_json::to_vec(&settings)?)?;
    // With `--bare` Claude Code runs none of the hooks and fetches none of the plugins in the file.
    let run =
        trial.observe_with(Variant::AsInstalled, Class::Main, |launch| launch.args(["--bare"]))?;
    Ok(memchr::memmem::find(&run.received.body, MARK.as_bytes()).is_some())
}
