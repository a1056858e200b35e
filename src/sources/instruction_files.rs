//! Where Claude Code looks for instruction files, and which others they import.
//! `tests/wire/instruction_files.rs` holds this to what the real host loads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::policy::markdown::links::{self, ImportWord};
use crate::support::files;
use crate::support::files::real_path;
use crate::support::paths::ConfigDir;

const AGENTS_FILE: &str = "AGENTS.md";
const NAMES: [&str; 4] = ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", AGENTS_FILE];

/// Claude Code follows so many imports in a row.
const DEEPEST_IMPORT: usize = 4;
/// It imports a file with no extension, or with one of these.
const TEXT_EXTENSIONS: &str = "\
    adoc asciidoc astro bash bat c cc cfg clj cljc cljs cmake cmd cjs conf config cpp cs css csv cts \
    cxx dart diff edn ejs elm env erb erl ex exs f f90 f95 fish for go gql gradle graphql h hbs hpp \
    hrl hs htm html hxx ini jade java js json jsx kt kts latex less lhs lock log lua make makefile \
    md mjs ml mli mts org patch php pl pm properties proto ps1 pug py pyi pyw r rake rb rs rst sass \
    sbt scala scss sh sql svelte swift tex text toml ts tsx txt vue xml yaml yml zsh";

pub struct Import {
    pub word: ImportWord,
    /// With every link resolved.
    pub file: PathBuf,
}

pub fn of_user(config: &ConfigDir) -> Vec<PathBuf> {
    [vec![config.path().join("CLAUDE.md")], rules_in(config.path())].concat()
}

pub fn in_folder(folder: &Path) -> Vec<PathBuf> {
    let named = NAMES.into_iter().map(|name| folder.join(name)).filter(|file| file.is_file());
    named.chain(rules_in(&folder.join(".claude"))).collect()
}

/// Whether Claude Code would find this file by its name and its place.
pub fn is_found_by_name(path: &Path) -> bool {
    let is_in_rules = path.ancestors().any(|folder| folder.ends_with(".claude/rules"));
    let is_rule = is_in_rules && path.extension().is_some_and(|it| it == "md");
    is_rule || NAMES.iter().any(|name| path.ends_with(name))
}

/// The project's files that Claude Code loads sooner or later when the model works in these folders,
/// each by its real path.
pub fn of_project<'a>(
    project: &Path,
    folders: impl Iterator<Item = &'a Path>,
) -> BTreeSet<PathBuf> {
    let has_own_kind =
        |folder: &Path| NAMES.iter().any(|it| *it != AGENTS_FILE && folder.join(it).is_file());
    let reads_agents_files = !has_own_kind(project);
    let roots = folders.flat_map(|folder| {
        let mut found = in_folder(folder);
        found.retain(|file| {
            *file != folder.join(AGENTS_FILE) || (reads_agents_files && !has_own_kind(folder))
        });
        found
    });
    let mut found = with_imports(roots);
    let project = files::real_place(project);
    found.retain(|file| file.starts_with(&project));
    found
}

pub fn rules_in(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder.join("rules")).follow_links(true).sort_by_file_name();
    let paths = entries.into_iter().flatten().map(|entry| entry.into_path());
    paths.filter(|path| path.is_file() && path.extension().is_some_and(|it| it == "md")).collect()
}

/// Those of a text that is stored in `file`.
pub fn imports(file: &Path, text: &str) -> Vec<Import> {
    let file = real_path(file).unwrap_or_else(|| file.to_owned());
    let resolve = |path: &str| {
        let path = match path.strip_prefix("~/") {
            Some(in_home) => std::env::home_dir()?.join(in_home),
            None => file.parent()?.join(path),
        };
        real_path(&path).filter(|real| real.is_file() && is_text(&path))
    };
    let import = |word: ImportWord| {
        let file = word.paths().into_iter().find_map(resolve)?;
        Some(Import { word, file })
    };
    links::import_words(text).into_iter().filter_map(import).collect()
}

fn is_text(path: &Path) -> bool {
    let is_known = |extension: &std::ffi::OsStr| {
        TEXT_EXTENSIONS.split(' ').any(|known| extension.eq_ignore_ascii_case(known))
    };
    path.extension().is_none_or(is_known)
}

/// These files and all that they bring in, each by its real path.
pub fn with_imports(roots: impl IntoIterator<Item = PathBuf>) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::from_iter(roots.into_iter().filter_map(|root| real_path(&root)));
    let mut newest = Vec::from_iter(found.iter().cloned());
    for _ in 0..DEEPEST_IMPORT {
        for file in std::mem::take(&mut newest) {
            let Some(text) = files::read_lossy(&file) else { continue };
            let imported = imports(&file, &text).into_iter().map(|import| import.file);
            newest.extend(imported.filter(|import| found.insert(import.clone())));
        }
    }
    found
}
