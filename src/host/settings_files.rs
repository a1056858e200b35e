//! Reads the host's settings files, to learn what a launch would do. Nothing here writes one.

use std::path::{Path, PathBuf};

use super::checkout;
use crate::policy::settings::Settings;
use crate::support::error::Result;
use crate::support::text::without_bom;
use crate::support::{files, paths};

/// A settings file's contents. The host skips one that it cannot parse, and so does this.
pub fn read(path: &Path) -> Settings {
    let text = files::read_optional(path).ok().flatten().unwrap_or_default();
    serde_json::from_str(without_bom(&text)).unwrap_or_default()
}

/// The organisation's settings files, lowest in rank first.
pub fn managed_files() -> Vec<PathBuf> {
    let folder = paths::managed_dir();
    let drop_ins =
        fs_err::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten();
    let visible = drop_ins.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut files: Vec<PathBuf> = visible.map(|entry| entry.path()).collect();
    files.sort();
    files.insert(0, folder.join("managed-settings.json"));
    files.retain(|path| path.is_file() && path.extension().is_some_and(|e| e == "json"));
    files
}

/// The host's state file. Its `env` outranks the shell, and every settings file outranks it.
pub fn state() -> Result<Settings> {
    // The host still prefers the file that its first versions wrote.
    let legacy = paths::ConfigDir::of_user()?.path().join(".config.json");
    Ok(read(&if legacy.exists() { legacy } else { paths::host_state_file()? }))
}

/// The state file that goes with this config folder. A project's settings can change a hook's
/// environment, so no path is taken from there.
pub fn state_of(config: &paths::ConfigDir) -> Settings {
    let legacy = config.path().join(".config.json");
    let is_moved = std::env::var_os("CLAUDE_CONFIG_DIR").is_some_and(|value| !value.is_empty());
    if legacy.exists() {
        read(&legacy)
    } else if is_moved {
        read(&config.path().join(".claude.json"))
    } else {
        read(&config.path().with_file_name(".claude.json"))
    }
}

/// Whether the user has told the host to trust `folder`, one above it, or its main checkout.
pub fn is_trusted(folder: &Path) -> Result<bool> {
    Ok(trusts(&state()?, folder))
}

pub fn trusts(state: &Settings, folder: &Path) -> bool {
    let Some(projects) = state.get("projects") else { return false };
    let accepted = |path: &Path| {
        projects[path.to_string_lossy().replace('\\', "/")]["hasTrustDialogAccepted"] == true
    };
    if checkout::main_checkout(folder).is_some_and(|main| accepted(&main)) {
        return true;
    }
    // Trust stops at the top of a repository: a clone inside a trusted folder is not trusted by that.
    let top = checkout::top(folder);
    let is_within_top = |path: &&Path| top.is_none_or(|top| path.starts_with(top));
    folder.ancestors().take_while(is_within_top).any(accepted)
}

/// The settings files that apply in `project`, lowest in rank first.
pub fn files_in_effect(config: &paths::ConfigDir, project: Option<&Path>) -> Vec<PathBuf> {
    let mut files = vec![config.settings()];
    files.extend(project.map(project_files).unwrap_or_default());
    files.extend(managed_files());
    files.dedup();
    files.retain(|path| path.is_file());
    files
}

/// The places where the host looks for a project's settings, lowest in rank first.
pub fn project_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = vec![folder.join(".claude").join("settings.json"), local_file(folder)];
    files.extend(checkout::main_checkout(folder).as_deref().map(local_file));
    files
}

pub fn local_file(folder: &Path) -> PathBuf {
    folder.join(".claude").join("settings.local.json")
}
