//! Errors, files, paths, numbers and the terminal: what any program needs.

pub mod error;
pub mod files;
pub mod format;
pub mod numbers;
pub mod output;
pub mod paths;
pub mod terminal;
pub mod text;
pub mod toml_source;
