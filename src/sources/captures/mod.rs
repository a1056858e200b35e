//! Saved requests: one private JSON file each, numbered within a folder.

mod file;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

pub use self::file::Capture;
pub(super) use self::file::READABLE_INPUTS;
use self::file::StoredMetadata;
pub use self::file::Upstream;
use crate::host::api::Received;
use crate::host::api::proxy::UpstreamOutcome;
use crate::request::origin::Class;
use crate::support::error::{Failure, Result};
use crate::support::{files, terminal};

pub struct Recorder {
    folder: PathBuf,
    upstream: Upstream,
    last_number: usize,
    pub saved: Vec<PathBuf>,
    pub lost: usize,
    /// How many requests the upstream answered with success.
    pub succeeded: usize,
}

impl Recorder {
    pub fn new(folder: &Path, upstream: Upstream) -> Result<Self> {
        create_private_folder(folder).map_err(|failure| failure.hint("choose another --out"))?;
        let last_number = list(folder)?.iter().filter_map(|path| capture_number(path)).max();
        Ok(Self {
            folder: folder.into(),
            upstream,
            last_number: last_number.unwrap_or(0),
            saved: Vec::new(),
            lost: 0,
            succeeded: 0,
        })
    }

    /// A failure, such as a full disk, is reported once and stops nothing.
    pub fn record(&mut self, received: &Received, outcome: Option<UpstreamOutcome>) {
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

    fn save(&mut self, received: &Received, outcome: Option<UpstreamOutcome>) -> Result<PathBuf> {
        let class = received.class();
        let mut metadata = StoredMetadata {
            time: Timestamp::try_from(received.at).ok(),
            host: received.host_version().map(str::to_owned),
            mode: received.request.mode(),
            class: Some(class),
            login: Some(received.login.into()),
            upstream: Some(self.upstream),
            headers: received.headers.clone(),
            ..StoredMetadata::default()
        };
        if let Some(outcome) = outcome {
            metadata.status = Some(outcome.status);
            metadata.message_id = outcome.message_id;
            metadata.usage = outcome.usage;
        }
        self.write_next_file(class, &file::encode(metadata, &received.body)?)
    }

    /// Takes the next free number. Another capture may be writing to the same folder.
    fn write_next_file(&mut self, class: Class, bytes: &[u8]) -> Result<PathBuf> {
        let mut staged = files::stage(&self.folder.join("capture"), bytes)?;
        loop {
            self.last_number = self.last_number.wrapping_add(1);
            let path = self.folder.join(format!("{:04}-{}.json", self.last_number, class.name()));
            match staged.persist_noclobber(&path) {
                Ok(_) => return Ok(path),
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => staged = taken.file,
                Err(error) => return Err(error.into()),
            }
        }
    }
}

fn create_private_folder(folder: &Path) -> Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(|error| {
        let is_taken = error.kind() == ErrorKind::AlreadyExists;
        let failure = Failure::from(error);
        if is_taken {
            Failure {
                message: format!("{} exists and is not a folder", folder.display()),
                ..failure
            }
        } else {
            failure.within(format!("cannot create the folder {}", folder.display()))
        }
    })
}

/// The number in a name such as `0007-main.json`.
fn capture_number(path: &Path) -> Option<usize> {
    let stem = path.file_name()?.to_str()?.strip_suffix(".json")?;
    let (number, suffix) = stem.split_once('-')?;
    let classes = [Class::Main, Class::Subagent, Class::Side];
    if classes.iter().any(|class| class.name() == suffix) { number.parse().ok() } else { None }
}

/// The captures in a folder, or Claude Code's own body dumps, oldest first.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    /// Sorts by its fields, in this order.
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct Listed {
        number: Option<usize>,
        modified: std::time::SystemTime,
        path: PathBuf,
    }

    let mut found = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let path = entry?.path();
        let number = capture_number(&path);
        let is_body_dump = path.to_string_lossy().ends_with(".request.json");
        if number.is_some() || is_body_dump {
            let modified = fs_err::metadata(&path)?.modified()?;
            found.push(Listed { number, modified, path });
        }
    }
    found.sort();
    Ok(found.into_iter().map(|listed| listed.path).collect())
}
