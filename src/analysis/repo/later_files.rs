//! The instruction files that no first request shows, such as a CLAUDE.md in a subfolder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Sizes;
use crate::policy::markdown::outline;
use crate::request::parts::PartKind;
use crate::sources::instruction_files;
use crate::support::files;

/// What Claude Code would send of each. `tracked` are the names of all the project's files.
pub fn sizes(project: &Path, tracked: &[String], loaded_at_start: &[PathBuf]) -> Sizes {
    let project = files::real_place(project);
    let folders = tracked.iter().flat_map(|name| Path::new(name).ancestors().skip(1));
    let folders: BTreeSet<PathBuf> = folders.map(|folder| project.join(folder)).collect();
    let mut later = instruction_files::of_project(&project, folders.iter().map(PathBuf::as_path));
    for file in loaded_at_start {
        later.remove(&files::real_place(file));
    }
    let size = |file: &PathBuf| {
        let name = file.strip_prefix(&project).ok()?.to_string_lossy().replace('\\', "/");
        let text = files::read_lossy(file)?;
        let sent = outline::sent(&text, outline::body(&text), &outline::comments(&text));
        Some((format!("{} {name}", PartKind::Instructions.label()), sent.len()))
    };
    later.iter().filter_map(size).collect()
}
