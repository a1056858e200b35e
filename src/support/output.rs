//! Guards each path that a user names for output, so that only a file of trimtab's own is replaced.

use std::io::ErrorKind;
use std::path::Path;

use super::error::{Failure, Result};
use super::files;

/// A kind of file that trimtab writes where the user says.
pub struct OutputKind {
    /// As in "is not a budget".
    pub name: &'static str,
    /// Judges a regular file by its contents.
    pub is_ours: fn(&Path) -> bool,
}

impl OutputKind {
    /// Call this before slow work, and again just before the write. A link counts as its target.
    pub fn require_replaceable(&self, path: &Path) -> Result<()> {
        if let Some(obstacle) = self.obstacle(path) {
            return Err(Failure::new(format!("{obstacle}, so it was left alone"))
                .within(path.display())
                .hint("name a new file to write, or delete this one first"));
        }
        files::require_writable(path)
    }

    fn obstacle(&self, path: &Path) -> Option<String> {
        if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Some("is a folder".into());
        }
        match std::fs::metadata(path) {
            Err(_) if path.is_symlink() => Some("is a link that leads nowhere".into()),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => Some(format!("cannot be examined ({error})")),
            // Even opening a pipe could wait for ever.
            Ok(metadata) if !metadata.is_file() => Some("is not a regular file".into()),
            Ok(_) if is_own_stream(path) => Some("is where this command prints".into()),
            Ok(_) if (self.is_ours)(path) => None,
            Ok(_) => Some(format!("is not {}", self.name)),
        }
    }
}

/// A redirected `/dev/stdout` looks like any empty file.
fn is_own_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr"].iter().any(|stream| files::is_same(path, Path::new(stream)))
}
