//! Reads what the user has: transcripts, captures and their config.

pub(crate) mod agent_files;
mod arrivals;
pub(crate) mod captures;
pub(crate) mod config_file;
pub(crate) mod conversation_log;
pub mod conversation_records;
pub mod history;
mod ids;
pub mod instruction_files;
pub(crate) mod loaded;
mod open;
mod project;
pub(crate) mod project_rules;
pub(crate) mod shared_parts;
pub(crate) mod standing_orders;
pub mod transcript;
