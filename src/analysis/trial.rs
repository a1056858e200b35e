//! Measures what a host sends, stock or trimmed, against the fake API.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use crate::host::api::Received;
use crate::host::api::fake::{FakeApi, FakeReply, Script};
use crate::host::{Home, Host, Launch};
use crate::install::drift;
use crate::install::journal::Journal;
use crate::install::plugin::HookCommand;
use crate::policy::config::Config;
use crate::policy::deferral;
use crate::policy::review::Seen;
use crate::policy::settings::{self, Settings};
use crate::request::origin::{Class, Mode};
use crate::request::{Request, text};
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::paths::ConfigDir;

pub const PROMPT: &str = "hi";

#[derive(Clone, Copy)]
pub enum Variant<'a> {
    /// Without our plugin and without the settings that we wrote.
    Stock,
    /// With our hooks off, but with the settings that we wrote.
    SettingsOnly,
    /// With this binary's plugin and this config, whatever is installed.
    Trimmed(&'a Config),
    /// As a plain `claude` would start.
    AsInstalled,
}

pub struct Trial<'a> {
    pub host: Host,
    pub place: &'a Home,
    pub mode: Mode,
    pub model: Option<String>,
    pub timeout: Duration,
    /// The trimtab executable that a trimmed run calls.
    pub binary: PathBuf,
}

pub struct Observation {
    pub received: Received,
    /// The texts that reached the engine in a trimmed run.
    pub seen: Vec<Seen>,
    pub debug_log: String,
}

impl Trial<'_> {
    /// The first request of the main conversation or of a general-purpose subagent.
    pub fn observe(&self, variant: Variant<'_>, class: Class) -> Result<Observation> {
        self.observe_with(variant, class, |launch| launch)
    }

    pub fn observe_with(
        &self,
        variant: Variant<'_>,
        class: Class,
        adjust: impl FnOnce(Launch<'_>) -> Launch<'_>,
    ) -> Result<Observation> {
        let scratch = tempfile::Builder::new().prefix("trimtab").tempdir()?;
        let [trace, debug_log] = ["trace.jsonl", "debug.log"].map(|name| scratch.path().join(name));
        let mut launch = Launch::new(&self.host, self.place, self.mode).prompt(PROMPT).unrecorded();
        launch = launch.args(["--debug-file".as_ref(), debug_log.as_os_str()]);
        // Otherwise the first request races the MCP servers, and their text is in it only by luck.
        launch = launch.env("MCP_CONNECTION_NONBLOCKING", "false");
        // The debug log tells us of a failure, so the plugin need not leave word for a later command.
        launch = launch.env("TRIMTAB_MEASURING", "1");
        launch = launch.args(self.model.iter().flat_map(|model| ["--model", model]));
        let overlay = |profile| -> Result<Settings> {
            Ok(drift::overlay(
                self.place,
                &Journal::load(&self.place.config())?.unwrap_or_default(),
                profile,
            ))
        };
        launch = match variant {
            Variant::AsInstalled => launch,
            Variant::SettingsOnly => launch.env("TRIMTAB", "off"),
            Variant::Stock => {
                settings::merge(&mut launch.settings, overlay(None)?);
                let installed = json!({"trimtab@skills-dir": false, "trimtab@trimtab": false});
                launch.settings.insert("enabledPlugins".into(), installed);
                launch.env("TRIMTAB", "off")
            }
            Variant::Trimmed(config) => {
                settings::merge(&mut launch.settings, overlay(Some(config.profile))?);
                let (folder, plugin) =
                    (ConfigDir::at(scratch.path()), scratch.path().join("trimtab"));
                fs_err::write(folder.config(), toml::to_string(config)?)?;
                fs_err::write(&trace, "")?;
                let folder = &folder;
                HookCommand { binary: &self.binary, config: folder, trace: Some(&trace) }
                    .write_plugin(&plugin)?;
                launch.args(["--plugin-dir".as_ref(), plugin.as_os_str()]).env("TRIMTAB", "on")
            }
        };
        let mut script = Script::default();
        if class == Class::Subagent {
            script.main.push_back(FakeReply::delegate(PROMPT));
            // In auto mode a classifier would judge the call, and the fake API is none.
            launch = launch.args(["--permission-mode", "default"]);
        }

        let mut may_be_deferred = class == Class::Subagent;
        let api = FakeApi::answering(move |received| {
            let is_main = received.class() == Class::Main;
            match is_main
                && std::mem::take(&mut may_be_deferred)
                && received.request.tool("Agent").is_none()
            {
                true => FakeReply::call("ToolSearch", json!({"query": "select:Agent"})),
                false => script.reply(received),
            }
        })?;
        let mut running = adjust(launch).start_offline(&api.url())?;
        let received = running.wait_for(self.timeout, |_| api.first(class)).map_err(|failure| {
            let what = if class == Class::Main { "no request" } else { "no subagent request" };
            Failure::new(format!("{} sent {what}: {failure}", self.host.path().display()))
                .hint("check that it is Claude Code and starts by itself; --timeout waits longer")
        })?;
        drop(running);

        let trace = files::read_optional(&trace)?.unwrap_or_default();
        let seen = trace.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let debug_log =
            String::from_utf8_lossy(&fs_err::read(debug_log).unwrap_or_default()).into_owned();
        Ok(Observation { received, seen, debug_log })
    }
}

/// Whether the Agent tool is loaded or deferred, as opposed to denied or hidden.
pub fn offers_agent(request: &Request) -> bool {
    request.tool("Agent").is_some() || deferral::names(&text::render(request)).contains(&"Agent")
}
