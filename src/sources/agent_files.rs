//! Finds the files that define an agent type. Claude Code tells no hook which model one names.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::policy::markdown::front_matter;
use crate::support::files;
use crate::support::paths::ConfigDir;

/// Agents may be sorted into folders, but nobody's lie deeper than this.
const DEEPEST: usize = 6;

/// Whether a definition is found, and none that is found names a model. `source` is Claude Code's
/// word for where the type is defined.
pub fn inherits_model(agent_type: &str, source: &str, config: &ConfigDir, root: &Path) -> bool {
    let (folders, name) = match (source, agent_type.split_once(':')) {
        ("userSettings", _) => (vec![config.path().join("agents")], agent_type),
        ("projectSettings", _) => {
            (root.ancestors().map(|folder| folder.join(".claude/agents")).collect(), agent_type)
        }
        ("plugin", Some((plugin, path))) => {
            (folders_of_plugin(plugin, config), path.rsplit(':').next().unwrap_or(path))
        }
        _ => return false,
    };
    let texts = Vec::from_iter(folders.iter().flat_map(|folder| definitions(folder, name)));
    let inherits = |text: &String| {
        front_matter::value(text, "model").is_none_or(|model| model.eq_ignore_ascii_case("inherit"))
    };
    !texts.is_empty() && texts.iter().all(inherits)
}

/// That of each installed version.
fn folders_of_plugin(plugin: &str, config: &ConfigDir) -> Vec<PathBuf> {
    let marketplaces = files::entries(&config.path().join("plugins/cache"));
    let versions = marketplaces.flat_map(|marketplace| files::entries(&marketplace.join(plugin)));
    let copies = versions.chain([config.path().join("skills").join(plugin)]);
    copies.map(|copy| copy.join("agents")).collect()
}

fn definitions(folder: &Path, name: &str) -> Vec<String> {
    let entries = WalkDir::new(folder).follow_links(true).max_depth(DEEPEST).into_iter().flatten();
    let paths = entries.map(walkdir::DirEntry::into_path);
    let if_defining = |path: PathBuf| {
        let text = files::read_lossy(&path)?;
        let own_name = front_matter::value(&text, "name").or(path.file_stem()?.to_str());
        (own_name == Some(name)).then_some(text)
    };
    let is_markdown = |path: &PathBuf| path.extension().is_some_and(|it| it == "md");
    paths.filter(is_markdown).filter_map(if_defining).collect()
}
