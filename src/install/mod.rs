//! Puts trimtab into a Claude Code configuration, and takes it out again.

mod apply;
pub mod binary_copy;
pub mod binary_path;
pub mod change;
mod config_edit;
mod config_plan;
pub mod deletion;
pub mod drift;
pub mod earlier_state;
pub mod journal;
pub mod json_edit;
pub mod lock;
pub mod marketplace;
mod ownership;
pub mod plan;
pub mod plugin;
mod plugin_plan;
mod project_plan;
mod rule_edit;
mod settings_plan;
mod settings_types;
pub mod wanted;
