//! Reads one request from a capture, a body, a folder of either, or a transcript.

use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::captures::{self, CaptureFacts};
use super::loaded::{LoadedRequest, Pick};
use super::transcript;
use crate::request::origin::Class;
use crate::request::{BODY_LIMIT, Request};
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::format::Format;

const KINDS: &str =
    "trimtab reads a capture, a Messages request body, a folder of either, or a transcript";

impl LoadedRequest {
    /// `None` when the place holds no request of the wanted class.
    pub fn open(path: &Path, pick: Pick) -> Result<Option<Self>> {
        if path == Path::new("-") {
            return Self::read(std::io::stdin().lock())
                .and_then(|found| found.picked(pick))
                .map_err(|e| e.within("stdin"));
        }
        if path.is_dir() {
            return Self::from_folder(path, pick);
        }
        let found = match transcript::is_transcript(path)? {
            true => transcript::rebuild::loaded(path, pick),
            false => Self::read(fs_err::File::open(path)?).and_then(|found| found.picked(pick)),
        };
        found.map_err(|failure| failure.within(path.display()))
    }

    fn picked(self, pick: Pick) -> Result<Option<Self>> {
        Ok(pick.among(&[self.class()])?.map(|_| self))
    }

    fn from_folder(folder: &Path, pick: Pick) -> Result<Option<Self>> {
        let paths = captures::list(folder)?;
        if paths.is_empty() {
            return Err(Failure::new("holds no captures").within(folder.display()).hint(KINDS));
        }
        let classes: Vec<Class> =
            paths.iter().map(|path| Ok(Self::file(path)?.class())).collect::<Result<_>>()?;
        let load = |at: usize| {
            Ok(Self { position: Some((at + 1, paths.len())), ..Self::file(&paths[at])? })
        };
        pick.among(&classes)?.map(load).transpose()
    }

    pub fn file(path: &Path) -> Result<Self> {
        Self::read(fs_err::File::open(path)?).map_err(|failure| failure.within(path.display()))
    }

    fn read(source: impl Read) -> Result<Self> {
        let bytes = files::read_bounded(source, BODY_LIMIT)?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let mut document: Value = serde_json::from_slice(json).map_err(|error| {
            let what =
                if error.is_eof() { "the JSON is cut short" } else { "this is not JSON in UTF-8" };
            Failure::new(format!("{what}: {error}")).hint(KINDS)
        })?;
        let Some(body) = document.get_mut("request").map(Value::take) else {
            return Ok(Self::new(
                Request::from_value(document).map_err(|e| e.hint(KINDS))?,
                CaptureFacts::default(),
            ));
        };
        if let Some(version) = document["format"].as_u64() {
            Format::Capture.require_readable(version)?;
        }
        Ok(Self::new(
            Request::from_value(body).map_err(|e| e.hint(KINDS))?,
            CaptureFacts::deserialize(document)?,
        ))
    }
}
