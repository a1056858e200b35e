//! Cuts the long strings of a row down to their start and their length, before the scan parses it.
//!
//! They are most of a transcript's bytes, and the scan needs no more. A JSON parser stops at
//! every escape in a string, and source code has one every few bytes. Looking only for the
//! string's end is several times as fast.

use std::borrow::Cow;
use std::io::Write;

/// No id, name or usual folder is as long.
const LONG_STRING: usize = 400;
/// A shorter row is parsed faster than it is skimmed.
const LONG_ROW: usize = 2048;
/// Enough to tell what kind of text it is.
const KEPT_START: usize = 160;
/// That of a surrogate pair.
const LONGEST_ESCAPE: usize = 12;
/// After a string's start it stands twice, around the number of bytes that were left out.
const MARK: char = '\x7f';
/// So many bytes are tested at once, in a loop that the compiler turns into vector instructions.
const BLOCK: usize = 64;

/// The result is valid JSON if the row is. It may lie in `buffer`.
pub fn as_text<'a>(row: &'a [u8], buffer: &'a mut Vec<u8>) -> Cow<'a, str> {
    let skimmed = without_long_strings(row, buffer);
    // The strict check is several times as fast as the lossy one.
    simdutf8::basic::from_utf8(skimmed)
        .map_or_else(|_| String::from_utf8_lossy(skimmed), Cow::Borrowed)
}

fn without_long_strings<'a>(row: &'a [u8], buffer: &'a mut Vec<u8>) -> &'a [u8] {
    if row.len() < LONG_ROW {
        return row;
    }
    buffer.clear();
    let mut copied = 0;
    let mut from = 0;
    while let Some(quote) = row[from..].iter().position(|&byte| byte == b'"') {
        let start = from + quote + 1;
        let Some(end) = closing_quote(row, start) else { break };
        if end - start > LONG_STRING {
            let kept = whole_start(&row[start..end]).len();
            buffer.extend_from_slice(&row[copied..start + kept]);
            write!(buffer, "{MARK}{}{MARK}", end - start - kept).expect("a list takes any bytes");
            copied = end;
        }
        from = end + 1;
    }
    buffer.extend_from_slice(&row[copied..]);
    buffer
}

/// The length that some skimmed JSON had.
pub fn full_length(skimmed: &str) -> usize {
    let mut length = skimmed.len();
    let mut marks = memchr::memchr_iter(MARK as u8, skimmed.as_bytes());
    while let Some((first, second)) = marks.next().zip(marks.next()) {
        let piece = &skimmed[first + 1..second];
        if let Ok(left_out) = piece.parse::<u32>() {
            length = length + left_out as usize - piece.len() - 2;
        }
    }
    length
}

/// What is left of a skimmed string.
pub fn start_of(skimmed: &str) -> &str {
    skimmed.split(MARK).next().unwrap_or_default()
}

/// It ends within no escape and no character.
fn whole_start(string: &[u8]) -> &[u8] {
    let is_continuation = |byte: u8| byte & 0b1100_0000 == 0b1000_0000;
    let can_end_at = |end: &usize| {
        let last = &string[end.saturating_sub(LONGEST_ESCAPE)..*end];
        !last.contains(&b'\\') && !is_continuation(string[*end])
    };
    &string[..(0..=KEPT_START).rev().find(can_end_at).unwrap_or(0)]
}

fn closing_quote(row: &[u8], start: usize) -> Option<usize> {
    let mut from = start;
    loop {
        let quote = from + memchr::memchr(b'"', &row[from..])?;
        let backslashes = row[start..quote].iter().rev().take_while(|&&byte| byte == b'\\').count();
        if backslashes % 2 == 0 {
            return Some(quote);
        }
        from = quote + 1;
        while let Some(block) = row[from - 2..].first_chunk()
            && !may_close(block)
        {
            from += BLOCK;
        }
    }
}

/// False if each quote after the first two bytes follows exactly one backslash.
fn may_close(block: &[u8; BLOCK + 2]) -> bool {
    let mut may_close = false;
    for at in 0..BLOCK {
        let is_escaped = (block[at + 1] == b'\\') & (block[at] != b'\\');
        may_close |= (block[at + 2] == b'"') & !is_escaped;
    }
    may_close
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn only_the_long_strings_are_cut_and_their_length_is_kept(
            short in r#"[a"\\\n]{0,9}"#,
            piece in r#"[a-cé]{0,90}["\\\n]{1,4}"#,
            ending in r#"[a"\\]{0,70}"#,
            cut in any::<prop::sample::Index>(),
        ) {
            let long = piece.repeat(LONG_ROW / piece.len() + 1) + &ending;
            let row = json!({"a": short, "b": [long, short, {"c": long}], "d": 1}).to_string();
            let buffer = &mut Vec::new();
            let text = std::str::from_utf8(without_long_strings(row.as_bytes(), buffer)).unwrap();
            prop_assert_eq!(full_length(text), row.len());
            let skimmed: Value = serde_json::from_str(text).unwrap();
            let left = skimmed["b"][0].as_str().unwrap();
            prop_assert!(left.len() < LONG_STRING && long.starts_with(start_of(left)));
            prop_assert_eq!(&skimmed, &json!({"a": short, "b": [left, short, {"c": left}], "d": 1}));

            let torn = &row.as_bytes()[..cut.index(row.len())];
            prop_assert!(serde_json::from_slice::<Value>(without_long_strings(torn, buffer)).is_err());
        }
    }
}
