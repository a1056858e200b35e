//! The instruction files that no first request shows, such as a CLAUDE.md in a subfolder.

use std::path::Path;

use super::Sizes;
use crate::host::repository::resolve_beside;
use crate::request::parts::PartKind;
use crate::support::files;

const AGENTS_FILE: &str = "AGENTS.md";

/// The size of each such file among `tracked`, and of each file that one of them imports.
pub fn sizes(project: &Path, tracked: &[String], loaded_at_start: &[String]) -> Sizes {
    let reads_agents_files = loaded_at_start.iter().any(|name| name == AGENTS_FILE);
    let mut waiting = tracked.to_vec();
    waiting.retain(|name| is_instructions(name, reads_agents_files));
    let mut sizes = Sizes::new();
    while let Some(name) = waiting.pop() {
        let label = format!("{} {name}", PartKind::Instructions.label());
        if loaded_at_start.contains(&name) || sizes.contains_key(&label) {
            continue;
        }
        let Ok(Some(text)) = files::read_optional(&project.join(&name)) else { continue };
        sizes.insert(label, text.len());
        waiting.extend(imports(&name, &text).filter(|import| tracked.contains(import)));
    }
    sizes
}

pub fn is_instructions(name: &str, with_agents_files: bool) -> bool {
    let path = Path::new(name);
    let is_in_rules = path.ancestors().any(|folder| folder.ends_with(".claude/rules"));
    let is_rule = is_in_rules && path.extension().is_some_and(|extension| extension == "md");
    is_rule || path.ends_with("CLAUDE.md") || (with_agents_files && path.ends_with(AGENTS_FILE))
}

/// An import is a word such as `@docs/style.md`.
fn imports(file: &str, text: &str) -> impl Iterator<Item = String> {
    let paths = text.split_whitespace().filter_map(|word| word.strip_prefix('@'));
    paths.filter_map(move |path| resolve_beside(file, Path::new(path)))
}
