//! Every link and every path that the manual names exists, and so does every page that the code names.

use std::path::Path;

use regex_lite::Regex;

use super::pages::{Page, ROOT};
use super::{all_pages, files_under};

/// A path in backticks that starts in one of the repository's folders. One with `*` or `<` is a pattern.
const REPOSITORY_PATH: &str = r"`((?:\.ci|\.github|benches|budgets|data|docs|evals|examples|npm|plugin|prompts|rules|src|tests)/[\w./-]*)`";

fn first_groups(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let mut anchor = heading.to_lowercase().replace(' ', "-");
    anchor.retain(|letter| letter.is_alphanumeric() || letter == '-' || letter == '_');
    anchor
}

fn leads_somewhere(page: &Page, link: &str) -> bool {
    let (file, wanted_anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
    if !target.exists() {
        return false;
    }
    if wanted_anchor.is_empty() {
        return true;
    }
    let headings = first_groups(r"(?m)^#+ (.+)$", &Page::read(target).text);
    headings.iter().any(|heading| anchor(heading) == wanted_anchor)
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let mut checked = 0;
    let mut broken = Vec::new();
    for page in all_pages() {
        for link in first_groups(r"\]\(([^):]+)\)", &page.text) {
            checked += 1;
            if !leads_somewhere(&page, &link) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    assert!(checked > 30, "only {checked} links were found");
}

#[test]
fn every_path_in_the_manual_exists() {
    let mut checked = 0;
    let mut missing = Vec::new();
    for page in all_pages() {
        for path in first_groups(REPOSITORY_PATH, &page.text) {
            checked += 1;
            if !Path::new(ROOT).join(&path).exists() {
                missing.push(format!("{}: {path}", page.path.display()));
            }
        }
    }
    assert!(missing.is_empty(), "{missing:#?}");
    assert!(checked > 30, "only {checked} paths were found");
}

#[test]
fn every_page_that_the_code_names_exists() {
    let mut missing = Vec::new();
    for folder in ["benches", "data", "plugin/hooks", "rules", "src", "tests/offline", "tests/wire"]
    {
        for file in files_under(folder) {
            let text = fs_err::read_to_string(&file).unwrap();
            for path in first_groups(r"[`\s\x22](docs/[\w/-]+\.md)", &text) {
                if !Path::new(ROOT).join(&path).exists() {
                    missing.push(format!("{}: {path}", file.display()));
                }
            }
        }
    }
    assert!(missing.is_empty(), "{missing:#?}");
}
