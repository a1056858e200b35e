//! What a Claude Code can do, and what it does by itself, by its version and its settings.

use serde_json::Value;

use super::{
    FIRST_WITH_LATE_HOOKS, FIRST_WITH_STEP_HOOKS, managed, settings_files, version_numbers,
};
use crate::cache::bill::IdleCompaction;
use crate::policy::ceiling::{self, WINDOW_KEY};
use crate::policy::settings::{self, Settings, is_on, text_of};
use crate::policy::switches::SIDE_REQUESTS;
use crate::request::origin::Mode;
use crate::request::prefix::Lifetime;
use crate::support::paths::ConfigDir;

const WINDOW_VARIABLE: &str = "CLAUDE_CODE_AUTO_COMPACT_WINDOW";
const PERCENTAGE_VARIABLE: &str = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE";
const FORCE_5M: &str = "FORCE_PROMPT_CACHING_5M";
const SUBAGENT_MODEL: &str = "CLAUDE_CODE_SUBAGENT_MODEL";
const WORKFLOW_SUBAGENT_MODEL: &str = "CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL";
/// How a subscription's token starts.
const LOGIN_TOKEN: &str = "sk-ant-oat";
const USUAL_RETENTION_DAYS: u64 = 30;

/// The default is today's Claude Code with no settings. Any version counts as that in what it costs,
/// since a saving that the next update would take away is none.
#[derive(Clone, Default)]
pub struct HostFacts {
    version: Option<[u32; 3]>,
    /// The user's, under the organisation's. `env` also has what the shell sets.
    settings: Settings,
    has_organisation_guard: bool,
}

/// Claude Code has a cache lifetime for each of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChainKind {
    Main,
    Subagents,
}

impl ChainKind {
    pub const ALL: [Self; 2] = [Self::Main, Self::Subagents];

    pub fn lifetime_key(self) -> &'static str {
        match self {
            Self::Main => "promptCacheTtl",
            Self::Subagents => "subagentPromptCacheTtl",
        }
    }

    fn lifetime_variable(self) -> &'static str {
        match self {
            Self::Main => "CLAUDE_CODE_PROMPT_CACHE_TTL",
            Self::Subagents => "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL",
        }
    }
}

impl HostFacts {
    /// Where it compacts a model with a 1M window, unless it is told otherwise.
    pub const OWN_CEILING: u64 = 367_000;

