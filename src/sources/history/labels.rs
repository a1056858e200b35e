//! Gives each chain the project and the title of its conversation.

use std::collections::HashMap;
use std::path::Path;

use crate::cache::chain::Chain;
use crate::sources::project;
use crate::sources::transcript::{layout, origin_project};

/// A subagent can work in a worktree of its own, so it takes its project from its conversation.
pub fn apply(chains: &mut [Chain]) {
    name_projects(chains);
    let mut conversations = HashMap::new();
    for chain in chains.iter().filter(|chain| !chain.is_subagent) {
        let labels = || (chain.title.clone(), chain.project.clone());
        conversations.entry(chain.session.clone()).or_insert_with(labels);
    }
    for chain in chains {
        if let Some((title, project)) = conversations.get(&chain.session) {
            chain.conversation_title.clone_from(title);
            chain.project.clone_from(project);
        }
    }
}

fn name_projects(chains: &mut [Chain]) {
    let mut by_folder: HashMap<String, String> = HashMap::new();
    let mut by_slug: HashMap<String, String> = HashMap::new();
    for chain in chains.iter_mut() {
        let Some(folder) = &chain.folder else { continue };
        let root = || origin_project::root(&chain.file, Path::new(folder)).display().to_string();
        chain.project = by_folder.entry(folder.clone()).or_insert_with(root).clone();
        by_slug.entry(layout::slug(Path::new(folder))).or_insert_with(|| chain.project.clone());
    }
    for chain in chains.iter_mut().filter(|chain| chain.project.is_empty()) {
        let own_slug = layout::project_name(&chain.file);
        let slug = project::from_slug(&own_slug);
        chain.project = by_slug.get(slug).map_or(slug, String::as_str).to_owned();
    }
}
