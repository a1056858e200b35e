//! The project of a conversation, even if it ran in a worktree that has since been deleted.

use std::path::{Path, PathBuf};

use super::{head, layout};
use crate::sources::project;
use crate::support::files;

/// How many folders above a deleted worktree its repository is sought.
const LEVELS_SEARCHED: usize = 3;
/// Any repository has one of these.
const COMMON_BRANCHES: [&str; 5] = ["main", "master", "develop", "HEAD", ""];

/// `folder` is the one in which the conversation began.
pub fn root(transcript: &Path, folder: &Path) -> PathBuf {
    let root = project::root(folder);
    if !root.is_absolute() || root.exists() {
        return root;
    }
    let above = root.ancestors().skip(1).filter(|it| it.is_dir()).take(LEVELS_SEARCHED);
    let nearby = above.flat_map(files::entries).filter(|it| it.join(".git").is_dir());
    let mut repositories: Vec<PathBuf> = nearby.collect();
    match (head::memory_slug(transcript), head::git_branch(transcript)) {
        (Some(slug), _) => repositories.retain(|it| layout::slug(it) == slug),
        (None, Some(branch)) if !COMMON_BRANCHES.contains(&branch.as_str()) => {
            repositories.retain(|repository| has_branch(repository, &branch))
        }
        _ => repositories.clear(),
    }
    <[PathBuf; 1]>::try_from(repositories).map_or(root, |[only]| only)
}

fn has_branch(repository: &Path, branch: &str) -> bool {
    let git = repository.join(".git");
    let name = format!("refs/heads/{branch}");
    let packed = files::read_optional(&git.join("packed-refs")).ok().flatten().unwrap_or_default();
    git.join(&name).is_file() || packed.lines().any(|line| line.ends_with(&format!(" {name}")))
}
