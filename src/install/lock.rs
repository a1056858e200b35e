//! Lets one command at a time change files for a config folder.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::support::error::{Failure, Result};
use crate::support::paths::ConfigDir;

/// Nobody holds the lock while asking, so only a stuck process takes this long.
const PATIENCE: Duration = Duration::from_secs(20);
const RETRY_AFTER: Duration = Duration::from_millis(20);

/// Held until it is dropped or the process ends.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Writes nothing in the config folder. `None` if there is no such folder.
    pub fn acquire(folder: &ConfigDir) -> Result<Option<Self>> {
        Self::acquire_within(folder, PATIENCE)
    }

    fn acquire_within(folder: &ConfigDir, patience: Duration) -> Result<Option<Self>> {
        let cannot_lock = |error: io::Error| {
            Failure::new(format!("cannot be locked: {error}"))
                .within(folder.path().display())
                .hint("check that it is a folder of yours, on a file system that has locks")
        };
        let file = match open(folder.path()) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            file => file.map_err(cannot_lock)?,
        };
        let start = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self { _file: file })),
                Err(TryLockError::Error(error)) => return Err(cannot_lock(error)),
                Err(TryLockError::WouldBlock) if start.elapsed() < patience => {
                    std::thread::sleep(RETRY_AFTER);
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(Failure::new("another trimtab command is changing files here")
                        .within(folder.path().display())
                        .hint("nothing was written; run the command again when it has ended"));
                }
            }
        }
    }
}

/// The folder is its own lock. A lock file would have to be deleted by `uninstall`, and a process
/// waiting on the deleted file would then run beside one that had made a new one.
#[cfg(unix)]
fn open(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// Windows cannot lock a folder, so an empty temporary file stands for it and is never deleted.
#[cfg(not(unix))]
fn open(folder: &Path) -> io::Result<File> {
    use sha2::{Digest, Sha256};
    let name = hex::encode(Sha256::digest(folder.canonicalize()?.as_os_str().as_encoded_bytes()));
    let path = std::env::temp_dir().join(format!("trimtab-{name}.lock"));
    File::options().write(true).create(true).truncate(false).open(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_holder_gives_up_until_the_first_lets_go() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = ConfigDir::at(scratch.path());
        let first = Lock::acquire(&folder).unwrap();
        let refusal = Lock::acquire_within(&folder, Duration::ZERO).err().unwrap();
        assert!(refusal.message.contains("another trimtab command"));
        drop(first);
        assert!(Lock::acquire(&folder).unwrap().is_some());
    }
}
