//! The command line and the environment for one run of Claude Code.

use std::collections::BTreeMap;
use std::ffi::OsString;

use serde_json::Value;

use super::api::network::BYPASS_VARIABLES;
use super::process::{HostCommand, Running};
use super::{Home, Host, offline};
use crate::policy::settings::{self, Settings, text_of};
use crate::request::origin::Mode;
use crate::support::error::{Failure, Result};

/// Left over when trimtab is itself run from a conversation; they would make this one its child.
const PARENT_SESSION: [&str; 3] =
    ["CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID"];

#[derive(Clone)]
pub struct Launch<'a> {
    pub host: &'a Host,
    pub place: &'a Home,
    pub mode: Mode,
    pub args: Vec<OsString>,
    /// Passed as `--settings`. Its `env` is set on the process too.
    pub settings: Settings,
}

impl<'a> Launch<'a> {
    pub fn new(host: &'a Host, place: &'a Home, mode: Mode) -> Self {
        Self { host, place, mode, args: Vec::new(), settings: Settings::new() }
    }

    #[must_use]
    pub fn prompt(mut self, prompt: &str) -> Self {
        let flag = (self.mode == Mode::Print).then_some("-p");
        self.args.splice(0..0, flag.into_iter().chain([prompt]).map(OsString::from));
        self
    }

    #[must_use]
    pub fn args<S: Into<OsString>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    #[must_use]
    pub fn env(mut self, name: &str, value: &str) -> Self {
        let env = self.settings.entry("env").or_insert(Value::Null);
        if !env.is_object() {
            *env = Settings::new().into();
        }
        env[name] = value.into();
        self
    }

    /// Leaves no transcript and no entry in the prompt history.
    #[must_use]
    pub fn unrecorded(self) -> Self {
        let flag = (self.mode == Mode::Print).then_some("--no-session-persistence");
        self.args(flag).env("CLAUDE_CODE_SKIP_PROMPT_HISTORY", "1")
    }

    /// Otherwise the first request races the MCP servers, and their text is in it only by luck.
    #[must_use]
    pub fn awaiting_servers(self) -> Self {
        self.env("MCP_CONNECTION_NONBLOCKING", "false")
    }

    /// Starts the host out of sight, against the fake API at `url`.
    pub fn start_offline(self, url: &str) -> Result<Running> {
        if self.mode == Mode::Interactive && !self.place.is_trusted() {
            return Err(Failure::new(
                "Claude Code does not trust this folder, so it would stop and ask",
            )
            .hint("start `claude` here once and answer, or pass --clean"));
        }
        let mode = self.mode;
        Running::hidden(self.offline().invocation(url)?, mode)
    }

    #[must_use]
    pub fn offline(mut self) -> Self {
        self = self.with_tool_search_default();
        for (name, value) in offline::variables(self.place) {
            self = self.env(name, value);
        }
        self.settings.insert("apiKeyHelper".into(), "".into());
        self
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        settings::variable(&self.settings, name).map(text_of).or_else(|| self.place.variable(name))
    }

    /// Old hosts turn tool search off behind any base URL, which would more than double the request.
    /// Foundry refuses tool search, so there it is never forced.
    #[must_use]
    pub fn with_tool_search_default(self) -> Self {
        let is_foundry =
            self.variable("CLAUDE_CODE_USE_FOUNDRY").is_some_and(|v| settings::is_on(&v));
        if is_foundry || self.variable("ENABLE_TOOL_SEARCH").is_some() {
            return self;
        }
        self.env("ENABLE_TOOL_SEARCH", "true")
    }

    /// The arguments up to a `--`, after which the host reads no flags.
    pub(super) fn flags(&self) -> impl Iterator<Item = &OsString> {
        self.args.iter().take_while(|arg| *arg != "--")
    }

    pub(super) fn has_flag(&self, name: &str) -> bool {
        self.flags().any(|arg| arg.to_string_lossy().split('=').next() == Some(name))
    }

    /// The process, pointed at our server at `url`.
    pub(super) fn invocation(mut self, url: &str) -> Result<HostCommand> {
        for (name, bypass) in self.proxy_bypass_lists() {
            self = self.env(name, &bypass);
        }
        let launch =
            self.env("ANTHROPIC_BASE_URL", url).env("CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1");
        let mut invocation = launch.plain_invocation()?;
        let ours = launch.settings.get("env").and_then(Value::as_object).into_iter().flatten();
        invocation.env.extend(ours.map(|(name, value)| (name.into(), text_of(value).into())));
        Ok(invocation)
    }

    /// Each spelling of `NO_PROXY`, with our server added. A program may read either one alone.
    fn proxy_bypass_lists(&self) -> Vec<(&'static str, String)> {
        let list_in = |name: &str| self.variable(name).filter(|list| !list.is_empty());
        let mut lists = Vec::new();
        for name in BYPASS_VARIABLES {
            let list = list_in(name).or_else(|| BYPASS_VARIABLES.into_iter().find_map(list_in));
            let with_ours = match list {
                None => "127.0.0.1".to_owned(),
                Some(all) if all == "*" => all,
                Some(others) => format!("{others},127.0.0.1"),
            };
            lists.push((name, with_ours));
        }
        lists
    }

    /// The process with its endpoint and its environment left as the user has them.
    pub(super) fn plain_invocation(&self) -> Result<HostCommand> {
        let Self { host, place, settings, .. } = self;
        let mut env: BTreeMap<OsString, OsString> = match place {
            Home::Clean(sandbox) => sandbox.environment(),
            // Windows ignores case in names, so another spelling could otherwise outlast our value.
            Home::Own { .. } if cfg!(windows) => std::env::vars_os()
                .map(|(name, value)| (name.to_ascii_uppercase(), value))
                .collect(),
            Home::Own { .. } => std::env::vars_os().collect(),
        };
        env.retain(|name, _| !PARENT_SESSION.iter().any(|parent| name == parent));

        // A settings file beats the environment, and `--settings` beats the file. It is a private
        // file, not an argument, because the user's own `--settings` may hold a credential.
        let mut overlay = tempfile::Builder::new().prefix("trimtab").suffix(".json").tempfile()?;
        serde_json::to_writer(&mut overlay, &settings)?;
        let mut args: Vec<OsString> = vec!["--settings".into(), overlay.path().into()];
        if !place.is_trusted() && !self.has_flag("--setting-sources") {
            // Print mode would run this project's hooks and MCP servers without asking.
            args.extend(["--setting-sources".into(), "user".into()]);
        }
        args.extend(self.args.iter().cloned());
        Ok(HostCommand {
            program: host.path().into(),
            args,
            env,
            folder: place.folder(),
            _overlay: overlay,
        })
    }
}
