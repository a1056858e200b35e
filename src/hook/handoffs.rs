//! Saved handoffs, kept where only the user can read them and outside their repository.

use std::path::PathBuf;
use std::time::Duration;

use crate::support::error::Result;
use crate::support::files;
use crate::support::paths::ConfigDir;

const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

/// Makes the file first, so that a handoff names its copy only if there can be one.
pub fn create_file(config: &ConfigDir, session: &str) -> Result<PathBuf> {
    let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H%M%S%.3fZ");
    let path = config.handoffs().join(format!("{now}-{session}.md"));
    files::write_private(&path, b"")?;
    Ok(path)
}

pub fn prune(config: &ConfigDir) {
    files::prune(&config.handoffs(), KEPT_FOR);
}
