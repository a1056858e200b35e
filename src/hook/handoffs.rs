//! Saves a copy of each handoff where only the user can read it, outside their repository.

use std::path::PathBuf;
use std::time::Duration;

use crate::error::Result;
use crate::files;
use crate::paths::ConfigDir;

const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

pub fn save(config: &ConfigDir, session: &str, copy: &str) -> Result<PathBuf> {
    let folder = config.handoffs();
    files::prune(&folder, KEPT_FOR);
    let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H%M%S%.3fZ");
    let path = folder.join(format!("{now}-{session}.md"));
    files::write_private(&path, copy.as_bytes())?;
    Ok(path)
}
