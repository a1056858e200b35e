//! The records of a transcript. Each should have a line to itself, but a crash or two writers at
//! once can leave a whole one beside a torn one, or beside bytes that are no JSON at all.

use std::io::Read;
use std::ops::{ControlFlow, Range};

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use super::lines::{self, Line};
use crate::support::error::Result;

/// Each false start can cost a pass over the rest of the line.
const FALSE_STARTS_TRIED: usize = 64;

/// Calls `take` for each record, and returns how many lines lost something. `take` answers `None`
/// to bytes that it cannot read, and is then given the whole records among them.
pub fn each(
    source: impl Read,
    mut take: impl FnMut(Line<'_>) -> Option<ControlFlow<()>>,
) -> Result<usize> {
    let mut damaged_lines = 0;
    lines::each(source, |line| {
        let Some(line) = line else {
            damaged_lines += 1;
            return ControlFlow::Continue(());
        };
        if let Some(flow) = take(line) {
            return flow;
        }
        let mut flow = ControlFlow::Continue(());
        let mut lost_bytes = visible_bytes(line.bytes);
        for range in whole_records(line.bytes) {
            let bytes = &line.bytes[range.clone()];
            let record = Line { offset: line.offset + range.start as u64, bytes };
            // After a break the rest is not wanted, which does not make it lost.
            let taken = if flow.is_break() { Some(flow) } else { take(record) };
            if let Some(next) = taken {
                flow = next;
                lost_bytes -= visible_bytes(bytes);
            }
        }
        damaged_lines += usize::from(lost_bytes > 0);
        flow
    })?;
    Ok(damaged_lines)
}

fn visible_bytes(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| !byte.is_ascii_whitespace()).count()
}

/// The JSON objects in a line that are not part of a larger value, whole or torn.
fn whole_records(line: &[u8]) -> Vec<Range<usize>> {
    let mut records = Vec::new();
    let mut false_starts = 0;
    let mut from = 0;
    while let Some(start) = next_object(line, from)
        && false_starts < FALSE_STARTS_TRIED
    {
        let mut values = Deserializer::from_slice(&line[start..]).into_iter::<IgnoredAny>();
        if let Some(Ok(_)) = values.next() {
            from = start + values.byte_offset();
            if !is_nested(&line[..start], &line[from..]) {
                records.push(start..from);
            }
        } else {
            false_starts += 1;
            from = start + 1;
        }
    }
    records
}

/// A brace before a key. Inside a string the quote would have a backslash.
fn next_object(line: &[u8], from: usize) -> Option<usize> {
    let mut braces = memchr::memchr_iter(b'{', &line[from..]).map(|at| from + at);
    braces.find(|&at| line[at + 1..].trim_ascii_start().starts_with(b"\""))
}

/// Some rows hold a copy of another, which must not be taken for a record when they are torn.
fn is_nested(before: &[u8], after: &[u8]) -> bool {
    matches!(before.trim_ascii_end().last(), Some(b':' | b',' | b'['))
        && matches!(after.trim_ascii_start().first(), Some(b',' | b'}' | b']'))
}

/// Reads a record as JavaScript would, which allows bytes that are no UTF-8, and half a surrogate
/// pair where a text was cut short. Each becomes a replacement character.
pub fn parse(record: &[u8]) -> Option<Value> {
    let value: Value = serde_json::from_slice(record).ok().or_else(|| {
        serde_json::from_slice::<IgnoredAny>(record).ok()?;
        serde_json::from_str(&without_lone_surrogates(&String::from_utf8_lossy(record))).ok()
    })?;
    value.is_object().then_some(value)
}

fn without_lone_surrogates(json: &str) -> String {
    const ESCAPE_LENGTH: usize = r"\ud83d".len();
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok();
    let is_low = |text: &str| matches!(unit(text), Some(0xdc00..=0xdfff));

    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        mended += &rest[..at];
        rest = &rest[at..];
        let (kept, length) = match unit(rest) {
            Some(0xd800..=0xdbff) if is_low(&rest[ESCAPE_LENGTH..]) => {
                (&rest[..2 * ESCAPE_LENGTH], 2 * ESCAPE_LENGTH)
            }
            Some(0xd800..=0xdfff) => ("\u{fffd}", ESCAPE_LENGTH),
            _ if rest.starts_with(r"\\") => (r"\\", 2),
            _ => (r"\", 1),
        };
        mended += kept;
        rest = &rest[length..];
    }
    mended + rest
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    /// The numbers of the rows that were found, and how many lines were damaged.
    fn read(text: &[u8]) -> (Vec<u64>, usize) {
        let mut numbers = Vec::new();
        let damaged = each(text, |record| {
            numbers.extend(parse(record.bytes)?["number"].as_u64());
            Some(ControlFlow::Continue(()))
        });
        (numbers, damaged.unwrap())
    }

    #[test]
    fn a_copy_inside_a_torn_row_is_no_record() {
        assert_eq!(read(br#"{"data":{"row":{"number":1},"more":"cu{"number":2}"#), (vec![2], 1));
        assert_eq!(read(br#"{"rows":[{"number":1}],"row":{"number":2}"#), (vec![2], 1));
    }

    #[test]
    fn rows_that_only_share_a_line_lose_nothing() {
        assert_eq!(read(b"{\"number\":1}{\"number\":2}\r{\"number\":3}"), (vec![1, 2, 3], 0));
    }

    #[test]
    fn a_text_that_only_javascript_can_read_loses_no_row() {
        let row = parse(b"{\"text\":\"\xff \\ud83d \\ud83e\\ude81 \\ude81 \\\\ud83d\"}").unwrap();
        assert_eq!(row["text"], "\u{fffd} \u{fffd} \u{1fa81} \u{fffd} \\ud83d");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 512, rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn whole_rows_are_found_wherever_their_neighbours_are_torn(
            text in r#"[a-c{}\[\]":,\\é ]{0,20}"#,
            cuts in any::<[prop::sample::Index; 2]>(),
            junk in prop::sample::select(vec![&b""[..], b"\0\0\0", b"\xff", b"\xef\xbb\xbf"]),
        ) {
            let row = |number: u64| {
                json!({"message": {"content": [{"text": text}]}, "number": number}).to_string().into_bytes()
            };
            let torn = |number, cut: prop::sample::Index| row(number)[..=cut.index(row(number).len() - 1)].to_vec();
            let line = [torn(1, cuts[0]), junk.to_vec(), row(2), row(3), torn(4, cuts[1])].concat();
            prop_assert_eq!(read(&line), (vec![2, 3], 1));
        }
    }
}
