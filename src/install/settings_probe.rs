//! Asks the host whether it reads a settings file. One invalid value makes it ignore them all.
//!
//! Some of our settings leave no trace in a request. So a copy of the file gets one that does, and
//! the host runs on that copy in an empty home.

use serde_json::json;

use crate::error::Result;
use crate::files;
use crate::host::settings::Settings;
use crate::lab::{Lab, Variant};
use crate::wire::Class;

const MARK: &str = "trimtab_settings_probe";

/// `lab` is in a sandbox, whose settings file this overwrites.
pub fn is_ignored(lab: &Lab<'_>, settings: Settings) -> Result<bool> {
    // The second run rules out a host that would not show the mark from any file.
    Ok(!shows_mark(lab, settings)? && shows_mark(lab, Settings::new())?)
}

fn shows_mark(lab: &Lab<'_>, mut settings: Settings) -> Result<bool> {
    // The user's own variables go. They may hold credentials, and none can void the file.
    let extra_body = json!({MARK: true}).to_string();
    settings.insert("env".into(), json!({"CLAUDE_CODE_EXTRA_BODY": extra_body}));
    files::write_private(&lab.place.config().settings(), &serde_json::to_vec(&settings)?)?;
    // With `--bare` the host runs none of the hooks and fetches none of the plugins in the file.
    let run =
        lab.observe_with(Variant::AsInstalled, Class::Main, |launch| launch.args(["--bare"]))?;
    Ok(memchr::memmem::find(&run.received.body, MARK.as_bytes()).is_some())
}
