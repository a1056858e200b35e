//! Finds a copy of the plugin that Claude Code installed from a marketplace. Only it can remove one.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::host::settings_files;
use crate::support::paths::ConfigDir;

/// The host's id for the copy that `setup` writes.
const OWN_COPY: &str = "trimtab@skills-dir";

/// The command that removes each such copy.
pub fn removal_commands(folder: &ConfigDir) -> BTreeSet<String> {
    let mut commands = BTreeSet::new();
    let installed =
        settings_files::read(&folder.path().join("plugins").join("installed_plugins.json"));
    for (id, installs) in copies(installed.get("plugins")) {
        for install in installs.as_array().into_iter().flatten() {
            commands.insert(match (install["scope"].as_str(), install["projectPath"].as_str()) {
                (Some(scope), Some(project)) if scope != "user" => {
                    format!("`claude plugin uninstall {id} --scope {scope}` in {project}")
                }
                _ => format!("`claude plugin uninstall {id}`"),
            });
        }
    }
    // That list is internal to the host, so the documented setting counts too.
    let user = settings_files::read(&folder.settings());
    for (id, is_enabled) in copies(user.get("enabledPlugins")) {
        if is_enabled == true {
            commands.insert(format!("`claude plugin uninstall {id}`"));
        }
    }
    commands
}

fn copies(by_id: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    let plugins = by_id.and_then(Value::as_object).into_iter().flatten();
    plugins.filter(|(id, _)| id.starts_with("trimtab@") && *id != OWN_COPY)
}
