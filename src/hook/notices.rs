//! What the plugin could not tell the user. Print mode shows no line of a plugin, so the bridge
//! leaves it in a file for the next trimtab command.

use serde::Deserialize;

use crate::support::files;
use crate::support::format::Format;
use crate::support::paths::ConfigDir;

#[derive(Deserialize)]
struct Stored {
    notices: Vec<String>,
}

/// A damaged file is not worth failing a command for.
pub fn read(config: &ConfigDir) -> Vec<String> {
    let Ok(Some(text)) = files::read_optional(&config.notices()) else { return Vec::new() };
    Format::Notices.parse_json(&text).map(|stored: Stored| stored.notices).unwrap_or_default()
}

pub fn clear(config: &ConfigDir) {
    if !read(config).is_empty() {
        let _ = fs_err::remove_file(config.notices());
    }
}
