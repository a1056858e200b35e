//! Errors, files, paths, numbers and the terminal: what any program needs.

pub mod error;
pub mod files;
pub(crate) mod format;
pub mod numbers;
pub(crate) mod output;
pub mod paths;
pub mod terminal;
pub(crate) mod text;
pub(crate) mod toml_source;
