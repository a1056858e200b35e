//! Splits text into sentences and fingerprints them. Every shipped fingerprint depends on this file.

use std::ops::Range;

use sha2::{Digest, Sha256};

const ABBREVIATIONS: [&str; 5] = ["e.g.", "i.e.", "vs.", "etc.", "..."];

/// One sentence. It never spans lines, and holds neither indentation nor a list marker.
#[derive(Debug)]
pub struct Sentence<'a> {
    pub line: usize,
    pub text: &'a str,
    /// The numbers and backticked absolute paths in it, in order.
    pub slots: Vec<&'a str>,
    pub exact: String,
    /// The fingerprint with the slots blanked, which starts with `~`.
    pub masked: Option<String>,
}

impl<'a> Sentence<'a> {
    fn new(line: usize, text: &'a str) -> Self {
        let ranges = slot_ranges(text);
        let masked = (!ranges.is_empty()).then(|| {
            let mut blanked = text.to_owned();
            ranges.iter().rev().for_each(|range| blanked.replace_range(range.clone(), "\0"));
            format!("~{}", fingerprint(&blanked))
        });
        let slots = ranges.into_iter().map(|range| &text[range]).collect();
        Self { line, text, slots, exact: fingerprint(text), masked }
    }

    pub fn matches(&self, fingerprint: &str) -> bool {
        self.exact == fingerprint || self.masked.as_deref() == Some(fingerprint)
    }
}

pub fn fingerprint(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..6])
}

pub fn split(text: &str) -> Vec<Sentence<'_>> {
    let lines = text.split('\n').enumerate();
    lines.flat_map(|(n, line)| in_line(line).map(move |text| Sentence::new(n, text))).collect()
}

/// A line's indentation and list marker.
pub fn lead(line: &str) -> &str {
    let body = line.trim_start();
    let after_digits = body.trim_start_matches(|c: char| c.is_ascii_digit());
    let after_marker = if after_digits.len() < body.len() {
        after_digits.strip_prefix(". ")
    } else {
        body.strip_prefix("- ").or_else(|| body.strip_prefix("* "))
    };
    let rest = after_marker.map_or(body, |rest| rest.trim_start_matches(' '));
    &line[..line.len() - rest.len()]
}

fn in_line(line: &str) -> impl Iterator<Item = &str> {
    let body = &line[lead(line).len()..];
    let mut sentences = Vec::new();
    let mut start = 0;
    let mut in_code = false;
    for (offset, byte) in body.bytes().enumerate() {
        in_code ^= byte == b'`';
        if byte == b' ' && !in_code && ends_sentence(&body[start..offset]) {
            sentences.push(&body[start..offset]);
            start = offset + 1;
        }
    }
    sentences.push(&body[start..]);
    sentences.into_iter().map(str::trim).filter(|sentence| !sentence.is_empty())
}

fn ends_sentence(text: &str) -> bool {
    let text = text.trim_end_matches(['"', ')', '*']);
    text.ends_with(['.', '!', '?']) && !ABBREVIATIONS.iter().any(|short| text.ends_with(short))
}

fn slot_ranges(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut ranges = Vec::new();
    let mut offset = 0;
    while offset < bytes.len() {
        match path_length(&bytes[offset..]).or_else(|| number_length(&bytes[offset..])) {
            Some(length) => {
                ranges.push(offset..offset + length);
                offset += length;
            }
            None => offset += 1,
        }
    }
    ranges
}

fn path_length(bytes: &[u8]) -> Option<usize> {
    let inner = bytes.strip_prefix(b"`")?;
    matches!(inner, [b'/', ..] | [b'~', b'/', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\', ..])
        .then(|| inner.iter().position(|&byte| byte == b'`'))?
        .map(|length| length + 2)
}

fn number_length(bytes: &[u8]) -> Option<usize> {
    let is_digit = |offset: usize| bytes.get(offset).is_some_and(u8::is_ascii_digit);
    let is_separator =
        |offset: usize| matches!(bytes.get(offset), Some(b'.' | b',')) && is_digit(offset + 1);
    is_digit(0)
        .then(|| (0..).take_while(|&offset| is_digit(offset) || is_separator(offset)).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_splitter_is_pinned() {
        let text = "# Kites\n - Fly one (e.g. a red one). Say \"up!\" Run `a. b` twice\n\n12. **Hold on.** Done?";
        let found: Vec<_> = split(text).iter().map(|s| (s.line, s.text)).collect();
        let expected = [
            (0, "# Kites"),
            (1, "Fly one (e.g. a red one)."),
            (1, "Say \"up!\""),
            (1, "Run `a. b` twice"),
            (3, "**Hold on.**"),
            (3, "Done?"),
        ];
        assert_eq!(found, expected);
        assert_eq!(fingerprint("abc"), "ba7816bf8f01");
    }

    #[test]
    fn slots_are_masked() {
        let unix = split("Wait 1,500.5ms in `/home/j. doe/x 2`, then 3.");
        let windows = split(r"Wait 7ms in `C:\Users\J`, then 40.");
        assert_eq!(unix[0].slots, ["1,500.5", "`/home/j. doe/x 2`", "3"]);
        assert_eq!(unix[0].masked, Some(format!("~{}", fingerprint("Wait \0ms in \0, then \0."))));
        assert_eq!(unix[0].masked, windows[0].masked);
        assert_ne!(unix[0].exact, windows[0].exact);
    }
}
