//! Asks the host whether it reads a settings file. One invalid value makes it ignore them all.
//!
//! Some of our settings leave no trace in a request. So a copy of the file gets one that does, and
//! the host runs on that copy in an empty home.

use serde_json::json;

use super::trial::{Trial, Variant};
use crate::policy::settings::Settings;
use crate::request::origin::Class;
use crate::support::error::Result;
use crate::support::files;

const MARK: &str = "trimtab_settings_probe";

/// `trial` is in a sandbox, whose settings file this overwrites.
pub fn is_ignored(trial: &Trial<'_>, settings: Settings) -> Result<bool> {
    // The second run rules out a host that would not show the mark from any file.
    Ok(!shows_mark(trial, settings)? && shows_mark(trial, Settings::new())?)
}

fn shows_mark(trial: &Trial<'_>, mut settings: Settings) -> Result<bool> {
    // The user's own variables go. They may hold credentials, and none can void the file.
    let extra_body = json!({MARK: true}).to_string();
    settings.insert("env".into(), json!({"CLAUDE_CODE_EXTRA_BODY": extra_body}));
    files::write_private(&trial.place.config().settings(), &serde_json::to_vec(&settings)?)?;
    // With `--bare` the host runs none of the hooks and fetches none of the plugins in the file.
    let run =
        trial.observe_with(Variant::AsInstalled, Class::Main, |launch| launch.args(["--bare"]))?;
    Ok(memchr::memmem::find(&run.received.body, MARK.as_bytes()).is_some())
}
