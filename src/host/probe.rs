//! Asks the host which variables are in effect, in place of working that out from its files.
//!
//! The answer depends on the host's version, its flags and which files it finds valid. So the host is
//! started with no prompt, hooks or MCP servers, and told to run one command: trimtab, which prints
//! what it inherited. No model is called, and the answer comes through a pipe, never a file.

use std::io::Write;
use std::time::Duration;

use regex_lite::Regex;
use serde_json::json;

use super::api::{Variables, network};
use super::process::Running;
use super::{Launch, offline};
use crate::policy::settings;
use crate::support::error::{Failure, Result};

const REPORT_PREFIX: &str = "trimtab-variables-";
const REPORT_COMMAND: &str = if cfg!(windows) {
    "& $env:TRIMTAB_PROBE_BINARY capture --report-variables"
} else {
    "\"$TRIMTAB_PROBE_BINARY\" capture --report-variables"
};

/// Set through `--settings` alone, so it shows whether the host took that file.
const SETTINGS_TAKEN: &str = "TRIMTAB_PROBE_SETTINGS";
/// Makes the host hide variables from the commands that it runs.
const SCRUB: &str = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB";

const ENDPOINT_VARIABLES: [&str; 4] = [
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_FOUNDRY_BASE_URL",
    "ANTHROPIC_CONFIG_DIR",
    "CLAUDE_CODE_CUSTOM_OAUTH_URL",
];

pub(super) fn route_variables() -> impl Iterator<Item = &'static str> {
    ENDPOINT_VARIABLES.into_iter().chain(offline::OTHER_ROUTES).chain(network::variable_names())
}

/// Those that are set in this process. An empty one counts as unset, as it does for the host.
pub fn own_variables() -> Variables {
    let mut variables = Variables::new();
    for name in route_variables().chain([SETTINGS_TAKEN, SCRUB]) {
        let value = std::env::var_os(name).unwrap_or_default();
        if !value.is_empty() {
            variables.insert(name.into(), value.to_string_lossy().into_owned());
        }
    }
    variables
}

/// What trimtab prints when the host runs it. Hex passes through the host's escaping unchanged.
pub fn report() -> Result<String> {
    Ok(format!("{REPORT_PREFIX}{}.", hex::encode(serde_json::to_vec(&own_variables())?)))
}

fn find_report(output: &str) -> Option<Variables> {
    let (_, rest) = output.rsplit_once(REPORT_PREFIX)?;
    let (encoded, _) = rest.split_once('.')?;
    serde_json::from_slice(&hex::decode(encoded).ok()?).ok()
}

/// The variables that the host has once it has loaded its settings. `launch` must hold no prompt.
pub(super) fn ask(launch: Launch<'_>, limit: Duration) -> Result<Variables> {
    let mut launch = launch
        .args(["-p", "--input-format", "stream-json", "--output-format", "stream-json"])
        .args(["--verbose", "--strict-mcp-config", "--no-session-persistence"])
        .env(SETTINGS_TAKEN, "1")
        .env(SCRUB, "0");
    launch.settings.insert("disableAllHooks".into(), true.into());
    launch.settings.insert("apiKeyHelper".into(), "".into());
    launch.settings.insert("respondToBashCommands".into(), false.into());

    let mut invocation = launch.plain_invocation()?;
    invocation.env.insert("TRIMTAB_PROBE_BINARY".into(), std::env::current_exe()?.into());
    invocation.env.insert(SCRUB.into(), "0".into());
    for name in offline::QUIET.into_iter().chain(["CLAUDE_CODE_SKIP_PROMPT_HISTORY"]) {
        invocation.env.insert(name.into(), "1".into());
    }

    let (input, mut to_host) = std::io::pipe()?;
    writeln!(to_host, "{}", json!({"type": "bash_command", "command": REPORT_COMMAND}))?;
    let mut running = Running::reading(invocation, input)?;
    let answer = running.wait_for(limit, |running| find_report(&running.output()));
    let variables = answer.map_err(|failure| {
        Failure::new(without_passwords(&failure.message))
            .within("cannot learn from Claude Code where its requests go")
            .hint("check that `claude -p` starts here with the same flags; --timeout waits longer")
    })?;
    // It ends by itself at the end of its input, which lets it finish a write to its own state.
    drop(to_host);
    running.wait_for_exit(limit).map_err(|_| Failure::new("Claude Code did not end when asked"))?;

    if !variables.contains_key(SETTINGS_TAKEN) {
        return Err(Failure::new("Claude Code ignores these settings, and trimtab's with them")
            .within("--settings")
            .hint("mend the invalid value, which `claude --settings FILE` names as it starts"));
    }
    if variables.get(SCRUB).is_some_and(|value| settings::is_on(value)) {
        return Err(Failure::new(format!(
            "a policy sets {SCRUB}, which hides the route from trimtab"
        ))
        .hint("run `trimtab inspect` on the conversation afterwards"));
    }
    Ok(variables)
}

/// The host may quote a proxy URL that it cannot parse.
fn without_passwords(text: &str) -> String {
    Regex::new(r"\S+@").map(|login| login.replace_all(text, "***@").into()).unwrap_or_default()
}
