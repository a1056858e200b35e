//! What keeps a run of the host away from every real endpoint.

use std::collections::BTreeMap;

use reqwest::Url;

use super::api::network::is_bypassed;
use super::{Home, managed};
use crate::policy::settings::{self, text_of};
use crate::support::error::{Failure, Result};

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

/// These switch off the connections that the host makes by itself.
pub const QUIET: [&str; 2] = [
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
];

/// Whether this value switches on one of [`OTHER_ROUTES`].
pub fn takes_route(name: &str, value: &str) -> bool {
    if name == "ANTHROPIC_UNIX_SOCKET" { !value.is_empty() } else { settings::is_on(value) }
}

/// The variables, beside the base URL, of a run against the fake API.
pub fn variables(home: &Home) -> Vec<(&'static str, &'static str)> {
    // An interactive host asks before it uses a new API key. Only a sandbox has approved ours.
    let is_clean = matches!(home, Home::Clean(_));
    let mut variables = vec![
        ("ANTHROPIC_API_KEY", if is_clean { DUMMY_KEY } else { "" }),
        ("ANTHROPIC_AUTH_TOKEN", if is_clean { "" } else { DUMMY_KEY }),
        ("CLAUDE_CODE_OAUTH_TOKEN", ""),
    ];
    variables.extend(QUIET.map(|name| (name, "1")));
    variables.extend(OTHER_ROUTES.map(|name| (name, "")));
    variables
}

/// Managed settings outrank ours, so a route set there would carry the run to a real endpoint.
pub fn require_no_managed_route() -> Result<()> {
    let managed = managed_variables();
    let refusal = |name: &str| {
        Failure::new(format!("sets {name}, so trimtab cannot point Claude Code at itself"))
            .within(&managed[name].place)
            .hint("run this on a machine without that policy")
    };
    for (name, ManagedValue { value, .. }) in &managed {
        let is_other_route = OTHER_ROUTES.contains(&name.as_str()) && takes_route(name, value);
        // Even an empty base URL replaces ours.
        if is_other_route || name == "ANTHROPIC_BASE_URL" {
            return Err(refusal(name));
        }
    }
    // Without our entry in the list, a proxy would get the requests that are meant for us.
    // The host reads `NO_PROXY` alone only when `no_proxy` is empty.
    let lower_is_empty = managed.get("no_proxy").is_some_and(|list| list.value.is_empty());
    let name = if lower_is_empty { "NO_PROXY" } else { "no_proxy" };
    let loopback = Url::parse("http://127.0.0.1")?;
    if managed.get(name).is_some_and(|list| !is_bypassed(&loopback, &list.value)) {
        return Err(refusal(name).hint("or ask for 127.0.0.1 to be added to that list"));
    }
    Ok(())
}

struct ManagedValue {
    value: String,
    place: String,
}

fn managed_variables() -> BTreeMap<String, ManagedValue> {
    let mut variables = BTreeMap::new();
    for managed::ManagedSource { place, settings } in managed::sources() {
        let env = settings.get("env").and_then(|env| env.as_object());
        for (name, value) in env.into_iter().flatten() {
            let value = ManagedValue { value: text_of(value), place: place.clone() };
            variables.insert(name.clone(), value);
        }
    }
    variables
}
