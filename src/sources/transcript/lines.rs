//! Streams the lines of a file of any size in bounded memory.

use std::io::{ErrorKind, Read};
use std::ops::ControlFlow;

use crate::support::error::Result;

/// A longer line is skipped and counted. The API takes no request of half this size.
pub const LINE_LIMIT: usize = 64 << 20;
/// Small enough to stay in the processor's cache between the read and the scan.
const CHUNK: usize = 128 << 10;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub offset: u64,
    pub bytes: &'a [u8],
}

/// Calls `visit` for each line that is not blank, with `None` for one past the limit.
pub fn each(
    mut source: impl Read,
    mut visit: impl FnMut(Option<Line<'_>>) -> ControlFlow<()>,
) -> Result<()> {
    let mut buffer = vec![0; CHUNK];
    let (mut filled, mut offset, mut is_skipping) = (0, 0, false);
    loop {
        if filled == buffer.len() && filled >= LINE_LIMIT {
            (offset, filled, is_skipping) = (offset + filled as u64, 0, true);
        } else if filled == buffer.len() {
            buffer.resize(2 * filled, 0);
        }
        let room = filled..buffer.len().min(filled + CHUNK);
        let read = match source.read(&mut buffer[room]) {
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            read => read?,
        };
        let ends = memchr::memchr_iter(b'\n', &buffer[filled..filled + read]).map(|at| filled + at);
        let mut start = 0;
        for end in ends.chain((read == 0).then_some(filled)) {
            let line = &buffer[start..end];
            let rest = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_start();
            let line =
                Line { offset: offset + (end - rest.len()) as u64, bytes: rest.trim_ascii_end() };
            let line = (!std::mem::take(&mut is_skipping)).then_some(line);
            if line.is_none_or(|line| !line.bytes.is_empty()) && visit(line).is_break() {
                return Ok(());
            }
            start = end + 1;
        }
        if read == 0 {
            return Ok(());
        }
        filled += read;
        if start > 0 {
            buffer.copy_within(start..filled, 0);
            (offset, filled) = (offset + start as u64, filled - start);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn collect(source: impl Read) -> Vec<Option<(u64, Vec<u8>)>> {
        let mut lines = Vec::new();
        let keep = |line: Option<Line<'_>>| {
            lines.push(line.map(|line| (line.offset, line.bytes.to_vec())));
            ControlFlow::Continue(())
        };
        each(source, keep).unwrap();
        lines
    }

    #[test]
    fn a_line_past_the_limit_is_skipped() {
        let source =
            b"a\n".chain(std::io::repeat(b'x').take(LINE_LIMIT as u64 + 9)).chain(&b"\nb"[..]);
        assert_eq!(
            collect(source),
            [Some((0, b"a".into())), None, Some((LINE_LIMIT as u64 + 12, b"b".into()))]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn lines_come_back_with_their_offsets(
            lengths in prop::collection::vec(prop_oneof![0..3usize, CHUNK - 3..CHUNK + 3, 0..3 * CHUNK], 0..6),
            end in prop::sample::select(vec!["\n", "\r\n"]),
        ) {
            let text = lengths.iter().map(|&length| "x".repeat(length)).collect::<Vec<_>>().join(end);
            let found: Vec<_> = collect(text.as_bytes()).into_iter().flatten().collect();
            prop_assert!(found.iter().map(|(_, line)| line.len()).eq(lengths.into_iter().filter(|&n| n > 0)));
            prop_assert!(found.iter().all(|(at, line)| text.as_bytes()[*at as usize..].starts_with(line)));
        }
    }
}
