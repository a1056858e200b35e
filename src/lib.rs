//! The code behind the `trimtab` binary, its tests and its benchmarks. This is no public API.
//! `docs/architecture.md` maps the modules.

pub mod advise;
pub mod cache;
pub mod capture;
pub mod cli;
pub mod config;
pub mod doctor;
pub mod engine;
pub mod error;
pub mod files;
pub mod format;
pub mod history;
pub mod hook;
pub mod host;
pub mod install;
pub mod lab;
pub mod output;
pub mod paths;
pub mod report;
pub mod request;
pub mod specimen;
pub mod survey;
pub mod transcript;
pub mod trim;
pub mod usage;
pub mod wire;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
