//! The user's past requests as cache chains, from transcripts or capture folders.

mod captures;
mod labels;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rayon::prelude::*;

use super::transcript::{self, find, layout, scan};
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
    fn admits_transcript(&self, path: &Path) -> bool {
        self.admits_project(path) && self.admits_session(&layout::session_id(path))
    }

    fn admits_project(&self, transcript: &Path) -> bool {
        let Some(project) = &self.project else { return true };
        if let Ok(folder) = std::path::absolute(project)
            && folder.is_dir()
        {
            // Going through the components drops a trailing slash.
            let slug = layout::slug(&folder.components().collect::<PathBuf>());
            return transcript.ancestors().any(|ancestor| layout::has_slug(ancestor, &slug));
        }
        let part_of_name = layout::slug(project.as_ref()).to_lowercase();
        layout::project_name(transcript).to_lowercase().contains(&part_of_name)
    }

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
        for path in resolve_all(paths)? {
            if !is_capture_folder(&path)? {
                transcripts.extend(transcripts_at(path)?);
            } else if filter.project.is_some() {
                let message =
                    format!("the captures in {} do not record their project", path.display());
                return Err(Failure::new(message).hint("leave out --project"));
            } else {
                captures::load(&path, with_diffs, &mut history)?;
            }
        }
        history.chains.retain(|chain| filter.admits_session(&chain.session));

        transcripts.retain(|path| filter.admits_transcript(path));
        // An orphaned copy comes last, so that the live file owns the replies which both hold.
        transcripts.sort_by_cached_key(|path| (layout::is_orphaned(path), path.clone()));
        transcripts.dedup();
        history.scan(&transcripts, with_diffs);

        history.count_each_reply_once();
        labels::apply(&mut history.chains);
        history.count_only_within(filter);
        history.chains.retain(|chain| chain.counted().next().is_some());
        Ok(history)
    }

    fn scan(&mut self, transcripts: &[PathBuf], with_diffs: bool) {
        let progress = Progress::counter("Reading transcripts", transcripts.len());
        let scan_one = |path: &PathBuf| {
            let result = scan::file(path, with_diffs);
            progress.advance();
            result
        };
        let results: Vec<_> = transcripts.par_iter().with_max_len(1).map(scan_one).collect();

        let mut damaged = Vec::new();
        for (path, result) in transcripts.iter().zip(results) {
            match result {
                Ok(scanned) => {
                    self.chains.extend(scanned.chains);
                    self.skipped_lines += scanned.skipped_lines;
                    if scanned.skipped_lines > 0 {
                        damaged.push(path);
                    }
                }
                Err(failure) => self.warnings.push(format!("skipped a file: {failure}")),
            }
        }
        let place = match damaged[..] {
            [] => return,
            [only] => only.display().to_string(),
            [first, ..] => {
                format!("{}, such as {}", plural(damaged.len(), "file"), first.display())
            }
        };
        let lines = plural(self.skipped_lines, "damaged line");
        self.warnings.push(format!("skipped {lines} in {place}"));
    }

    /// A fork copies its conversation's replies, and a side question replays one under another
    /// request id. The first chain that holds a reply pays for it, and conversations come first.
    fn count_each_reply_once(&mut self) {
        struct Place {
            chain: usize,
            reply: usize,
        }

        self.chains.sort_by_key(|chain| chain.is_subagent);
        let reply_count = self.chains.iter().map(|chain| chain.replies.len()).sum();
        let mut first_places: HashMap<u64, Place> = HashMap::with_capacity(reply_count);
        for chain_index in 0..self.chains.len() {
            let (earlier_chains, rest) = self.chains.split_at_mut(chain_index);
            let chain = &mut rest[0];
            for (reply_index, reply) in chain.replies.iter_mut().enumerate() {
                let here = Place { chain: chain_index, reply: reply_index };
                let first = first_places.entry(reply.message_id).or_insert(here);
                let Some(earlier_chain) = earlier_chains.get_mut(first.chain) else { continue };
                let original = &mut earlier_chain.replies[first.reply];
                if chain.is_subagent || original.shares_request_with(reply) {
                    original.absorb(reply);
                    reply.is_uncounted = true;
                }
            }
        }
    }

    fn count_only_within(&mut self, filter: &Filter) {
        for reply in self.chains.iter_mut().flat_map(|chain| &mut chain.replies) {
            if !filter.admits_time(reply.start) {
                reply.is_uncounted = true;
            }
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
fn transcripts_at(path: PathBuf) -> Result<Vec<PathBuf>> {
    if path.is_dir() {
        return find::under(&path);
    }
    if !transcript::is_transcript(&path)? {
        return Err(Failure::new(format!("{} is not a transcript", path.display()))
            .kind(FailureKind::Malformed)
            .hint("name a .jsonl file, or a folder of transcripts or captures"));
    }
    // A conversation without subagents has no such folder.
    let mut transcripts = find::under(&path.with_extension("")).unwrap_or_default();
    transcripts.push(path);
    Ok(transcripts)
}
