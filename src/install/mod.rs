//! Puts trimtab into a Claude Code configuration, and takes it out again.

mod apply;
pub(crate) mod binary_copy;
pub(crate) mod binary_path;
pub(crate) mod change;
pub mod choice;
mod config_edit;
mod config_plan;
pub(crate) mod deletion;
pub(crate) mod drift;
pub(crate) mod earlier_state;
pub(crate) mod journal;
pub(crate) mod json_edit;
pub(crate) mod lock;
pub(crate) mod marketplace;
pub(crate) mod moves;
mod ownership;
pub mod plan;
pub mod plugin;
mod plugin_plan;
mod project_plan;
mod rule_edit;
mod settings_plan;
mod settings_types;
pub(crate) mod wanted;
