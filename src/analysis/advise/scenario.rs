//! A set-up under which a history is replayed.

use super::suggestion::ChainKind;
use crate::policy::config::Config;
use crate::policy::fix::Change;
use crate::request::prefix::Lifetime;

/// The default changes nothing.
#[derive(Clone, Default)]
pub struct Scenario {
    pub has_plugin: bool,
    /// It counts only with the plugin.
    pub config: Config,
    pub main_lifetime: Option<Lifetime>,
    pub subagent_lifetime: Option<Lifetime>,
    pub ceiling: Option<u64>,
}

impl Scenario {
    /// `None` keeps each request's own.
    pub fn lifetime(&self, kind: ChainKind) -> Option<Lifetime> {
        match kind {
            ChainKind::Main => self.main_lifetime,
            ChainKind::Subagents => self.subagent_lifetime,
        }
    }

    #[must_use]
    pub fn with(&self, change: &Change) -> Self {
        let mut changed = self.clone();
        match change {
            Change::Rules(rules) => {
                for rule in rules {
                    rule.add_to(&mut changed.config);
                }
            }
            Change::Profile(profile) => {
                changed.has_plugin = true;
                changed.config.profile = profile.unwrap_or(self.config.profile);
            }
            Change::Setting(entry) => {
                let lifetime = entry.value.as_str().and_then(lifetime_named);
                if entry.path == [ChainKind::Main.lifetime_key()] {
                    changed.main_lifetime = lifetime;
                } else if entry.path == [ChainKind::Subagents.lifetime_key()] {
                    changed.subagent_lifetime = lifetime;
                }
            }
            Change::Ceiling(tokens) => changed.ceiling = Some(*tokens),
            Change::KeepWarm => changed.config.keep_warm = Some(true),
            Change::Manual(_) => {}
        }
        changed
    }
}

pub fn lifetime_named(name: &str) -> Option<Lifetime> {
    [Lifetime::FiveMinutes, Lifetime::OneHour]
        .into_iter()
        .find(|lifetime| lifetime.name() == name.trim())
}
