//! The billed size at which conversations started, and whether the newest is within its limit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{budget, check};
use crate::host::version_numbers;
use crate::sources::transcript::start::{self, Start};
use crate::sources::transcript::{find, layout};
use crate::support::error::{Failure, Result};
use crate::support::terminal;

pub struct Measurement {
    /// The one conversation that is held to the limit.
    pub newest: Start,
    pub max_tokens: Option<u64>,
    /// Oldest version first.
    pub versions: Vec<VersionSizes>,
    pub is_of_folder: bool,
}

/// The start sizes under one version of Claude Code, in tokens.
pub struct VersionSizes {
    pub version: Option<String>,
    pub conversations: usize,
    pub median: u64,
    pub least: u64,
    pub most: u64,
}

pub enum Limit<'a> {
    Tokens(u64),
    BudgetFile(&'a Path),
    /// The budget in the current folder, if there is one.
    DefaultBudget,
}

impl Measurement {
    /// `None` when there is no limit, or the start is within it.
    pub fn tokens_over(&self) -> Option<u64> {
        self.newest.start_tokens.checked_sub(self.max_tokens?).filter(|over| *over > 0)
    }
}

/// With no source, this project's latest conversation. `on_damage` is told how many lines were
/// skipped, even when nothing is left to measure.
pub fn measure(
    source: Option<&Path>,
    limit: &Limit<'_>,
    on_damage: impl FnOnce(usize),
) -> Result<Measurement> {
    let path = find::resolve(source)?;
    let mut starts = Vec::new();
    for file in transcripts(&path)? {
        match start::read(&file) {
            Ok(start) => starts.extend(start),
            Err(failure) if path.is_dir() => terminal::warn(&format!("skipped a file: {failure}")),
            Err(failure) => return Err(failure),
        }
    }
    starts.sort_by(|a, b| a.time.cmp(&b.time));
    let skipped_lines = starts.iter().map(|start| start.skipped_lines).sum();
    if skipped_lines > 0 {
        on_damage(skipped_lines);
    }
    let versions = by_version(&starts);
    let Some(newest) = starts.pop() else {
        return Err(Failure::new("holds no billed reply")
            .within(path.display())
            .hint("name a transcript in which Claude has answered"));
    };
    let max_tokens = limit.for_transcript(&newest.file)?;
    Ok(Measurement { newest, max_tokens, versions, is_of_folder: path.is_dir() })
}

fn transcripts(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = find::under(path)?;
    files.retain(|file| !layout::is_subagent(file) && !layout::is_orphaned(file));
    Ok(files)
}

impl Limit<'_> {
    fn for_transcript(&self, transcript: &Path) -> Result<Option<u64>> {
        let default_file = Path::new(budget::FILE);
        let budget = match self {
            Self::Tokens(tokens) => return Ok(Some(*tokens)),
            Self::BudgetFile(file) => check::read_budget(file)?,
            Self::DefaultBudget if default_file.exists() => check::read_budget(default_file)?,
            Self::DefaultBudget => return Ok(None),
        };
        let limits = if layout::is_subagent(transcript) { budget.subagent } else { budget.main };
        Ok(limits.and_then(|limits| limits.start_tokens))
    }
}

fn by_version(starts: &[Start]) -> Vec<VersionSizes> {
    let mut by_version: BTreeMap<Option<&str>, Vec<u64>> = BTreeMap::new();
    for start in starts {
        by_version.entry(start.origin.host.as_deref()).or_default().push(start.start_tokens);
    }
    let mut versions = Vec::new();
    for (version, mut sizes) in by_version {
        sizes.sort_unstable();
        versions.push(VersionSizes {
            version: version.map(str::to_owned),
            conversations: sizes.len(),
            median: sizes[sizes.len() / 2],
            least: sizes[0],
            most: sizes[sizes.len() - 1],
        });
    }
    versions.sort_by_key(|sizes| sizes.version.as_deref().and_then(version_numbers));
    versions
}
