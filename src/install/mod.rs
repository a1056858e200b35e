//! Puts trimtab into a Claude Code configuration.

pub mod plugin;
