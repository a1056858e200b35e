//! Reads what the user has: transcripts, captures and their config.

mod arrivals;
pub mod captures;
pub mod config_file;
pub mod conversation_records;
pub mod history;
mod ids;
pub mod instruction_files;
pub mod loaded;
mod open;
mod project;
pub mod project_rules;
pub mod shared_parts;
pub mod standing_orders;
pub mod transcript;