    fn of_environment() -> Self {
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, Value::from(value.into_string().ok()?)))
        });
        Self {
            settings: Settings::from_iter([("env".into(), variables.collect())]),
            ..Self::default()
        }
    }

    pub fn of_user(folder: &ConfigDir) -> Self {
        let mut facts = Self::of_environment();
        settings::merge(&mut facts.settings, settings_files::read(&folder.settings()));
        let mut of_organisation =
            Vec::from_iter(managed::sources().into_iter().map(|it| it.settings));
        let from_server = settings_files::read(&folder.path().join("remote-settings.json"));
        of_organisation.extend((!from_server.is_empty()).then_some(from_server));
        facts.has_organisation_guard =
            !of_organisation.is_empty() || has_organisations_login(folder);
        for settings in of_organisation {
            settings::merge(&mut facts.settings, settings);
        }
        facts
    }

    #[must_use]
    pub fn with_version(self, version: Option<&str>) -> Self {
        Self { version: version.and_then(version_numbers), ..self }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn takes_late_hooks(&self) -> bool {
        self.version.is_none() || self.version >= version_numbers(FIRST_WITH_LATE_HOOKS)
    }

    /// Keep-warm and the brake need them.
    pub fn takes_step_hooks(&self) -> bool {
        self.version.is_none() || self.version >= version_numbers(FIRST_WITH_STEP_HOOKS)
    }

    /// An organisation's guard keeps a plugin from editing sections, listings and reminders.
    pub fn has_organisation_guard(&self) -> bool {
        self.has_organisation_guard
    }

    pub fn has_tool_search(&self) -> bool {
        let is_off = |mode: String| ["false", "0"].contains(&mode.trim().to_lowercase().as_str());
        !self.variable("ENABLE_TOOL_SEARCH").is_some_and(is_off)
            && !self.is_switched_on("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS")
    }

    /// The requests go to a gateway with no API key in sight. They may be a subscription's, whose
    /// limits a gateway need not pass on.
    pub fn may_hide_subscription(&self) -> bool {
        match self.variable("ANTHROPIC_AUTH_TOKEN").or_else(|| self.variable("ANTHROPIC_API_KEY")) {
            Some(credential) => credential.trim().starts_with(LOGIN_TOKEN),
            None => self.variable("ANTHROPIC_BASE_URL").is_some() && !self.has_key_helper(),
        }
    }

    fn has_key_helper(&self) -> bool {
        self.settings.get("apiKeyHelper").is_some_and(|it| !text_of(it).trim().is_empty())
    }

    pub fn can_ping(&self) -> bool {
        self.takes_step_hooks() && !self.may_hide_subscription()
    }

    /// The name of a variable with which the user has chosen the subagents' model.
    pub fn subagent_model_variable(&self, is_in_workflow: bool) -> Option<&'static str> {
        let of_workflow = is_in_workflow.then_some(WORKFLOW_SUBAGENT_MODEL);
        of_workflow.into_iter().chain([SUBAGENT_MODEL]).find(|name| {
            self.variable(name).is_some_and(|model| !model.trim().eq_ignore_ascii_case("inherit"))
        })
    }

    /// Whether prompt suggestions and recaps are both turned off.
    pub fn has_no_side_requests(&self) -> bool {
        SIDE_REQUESTS.iter().all(|(key, variable)| match self.variable(variable) {
            Some(value) => !is_on(&value),
            None => self.settings.get(*key) == Some(&Value::Bool(false)),
        })
    }

    pub fn can_compact(&self) -> bool {
        !self.is_switched_on("DISABLE_COMPACT")
    }

    /// The size at which it compacts. `None` if it never does so by itself.
    pub fn ceiling(&self) -> Option<u64> {
        let is_automatic = self.can_compact()
            && self.settings.get("autoCompactEnabled") != Some(&Value::Bool(false))
            && !self.is_switched_on("DISABLE_AUTO_COMPACT");
        let from_variable = self.number(WINDOW_VARIABLE);
        let window = from_variable.or_else(|| self.settings.get(WINDOW_KEY)?.as_u64());
        let ceiling = window.map_or(Self::OWN_CEILING, ceiling::from_window);
        let percentage = self.number(PERCENTAGE_VARIABLE).filter(|it| (1..100).contains(it));
        is_automatic.then(|| ceiling * percentage.unwrap_or(100) / 100)
    }

    /// It needs an open terminal. `mode` is that of the conversation, if it is known.
    pub fn idle_compaction(&self, mode: Option<Mode>) -> Option<IdleCompaction> {
        let rule = IdleCompaction { fewest_tokens: 200_000, idle_seconds: 54 * 60 };
        (self.ceiling().is_some() && mode != Some(Mode::Print)).then_some(rule)
    }

    /// The name of a value under which `autoCompactWindow` would not set the ceiling.
    pub fn outranking_ceiling(&self) -> Option<String> {
        let mut variables = [WINDOW_VARIABLE, PERCENTAGE_VARIABLE].into_iter();
        if let Some(name) = variables.find(|name| self.variable(name).is_some()) {
            return Some(name.to_owned());
        }
        // Our own entries there are no numbers.
        let mut models = self.settings.get("modelSettings")?.as_object()?.iter();
        let (model, _) = models.find(|(_, settings)| settings[WINDOW_KEY].is_number())?;
        Some(format!("modelSettings.{model}.{WINDOW_KEY}"))
    }

    /// `None` where it depends on the login.
    pub fn lifetime(&self, kind: ChainKind) -> Option<Lifetime> {
        if self.is_switched_on(FORCE_5M) {
            return Some(Lifetime::FiveMinutes);
        }
        let setting = || self.settings.get(kind.lifetime_key()).map(text_of);
        let name = self.variable(kind.lifetime_variable()).or_else(setting).unwrap_or_default();
        let lifetimes = [Lifetime::FiveMinutes, Lifetime::OneHour];
        let named = lifetimes.into_iter().find(|lifetime| lifetime.name() == name.trim());
        named.or(self.is_switched_on("ENABLE_PROMPT_CACHING_1H").then_some(Lifetime::OneHour))
    }

    /// The name of a variable under which this key of the settings would do nothing.
    pub fn outranking_key(&self, key: &str) -> Option<String> {
        let kind = ChainKind::ALL.into_iter().find(|kind| kind.lifetime_key() == key)?;
        let forced = self.is_switched_on(FORCE_5M).then_some(FORCE_5M);
        let own = Some(kind.lifetime_variable()).filter(|name| self.variable(name).is_some());
        forced.or(own).map(str::to_owned)
    }

    /// With none set it sends medium.
    pub fn has_set_low_effort(&self) -> bool {
        matches!(self.settings.get("effortLevel").and_then(Value::as_str), Some("low" | "medium"))
    }

    /// After so many days it deletes a transcript.
    pub fn retention_days(&self) -> u64 {
        self.settings
            .get("cleanupPeriodDays")
            .and_then(Value::as_u64)
            .unwrap_or(USUAL_RETENTION_DAYS)
    }

    fn variable(&self, name: &str) -> Option<String> {
        let value = settings::variable(&self.settings, name).map(text_of);
        value.filter(|value| !value.trim().is_empty())
    }

    fn number(&self, variable: &str) -> Option<u64> {
        self.variable(variable)?.trim().parse().ok()
    }

    fn is_switched_on(&self, variable: &str) -> bool {
        self.variable(variable).is_some_and(|value| is_on(&value))
    }
}

fn has_organisations_login(folder: &ConfigDir) -> bool {
    let state = Value::Object(settings_files::state_of(folder));
    let kind = state["oauthAccount"]["organizationType"].as_str();
    matches!(kind, Some("claude_team" | "claude_enterprise"))
}
