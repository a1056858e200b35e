//! Keeps the manual true to the binary and to the repository.
//!
//! `TRIMTAB_UPDATE=1 cargo test --test offline manual` rewrites what is generated.

mod commands;
mod history;
mod links;
#[path = "../../shared/pages.rs"]
mod pages;
mod samples;

use std::path::{Path, PathBuf};

use self::pages::{Page, ROOT};

fn files_under(folder: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(Path::new(ROOT).join(folder)) {
        let entry = entry.unwrap();
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    files
}

fn all_pages() -> Vec<Page> {
    let mut pages = Vec::new();
    for path in ["README.md", "CONTRIBUTING.md", "plugin/README.md"] {
        pages.push(Page::read(path));
    }
    for path in files_under("docs") {
        if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(Page::read(path));
        }
    }
    pages
}
