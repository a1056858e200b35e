//! The code behind the `trimtab` binary, its tests and its benchmarks. This is no public API.
//! `CONTRIBUTING.md` maps the modules.

pub mod analysis;
#[forbid(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod cache;
pub mod cli;
#[forbid(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod engine;
pub mod hook;
pub mod host;
pub mod install;
#[forbid(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod policy;
pub mod report;
#[forbid(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod request;
pub mod sources;
pub mod support;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
