//! Finds and reads the records that the plugin keeps of conversations.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::conversation_log;
use super::transcript::layout;
use crate::cache::chain::Chain;
use crate::cache::log::LogEntry;
use crate::support::error::{Failure, FailureKind, Result};
use crate::support::files;
use crate::support::format::Format;
use crate::support::paths::{ConfigDir, ConversationDir};

/// The places where each session's record may be.
#[derive(Default)]
pub struct RecordFiles(HashMap<String, Vec<PathBuf>>);

impl RecordFiles {
    /// Looks beside the transcripts, in the user's config folder, and in any other that one of them lies in.
    pub fn for_chains(chains: &[Chain]) -> Result<Self> {
        let user = ConfigDir::of_user()?;
        let mut found = Self::in_folder(&user);
        let mut folders = vec![user.path()];
        for chain in chains {
            let projects = chain.file.ancestors().find(|folder| folder.ends_with("projects"));
            match projects.and_then(Path::parent) {
                Some(folder) if folders.contains(&folder) => {}
                Some(folder) => {
                    folders.push(folder);
                    found.add_folder(&ConfigDir::at(folder));
                }
                None => found.add(&chain.session, ConversationDir::of(&chain.file).record()),
            }
        }
        Ok(found)
    }

    pub fn in_folder(config: &ConfigDir) -> Self {
        let mut found = Self::default();
        found.add_folder(config);
        found
    }

    fn add_folder(&mut self, config: &ConfigDir) {
        for folder in conversation_folders(config) {
            self.add(&layout::session_id(&folder), ConversationDir::of(&folder).record());
        }
        for record in files::entries(&config.earlier_records()) {
            self.add(&layout::session_id(&record), record);
        }
    }

    fn add(&mut self, session: &str, record: PathBuf) {
        self.0.entry(session.to_owned()).or_default().push(record);
    }

    /// The one that was saved last. `T` is the engine's record, or a part of it.
    pub fn read<T: DeserializeOwned>(&self, session: &str) -> Result<Option<T>> {
        let places = self.0.get(session).filter(|_| !session.is_empty()).into_iter().flatten();
        places.max_by_key(|path| files::modified(path)).map_or(Ok(None), |path| read(path))
    }

    /// From every place, since a transcript that is moved leaves the first part behind.
    pub fn log(&self, session: &str) -> Result<Vec<LogEntry>> {
        let mut entries = Vec::new();
        for record in self.0.get(session).filter(|_| !session.is_empty()).into_iter().flatten() {
            entries.extend(conversation_log::read(&record.with_file_name(ConversationDir::LOG))?);
        }
        Ok(entries)
    }
}

/// The own folder of each conversation that has one.
pub fn conversation_folders(config: &ConfigDir) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = config.project_folders().flat_map(|project| files::entries(&project));
    entries.filter(|path| path.extension().is_none())
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    // A folder that cannot be entered has no record to give.
    if !path.is_file() {
        return Ok(None);
    }
    let text = files::read_optional(path)?.unwrap_or_default();
    let record = Format::ConversationRecord.parse_json(&text).map_err(|failure| {
        // One from a newer release is not damaged.
        let is_newer = failure.kind == FailureKind::Version;
        let kind = if is_newer { FailureKind::Version } else { FailureKind::Record };
        failure.kind(kind).within(path.display()).or_hint("delete this file")
    })?;
    Ok(Some(record))
}

/// A warning for a report that goes on without the record.
pub fn skipped_record(failure: &Failure) -> String {
    format!("skipped a conversation's record: {failure}")
}
