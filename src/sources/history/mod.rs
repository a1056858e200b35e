//! The user's past requests as cache chains, from transcripts or capture folders.

pub(crate) mod capture_timeline;
mod captures;
mod copies;
mod host_counts;
mod labels;
mod pings;
mod relatives;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rayon::prelude::*;

use super::conversation_records::RecordFiles;
use super::shared_parts::SharedParts;
use super::transcript::find::{self, FoundTranscripts};
use super::transcript::scan::Scanned;
use super::transcript::{self, head, layout, scan, selection};
use crate::cache::chain::Chain;
use crate::support::error::{Failure, FailureKind, Result};
use crate::support::files;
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
    /// A conversation none of whose files has changed since is not even read.
    pub active_since: Option<Timestamp>,
}

/// What is kept beyond each request's usage and each span's size. Both take time and memory.
#[derive(Clone, Copy, Default)]
pub struct Detail {
    /// The texts before and after each miss.
    pub has_diffs: bool,
    /// What each span is called and made of, and what was used.
    pub has_things: bool,
}

impl Detail {
    pub const THINGS: Self = Self { has_diffs: false, has_things: true };
}

#[derive(Default)]
pub struct History {
    pub chains: Vec<Chain>,
    /// Those that have no request in the period. They still show what is in use.
    pub chains_outside_period: Vec<Chain>,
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
    pub fn load(paths: &[PathBuf], filter: &Filter, detail: Detail) -> Result<Self> {
        let mut history = Self::default();
        let mut transcripts = Vec::new();
        let mut reused_ids = HashSet::new();
        let shared = detail.has_things.then(SharedParts::default);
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
                reused_ids.extend(captures::load(&path, detail.has_diffs, &mut history)?);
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
        if let Some(since) = filter.active_since {
            let changed = transcripts.iter().filter(|path| files::is_modified_since(path, since));
            let active: HashSet<String> = changed.map(|path| layout::session_id(path)).collect();
            transcripts.retain(|path| active.contains(&layout::session_id(path)));
        }
        let has_all = paths.is_empty() && filter.project.is_none() && filter.session.is_none();
        let relatives = if has_all { Vec::new() } else { relatives::of(&transcripts) };
        let mut files = history.scan(&transcripts, detail.has_diffs, shared.as_ref());
        files.extend(Self::default().scan(&relatives, false, None));
        // Each original comes before its forks.
        files.sort_by_cached_key(|it| (it.descent, it.chains.first().map(|it| it.file.clone())));
        history.chains.reserve_exact(files.iter().map(|scanned| scanned.chains.len()).sum());
        for scanned in files {
            history.chains.extend(scanned.chains);
            reused_ids.extend(scanned.reused_ids);
        }
        history.settle_accounts(&reused_ids)?;
        let relatives: HashSet<&Path> = relatives.iter().map(PathBuf::as_path).collect();
        history.chains.retain(|chain| !relatives.contains(chain.file.as_path()));
        history.count_only_within(filter);
        Ok(history)
    }

    /// Counts each reply once, and adds what no reply shows.
    fn settle_accounts(&mut self, reused_ids: &HashSet<u64>) -> Result<()> {
        // A conversation pays for a reply that one of its subagents also holds.
        self.chains.sort_by_cached_key(|chain| (chain.is_subagent, chain.is_repeated));
        let sharing = copies::count_once(&mut self.chains, reused_ids);
        let records = RecordFiles::for_chains(&self.chains)?;
        self.warnings.extend(pings::apply(&mut self.chains, &records));
        host_counts::apply(&mut self.chains, &sharing);
        labels::apply(&mut self.chains);
        Ok(())
    }

    /// Whether in the period or not.
    pub fn all_chains(&self) -> impl DoubleEndedIterator<Item = &Chain> + Clone {
        self.chains.iter().chain(&self.chains_outside_period)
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

    fn scan(
        &mut self,
        transcripts: &[PathBuf],
        with_diffs: bool,
        shared: Option<&SharedParts>,
    ) -> Vec<Scanned> {
        let progress = Progress::counter("Reading transcripts", transcripts.len());
        let scan_one = |path: &PathBuf| {
            let result = scan::file(path, with_diffs, shared);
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
        files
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
        let unbilled = self.chains.extract_if(.., |chain| chain.billed().next().is_none());
        self.chains_outside_period = unbilled.collect();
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
fn transcripts_at(path: PathBuf) -> Result<FoundTranscripts> {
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
