//! Reads one request from a capture, a body, a folder of either, or a transcript.

use std::io::Read;
use std::path::Path;

use super::captures::{self, Capture, READABLE_INPUTS};
use super::loaded::{LoadedRequest, Pick, RequestPosition};
use super::transcript;
use crate::support::error::{Failure, Result};

impl LoadedRequest {
    /// `None` when the place holds no request of the wanted class.
    pub fn open(path: &Path, pick: Pick) -> Result<Option<Self>> {
        if path == Path::new("-") {
            let stdin = std::io::stdin().lock();
            return from_document(stdin, pick).map_err(|failure| failure.within("stdin"));
        }
        if path.is_dir() {
            return from_folder(path, pick);
        }
        let loaded = if transcript::is_transcript(path)? {
            transcript::load_request(path, pick)
        } else {
            from_document(fs_err::File::open(path)?, pick)
        };
        loaded.map_err(|failure| failure.within(path.display()))
    }
}

fn from_document(source: impl Read, pick: Pick) -> Result<Option<LoadedRequest>> {
    let loaded = Capture::read(source)?.loaded;
    let is_wanted = pick.among(&[loaded.class])?.is_some();
    Ok(is_wanted.then_some(loaded))
}

fn from_folder(folder: &Path, pick: Pick) -> Result<Option<LoadedRequest>> {
    let paths = captures::list(folder)?;
    if paths.is_empty() {
        let message = format!("{} holds no captures", folder.display());
        return Err(Failure::new(message).hint(READABLE_INPUTS));
    }
    // The chosen file is read twice, so that only one request is in memory at a time.
    let mut classes = Vec::new();
    for path in &paths {
        classes.push(Capture::open(path)?.loaded.class);
    }
    let Some(index) = pick.among(&classes)? else { return Ok(None) };
    let mut loaded = Capture::open(&paths[index])?.loaded;
    loaded.position = Some(RequestPosition { number: index + 1, total: paths.len() });
    Ok(Some(loaded))
}
