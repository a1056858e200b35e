//! Finds, fetches and launches Claude Code.

pub mod api;
pub(crate) mod checkout;
mod facts;
mod fetch;
mod home;
mod interrupt;
mod launch;
mod managed;
pub mod offline;
pub(crate) mod probe;
mod process;
pub(crate) mod repository;
mod route;
mod sandbox;
pub(crate) mod settings_files;
mod shim;
mod users_run;
mod versions;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use self::facts::{ChainKind, HostFacts};
pub use self::home::Home;
pub use self::interrupt::{interrupted, watch_for_interrupt};
pub use self::launch::Launch;
pub use self::process::Running;
pub use self::sandbox::Sandbox;
pub use self::versions::{
    FIRST_RECORDING, FIRST_WITH_LATE_HOOKS, FIRST_WITH_STEP_HOOKS, NEWEST, OLDEST, PINNED,
    UNREVIEWED, version_numbers,
};
use crate::request::origin::Mode;
use crate::support::error::{Failure, Result};

/// A Claude Code executable.
#[derive(Clone, Debug)]
pub struct Host(PathBuf);

impl Host {
    /// Takes a version, `latest`, a path, or the name of a program on the PATH.
    pub fn resolve(spec: &str) -> Result<Self> {
        if spec == "latest" {
            return fetch::version(&fetch::latest()?).map(Self);
        }
        let version = spec.strip_prefix('v').unwrap_or(spec);
        if version_numbers(version).is_some() {
            return fetch::version(version).map(Self);
        }
        let path = which::which(spec).map_err(|_| {
            Failure::new(format!("found no Claude Code executable at or named {spec:?}")).hint(
                format!(
                    "pass --host with a path, or with a version to fetch, such as --host {NEWEST}"
                ),
            )
        })?;
        let path = shim::target(&path).unwrap_or(path);
        Ok(Self(std::path::absolute(path)?))
    }

    /// `None` if it does not tell its version.
    pub fn version(&self) -> Option<String> {
        let home = Home::Clean(Sandbox::new().ok()?);
        let launch = Launch::new(self, &home, Mode::Print).args(["--version"]);
        // It sends nothing. If a wrapper did, no server has this port.
        let mut running = launch.start_offline("http://127.0.0.1:0").ok()?;
        running.wait_for_exit(Duration::from_secs(10)).ok()?;
        let output = running.output();
        output.split_whitespace().find(|word| version_numbers(word).is_some()).map(str::to_owned)
    }

    /// That of the `claude` on the PATH.
    pub fn installed_version() -> Option<String> {
        Self::resolve("claude").ok()?.version()
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}
