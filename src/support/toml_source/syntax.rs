//! Names the cause when a file is no TOML at all. The parser says only what it expected.

use super::mistake::position_failure;
use crate::support::error::Failure;

const CURLY_QUOTES: [char; 8] = ['“', '”', '„', '‘', '’', '‚', '«', '»'];
const WITHOUT_WIDTH: [char; 5] = ['\u{200b}', '\u{200c}', '\u{200d}', '\u{2060}', '\u{feff}'];

pub fn failure(text: &str, error: &toml::de::Error) -> Failure {
    let offset = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
    let line_start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let line = text[line_start..].lines().next().unwrap_or_default();
    let is_at_value = text[..offset].trim_end_matches([' ', '\t']).ends_with('=');
    let usual = if is_at_value {
        "this is TOML: text goes in quotes, and a number has no unit or currency sign"
    } else {
        "this is TOML: a line holds one `key = \"value\"` or one `[table]`, and none may be repeated"
    };
    let hint = cause(&outside_texts(line)).unwrap_or_else(|| usual.into());
    position_failure(text, offset, error.message().trim()).hint(hint)
}

/// The line without its comment and without what stands in quotes, where any character may be.
fn outside_texts(line: &str) -> String {
    let mut open_quote = None;
    let mut kept = String::new();
    for character in line.chars() {
        match open_quote {
            // A curly quote that should have ended the text is the mistake.
            Some(_)
                if CURLY_QUOTES.contains(&character) && line.trim_end().ends_with(character) =>
            {
                kept.push(character);
            }
            Some(quote) if character == quote => open_quote = None,
            Some(_) => {}
            None if character == '#' => break,
            None if "\"'".contains(character) => open_quote = Some(character),
            None => kept.push(character),
        }
    }
    kept
}

fn cause(line: &str) -> Option<String> {
    if let Some(quote) = line.chars().find(|it| CURLY_QUOTES.contains(it)) {
        return Some(format!("{quote} is a curly quote; type a straight \" in its place"));
    }
    let is_odd_space =
        |it: &char| (it.is_whitespace() && !it.is_ascii()) || WITHOUT_WIDTH.contains(it);
    if let Some(space) = line.chars().find(is_odd_space) {
        let code = u32::from(space);
        return Some(format!(
            "this line has a no-break or invisible space (U+{code:04X}); delete it, and type a plain one"
        ));
    }
    let Some((key, value)) = line.split_once('=') else {
        let has_colon = line.contains(':') && !line.trim_start().starts_with('[');
        return has_colon.then(|| "a key and its value have `=` between them, not a colon".into());
    };
    let (key, value) = (key.trim(), value.trim());
    if let Some(odd) = key.chars().find(|it| !it.is_ascii_alphanumeric() && !"_-.".contains(*it)) {
        return Some(format!("a name with {odd:?} in it goes in quotes: \"{key}\""));
    }
    number_cause(value)
}

fn number_cause(value: &str) -> Option<String> {
    let groups = Vec::from_iter(value.split([',', ' ']));
    let are_digits =
        |group: &&str| !group.is_empty() && group.bytes().all(|it| it.is_ascii_digit());
    if groups.len() < 2 || !groups.iter().all(are_digits) {
        return None;
    }
    Some(if groups[1..].iter().all(|group| group.len() == 3) {
        format!("a number has no comma or space in it: write {}", groups.concat())
    } else {
        "a fraction has a point, not a comma".into()
    })
}
