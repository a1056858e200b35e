//! Picks the transcripts of one project.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{head, layout, origin_project};
use crate::sources::project;
use crate::support::error::Result;

/// A transcript, and what is known of its conversation's project.
struct Located<'a> {
    path: &'a Path,
    /// The name of the folder that holds the conversation's transcript.
    slug: String,
    root: Option<PathBuf>,
}

#[derive(Default)]
pub struct Selection {
    pub transcripts: Vec<PathBuf>,
    /// Set when the folder has no conversations and is in no repository, but a folder above it has some.
    pub enclosing_folder: Option<PathBuf>,
}

/// `project` is a folder in the project, or a part of its name.
pub fn matching(transcripts: &[PathBuf], project: &str) -> Result<Selection> {
    let path = Path::new(project);
    if path.is_dir() || path.starts_with(".") || path.starts_with("..") {
        return Ok(in_folder(transcripts, &std::path::absolute(path)?));
    }
    let part = layout::slug(path).to_lowercase();
    let has_part = |name: &str| name.to_lowercase().contains(&part);
    let transcripts = paths_where(&locate(transcripts), |located| {
        has_part(&located.slug)
            || located.root.as_ref().is_some_and(|root| has_part(&layout::slug(root)))
    });
    Ok(Selection { transcripts, enclosing_folder: None })
}

/// Takes an absolute path.
pub fn in_folder(transcripts: &[PathBuf], folder: &Path) -> Selection {
    let located = locate(transcripts);
    let root = project::root(folder);
    // Going through the components drops a trailing slash.
    let mut slugs =
        vec![layout::slug(&root), layout::slug(&folder.components().collect::<PathBuf>())];
    slugs.extend(layout::chosen_slug());
    let transcripts = paths_where(&located, |located| located.belongs_to(&root, &slugs));
    if !transcripts.is_empty() {
        return Selection { transcripts, enclosing_folder: None };
    }
    for above in project::enclosing_folders(&root) {
        let slugs = [layout::slug(above)];
        let transcripts = paths_where(&located, |located| located.belongs_to(above, &slugs));
        if !transcripts.is_empty() {
            return Selection { transcripts, enclosing_folder: Some(above.into()) };
        }
    }
    Selection::default()
}

impl Located<'_> {
    /// Two projects can have one slug, so that decides only when the recorded folder is gone or unknown.
    fn belongs_to(&self, root: &Path, slugs: &[String]) -> bool {
        if self.root.as_deref() == Some(root) {
            return true;
        }
        let own_slug = Path::new(project::from_slug(&self.slug));
        slugs.iter().any(|slug| layout::has_slug(own_slug, slug))
            && !self.root.as_ref().is_some_and(|own| own.is_dir())
    }
}

fn paths_where(located: &[Located<'_>], is_wanted: impl Fn(&Located<'_>) -> bool) -> Vec<PathBuf> {
    located.iter().filter(|located| is_wanted(located)).map(|located| located.path.into()).collect()
}

fn locate(transcripts: &[PathBuf]) -> Vec<Located<'_>> {
    let folder_of =
        |path: &PathBuf| head::folder(&layout::parent_transcript(path).unwrap_or(path.clone()));
    let folders: Vec<Option<String>> = transcripts.par_iter().map(folder_of).collect();
    let mut roots = HashMap::new();
    let mut located = Vec::new();
    for (path, folder) in transcripts.iter().zip(folders) {
        let root = folder.map(|folder| {
            let find_root = |folder: &String| origin_project::root(path, folder.as_ref());
            roots.entry(folder).or_insert_with_key(find_root).clone()
        });
        located.push(Located { path, slug: layout::project_name(path), root });
    }
    located
}
