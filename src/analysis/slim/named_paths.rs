//! The files and folders that a text names. They hint at where it matters, and prove nothing.

use std::collections::HashSet;
use std::path::{Component, Path};

/// Relative to the project, in the order in which the text first names them.
pub fn existing(text: &str, project: &Path, file: &Path) -> Vec<String> {
    let is_apart = |c: char| c.is_whitespace() || "`'\"()[]<>,;:|@#".contains(c);
    let own_folder = file.parent().and_then(|folder| folder.strip_prefix(project).ok());
    let mut tried = HashSet::new();
    let mut named = Vec::new();
    for word in text.split(is_apart).filter(|word| word.contains(['/', '.'])) {
        // Of a glob, the folder ahead of its first wildcard.
        let start = word.trim_start_matches("**").split(['*', '{']).next().unwrap_or_default();
        let path = start.trim_end_matches('.').trim_start_matches("./");
        let is_plain = Path::new(path).components().all(|it| matches!(it, Component::Normal(_)));
        let path = path.trim_end_matches('/');
        if !is_plain || !start.trim_end_matches('.').contains(['/', '.']) || !tried.insert(path) {
            continue;
        }
        let places = [Path::new("")].into_iter().chain(own_folder).map(|folder| folder.join(path));
        let mut found = places.filter(|place| !path.is_empty() && project.join(place).exists());
        named.extend(found.next().map(|place| place.to_string_lossy().replace('\\', "/")));
    }
    named
}
