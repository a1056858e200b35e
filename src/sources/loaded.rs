//! One request with what is known about it, from wherever the user has it.

use jiff::Timestamp;

use crate::host::api::Received;
use crate::request::Request;
use crate::request::origin::{Class, Origin};
use crate::request::usage::Usage;
use crate::support::error::{Failure, Result};
use crate::support::numbers::plural;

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
    /// The index of the request that is meant, given the class of each.
    pub fn among(self, classes: &[Class]) -> Result<Option<usize>> {
        let last = |wanted| classes.iter().rposition(|&class| class == wanted);
        match self {
            Self::First(wanted) => Ok(classes.iter().position(|&class| class == wanted)),
            Self::Latest => Ok(last(Class::Main).or(last(Class::Subagent)).or(last(Class::Side))),
            Self::Number(number) if (1..=classes.len()).contains(&number) => Ok(Some(number - 1)),
            Self::Number(number) => Err(Failure::new(format!("there is no request {number}"))
                .hint(format!("--request takes 1 to {}", classes.len()))),
        }
    }
}

/// Where a request stands among those of its transcript or folder.
#[derive(Clone, Copy)]
pub struct RequestPosition {
    /// Counted from 1.
    pub number: usize,
    pub total: usize,
}

pub struct LoadedRequest {
    pub request: Request,
    pub origin: Origin,
    pub class: Class,
    pub time: Option<Timestamp>,
    pub usage: Option<Usage>,
    pub position: Option<RequestPosition>,
    /// The indexes of the messages that a transcript could not give back.
    pub unresolved: Vec<usize>,
    /// False when whole fields are missing, so that the billed tokens cover more than is here.
    pub is_whole: bool,
    pub notes: Vec<String>,
}

impl LoadedRequest {
    /// `recorded` is what the source says of the origin. The request itself supplies the rest.
    pub fn new(request: Request, recorded: Origin) -> Self {
        let model = request.model().to_lowercase();
        let origin = Origin {
            host: recorded.host.or_else(|| request.host_version().map(str::to_owned)),
            model: (!model.is_empty()).then_some(model),
            mode: recorded.mode.or(request.mode()),
            login: recorded.login,
        };
        let continues_thread =
            request.body().get("thread").is_some_and(|thread| thread["type"] == "continue");
        let mut notes = Vec::new();
        if continues_thread {
            notes.push("this request continues a thread, so it holds only what is new".into());
        }
        Self {
            class: guess_class(&request),
            request,
            origin,
            time: None,
            usage: None,
            position: None,
            unresolved: Vec::new(),
            is_whole: !continues_thread,
            notes,
        }
    }

    /// A request that the fake API received, from a run with a dummy key.
    pub fn received(received: Received) -> Self {
        let class = received.class();
        let origin = Origin {
            host: received.host_version().map(str::to_owned),
            login: Some("key".into()),
            ..Origin::default()
        };
        Self { class, ..Self::new(received.request, origin) }
    }

    pub fn billed_tokens(&self) -> Option<u64> {
        let tokens = self.usage.as_ref()?.context().prompt();
        (tokens > 0).then_some(tokens)
    }

    pub(super) fn note_damaged_lines(&mut self, lines: usize) {
        if lines > 0 {
            self.notes.push(format!("skipped {} of the transcript", plural(lines, "damaged line")));
        }
    }
}

fn guess_class(request: &Request) -> Class {
    // Claude Code's side calls have no tools, but a body from another client need not have any either.
    let is_side_call = request.tools().is_empty() && request.host_version().is_some();
    if request.is_subagent() {
        Class::Subagent
    } else if is_side_call {
        Class::Side
    } else {
        Class::Main
    }
}
