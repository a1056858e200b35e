//! Keeps each conversation's state on disk, so that a reload or a resume goes on as it began.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Session;
use crate::error::{Failure, Result};
use crate::files;
use crate::format::Format;
use crate::paths::ConfigDir;
use crate::trim::conversation::Conversation;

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

    pub fn load(&self) -> Result<Option<Conversation>> {
        match read(&self.own_file())? {
            None if self.session.has_history => {
                self.relative().map_or(Ok(None), |path| read(&path))
            }
            own => Ok(own),
        }
    }

    pub fn save(&self, conversation: &Conversation) -> Result<()> {
        files::write_private(
            &self.own_file(),
            Format::ConversationRecord.to_json(conversation)?.as_bytes(),
        )
    }

    /// Ids are random, so one conversation in sixteen pays for the scan.
    pub fn prune(&self) {
        if self.session.id.starts_with('0') {
            files::prune(&self.folder, KEPT_FOR);
        }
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

fn read(path: &Path) -> Result<Option<Conversation>> {
    let conversation =
        files::read_optional(path)?.map(|text| Format::ConversationRecord.parse_json(&text));
    conversation
        .transpose()
        .map_err(|failure| failure.within(path.display()).hint("delete this file"))
}
