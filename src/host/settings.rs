//! Reads the host's settings files, to learn what a launch would do. Nothing here writes one.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::error::Result;
use crate::{files, paths};

pub type Settings = Map<String, Value>;

/// A settings file's contents. The host skips one that it cannot parse, and so does this.
pub fn read(path: &Path) -> Settings {
    let text = files::read_optional(path).ok().flatten().unwrap_or_default();
    serde_json::from_str(files::without_bom(&text)).unwrap_or_default()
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

/// Whether the user has told the host to trust `folder` or one above it.
pub fn is_trusted(folder: &Path) -> Result<bool> {
    let state = read(&paths::host_state_file()?);
    let Some(projects) = state.get("projects") else { return Ok(false) };
    let accepted = |path: &Path| {
        projects[path.to_string_lossy().replace('\\', "/")]["hasTrustDialogAccepted"] == true
    };
    // Trust stops at the top of a repository: a clone inside a trusted folder is not trusted by that.
    let depth = folder.ancestors().position(|path| path.join(".git").exists());
    Ok(folder.ancestors().take(depth.map_or(usize::MAX, |depth| depth + 1)).any(accepted))
}

pub fn variable<'a>(settings: &'a Settings, name: &str) -> Option<&'a Value> {
    settings.get("env")?.get(name)
}

/// How the host reads a switch in its environment.
pub fn is_on(value: &str) -> bool {
    matches!(value.trim().to_lowercase().as_str(), "1" | "true" | "yes" | "on")
}

/// Lays `upper` over `lower` as the host does: objects merge by key, and lists join.
pub fn merge(lower: &mut Settings, upper: Settings) {
    for (key, value) in upper {
        match (lower.get_mut(&key), value) {
            (Some(Value::Object(lower)), Value::Object(upper)) => merge(lower, upper),
            (Some(Value::Array(lower)), Value::Array(upper)) => lower.extend(upper),
            (_, value) => drop(lower.insert(key, value)),
        }
    }
}

/// The settings files that apply in `project`, lowest in rank first.
pub fn files_in_effect(config: &paths::ConfigDir, project: Option<&Path>) -> Vec<PathBuf> {
    let mut files = vec![config.settings()];
    if let Some(project) = project {
        let root = project.ancestors().find(|path| path.join(".git").exists()).unwrap_or(project);
        files.push(project.join(".claude").join("settings.json"));
        files.extend(
            [project, root].map(|folder| folder.join(".claude").join("settings.local.json")),
        );
    }
    files.extend(managed_files());
    files.dedup();
    files.retain(|path| path.is_file());
    files
}
