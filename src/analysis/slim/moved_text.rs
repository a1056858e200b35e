//! Takes a range out of a file, so that its imports and links still lead where they did.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::policy::markdown::{self, links};
use crate::sources::instruction_files;

pub struct MovedText {
    /// The range, with only the way back to its old folder put ahead of each relative path.
    pub text: String,
    pub imports: Vec<PathBuf>,
    /// The link definitions in the range that the rest of the file still needs.
    pub definitions_to_keep: String,
}

/// `source` and `folder` are real paths.
pub fn take(source: &Path, text: &str, range: Range<usize>, folder: &Path) -> MovedText {
    let old_folder = source.parent().unwrap_or(source);
    let way_back = way(folder, old_folder);
    let mut insertions: Vec<(usize, String)> = Vec::new();
    let mut imports = Vec::new();
    for import in instruction_files::imports(source, text) {
        let path_start = import.word.range.start + 1;
        if !text[path_start..].starts_with(['/', '~']) {
            insertions.push((path_start, way_back.replace(' ', "\\ ")));
        }
        if range.contains(&path_start) {
            imports.push(import.file);
        }
    }
    for address in links::addresses(text) {
        if is_relative_file(&text[address.clone()], old_folder) {
            insertions.push((address.start, way_back.replace(' ', "%20")));
        }
    }
    insertions.sort();

    let line_end = markdown::line_end(text);
    let mut moved = with_insertions(text, range.clone(), &insertions);
    let mut definitions_to_keep = String::new();
    for definition in links::definitions(text) {
        let is_inside = range.contains(&definition.range.start);
        if definition.uses.iter().all(|place| range.contains(place) == is_inside) {
            continue;
        }
        if is_inside {
            definitions_to_keep += &format!("{}{line_end}", text[definition.range].trim_end());
        } else {
            let copy = with_insertions(text, definition.range, &insertions);
            markdown::append_block(&mut moved, &format!("{}{line_end}", copy.trim_end()), line_end);
        }
    }
    MovedText { text: moved, imports, definitions_to_keep }
}

/// Such as `../../`. It is empty within one folder.
pub fn way(from_folder: &Path, to_folder: &Path) -> String {
    let path = pathdiff::diff_paths(to_folder, from_folder).unwrap_or_default();
    path.iter().map(|name| format!("{}/", name.to_string_lossy())).collect()
}

/// Any other address is a URL, a place in the page, or an example.
fn is_relative_file(address: &str, folder: &Path) -> bool {
    let path = address.split(['#', '?']).next().unwrap_or_default();
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    !path.is_empty() && !path.starts_with('/') && folder.join(&*path).exists()
}

fn with_insertions(text: &str, range: Range<usize>, insertions: &[(usize, String)]) -> String {
    let mut edited = String::new();
    let mut from = range.start;
    for (place, insertion) in insertions.iter().filter(|(place, _)| range.contains(place)) {
        edited += &text[from..*place];
        edited += insertion;
        from = *place;
    }
    edited + &text[from..range.end]
}
