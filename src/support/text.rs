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

/// At most `width` characters.
pub fn start_of(text: &str, width: usize) -> String {
    if text.chars().count() <= width {
        return text.into();
    }
    text.chars().take(width - 1).chain(['…']).collect()
}

/// At most `width` characters.
pub fn end_of(text: &str, width: usize) -> String {
    let length = text.chars().count();
    if length <= width {
        return text.into();
    }
    ['…'].into_iter().chain(text.chars().skip(length - (width - 1))).collect()
}

/// Broken at spaces, so that it fits 100 columns.
pub fn wrapped(text: &str) -> String {
    let options = textwrap::Options::new(100)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(text, options)
}

/// For comparing names, so that letter case, spacing, backticks and hashes make no difference.
pub fn letters_of(name: &str) -> String {
    name.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Safe to paste into a POSIX shell, where double quotes would let backticks run.
pub fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
