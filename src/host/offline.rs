//! What keeps a run of the host away from every real endpoint.

use super::settings;
use crate::error::{Failure, Result};

pub const DUMMY_KEY: &str = "trimtab-dummy-key-00000000000000000000";

/// Each of these sends requests somewhere other than `ANTHROPIC_BASE_URL`.
pub const OTHER_ROUTES: [&str; 8] = [
    "ANTHROPIC_UNIX_SOCKET",
    "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_GATEWAY",
    "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_VERTEX",
];

/// The variables, beside the base URL, of a run against the fake API.
pub fn variables(is_clean: bool) -> Vec<(&'static str, &'static str)> {
    // An interactive host asks before it uses a new API key. Only a sandbox has approved ours.
    let (key, token) = if is_clean { (DUMMY_KEY, "") } else { ("", DUMMY_KEY) };
    let mut variables = vec![
        ("ANTHROPIC_API_KEY", key),
        ("ANTHROPIC_AUTH_TOKEN", token),
        ("CLAUDE_CODE_OAUTH_TOKEN", ""),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1"),
    ];
    variables.extend(OTHER_ROUTES.map(|name| (name, "")));
    variables
}

/// Managed settings outrank ours, so a route set there would carry the run to a real endpoint.
pub fn require_no_managed_route() -> Result<()> {
    for path in settings::managed_files() {
        let managed = settings::read(&path);
        let is_set = |name: &&str| {
            let value = settings::variable(&managed, name);
            value.is_some_and(|value| !matches!(value.as_str(), Some("" | "0" | "false")))
        };
        if let Some(name) = OTHER_ROUTES.into_iter().chain(["ANTHROPIC_BASE_URL"]).find(is_set) {
            let message = format!("sets {name}, so trimtab cannot point Claude Code at itself");
            return Err(Failure::new(message)
                .within(path.display())
                .hint("run this on a machine without that policy"));
        }
    }
    Ok(())
}
