//! Saved requests: one private JSON file each, numbered within a folder.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::host::api::Received;
use crate::host::api::proxy::Outcome;
use crate::request::origin::{Class, Mode};
use crate::support::error::{Failure, Result};
use crate::support::format::Format;
use crate::support::{files, terminal};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Upstream {
    Fake,
    Anthropic,
    Other,
}

/// All of a capture but the request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CaptureFacts {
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
struct Stored<'a> {
    format: u64,
    #[serde(flatten)]
    facts: CaptureFacts,
    /// The bytes that the host sent.
    request: &'a RawValue,
}

pub struct Recorder {
    folder: PathBuf,
    upstream: Upstream,
    number: usize,
    pub saved: Vec<PathBuf>,
    pub lost: usize,
    /// How many requests the upstream answered with success.
    pub succeeded: usize,
}

impl Recorder {
    pub fn new(folder: &Path, upstream: Upstream) -> Result<Self> {
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let unusable =
            |error| Failure::from(error).within(folder.display()).hint("choose another --out");
        builder.recursive(true).create(folder).map_err(unusable)?;
        let number = list(folder)?.iter().filter_map(|path| number_of(path)).max().unwrap_or(0);
        Ok(Self {
            folder: folder.into(),
            upstream,
            number,
            saved: Vec::new(),
            lost: 0,
            succeeded: 0,
        })
    }

    /// A failure, such as a full disk, is told once and stops nothing.
    pub fn record(&mut self, received: &Received, outcome: Option<Outcome>) {
        if outcome.as_ref().is_none_or(|outcome| (200..300).contains(&outcome.status)) {
            self.succeeded += 1;
        }
        match self.save(received, outcome) {
            Ok(path) => self.saved.push(path),
            Err(failure) => {
                self.lost += 1;
                if self.lost == 1 {
                    terminal::warn(&format!(
                        "a request could not be saved, and the conversation goes on: {failure}"
                    ));
                }
            }
        }
    }

    fn save(&mut self, received: &Received, outcome: Option<Outcome>) -> Result<PathBuf> {
        let class = received.class();
        let (status, message_id, usage) =
            outcome.map_or_else(Default::default, |o| (Some(o.status), o.message_id, o.usage));
        let facts = CaptureFacts {
            time: Timestamp::try_from(received.at).ok(),
            host: received.host_version().map(str::to_owned),
            mode: received.request.mode(),
            class: Some(class),
            login: Some(received.login.into()),
            upstream: Some(self.upstream),
            headers: received.headers.clone(),
            status,
            message_id,
            usage,
        };
        let stored = Stored {
            format: Format::Capture.version(),
            facts,
            request: serde_json::from_slice(&received.body)?,
        };
        let mut staged = files::stage(&self.folder.join("capture"), &serde_json::to_vec(&stored)?)?;
        // Another capture may be writing to the same folder.
        loop {
            self.number = self.number.wrapping_add(1);
            let path = self.folder.join(format!("{:04}-{}.json", self.number, class.name()));
            match staged.persist_noclobber(&path) {
                Ok(_) => return Ok(path),
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => staged = taken.file,
                Err(error) => return Err(error.into()),
            }
        }
    }
}

fn number_of(path: &Path) -> Option<usize> {
    let (number, class) = path.file_name()?.to_str()?.strip_suffix(".json")?.split_once('-')?;
    number.parse().ok().filter(|_| ["main", "subagent", "side"].contains(&class))
}

/// The captures in a folder, or the host's own body dumps, oldest first.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let path = entry?.path();
        if number_of(&path).is_some() || path.to_string_lossy().ends_with(".request.json") {
            found.push((number_of(&path), fs_err::metadata(&path)?.modified()?, path));
        }
    }
    found.sort();
    Ok(found.into_iter().map(|(.., path)| path).collect())
}
