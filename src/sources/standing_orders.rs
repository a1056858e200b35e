//! The instruction files and the hooks on disk, which may tell the model to use something.

use std::collections::BTreeSet;
use std::path::Path;

use super::instruction_files;
use crate::host::settings_files;
use crate::support::files;
use crate::support::paths::ConfigDir;

/// The user's, and those that hold in these working folders.
pub fn texts(config: &ConfigDir, folders: BTreeSet<&Path>) -> Vec<String> {
    let mut texts = Vec::new();
    let mut settings = BTreeSet::from_iter(settings_files::files_in_effect(config, None));
    let mut roots = BTreeSet::from_iter(instruction_files::of_user(config));
    for folder in folders.into_iter().filter(|folder| folder.is_absolute()) {
        settings.extend(settings_files::project_files(folder));
        roots.extend(folder.ancestors().flat_map(instruction_files::in_folder));
    }
    for file in settings {
        texts.extend(settings_files::read(&file).get("hooks").map(ToString::to_string));
    }
    let with_imports = instruction_files::with_imports(roots);
    texts.extend(with_imports.iter().filter_map(|file| files::read_optional(file).ok()?));
    texts
}
