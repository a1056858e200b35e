//! The user's past requests as cache chains, from transcripts or capture folders.

mod captures;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rayon::prelude::*;

use super::transcript::{self, find, scan};
use crate::cache::chain::Chain;
use crate::support::error::{Failure, Result};
use crate::support::paths::ConfigDir;
use crate::support::terminal::Progress;

#[derive(Default)]
pub struct Filter {
    /// A project's folder, or a part of its name.
    pub project: Option<String>,
    /// A session id, or its start.
    pub session: Option<String>,
    pub since: Option<Timestamp>,
}

#[derive(Default)]
pub struct History {
    pub chains: Vec<Chain>,
    pub skipped_lines: usize,
    pub warnings: Vec<String>,
}

impl Filter {
    fn admits(&self, path: &Path) -> bool {
        let is_project = |project: &String| match std::path::absolute(project)
            .ok()
            .filter(|folder| folder.is_dir())
        {
            Some(folder) => path.ancestors().any(|above| {
                find::has_slug(above, &find::slug(&folder.components().collect::<PathBuf>()))
            }),
            None => find::project_of(path)
                .to_lowercase()
                .contains(&find::slug(project.as_ref()).to_lowercase()),
        };
        self.project.as_ref().is_none_or(is_project) && self.admits_session(&find::session_of(path))
    }

    fn admits_session(&self, session: &str) -> bool {
        self.session.as_ref().is_none_or(|id| session.starts_with(&id.trim().to_lowercase()))
    }
}

impl History {
    /// With no paths, all of the user's transcripts.
    pub fn load(paths: &[PathBuf], filter: &Filter, with_diffs: bool) -> Result<Self> {
        let mut history = Self::default();
        let mut files = Vec::new();
        let own = ConfigDir::of_user()?.projects();
        for path in paths
            .iter()
            .map(|path| find::resolve(Some(path)))
            .chain((paths.is_empty() && own.is_dir()).then_some(Ok(own)))
        {
            let path = path?;
            if path.is_dir() && !super::captures::list(&path)?.is_empty() {
                if filter.project.is_some() {
                    return Err(Failure::new("captures record no project")
                        .within(path.display())
                        .hint("leave out --project"));
                }
                captures::load(&path, with_diffs, &mut history)?;
            } else if path.is_dir() {
                files.extend(find::under(&path)?);
            } else if transcript::is_transcript(&path)? {
                files.extend(find::under(&path.with_extension("")).unwrap_or_default());
                files.push(path);
            } else {
                return Err(Failure::new("is no transcript")
                    .within(path.display())
                    .hint("name a .jsonl file, or a folder of them or of captures"));
            }
        }
        history.chains.retain(|chain| filter.admits_session(&chain.session));
        files.retain(|path| filter.admits(path));
        // A set-aside copy comes last, so that the live file owns the replies which both hold.
        files.sort_by_cached_key(|path| {
            (path.to_string_lossy().contains(".orphaned-"), path.clone())
        });
        files.dedup();
        history.scan(&files, with_diffs);
        history.count_each_reply_once();

        for reply in history.chains.iter_mut().flat_map(|chain| &mut chain.replies) {
            reply.is_uncounted |= filter.since.is_some() && reply.start < filter.since;
        }
        history.chains.retain(|chain| chain.counted().next().is_some());
        Ok(history)
    }

    fn scan(&mut self, files: &[PathBuf], with_diffs: bool) {
        let progress = Progress::counter("Reading transcripts", files.len());
        let scan = |path: &PathBuf| (scan::file(path, with_diffs), progress.advance()).0;
        let results: Vec<_> = files.par_iter().with_max_len(1).map(scan).collect();
        let mut damaged = Vec::new();
        for (path, result) in files.iter().zip(results) {
            match result {
                Ok(scanned) => {
                    self.chains.extend(scanned.chains);
                    self.skipped_lines += scanned.skipped_lines;
                    damaged.extend((scanned.skipped_lines > 0).then_some(path));
                }
                Err(failure) => self.warnings.push(format!("skipped a file: {failure}")),
            }
        }
        if let Some(first) = damaged.first() {
            let (lines, files) = (self.skipped_lines, damaged.len());
            self.warnings.push(format!(
                "skipped {lines} damaged lines in {files} files, such as {}",
                first.display()
            ));
        }
    }

    /// A fork copies its conversation's replies, and a side question replays one under another request id.
    fn count_each_reply_once(&mut self) {
        self.chains.sort_by_key(|chain| chain.is_subagent);
        let mut owners: HashMap<u64, (usize, usize)> =
            HashMap::with_capacity(self.chains.iter().map(|chain| chain.replies.len()).sum());
        for at in 0..self.chains.len() {
            let (earlier, rest) = self.chains.split_at_mut(at);
            let Chain { replies, is_subagent, .. } = &mut rest[0];
            for (number, reply) in replies.iter_mut().enumerate() {
                let (chain, place) = *owners.entry(reply.message_id).or_insert((at, number));
                let Some(owner) = earlier.get_mut(chain).map(|chain| &mut chain.replies[place])
                else {
                    continue;
                };
                if *is_subagent || owner.shares_request_with(reply) {
                    owner.absorb(reply);
                    reply.is_uncounted = true;
                }
            }
        }
    }
}
