//! Keeps a conversation's record, log, handoffs and references beside its transcript. Unless Claude Code
//! writes to that, nothing of the conversation is written.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use crate::cache::log::LogEntry;
use crate::engine::record::Record;
use crate::policy::postponed::Waiting;
use crate::sources::conversation_log;
use crate::sources::conversation_records::read;
use crate::sources::transcript::layout;
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::format::Format;
use crate::support::paths::{ConfigDir, ConversationDir};

pub struct Store<'a> {
    config: &'a ConfigDir,
    session: &'a str,
    /// The transcript's size when this run took the conversation up.
    pub earlier_bytes: u64,
}

impl<'a> Store<'a> {
    pub fn new(config: &'a ConfigDir, session: &'a str) -> Result<Self> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if session.is_empty() || !session.bytes().all(is_allowed) {
            return Err(Failure::new(format!("{session:?} is no session id")));
        }
        Ok(Self { config, session, earlier_bytes: 0 })
    }

    /// Claude Code names a path even where it keeps no transcript, so only the file itself can tell.
    pub fn transcript(&self) -> Option<PathBuf> {
        self.newest(|conversation| conversation.with_extension("jsonl"))
    }

    /// Looks in every project, since a transcript can be moved without its folder.
    pub fn load(&self) -> Result<Option<Record>> {
        let file = self.newest(|conversation| ConversationDir::of(&conversation).record());
        file.map_or(Ok(None), |file| read(&file))
    }

    /// For a fork of a conversation of 0.2.0. That release postponed the same texts throughout a project.
    pub fn waiting_in_project(&self, root: &Path) -> Option<Waiting> {
        let conversations = files::entries(&self.project_folder(root));
        let mut records: Vec<_> =
            conversations.map(|it| ConversationDir::of(&it).record()).collect();
        records.sort_by_cached_key(|record| Reverse(files::modified(record)));
        let mut readable = records.iter().filter_map(|file| read::<Record>(file).ok()?);
        readable.find(|record| !record.waiting.is_empty()).map(|record| record.waiting)
    }

    /// Says whether there was a transcript to save it beside.
    pub fn save(&self, record: &Record) -> Result<bool> {
        let Some(folder) = self.folder() else { return Ok(false) };
        let json = Format::ConversationRecord.to_json(record)?;
        files::write_private(&folder.record(), json.as_bytes())?;
        Ok(true)
    }

    /// Empty if it cannot be read, which is no reason to send requests as stock.
    pub fn log(&self) -> Vec<LogEntry> {
        let file = self.newest(|conversation| ConversationDir::of(&conversation).log());
        file.and_then(|file| conversation_log::read(&file).ok()).unwrap_or_default()
    }

    /// Says whether there was a transcript to log them beside.
    pub fn append_to_log(&self, entries: &[LogEntry]) -> Result<bool> {
        let Some(folder) = self.folder() else { return Ok(false) };
        let lines = entries.iter().map(|entry| Format::ConversationLog.to_json_line(entry));
        files::append_private(&folder.log(), lines.collect::<Result<String>>()?.as_bytes())?;
        Ok(true)
    }

    /// Makes the file first, so that a handoff names its copy only if there can be one.
    pub fn create_handoff(&self) -> Result<Option<PathBuf>> {
        let Some(folder) = self.folder() else { return Ok(None) };
        let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H%M%S%.3fZ");
        let path = folder.handoffs().join(format!("{now}.md"));
        files::write_private(&path, b"")?;
        Ok(Some(path))
    }

    /// A command that is typed first comes before any transcript, so the place may be one that is yet to be.
    pub fn references(&self, root: &Path) -> PathBuf {
        let expected = || self.project_folder(root).join(self.session);
        ConversationDir::of(&self.transcript().unwrap_or_else(expected)).references()
    }

    /// With the folders that were made for them, if those hold nothing else.
    pub fn delete_references_without_transcript(&self, root: &Path) {
        let references = self.references(root);
        if self.transcript().is_none() && fs_err::remove_dir_all(&references).is_ok() {
            for folder in references.ancestors().skip(1).take(3) {
                let _ = fs_err::remove_dir(folder);
            }
        }
    }

    fn project_folder(&self, root: &Path) -> PathBuf {
        let slug = layout::chosen_slug().unwrap_or_else(|| layout::slug(root));
        let existing = self.config.project_folders().find(|it| layout::has_slug(it, &slug));
        existing.unwrap_or_else(|| self.config.projects().join(slug))
    }

    pub fn transcript_bytes(&self) -> u64 {
        self.transcript().map_or(0, |path| size_of(&path))
    }

    /// `None` until the transcript has grown: a run that keeps none can still resume an earlier one.
    pub fn folder(&self) -> Option<ConversationDir> {
        let kept = self.transcript().filter(|path| size_of(path) != self.earlier_bytes);
        kept.map(|transcript| ConversationDir::of(&transcript))
    }

    /// `file` gets the path that the conversation's folder would have in one project.
    fn newest(&self, file: impl Fn(PathBuf) -> PathBuf) -> Option<PathBuf> {
        let places = self.config.project_folders().map(|project| file(project.join(self.session)));
        let found = places.filter_map(|path| Some((files::modified(&path)?, path)));
        found.max().map(|(_, path)| path)
    }
}

fn size_of(file: &Path) -> u64 {
    file.metadata().map_or(0, |metadata| metadata.len())
}

/// Tries what saving a record or a notice does, for `doctor`.
pub fn require_writable(config: &ConfigDir) -> Result<()> {
    for folder in [config.projects(), config.state()] {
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
