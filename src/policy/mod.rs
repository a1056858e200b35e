//! What trimtab does to a text or a setting: the shipped rules, the profiles and the user's own rules.

pub(crate) mod brake;
pub(crate) mod ceiling;
pub(crate) mod change;
pub mod config;
pub mod deferral;
pub(crate) mod explanation;
pub(crate) mod listing;
pub(crate) mod markdown;
pub(crate) mod own_rules;
pub(crate) mod postponed;
pub(crate) mod prices;
pub(crate) mod profile;
pub mod prompts;
pub(crate) mod references;
pub mod review;
pub mod rewrite;
pub mod rules;
pub(crate) mod selection;
pub mod sentence;
pub mod settings;
pub mod stock_sizes;
pub(crate) mod subagent_model;
pub mod switches;
pub(crate) mod texts;
