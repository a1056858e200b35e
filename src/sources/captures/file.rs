//! The stored form of a capture. Released versions wrote these files, so the keys must not change.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::request::origin::{Class, Mode, Origin};
use crate::request::usage::Usage;
use crate::request::{BODY_LIMIT, Request};
use crate::sources::loaded::LoadedRequest;
use crate::support::error::{Failure, FailureKind, Result};
use crate::support::files;
use crate::support::format::Format;

pub const READABLE_INPUTS: &str =
    "trimtab reads a capture, a Messages request body, a folder of either, or a transcript";

/// Who answered a captured request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Upstream {
    Fake,
    Anthropic,
    Other,
}

/// The keys between `format` and `request`, in their stored order.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredMetadata {
    pub time: Option<Timestamp>,
    pub host: Option<String>,
    pub mode: Option<Mode>,
    pub class: Option<Class>,
    pub login: Option<String>,
    pub upstream: Option<Upstream>,
    pub headers: BTreeMap<String, String>,
    pub status: Option<u16>,
    pub message_id: Option<String>,
    pub usage: Option<Value>,
}

#[derive(Serialize)]
struct StoredCapture<'a> {
    format: u64,
    #[serde(flatten)]
    metadata: StoredMetadata,
    /// The very bytes that Claude Code sent.
    request: &'a RawValue,
}

pub fn encode(metadata: StoredMetadata, body: &[u8]) -> Result<Vec<u8>> {
    let request = serde_json::from_slice(body)?;
    let stored = StoredCapture { format: Format::Capture.version(), metadata, request };
    Ok(serde_json::to_vec(&stored)?)
}

/// A capture as it was read. A bare request body reads as a capture with no metadata.
pub struct Capture {
    pub loaded: LoadedRequest,
    pub upstream: Option<Upstream>,
    pub headers: BTreeMap<String, String>,
    pub status: Option<u16>,
    pub message_id: Option<String>,
}

impl Capture {
    pub fn open(path: &Path) -> Result<Self> {
        Self::read(fs_err::File::open(path)?).map_err(|failure| failure.within(path.display()))
    }

    pub fn read(source: impl Read) -> Result<Self> {
        let mut document = read_json(source)?;
        let Some(body) = document.get_mut("request").map(Value::take) else {
            return Ok(Self::new(parse_request(document)?, StoredMetadata::default()));
        };
        if let Some(version) = document["format"].as_u64() {
            Format::Capture.require_readable(version)?;
        }
        Ok(Self::new(parse_request(body)?, StoredMetadata::deserialize(document)?))
    }

    fn new(request: Request, stored: StoredMetadata) -> Self {
        let origin =
            Origin { host: stored.host, model: None, mode: stored.mode, login: stored.login };
        let mut loaded = LoadedRequest::new(request, origin);
        loaded.class = stored.class.unwrap_or(loaded.class);
        loaded.time = stored.time;
        loaded.usage = stored.usage.and_then(|usage| Usage::deserialize(usage).ok());
        Self {
            loaded,
            upstream: stored.upstream,
            headers: stored.headers,
            status: stored.status,
            message_id: stored.message_id,
        }
    }
}

fn read_json(source: impl Read) -> Result<Value> {
    let bytes = files::read_bounded(source, BODY_LIMIT)?;
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    serde_json::from_slice(json).map_err(|error| {
        let problem =
            if error.is_eof() { "the JSON is cut short" } else { "this is not JSON in UTF-8" };
        Failure::caused_by(FailureKind::Malformed, error).within(problem).hint(READABLE_INPUTS)
    })
}

fn parse_request(body: Value) -> Result<Request> {
    Request::from_value(body).map_err(|failure| failure.hint(READABLE_INPUTS))
}
