//! Puts trimtab into a Claude Code configuration, and takes it out again.

pub mod change;
mod config_edit;
pub mod drift;
pub mod journal;
pub mod json_edit;
pub mod plan;
pub mod plugin;
pub mod switches;
