//! Where Claude Code looks for instruction files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::support::files;
use crate::support::paths::ConfigDir;

const NAMES: [&str; 4] = ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md"];

pub fn of_user(config: &ConfigDir) -> Vec<PathBuf> {
    [vec![config.path().join("CLAUDE.md")], rules_in(config.path())].concat()
}

pub fn in_folder(folder: &Path) -> Vec<PathBuf> {
    let named = NAMES.into_iter().map(|name| folder.join(name)).filter(|file| file.is_file());
    named.chain(rules_in(&folder.join(".claude"))).collect()
}

fn rules_in(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder.join("rules")).follow_links(true).sort_by_file_name();
    let paths = entries.into_iter().flatten().map(|entry| entry.into_path());
    paths.filter(|path| path.is_file() && path.extension().is_some_and(|it| it == "md")).collect()
}

pub fn with_imports(mut found: BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
    let mut waiting = Vec::from_iter(found.iter().cloned());
    while let Some(file) = waiting.pop() {
        let Ok(Some(text)) = files::read_optional(&file) else { continue };
        let paths = text.split_whitespace().filter_map(|word| word.strip_prefix('@'));
        let imports = paths.filter_map(|path| file.with_file_name(path).canonicalize().ok());
        waiting.extend(imports.filter(|import| found.insert(import.clone())));
    }
    found
}
