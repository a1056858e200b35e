//! One request with what is known about it, from wherever the user has it.

use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::capture::{self, Facts};
use crate::error::{Failure, Result};
use crate::files;
use crate::format::Format;
use crate::request::budget::Conditions;
use crate::request::{BODY_LIMIT, Request};
use crate::transcript;
use crate::usage::{Tokens, Usage};
use crate::wire::{Class, Received};

const KINDS: &str =
    "trimtab reads a capture, a Messages request body, a folder of either, or a transcript";

/// Which of several requests is meant.
#[derive(Clone, Copy)]
pub enum Pick {
    First(Class),
    /// The newest of the conversation itself.
    Latest,
    /// Counted from 1, over all classes.
    Number(usize),
}

impl Pick {
    pub fn among(self, classes: &[Class]) -> Result<Option<usize>> {
        let last_of = |class| classes.iter().rposition(|&found| found == class);
        match self {
            Self::First(class) => Ok(classes.iter().position(|&found| found == class)),
            Self::Latest => {
                Ok(last_of(Class::Main).or(last_of(Class::Subagent)).or(last_of(Class::Side)))
            }
            Self::Number(number) if (1..=classes.len()).contains(&number) => Ok(Some(number - 1)),
            Self::Number(number) => Err(Failure::new(format!("there is no request {number}"))
                .hint(format!("--request takes 1 to {}", classes.len()))),
        }
    }
}

pub struct Specimen {
    pub request: Request,
    pub facts: Facts,
    /// Its number and how many there are, where it is one of several.
    pub position: Option<(usize, usize)>,
    /// The indexes of the messages that a transcript could not give back.
    pub unresolved: Vec<usize>,
    /// False when whole fields are missing, so that the billed tokens cover more than is here.
    pub is_whole: bool,
    pub notes: Vec<String>,
}

impl Specimen {
    pub fn new(request: Request, facts: Facts) -> Self {
        let is_whole =
            request.body().get("thread").is_none_or(|thread| thread["type"] != "continue");
        let notes = (!is_whole)
            .then(|| "this request continues a thread, so it holds only what is new".into());
        Self {
            request,
            facts,
            position: None,
            unresolved: Vec::new(),
            is_whole,
            notes: notes.into_iter().collect(),
        }
    }

    pub fn received(received: Received) -> Self {
        let (host, class) = (received.host_version().map(str::to_owned), Some(received.class()));
        Self::new(
            received.request,
            Facts { host, class, login: Some("key".into()), ..Facts::default() },
        )
    }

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
            true => transcript::rebuild::specimen(path, pick),
            false => Self::read(fs_err::File::open(path)?).and_then(|found| found.picked(pick)),
        };
        found.map_err(|failure| failure.within(path.display()))
    }

    fn picked(self, pick: Pick) -> Result<Option<Self>> {
        Ok(pick.among(&[self.class()])?.map(|_| self))
    }

    fn from_folder(folder: &Path, pick: Pick) -> Result<Option<Self>> {
        let paths = capture::list(folder)?;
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
                Facts::default(),
            ));
        };
        if let Some(version) = document["format"].as_u64() {
            Format::Capture.require_readable(version)?;
        }
        Ok(Self::new(
            Request::from_value(body).map_err(|e| e.hint(KINDS))?,
            Facts::deserialize(document)?,
        ))
    }

    pub fn class(&self) -> Class {
        // The host's side calls have no tools; a body from elsewhere need not have any either.
        let is_side = self.request.tools().is_empty() && self.request.host_version().is_some();
        self.facts.class.unwrap_or(match (self.request.is_subagent(), is_side) {
            (true, _) => Class::Subagent,
            (_, true) => Class::Side,
            _ => Class::Main,
        })
    }

    pub fn usage(&self) -> Option<Usage> {
        Usage::deserialize(self.facts.usage.as_ref()?).ok()
    }

    pub fn billed_tokens(&self) -> Option<u64> {
        self.usage().as_ref().map(Usage::tokens).map(Tokens::prompt).filter(|&tokens| tokens > 0)
    }

    pub fn conditions(&self) -> Conditions {
        Conditions {
            host: self.facts.host.clone().or(self.request.host_version().map(str::to_owned)),
            model: Some(self.request.model().to_lowercase()).filter(|model| !model.is_empty()),
            mode: self.facts.mode.or(self.request.mode()),
            login: self.facts.login.clone(),
        }
    }
}
