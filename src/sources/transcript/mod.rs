//! Claude Code's transcripts: files of JSON rows, one on each line. `row` holds their format.

mod events;
mod explain;
pub mod find;
pub(crate) mod head;
pub mod layout;
mod legacy;
pub(crate) mod lines;
mod messages;
pub(crate) mod origin_project;
pub(crate) mod prompts;
pub mod rebuild;
mod records;
mod replies;
mod row;
pub(crate) mod scan;
pub(crate) mod selection;
mod skim;
pub(crate) mod start;
pub(crate) mod tail;
mod timeline;
mod title;

use std::io::Read;
use std::ops::ControlFlow;
use std::path::Path;

use self::rebuild::Recording;
pub use self::row::{Invocation, invocation};
use self::row::{RequestRow, Row};
use super::loaded::{LoadedRequest, Pick};
use crate::request::origin::Class;
use crate::support::error::{Failure, Result};
use crate::support::numbers::MIB;

/// Whether a file is lines of rows, not one JSON document.
pub fn is_transcript(path: &Path) -> Result<bool> {
    if layout::has_extension(path) {
        return Ok(true);
    }
    if path.try_exists().is_ok_and(|exists| !exists) {
        let message = format!("there is no file named {}", path.display());
        return Err(Failure::new(message).hint("check the name; `trimtab capture` saves a request"));
    }
    // Looking into a pipe would use it up.
    if !fs_err::metadata(path)?.is_file() {
        return Ok(false);
    }
    let mut first_row = None;
    records::each(fs_err::File::open(path)?.take(MIB), |record| {
        first_row = Some(Row::parse(record.bytes)?);
        Some(ControlFlow::Break(()))
    })?;
    Ok(first_row.is_some_and(|row| row.has_transcript_keys()))
}

/// `None` when the transcript holds no request of the wanted class.
pub(super) fn load_request(path: &Path, pick: Pick) -> Result<Option<LoadedRequest>> {
    let recording = Recording::read(path)?;
    if recording.rows.is_empty() {
        return legacy::load_request(path, pick);
    }
    let classes: Vec<Class> = recording.rows.iter().map(RequestRow::class).collect();
    pick.among(&classes)?.map(|index| recording.rebuild(index)).transpose()
}
