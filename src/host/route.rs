//! Where a plain `claude` would send its requests. Where that is not certain, this refuses.

use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Url;

use super::api::Variables;
use super::api::proxy::parse_upstream;
use super::{Home, Launch, checkout, offline, probe, settings_files};
use crate::policy::settings;
use crate::request::origin::Mode;
use crate::support::error::{Failure, Result};
use crate::support::files;

const ANTHROPIC: &str = "https://api.anthropic.com";
const WITHOUT_LIVE: &str =
    "capture without --live, or run `trimtab inspect` on the conversation afterwards";
const TRUST_FIRST: &str = "start `claude` here once and trust the folder, or run this elsewhere";

/// The host's flags that change which settings it loads.
const SOURCE_SWITCHES: [&str; 3] = ["--bare", "--restricted", "--safe-mode"];
const SOURCE_OPTIONS: [&str; 2] = ["--setting-sources", "--managed-settings"];

/// The settings and variables that say whose account a request is on.
const CREDENTIALS: [&str; 9] = [
    "apiKeyHelper",
    "proxyAuthHelper",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "ANTHROPIC_FOUNDRY_AUTH_TOKEN",
    "ANTHROPIC_PROFILE",
    "CLAUDE_CODE_OAUTH_TOKEN",
];

pub struct Route {
    /// The variable that points the host at another endpoint.
    pub base_url_variable: &'static str,
    pub base_url: Url,
    pub variables: Variables,
}

impl Launch<'_> {
    /// `limit` is how long the host may take to answer.
    pub fn route(&self, limit: Duration) -> Result<Route> {
        if self.has_flag("--worktree") || self.has_flag("-w") {
            return Err(Failure::new(
                "--worktree loads settings that trimtab cannot see beforehand",
            )
            .hint("make the worktree first, and run this in it"));
        }
        self.require_no_untrusted_route()?;
        let variables = probe::ask(self.with_source_flags_only(), limit)?;
        let base_url_variable = base_url_variable(&variables)?;
        let base_url = match variables.get(base_url_variable) {
            Some(url) => {
                parse_base_url(url).map_err(|failure| failure.within(base_url_variable))?
            }
            None => default_base_url(&variables)?,
        };
        Ok(Route { base_url_variable, base_url, variables })
    }

    fn with_source_flags_only(&self) -> Self {
        let mut kept = Vec::new();
        let mut flags = self.flags();
        while let Some(flag) = flags.next() {
            let text = flag.to_string_lossy();
            let name = text.split('=').next().unwrap_or_default();
            if SOURCE_SWITCHES.contains(&name) || SOURCE_OPTIONS.contains(&name) {
                kept.push(flag.clone());
            }
            if SOURCE_OPTIONS.contains(&&*text) {
                kept.extend(flags.next().cloned());
            }
        }
        Self { args: kept, ..self.clone() }
    }

    /// Plain `claude -p` loads an untrusted project's settings. trimtab does not, unless told to.
    fn require_no_untrusted_route(&self) -> Result<()> {
        let Home::Own { config, folder, is_trusted: false } = self.place else { return Ok(()) };
        if self.has_flag("--setting-sources") {
            // The host would ask about trust first, but the probe cannot.
            if self.mode == Mode::Interactive {
                return Err(
                    Failure::new("Claude Code does not trust this folder").hint(TRUST_FIRST)
                );
            }
            return Ok(());
        }
        let mut paths = settings_files::project_files(folder);
        paths.extend(checkout::top(folder).map(settings_files::local_file));
        // In the home folder, the project's settings file is the user's own.
        let users_file = config.settings().canonicalize().ok();
        for path in
            paths.iter().filter(|path| path.exists() && path.canonicalize().ok() != users_file)
        {
            require_no_route_in(path).map_err(|failure| failure.hint(TRUST_FIRST))?;
        }
        Ok(())
    }
}

/// Credentials count too: without the project's, another account would pay.
fn require_no_route_in(path: &Path) -> Result<()> {
    let Some(text) = files::read_optional(path)? else { return Ok(()) };
    let project = settings::parse(&text).map_err(|failure| failure.within(path.display()))?;
    let variables = project.get("env").and_then(|env| env.as_object());
    let mut names = project.keys().chain(variables.into_iter().flat_map(|env| env.keys()));
    let is_route = |name: &&String| {
        let mut known = probe::route_variables().chain(CREDENTIALS);
        known.any(|known| known.eq_ignore_ascii_case(name))
    };
    match names.find(is_route) {
        Some(name) => Err(Failure::new(format!(
            "sets {name}, but trimtab loads no settings from a folder that Claude Code does not trust"
        ))
        .within(path.display())),
        None => Ok(()),
    }
}

fn base_url_variable(variables: &Variables) -> Result<&'static str> {
    let mut chosen = "ANTHROPIC_BASE_URL";
    for route in offline::OTHER_ROUTES {
        if !variables.get(route).is_some_and(|value| offline::takes_route(route, value)) {
            continue;
        }
        chosen = "ANTHROPIC_FOUNDRY_BASE_URL";
        if route != "CLAUDE_CODE_USE_FOUNDRY" || !variables.contains_key(chosen) {
            return Err(Failure::new(format!(
                "with {route}, requests do not go to a base URL that trimtab can stand in for"
            ))
            .hint(WITHOUT_LIVE));
        }
    }
    Ok(chosen)
}

fn parse_base_url(text: &str) -> Result<Url> {
    let url = parse_upstream(text)?;
    if url.query().is_some() || url.fragment().is_some() {
        return Err(Failure::new(
            "has a query or a fragment, into which Claude Code puts the API's path",
        )
        .hint("write it as https://HOST[/PATH]"));
    }
    Ok(url)
}

/// With no base URL set, a login can still name an endpoint of its own.
fn default_base_url(variables: &Variables) -> Result<Url> {
    let uncertain = |source: &dyn std::fmt::Display| {
        Failure::new(format!("{source} may name another endpoint than Anthropic's"))
            .hint("set ANTHROPIC_BASE_URL to the one that you use")
    };
    if variables.contains_key("CLAUDE_CODE_CUSTOM_OAUTH_URL") {
        return Err(uncertain(&"CLAUDE_CODE_CUSTOM_OAUTH_URL"));
    }
    for path in login_profiles(variables) {
        let profile = settings_files::read(&path);
        let base_url = profile.get("base_url").and_then(|url| url.as_str());
        if base_url.is_some_and(|url| url.trim_end_matches('/') != ANTHROPIC) {
            return Err(uncertain(&path.display()));
        }
    }
    parse_upstream(ANTHROPIC)
}

/// The profiles that Anthropic's SDKs share, wherever they may be.
fn login_profiles(variables: &Variables) -> Vec<PathBuf> {
    let folders = [
        variables.get("ANTHROPIC_CONFIG_DIR").map(PathBuf::from),
        dirs::config_dir().map(|config| config.join("anthropic")),
        std::env::home_dir().map(|home| home.join(".config").join("anthropic")),
    ];
    let mut profiles = Vec::new();
    for folder in folders.into_iter().flatten() {
        let entries = fs_err::read_dir(folder.join("configs")).into_iter().flatten().flatten();
        profiles.extend(entries.map(|entry| entry.path()));
    }
    profiles
}
