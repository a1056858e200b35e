//! Moves the records and handoffs of 0.1.0 and 0.2.0 into their conversations' own folders.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::sources::transcript::layout;
use crate::support::error::Result;
use crate::support::files;
use crate::support::paths::{ConfigDir, ConversationDir};

/// What those releases promised. A handoff is of use without its transcript, and so stays that long.
const ORPHANS_KEPT_FOR: Duration = Duration::from_hours(30 * 24);

#[derive(Debug, PartialEq)]
pub struct Move {
    from: PathBuf,
    /// `None` deletes the file.
    to: Option<PathBuf>,
}

/// Newer records come first, since a conversation can have several.
pub fn moves(config: &ConfigDir) -> Vec<Move> {
    let mut records: Vec<PathBuf> = files::entries(&config.earlier_records()).collect();
    let handoffs: Vec<PathBuf> = files::entries(&config.earlier_handoffs()).collect();
    if records.is_empty() && handoffs.is_empty() {
        return Vec::new();
    }
    let folders = folders_by_session(config);
    records.sort_by_cached_key(|record| std::cmp::Reverse(files::modified(record)));

    let mut moves = Vec::new();
    for from in records.into_iter().filter(|path| has_extension(path, "json")) {
        let to = folders.get(&layout::session_id(&from)).map(ConversationDir::record);
        // The transcripts may lie on a disk that is away.
        if to.is_some() || config.projects().read_dir().is_ok() || has_expired(&from) {
            moves.push(Move { from, to });
        }
    }
    for from in handoffs.into_iter().filter(|path| has_extension(path, "md")) {
        let name = from.file_name().unwrap_or_default();
        let folder = session_of_handoff(&from).and_then(|session| folders.get(session));
        let to = folder.map(|folder| folder.handoffs().join(name));
        if to.is_some() || has_expired(&from) {
            moves.push(Move { from, to });
        }
    }
    moves
}

/// A file that cannot be moved stays, and the others still move.
pub fn carry_out(config: &ConfigDir) -> Result<()> {
    let outcomes: Vec<Result<()>> = moves(config).iter().map(Move::apply).collect();
    for folder in [config.earlier_records(), config.earlier_handoffs()] {
        // A folder that still holds something refuses, as it should.
        let _ = fs_err::remove_dir(folder);
    }
    outcomes.into_iter().collect()
}

impl Move {
    /// It copies, because the transcripts may lie on another disk.
    fn apply(&self) -> Result<()> {
        if let Some(to) = self.to.as_ref().filter(|to| !to.exists()) {
            files::write_private(to, &fs_err::read(&self.from)?)?;
        }
        Ok(fs_err::remove_file(&self.from)?)
    }
}

fn folders_by_session(config: &ConfigDir) -> HashMap<String, ConversationDir> {
    let entries = config.project_folders().flat_map(|project| files::entries(&project));
    let transcripts = entries.filter(|path| layout::has_extension(path));
    transcripts.map(|path| (layout::session_id(&path), ConversationDir::of(&path))).collect()
}

/// The name is a time that ends in `Z`, a dash and the session's id.
fn session_of_handoff(path: &Path) -> Option<&str> {
    Some(path.file_stem()?.to_str()?.split_once("Z-")?.1)
}

fn has_expired(file: &Path) -> bool {
    let age = files::modified(file).and_then(|time| time.elapsed().ok());
    age.is_some_and(|age| age > ORPHANS_KEPT_FOR)
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension == wanted)
}
