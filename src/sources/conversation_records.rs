//! Finds and reads the records that the plugin keeps of conversations.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::de::DeserializeOwned;

use crate::cache::chain::Chain;
use crate::support::error::{Failure, FailureKind, Result};
use crate::support::files;
use crate::support::format::Format;
use crate::support::paths::ConfigDir;

/// The file that was saved last for each session.
#[derive(Default)]
pub struct RecordFiles(HashMap<String, (Option<SystemTime>, PathBuf)>);

impl RecordFiles {
    /// Looks in the user's config folder, and in any other that one of the transcripts lies in.
    pub fn for_chains(chains: &[Chain]) -> Result<Self> {
        let user = ConfigDir::of_user()?;
        let mut folders = vec![user.path()];
        for chain in chains {
            let projects = chain.file.ancestors().find(|folder| folder.ends_with("projects"));
            if let Some(folder) = projects.and_then(Path::parent)
                && !folders.contains(&folder)
            {
                folders.push(folder);
            }
        }
        let mut found = Self::default();
        for folder in folders {
            found.add(&ConfigDir::at(folder));
        }
        Ok(found)
    }

    pub fn in_folder(config: &ConfigDir) -> Self {
        let mut found = Self::default();
        found.add(config);
        found
    }

    fn add(&mut self, config: &ConfigDir) {
        for entry in fs_err::read_dir(config.conversations()).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let Some((session, _)) = name.to_str().and_then(|name| name.split_once('.')) else {
                continue;
            };
            let file = (entry.metadata().and_then(|data| data.modified()).ok(), entry.path());
            if !session.is_empty() && self.0.get(session).is_none_or(|newest| *newest < file) {
                self.0.insert(session.to_owned(), file);
            }
        }
    }

    /// `T` is the engine's record, or a part of it.
    pub fn read<T: DeserializeOwned>(&self, session: &str) -> Result<Option<T>> {
        self.0.get(session).map_or(Ok(None), |(_, path)| read(path))
    }
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    // A folder that cannot be entered has no record to give.
    if !path.is_file() {
        return Ok(None);
    }
    let text = files::read_optional(path)?.unwrap_or_default();
    let record = Format::ConversationRecord.parse_json(&text).map_err(|failure| {
        failure.kind(FailureKind::Record).within(path.display()).or_hint("delete this file")
    })?;
    Ok(Some(record))
}

/// A warning for a report that goes on without the record.
pub fn skipped_record(failure: &Failure) -> String {
    format!("skipped a conversation's record: {failure}")
}
