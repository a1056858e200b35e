//! What the end of a transcript says, without reading the rest.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use super::row::Row;
use crate::request::usage::Terms;
use crate::support::numbers::MIB;

/// Even the results of many calls are smaller than this.
const SEARCHED_BYTES: u64 = 4 * MIB;

/// Those of the last reply, such as fast mode, of which Claude Code tells no hook.
pub fn last_terms(transcript: &Path) -> Option<Terms> {
    let mut file = std::fs::File::open(transcript).ok()?;
    let start = file.metadata().ok()?.len().saturating_sub(SEARCHED_BYTES);
    file.seek(SeekFrom::Start(start)).ok()?;
    let mut bytes = Vec::new();
    file.take(SEARCHED_BYTES).read_to_end(&mut bytes).ok()?;
    let mut rows = bytes.rsplit(|byte| *byte == b'\n').filter_map(Row::parse);
    Some(rows.find(|row| row.is_own_reply(false))?.usage()?.terms())
}
