//! One thing that `doctor` found, with its fix.

use crate::analysis::vet::{Fix, Situation, vet};
use crate::policy::change::Change;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    PluginNotLoaded,
    HooksDisabled,
    TurnedOff,
    BinaryMissing,
    BinaryVersion,
    BadConfig,
    ProjectRulesUnused,
    RuleMatchesNothing,
    HookFailed,
    StateUnwritable,
    OrganisationGuard,
    SettingsDrifted,
    SettingShadowed,
    SettingsIgnored,
    SettingKept,
    SettingWithoutEffect,
    ToolSearchOff,
    HostTooOld,
    HostNotPinned,
    LargeInstructions,
    Unknown,
}

pub struct Finding {
    pub cause: Cause,
    pub detail: String,
    /// `None` where nothing would help.
    pub fix: Option<Fix>,
    pub(super) remedy: Change,
}

impl Finding {
    /// A finding whose fix is a step for the user to take.
    pub(super) fn new(cause: Cause, detail: impl Into<String>, step: impl Into<String>) -> Self {
        Self { cause, detail: detail.into(), fix: None, remedy: Change::step(step) }
    }

    pub(super) fn vetted(self, situation: &Situation) -> Self {
        Self { fix: vet(self.remedy.clone(), situation).ok(), ..self }
    }

    /// Worth knowing, but not a failure.
    pub fn is_note(&self) -> bool {
        matches!(
            self.cause,
            Cause::SettingKept
                | Cause::SettingWithoutEffect
                | Cause::HostNotPinned
                | Cause::LargeInstructions
                | Cause::ProjectRulesUnused
                | Cause::RuleMatchesNothing
        )
    }
}
