//! The YAML between two lines of dashes at the top of a file, which Claude Code does not send.

use std::ops::Range;

use serde_json::Value;

use crate::support::text::without_bom;

/// Its lines, without the two of dashes, and where the text after it starts.
fn find(text: &str) -> Option<(Range<usize>, usize)> {
    let mut lines = without_bom(text).split_inclusive('\n');
    let opening = lines.next().filter(|line| line.trim_end() == "---")?;
    let start = bom_length(text) + opening.len();
    let mut end = start;
    for line in lines {
        if line.trim_end() == "---" {
            return Some((start..end, end + line.len()));
        }
        end += line.len();
    }
    None
}

fn bom_length(text: &str) -> usize {
    text.len() - without_bom(text).len()
}

pub fn body_start(text: &str) -> usize {
    find(text).map_or(bom_length(text), |(_, body)| body)
}

/// The value of a key that stands on one line, without its quotes.
pub fn value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let (keys, _) = find(text)?;
    let mut pairs = text[keys].lines().filter_map(|line| line.split_once(':'));
    let (_, value) = pairs.find(|(name, _)| name.trim_end().trim_matches(['"', '\'']) == key)?;
    let without_comment = value.split(" #").next().unwrap_or_default();
    Some(without_comment.trim().trim_matches(['"', '\'']))
}

/// Sets `paths`, and keeps any other key.
pub fn with_paths(text: &str, globs: &[String], line_end: &str) -> String {
    let mut paths = format!("paths:{line_end}");
    for glob in globs {
        paths += &format!("  - {}{line_end}", Value::from(glob.as_str()));
    }
    let Some((keys, _)) = find(text) else {
        let (bom, body) = text.split_at(bom_length(text));
        return format!("{bom}---{line_end}{paths}---{line_end}{body}");
    };
    let mut kept = String::new();
    let mut is_in_paths = false;
    for line in text[keys.clone()].split_inclusive('\n') {
        let continues_value = line.starts_with([' ', '\t', '-', ']']);
        is_in_paths = line.starts_with("paths:") || (is_in_paths && continues_value);
        if !is_in_paths {
            kept += line;
        }
    }
    format!("{}{kept}{paths}{}", &text[..keys.start], &text[keys.end..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_join_the_other_keys_or_replace_their_own() {
        let set = |text| with_paths(text, &["src/\"a\"/**".into()], "\n");
        let paths = "paths:\n  - \"src/\\\"a\\\"/**\"\n";
        assert_eq!(set("\u{feff}Fly.\n"), format!("\u{feff}---\n{paths}---\nFly.\n"));
        assert_eq!(
            set("---\npaths:\n- '**'\nname: kites\n---\nFly."),
            format!("---\nname: kites\n{paths}---\nFly.")
        );
    }

    #[test]
    fn a_rule_of_dashes_alone_is_no_front_matter() {
        assert_eq!(body_start("---\nFly.\n"), 0);
        assert_eq!(body_start("\u{feff}--- \r\na: b\r\n---\r\nFly."), 20);
    }
}
