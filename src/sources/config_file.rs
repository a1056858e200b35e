//! Reads `trimtab.toml` from Claude Code's config folder.

use crate::policy::config::Config;
use crate::support::error::{FailureKind, Result};
use crate::support::files;
use crate::support::paths::ConfigDir;

pub fn load(folder: &ConfigDir) -> Result<Config> {
    let path = folder.config();
    let text = files::read_optional(&path).map_err(|failure| failure.kind(FailureKind::Config))?;
    Config::parse(&text.unwrap_or_default())
        .map_err(|failure| failure.kind(FailureKind::Config).within(path.display()))
}
