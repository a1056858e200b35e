//! Measures what Claude Code sends, stock or trimmed, against the fake API.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use crate::host::api::Received;
use crate::host::api::fake::{FakeApi, FakeReply, Script};
use crate::host::{Home, Host, Launch};
use crate::install::drift;
use crate::install::journal::Journal;
use crate::install::plugin::HookCommand;
use crate::policy::config::{Config, Profile};
use crate::policy::deferral;
use crate::policy::review::SeenText;
use crate::policy::settings::{self, Settings};
use crate::request::origin::{Class, Mode};
use crate::request::{Request, text};
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::paths::ConfigDir;

pub const PROMPT: &str = "hi";
/// Where the plugin of a trimmed run lists the texts that it was given.
const TRACE_FILE: &str = "trace.jsonl";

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

/// Which Claude Code to launch for a measurement, where, and how.
#[derive(Clone)]
pub struct Trial<'a> {
    pub host: Host,
    pub home: &'a Home,
    pub mode: Mode,
    pub model: Option<String>,
    pub timeout: Duration,
    /// The trimtab executable that a trimmed run calls.
    pub binary: PathBuf,
}

pub struct Observation {
    pub received: Received,
    /// The texts that reached the engine in a trimmed run.
    pub seen: Vec<SeenText>,
    pub debug_log: String,
}

impl Trial<'_> {
    /// The first request of the main conversation or of a general-purpose subagent.
    pub fn observe(&self, variant: Variant<'_>, class: Class) -> Result<Observation> {
        self.observe_with(variant, class, |launch| launch)
    }

    /// The main conversation's first request, with this in place of the usual prompt.
    pub fn observe_prompt(&self, variant: Variant<'_>, prompt: &str) -> Result<Observation> {
        self.observe_with(variant, Class::Main, |mut launch| {
            if let Some(usual) = launch.args.iter_mut().find(|arg| *arg == PROMPT) {
                *usual = prompt.into();
            }
            launch
        })
    }

    /// A first request, with a last word on the launch.
    pub fn observe_with(
        &self,
        variant: Variant<'_>,
        class: Class,
        adjust: impl FnOnce(Launch<'_>) -> Launch<'_>,
    ) -> Result<Observation> {
        let scratch = tempfile::Builder::new().prefix("trimtab").tempdir()?;
        let debug_file = scratch.path().join("debug.log");
        let mut launch = self.launch(self.mode).prompt(PROMPT).unrecorded().awaiting_servers();
        launch = launch.args(["--debug-file".as_ref(), debug_file.as_os_str()]);
        // The debug log tells us of a failure, so the plugin need not leave word for a later command.
        launch = launch.env("TRIMTAB_MEASURING", "1");
        launch = self.as_variant(launch, variant, scratch.path())?;
        if class == Class::Subagent {
            // In auto mode a classifier would judge the call, and the fake API cannot act as one.
            launch = launch.args(["--permission-mode", "default"]);
        }
        let received = self.first_request(adjust(launch), class)?;

        let trace = files::read_optional(&scratch.path().join(TRACE_FILE))?.unwrap_or_default();
        let seen = trace.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let debug_bytes = fs_err::read(debug_file).unwrap_or_default();
        let debug_log = String::from_utf8_lossy(&debug_bytes).into_owned();
        Ok(Observation { received, seen, debug_log })
    }

    /// A launch of this Claude Code, in this home and with this model.
    pub fn launch(&self, mode: Mode) -> Launch<'_> {
        let launch = Launch::new(&self.host, self.home, mode);
        match &self.model {
            Some(model) => launch.args(["--model", model]),
            None => launch,
        }
    }

    fn as_variant<'a>(
        &self,
        mut launch: Launch<'a>,
        variant: Variant<'_>,
        scratch: &Path,
    ) -> Result<Launch<'a>> {
        Ok(match variant {
            Variant::AsInstalled => launch,
            Variant::SettingsOnly => launch.env("TRIMTAB", "off"),
            Variant::Stock => {
                settings::merge(&mut launch.settings, self.settings_overlay(None)?);
                let installed = json!({"trimtab@skills-dir": false, "trimtab@trimtab": false});
                launch.settings.insert("enabledPlugins".into(), installed);
                launch.env("TRIMTAB", "off")
            }
            Variant::Trimmed(config) => {
                settings::merge(&mut launch.settings, self.settings_overlay(Some(config.profile))?);
                let plugin = self.write_plugin(config, scratch)?;
                launch.args(["--plugin-dir".as_ref(), plugin.as_os_str()]).env("TRIMTAB", "on")
            }
        })
    }

    /// The settings that turn what is installed into `profile`, or into stock for `None`.
    fn settings_overlay(&self, profile: Option<Profile>) -> Result<Settings> {
        let journal = Journal::load(&self.home.config())?.unwrap_or_default();
        Ok(drift::overlay(self.home, &journal, profile))
    }

    /// Writes a plugin that calls our binary with `config`, and returns its folder.
    fn write_plugin(&self, config: &Config, scratch: &Path) -> Result<PathBuf> {
        let folder = ConfigDir::at(scratch);
        let trace = scratch.join(TRACE_FILE);
        let plugin = scratch.join("trimtab");
        fs_err::write(folder.config(), toml::to_string(config)?)?;
        fs_err::write(&trace, "")?;
        let command = HookCommand {
            binary: &self.binary,
            config: &folder,
            trace: Some(&trace),
            takes_late_hooks: false,
            has_brake: false,
        };
        command.write_plugin(&plugin)?;
        Ok(plugin)
    }

    fn first_request(&self, launch: Launch<'_>, class: Class) -> Result<Received> {
        let api = fake_api_leading_to(class)?;
        let mut running = launch.start_offline(&api.url())?;
        running.wait_for(self.timeout, |_| api.first(class)).map_err(|failure| {
            let what = if class == Class::Main { "no request" } else { "no subagent request" };
            Failure::new(format!("{} sent {what}: {failure}", self.host.path().display()))
                .hint("check that it is Claude Code and starts by itself; --timeout waits longer")
        })
    }
}

/// For a subagent's request the API calls the Agent tool, after loading it if it is deferred.
fn fake_api_leading_to(class: Class) -> Result<FakeApi> {
    let mut script = Script::default();
    let mut may_need_search = class == Class::Subagent;
    if class == Class::Subagent {
        script.main.push_back(FakeReply::delegate(PROMPT));
    }
    FakeApi::answering(move |received| {
        if may_need_search && received.class() == Class::Main {
            may_need_search = false;
            if received.request.tool("Agent").is_none() {
                return FakeReply::call("ToolSearch", json!({"query": "select:Agent"}));
            }
        }
        script.reply(received)
    })
}

/// Whether the Agent tool is loaded or deferred, as opposed to denied or hidden.
pub fn offers_agent(request: &Request) -> bool {
    request.tool("Agent").is_some() || deferral::names(&text::render(request)).contains(&"Agent")
}
