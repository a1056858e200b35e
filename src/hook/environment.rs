//! What the engine needs to know of the environment. Claude Code passes its own on, with what its
//! settings add to it.

use super::call::Session;
use super::store::Store;
use crate::cache::prices::Prices;
use crate::engine::Present;
use crate::host::HostFacts;
use crate::policy::settings::is_on;
use crate::sources::config_file;
use crate::sources::transcript::tail;
use crate::support::error::Result;
use crate::support::paths::ConfigDir;

/// `claude -p`, the two SDKs and the GitHub action. An editor or an app names itself here.
const SCRIPTED_ENTRY_POINTS: [&str; 4] =
    ["sdk-cli", "sdk-ts", "sdk-py", "claude-code-github-action"];

/// The config, the settings and the login as they are now.
pub fn present(folder: &ConfigDir, session: &Session) -> Result<Present> {
    let config = config_file::load(folder)?;
    let host = HostFacts::of_user(folder).with_version(Some(&session.host_version));
    let transcript = Store::new(folder, &session.id)?.transcript();
    Ok(Present {
        prices: Prices::new(&config.prices)?,
        config,
        can_ping: host.can_ping(),
        terms: transcript.and_then(|path| tail::last_terms(&path)).unwrap_or_default(),
    })
}

pub fn is_set(switch: &str) -> bool {
    value(switch).is_some_and(|value| is_on(&value))
}

pub fn is_hosted_by_an_app() -> bool {
    value("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| !SCRIPTED_ENTRY_POINTS.contains(&&*entry))
}

/// Claude Code then decides for each request whether to send ToolSearch, and tells no hook.
pub fn is_tool_search_automatic() -> bool {
    value("ENABLE_TOOL_SEARCH").is_some_and(|mode| mode.trim().to_lowercase().starts_with("auto"))
}

fn value(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
