//! The transcripts that may hold the originals of what some chosen ones have copied.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::time::SystemTime;

use rayon::prelude::*;

use crate::sources::transcript::{find, head, layout};
use crate::support::files;

/// Takes a sorted list, and returns only other files. An original was written to after the first row
/// that a fork has of it, which rules out most of a history.
pub fn of(chosen: &[PathBuf]) -> Vec<PathBuf> {
    let folders: BTreeSet<_> = chosen.iter().filter_map(|it| layout::projects_folder(it)).collect();
    let found = folders.into_iter().filter_map(|folder| find::walk(folder).ok());
    let mut others: Vec<PathBuf> = found.flat_map(|found| found.transcripts).collect();
    others.retain(|path| chosen.binary_search(path).is_err());
    if others.is_empty() {
        return others;
    }
    let began = |path: &PathBuf| {
        let time = head::time(path).and_then(|time| SystemTime::try_from(time).ok());
        time.filter(|time| files::modified(path) >= Some(*time))
    };
    let earliest = chosen.par_iter().map(began).min().flatten();
    let is_recent = |path: &&PathBuf| files::modified(path) >= earliest;
    let sessions: HashSet<_> =
        others.iter().filter(is_recent).map(|it| layout::session_id(it)).collect();
    others.retain(|path| sessions.contains(&layout::session_id(path)));
    others
}
