//! The code behind the `trimtab` binary, its tests and its benchmarks. This is no public API.
//! `CONTRIBUTING.md` maps the modules.

pub mod analysis;
#[deny(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod cache;
pub mod cli;
#[deny(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod engine;
pub mod hook;
pub mod host;
pub mod install;
#[deny(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod policy;
pub mod report;
#[deny(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod request;
pub mod sources;
pub mod support;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
