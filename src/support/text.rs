//! Small jobs on text.

use std::time::Duration;

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

pub fn unified_diff(before: &str, after: &str, names: (&str, &str)) -> String {
    let diff =
        similar::TextDiff::configure().timeout(Duration::from_secs(5)).diff_lines(before, after);
    diff.unified_diff().header(names.0, names.1).to_string()
}
