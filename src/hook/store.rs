//! Keeps each conversation's state on disk, so that a reload or a resume goes on as it began.

use std::path::PathBuf;
use std::time::Duration;

use super::call::Session;
use crate::engine::record::Record;
use crate::sources::conversation_records::read;
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::format::Format;
use crate::support::paths::ConfigDir;

/// Three times as long as the host keeps a transcript by default.
const KEPT_FOR: Duration = Duration::from_hours(90 * 24);

pub struct Store<'a> {
    folder: PathBuf,
    session: &'a Session,
}

impl<'a> Store<'a> {
    pub fn new(config: &ConfigDir, session: &'a Session) -> Result<Self> {
        if !session.id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
            return Err(Failure::new(format!("{:?} is no session id", session.id)));
        }
        Ok(Self { folder: config.conversations(), session })
    }

    pub fn load(&self) -> Result<Option<Record>> {
        match read(&self.own_file())? {
            None if self.session.has_history => {
                self.relative().map_or(Ok(None), |path| read(&path))
            }
            own => Ok(own),
        }
    }

    pub fn save(&self, record: &Record) -> Result<()> {
        files::write_private(
            &self.own_file(),
            Format::ConversationRecord.to_json(record)?.as_bytes(),
        )
    }

    pub fn prune(&self) {
        files::prune(&self.folder, KEPT_FOR);
    }

    fn own_file(&self) -> PathBuf {
        self.folder.join(format!("{}.{:.0}.json", self.session.id, self.session.started_at))
    }

    /// The newest record with this session's id or, for a fork, with its start time.
    fn relative(&self) -> Option<PathBuf> {
        let id = format!("{}.", self.session.id);
        let start = format!(".{:.0}.json", self.session.started_at);
        let entries = fs_err::read_dir(&self.folder).ok()?.flatten().filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let has_id = name.starts_with(&id);
            let modified = || entry.metadata().and_then(|metadata| metadata.modified()).ok();
            (has_id || name.ends_with(&start)).then(|| (has_id, modified(), entry.path()))
        });
        entries.max().map(|(_, _, path)| path)
    }
}

/// Tries what saving a record does, for `doctor`.
pub fn require_writable(config: &ConfigDir) -> Result<()> {
    for folder in [config.conversations(), config.handoffs()] {
        let nearest = folder.ancestors().find(|path| path.symlink_metadata().is_ok());
        let nearest = nearest.unwrap_or(&folder);
        if !nearest.is_dir() {
            return Err(Failure::new(format!("{} is not a folder", nearest.display())));
        }
        tempfile::tempfile_in(nearest)
            .map_err(|error| Failure::from(error).within(nearest.display()))?;
    }
    Ok(())
}
