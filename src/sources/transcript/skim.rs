//! Empties the long strings of a row before the scan parses it.
//!
//! They are most of a transcript's bytes, and the scan needs none of them. A JSON parser stops at
//! every escape in a string, and source code has one every few bytes. Looking only for the
//! string's end is several times as fast.

/// No id, name or folder is as long.
const LONG_STRING: usize = 1024;
/// So many bytes are tested at once, in a loop that the compiler turns into vector instructions.
const BLOCK: usize = 64;

/// The result is valid JSON if the row is. It may lie in `buffer`.
pub fn without_long_strings<'a>(row: &'a [u8], buffer: &'a mut Vec<u8>) -> &'a [u8] {
    if row.len() < 2 * LONG_STRING {
        return row;
    }
    buffer.clear();
    let mut copied = 0;
    let mut from = 0;
    while let Some(quote) = row[from..].iter().position(|&byte| byte == b'"') {
        let start = from + quote + 1;
        let Some(end) = closing_quote(row, start) else { break };
        if end - start > LONG_STRING {
            buffer.extend_from_slice(&row[copied..start]);
            copied = end;
        }
        from = end + 1;
    }
    buffer.extend_from_slice(&row[copied..]);
    buffer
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
        fn only_the_long_strings_go(
            short in r#"[a"\\\n]{0,9}"#,
            piece in r#"[a-c]{0,90}["\\\n]{1,4}"#,
            ending in r#"[a"\\]{0,70}"#,
            cut in any::<prop::sample::Index>(),
        ) {
            let long = piece.repeat(2 * LONG_STRING / piece.len() + 1) + &ending;
            let row = json!({"a": short, "b": [long, short, {"c": long}], "d": 1}).to_string();
            let buffer = &mut Vec::new();
            let skimmed: Value = serde_json::from_slice(without_long_strings(row.as_bytes(), buffer)).unwrap();
            prop_assert_eq!(skimmed, json!({"a": short, "b": ["", short, {"c": ""}], "d": 1}));

            let torn = &row.as_bytes()[..cut.index(row.len())];
            prop_assert!(serde_json::from_slice::<Value>(without_long_strings(torn, buffer)).is_err());
        }
    }
}
