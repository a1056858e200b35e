//! What the user has set up now, for all their projects or for one.

use std::path::Path;

use serde_json::Value;

use super::scenario::{Scenario, lifetime_named};
use super::suggestion::ChainKind;
use crate::host::settings_files;
use crate::install::journal::Journal;
use crate::install::plugin;
use crate::policy::ceiling::{self, WINDOW_KEY, WINDOW_VARIABLE};
use crate::policy::config::Config;
use crate::policy::fix::Change;
use crate::policy::settings::{self, Entry, Settings, is_on, text_of};
use crate::policy::switches::Group;
use crate::request::prefix::Lifetime;
use crate::sources::{config_file, project_rules};
use crate::support::error::Result;
use crate::support::paths::ConfigDir;

const FORCE_5M: &str = "FORCE_PROMPT_CACHING_5M";

/// The default is a stock Claude Code, with an empty environment.
#[derive(Default)]
pub struct Current {
    pub has_plugin: bool,
    pub config: Config,
    /// The user's Claude Code is known to be too old for keep-warm.
    pub has_old_host: bool,
    /// Only the rules that a project may have can be planned.
    pub(super) is_for_project: bool,
    journal: Journal,
    /// The user's, under the organisation's. `env` also has what the shell sets.
    settings: Settings,
}

impl Current {
    pub fn load(folder: &ConfigDir) -> Result<Self> {
        let mut settings = Settings::from_iter([("env".to_owned(), shell_variables().into())]);
        for path in settings_files::files_in_effect(folder, None) {
            settings::merge(&mut settings, settings_files::read(&path));
        }
        Ok(Self {
            has_plugin: plugin::is_installed(folder),
            config: config_file::load(folder)?,
            has_old_host: false,
            is_for_project: false,
            journal: Journal::load(folder)?.unwrap_or_default(),
            settings,
        })
    }

    pub fn in_project(self, project: &Path) -> Result<Self> {
        let config = project_rules::read(project)?.over(&self.config);
        Ok(Self { config, is_for_project: true, ..self })
    }

    pub(super) fn scenario(&self) -> Scenario {
        let keep_warm = self.config.keep_warm.filter(|_| self.has_plugin && !self.has_old_host);
        Scenario {
            has_plugin: self.has_plugin,
            config: Config { keep_warm, ..self.config.clone() },
            main_lifetime: self.lifetime(ChainKind::Main),
            subagent_lifetime: self.lifetime(ChainKind::Subagents),
            ceiling: self.window().filter(|_| self.can_compact()).map(ceiling::from_window),
        }
    }

    /// False once the user has one from us, or has switched compaction off.
    pub(super) fn may_want_ceiling(&self) -> bool {
        let has_ceiling = self.journal.groups.contains(&Group::Ceiling) && self.window().is_some();
        self.can_compact() && !has_ceiling
    }

    pub(super) fn can_lower_effort(&self) -> bool {
        let effort = self.settings.get("effortLevel").and_then(Value::as_str);
        !matches!(effort, Some("low" | "medium"))
    }

    /// The name of a value that we did not write, and that the change would have to replace.
    pub(super) fn obstacle(&self, change: &Change) -> Option<String> {
        if matches!(change, Change::Ceiling(_))
            && let Some(model) = self.model_with_own_window()
        {
            return Some(format!("modelSettings.{model}.{WINDOW_KEY}"));
        }
        let (entry, variables) = match change {
            Change::Ceiling(tokens) => (ceiling::window(*tokens), vec![WINDOW_VARIABLE]),
            Change::Setting(entry) => (entry.clone(), self.variables_over(entry)),
            Change::KeepWarm if self.config.keep_warm == Some(false) => {
                return Some("keep_warm".into());
            }
            _ => return None,
        };
        let variable = variables.into_iter().find(|name| self.variable(name).is_some());
        let key = || self.journal.is_users(&entry, &self.settings).then(|| entry.name());
        variable.map(str::to_owned).or_else(key)
    }

    fn variables_over(&self, entry: &Entry) -> Vec<&'static str> {
        let kind = ChainKind::ALL.into_iter().find(|kind| entry.path == [kind.lifetime_key()]);
        let forced = self.is_switched_on(FORCE_5M).then_some(FORCE_5M);
        forced.into_iter().chain(kind.map(lifetime_variable)).collect()
    }

    fn lifetime(&self, kind: ChainKind) -> Option<Lifetime> {
        if self.is_switched_on(FORCE_5M) {
            return Some(Lifetime::FiveMinutes);
        }
        let setting = || self.settings.get(kind.lifetime_key()).map(text_of);
        let named = self.variable(lifetime_variable(kind)).or_else(setting);
        let by_switch =
            self.is_switched_on("ENABLE_PROMPT_CACHING_1H").then_some(Lifetime::OneHour);
        named.as_deref().and_then(lifetime_named).or(by_switch)
    }

    fn window(&self) -> Option<u64> {
        let from_variable =
            self.variable(WINDOW_VARIABLE).and_then(|text| text.trim().parse().ok());
        from_variable.or_else(|| self.settings.get(WINDOW_KEY)?.as_u64())
    }

    /// Its window outranks the ceiling. Our own entries there are no numbers.
    fn model_with_own_window(&self) -> Option<&String> {
        let mut models = self.settings.get("modelSettings")?.as_object()?.iter();
        models.find(|(_, settings)| settings[WINDOW_KEY].is_number()).map(|(model, _)| model)
    }

    fn can_compact(&self) -> bool {
        let is_off = self.settings.get("autoCompactEnabled") == Some(&Value::Bool(false));
        !is_off
            && !self.is_switched_on("DISABLE_COMPACT")
            && !self.is_switched_on("DISABLE_AUTO_COMPACT")
    }

    fn variable(&self, name: &str) -> Option<String> {
        settings::variable(&self.settings, name).map(text_of).filter(|value| !value.is_empty())
    }

    fn is_switched_on(&self, variable: &str) -> bool {
        self.variable(variable).is_some_and(|value| is_on(&value))
    }
}

fn lifetime_variable(kind: ChainKind) -> &'static str {
    match kind {
        ChainKind::Main => "CLAUDE_CODE_PROMPT_CACHE_TTL",
        ChainKind::Subagents => "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL",
    }
}

/// Those on caching and compaction.
fn shell_variables() -> Settings {
    let mut variables = Settings::new();
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if name.contains("PROMPT_CACH") || name.contains("_COMPACT") {
            variables.insert(name.into_owned(), value.to_string_lossy().into());
        }
    }
    variables
}
