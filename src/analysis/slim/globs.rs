//! The globs of a rule's `paths`, which Claude Code matches as git matches those of `.gitignore`.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::support::error::{Failure, Result};

/// A Read of a longer file, or of one that is no text, may fail before it loads a rule.
const LONGEST_SAMPLE: u64 = 200_000;

pub struct Globs {
    pub written: Vec<String>,
    matchers: Vec<Gitignore>,
}

impl Globs {
    pub fn new(globs: &[String]) -> Result<Self> {
        let tidy = |glob: &String| glob.trim().trim_start_matches("./").to_owned();
        let written = Vec::from_iter(globs.iter().map(tidy));
        let matchers = written.iter().map(|glob| matcher(glob)).collect::<Result<_>>()?;
        Ok(Self { written, matchers })
    }

    /// Takes a path from the project's folder.
    pub fn matches(&self, file: &Path) -> bool {
        self.matchers.iter().any(|matcher| is_match(matcher, file))
    }

    /// A file to read for each glob, other than the rule itself. A glob that has none is refused.
    pub fn samples(&self, project: &Path, rule: &Path) -> Result<Vec<PathBuf>> {
        let mut samples = Vec::new();
        for (glob, matcher) in self.written.iter().zip(&self.matchers) {
            let mut walk = WalkBuilder::new(project);
            walk.hidden(false).filter_entry(|entry| entry.file_name() != ".git");
            let paths = walk.sort_by_file_name(Ord::cmp).build().flatten().map(|it| it.into_path());
            let mut matching = paths.filter(|path| {
                let is_matched = path.strip_prefix(project).is_ok_and(|it| is_match(matcher, it));
                is_matched && path.is_file() && path != rule
            });
            let first = matching.next();
            if first.is_none() && self.is_covered(glob) {
                continue;
            }
            let first = first.ok_or_else(|| {
                Failure::new(format!("{glob:?} matches no file, so the text would never load"))
                    .hint(format!("a glob counts from {}, as in 'src/**'", project.display()))
                    .hint("quote it, and give each glob a --paths of its own")
            })?;
            let readable = [first.clone()].into_iter().chain(matching).find(|it| is_short_text(it));
            samples.push(readable.unwrap_or(first));
        }
        Ok(samples)
    }

    /// As `store*` covers `store/**`. Such a glob adds nothing, so a mistake in it would cost nothing.
    fn is_covered(&self, glob: &str) -> bool {
        let Some(folder) = glob.strip_suffix("/**") else { return false };
        let mut others = self.written.iter().zip(&self.matchers);
        others.any(|(other, matcher)| !other.ends_with("/**") && is_match(matcher, folder.as_ref()))
    }
}

fn matcher(glob: &str) -> Result<Gitignore> {
    let refusal = |reason: String| Failure::new(format!("{glob:?} {reason}"));
    // Claude Code drops this ending, so the rule holds for a folder of that name at any depth.
    let pattern = glob.strip_suffix("/**").unwrap_or(glob);
    if matches!(pattern, "" | "**") {
        return Err(refusal(
            "matches everything, so the text would still load at the start".into(),
        )
        .hint("name a folder or a kind of file"));
    }
    if pattern.starts_with('!') || pattern.contains(char::is_control) {
        return Err(refusal("is not a glob for files to match".into()).hint("write it as 'src/**'"));
    }
    let mut builder = GitignoreBuilder::new("");
    let built = builder.case_insensitive(true).and_then(|it| it.add_line(None, pattern)?.build());
    built.map_err(|error| refusal(format!("is no glob: {error}")).hint("write it as 'src/**'"))
}

fn is_match(matcher: &Gitignore, file: &Path) -> bool {
    !file.has_root() && matcher.matched_path_or_any_parents(file, false).is_ignore()
}

/// Nor a hidden file, such as `.env`, which a rule of the user's may keep from being read.
fn is_short_text(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'));
    !is_hidden
        && path.metadata().is_ok_and(|metadata| metadata.len() <= LONGEST_SAMPLE)
        && std::fs::read_to_string(path).is_ok()
}
