//! Bounded reads and atomic writes.

use std::io::{ErrorKind, Read, Write};
use std::path::Path;
use std::time::Duration;

use crate::error::{Failure, Result};

pub const MIB: u64 = 1 << 20;

/// The most that a settings, config or budget file may hold.
const SMALL_FILE_LIMIT: u64 = 16 * MIB;

/// Reads to the end, and refuses as soon as the input passes `limit` bytes.
pub fn read_bounded(source: impl Read, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(Failure::new(format!("larger than the limit of {} MiB", limit / MIB))
            .hint("check that this is the file you meant"));
    }
    Ok(bytes)
}

/// A small text file exactly as stored, or `None` when there is no such file.
pub fn read_optional(path: &Path) -> Result<Option<String>> {
    let file = match fs_err::File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        file => file?,
    };
    let bytes = read_bounded(file, SMALL_FILE_LIMIT).map_err(|e| e.within(path.display()))?;
    let text = String::from_utf8(bytes)
        .map_err(|e| Failure::from(e).within(path.display()).hint("save the file as UTF-8"))?;
    Ok(Some(text))
}

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// A temporary file beside `path` that holds `bytes`. Only the user can read it (mode 0600).
pub fn stage(path: &Path, bytes: &[u8]) -> Result<tempfile::NamedTempFile> {
    let folder = path.parent().filter(|p| !p.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs_err::create_dir_all(folder)?;
    let mut staged = tempfile::Builder::new().prefix(STAGED_PREFIX).tempfile_in(folder)?;
    staged.write_all(bytes)?;
    Ok(staged)
}

pub const STAGED_PREFIX: &str = ".trimtab-staged-";

/// Replaces `path` in one step with a file that only the user can read.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    stage(path, bytes)?.persist(path).map_err(|e| Failure::from(e).within(path.display()))?;
    Ok(())
}

/// Deletes the files in `folder` that have not changed for `age`. Tidying is never worth an error.
pub fn prune(folder: &Path, age: Duration) {
    for entry in fs_err::read_dir(folder).into_iter().flatten().flatten() {
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age)) {
            let _ = fs_err::remove_file(entry.path());
        }
    }
}
