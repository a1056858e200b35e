//! The user's past requests as cache chains, from transcripts or capture folders.

mod captures;
mod copies;
mod host_counts;
mod labels;
mod pings;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rayon::prelude::*;

use super::conversation_records::RecordFiles;
use super::transcript::find::{self, Found};
use super::transcript::{self, head, scan, selection};
use crate::cache::chain::Chain;
use crate::support::error::{Failure, FailureKind, Result};
use crate::support::numbers::plural;
use crate::support::paths::ConfigDir;
use crate::support::terminal::Progress;

#[derive(Default)]
pub struct Filter {
    /// A project's folder, or a part of its name.
    pub project: Option<String>,
    /// A session id, or its start.
    pub session: Option<String>,
    pub since: Option<Timestamp>,
    /// The first moment that is left out.
    pub until: Option<Timestamp>,
}

#[derive(Default)]
pub struct History {
    pub chains: Vec<Chain>,
    pub skipped_lines: usize,
    pub warnings: Vec<String>,
}

impl Filter {
    fn admits_time(&self, time: Option<Timestamp>) -> bool {
        let is_late_enough = self.since.is_none_or(|since| time.is_some_and(|time| time >= since));
        let is_early_enough = self.until.is_none_or(|until| time.is_some_and(|time| time < until));
        is_late_enough && is_early_enough
    }

    fn admits_session(&self, session: &str) -> bool {
        self.session.as_ref().is_none_or(|id| session.starts_with(&id.trim().to_lowercase()))
    }
}

impl History {
    /// With no paths, all of the user's transcripts.
    pub fn load(paths: &[PathBuf], filter: &Filter, with_diffs: bool) -> Result<Self> {
        let mut history = Self::default();
        let mut transcripts = Vec::new();
        let mut reused_ids = HashSet::new();
        for path in resolve_all(paths)? {
            if !is_capture_folder(&path)? {
                let found = transcripts_at(path)?;
                transcripts.extend(found.transcripts);
                history.warnings.extend(found.warnings);
            } else if filter.project.is_some() {
                let message =
                    format!("the captures in {} do not record their project", path.display());
                return Err(Failure::new(message).hint("leave out --project"));
            } else {
                reused_ids.extend(captures::load(&path, with_diffs, &mut history)?);
            }
        }
        history.chains.retain(|chain| filter.admits_session(&chain.session));

        transcripts.sort();
        transcripts.dedup();
        if let Some(project) = &filter.project {
            transcripts = history.select_project(&transcripts, project)?;
        }
        if filter.session.is_some() {
            transcripts.retain(|path| filter.admits_session(&head::session_id(path)));
        }
        reused_ids.extend(history.scan(&transcripts, with_diffs));

        // A conversation pays for a reply that one of its subagents also holds.
        history.chains.sort_by_cached_key(|chain| chain.is_subagent);
        let sharing = copies::count_once(&mut history.chains, &reused_ids);
        let records = RecordFiles::for_chains(&history.chains)?;
        history.warnings.extend(pings::apply(&mut history.chains, &records));
        host_counts::apply(&mut history.chains, &sharing);
        labels::apply(&mut history.chains);
        history.count_only_within(filter);
        history.chains.retain(|chain| chain.billed().next().is_some());
        Ok(history)
    }

    fn select_project(&mut self, transcripts: &[PathBuf], project: &str) -> Result<Vec<PathBuf>> {
        let selection = selection::matching(transcripts, project)?;
        if let Some(folder) = selection.enclosing_folder {
            let folder = folder.display();
            self.warnings
                .push(format!("no conversation began in {project}, so these are from {folder}"));
        }
        Ok(selection.transcripts)
    }

    /// Adds the chains, with each original before its forks. Returns the message ids that are reused.
    fn scan(&mut self, transcripts: &[PathBuf], with_diffs: bool) -> HashSet<u64> {
        let progress = Progress::counter("Reading transcripts", transcripts.len());
        let scan_one = |path: &PathBuf| {
            let result = scan::file(path, with_diffs);
            progress.advance();
            result
        };
        let results: Vec<_> = transcripts.par_iter().with_max_len(1).map(scan_one).collect();

        let mut files = Vec::with_capacity(results.len());
        let mut damaged = Vec::new();
        for (path, result) in transcripts.iter().zip(results) {
            match result {
                Ok(scanned) => {
                    self.skipped_lines += scanned.skipped_lines;
                    if scanned.skipped_lines > 0 {
                        damaged.push(path);
                    }
                    files.push(scanned);
                }
                Err(failure) => self.warnings.push(format!("skipped a file: {failure}")),
            }
        }
        self.warn_of_damage(&damaged);

        files.sort_by_key(|scanned| scanned.descent);
        self.chains.reserve_exact(files.iter().map(|scanned| scanned.chains.len()).sum());
        let mut reused_ids = HashSet::new();
        for scanned in files {
            self.chains.extend(scanned.chains);
            reused_ids.extend(scanned.reused_ids);
        }
        reused_ids
    }

    fn warn_of_damage(&mut self, files: &[&PathBuf]) {
        let place = match files {
            [] => return,
            [only] => only.display().to_string(),
            [first, ..] => format!("{}, such as {}", plural(files.len(), "file"), first.display()),
        };
        let lines = plural(self.skipped_lines, "damaged line");
        self.warnings
            .push(format!("skipped {lines} in {place}; any whole record there still counts"));
    }

    fn count_only_within(&mut self, filter: &Filter) {
        let mut cut_sessions = HashSet::new();
        for chain in &mut self.chains {
            let mut is_cut = false;
            for request in chain.all_mut() {
                if !filter.admits_time(request.start) {
                    request.is_uncounted = true;
                    is_cut = true;
                }
            }
            if is_cut {
                cut_sessions.insert(chain.session.clone());
            }
        }
        for chain in self.chains.iter_mut().filter(|chain| cut_sessions.contains(&chain.session)) {
            chain.host_cost_usd = None;
        }
    }
}

fn resolve_all(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let projects = ConfigDir::of_user()?.projects();
    if paths.is_empty() && projects.is_dir() {
        return Ok(vec![projects]);
    }
    paths.iter().map(|path| find::resolve(Some(path))).collect()
}

fn is_capture_folder(path: &Path) -> Result<bool> {
    Ok(path.is_dir() && !super::captures::list(path)?.is_empty())
}

/// The transcripts in a folder, or one transcript with those of its subagents.
fn transcripts_at(path: PathBuf) -> Result<Found> {
    if path.is_dir() {
        return find::walk(&path);
    }
    if !transcript::is_transcript(&path)? {
        return Err(Failure::new(format!("{} is not a transcript", path.display()))
            .kind(FailureKind::Malformed)
            .hint("name a .jsonl file, or a folder of transcripts or captures"));
    }
    Ok(find::with_subagents(path))
}
