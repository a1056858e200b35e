//! Bounded reads and atomic writes.

use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::error::{Failure, Result};
use super::numbers::MIB;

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
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        file => file?,
    };
    let bytes = read_bounded(file, SMALL_FILE_LIMIT).map_err(|e| e.within(path.display()))?;
    let text = String::from_utf8(bytes)
        .map_err(|e| Failure::from(e).within(path.display()).hint("save the file as UTF-8"))?;
    Ok(Some(text))
}

/// A small file as Claude Code would read it. `None` if it cannot be read.
pub fn read_lossy(path: &Path) -> Option<String> {
    let bytes = read_bounded(std::fs::File::open(path).ok()?, SMALL_FILE_LIMIT).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The file that a chain of links ends at, whether or not it exists.
pub fn follow_links(path: &Path) -> PathBuf {
    link_chain(path).last().unwrap_or_default()
}

/// `path`, then what it links to, and so on. It ends even if the links form a loop.
pub fn link_chain(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let next = |path: &PathBuf| Some(path.parent()?.join(std::fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(40)
}

/// Where a path leads, even if its last parts are yet to be made.
pub fn real_place(path: &Path) -> PathBuf {
    match (real_path(path), path.parent().zip(path.file_name())) {
        (None, Some((folder, name))) => real_place(folder).join(name),
        (real, _) => real.unwrap_or_else(|| path.to_owned()),
    }
}

/// Claude Code's paths have no `\\?\`, which Windows puts before a canonical one.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    dunce::canonicalize(path).ok()
}

/// Whether both paths lead to the same existing file.
pub fn is_same(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

/// Refuses a file that is marked read-only, or whose folder cannot be written. A rename would
/// replace such a file without complaint, and root could write either.
pub fn require_writable(path: &Path) -> Result<()> {
    let target = follow_links(path);
    if target.exists() && is_protected(&target) {
        return Err(Failure::new("is read-only, so nothing was written")
            .within(path.display())
            .hint(format!("make {} writable, and run the command again", target.display())));
    }
    require_writable_folder(folder_of(&target))
}

/// For a folder that does not exist yet, this judges the one in which it would be made.
pub fn require_writable_folder(folder: &Path) -> Result<()> {
    let existing = folder.ancestors().find(|path| path.symlink_metadata().is_ok());
    let existing = existing.unwrap_or(Path::new("."));
    // Windows sets the read-only mark on folders to mean something else.
    let (problem, hint) = if !existing.is_dir() {
        ("is not a folder", "move it away, and run the command again")
    } else if cfg!(unix) && is_protected(existing) {
        ("is a read-only folder", "make it writable, and run the command again")
    } else {
        return Ok(());
    };
    Err(Failure::new(format!("{problem}, so nothing was written"))
        .within(existing.display())
        .hint(hint))
}

fn is_protected(path: &Path) -> bool {
    #[cfg(unix)]
    if rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_err() {
        return true;
    }
    path.metadata().is_ok_and(|metadata| metadata.permissions().readonly())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A temporary file beside `path` that holds `bytes`. Only the user can read it (mode 0600).
/// It is locked while it is open, which tells it from one that a killed process left.
pub fn stage(path: &Path, bytes: &[u8]) -> Result<tempfile::NamedTempFile> {
    let folder = folder_of(path);
    fs_err::create_dir_all(folder)?;
    loop {
        let mut staged = tempfile::Builder::new().prefix(STAGED_PREFIX).tempfile_in(folder)?;
        // Where there are no locks, `lock_abandoned` fails too, so the file is safe.
        let _ = staged.as_file().lock();
        // In the moment before the lock, another process may have swept it away.
        if staged.path().exists() {
            staged.write_all(bytes)?;
            return Ok(staged);
        }
    }
}

const STAGED_PREFIX: &str = ".trimtab-staged-";

pub fn is_staged(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(STAGED_PREFIX))
}

/// Locks a staged file whose process has ended. `None` for any other file.
pub fn lock_abandoned(path: &Path) -> Option<std::fs::File> {
    if !is_staged(path) || !path.symlink_metadata().ok()?.is_file() {
        return None;
    }
    std::fs::File::open(path).ok().filter(|file| file.try_lock().is_ok())
}

/// Replaces `path` in one step with a file that only the user can read.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    stage(path, bytes)?.persist(path).map_err(|e| Failure::from(e).within(path.display()))?;
    Ok(())
}

/// Adds to a file that only the user can read. Several processes may do so at once.
pub fn append_private(path: &Path, bytes: &[u8]) -> Result<()> {
    fs_err::create_dir_all(folder_of(path))?;
    let mut options = fs_err::OpenOptions::new();
    #[cfg(unix)]
    fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    Ok(options.create(true).append(true).open(path)?.write_all(bytes)?)
}

/// What a folder holds, or nothing if it cannot be read.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn is_modified_since(path: &Path, since: jiff::Timestamp) -> bool {
    modified(path).and_then(|time| jiff::Timestamp::try_from(time).ok()) >= Some(since)
}

/// `None` if there is no such file.
pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}
