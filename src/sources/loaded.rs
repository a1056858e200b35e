//! One request with what is known about it, from wherever the user has it.

use serde::Deserialize;

use super::captures::CaptureFacts;
use crate::host::api::Received;
use crate::request::Request;
use crate::request::origin::{Class, Origin};
use crate::request::usage::{Tokens, Usage};
use crate::support::error::{Failure, Result};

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

pub struct LoadedRequest {
    pub request: Request,
    pub facts: CaptureFacts,
    /// Its number and how many there are, where it is one of several.
    pub position: Option<(usize, usize)>,
    /// The indexes of the messages that a transcript could not give back.
    pub unresolved: Vec<usize>,
    /// False when whole fields are missing, so that the billed tokens cover more than is here.
    pub is_whole: bool,
    pub notes: Vec<String>,
}

impl LoadedRequest {
    pub fn new(request: Request, facts: CaptureFacts) -> Self {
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
            CaptureFacts { host, class, login: Some("key".into()), ..CaptureFacts::default() },
        )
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

    pub fn conditions(&self) -> Origin {
        Origin {
            host: self.facts.host.clone().or(self.request.host_version().map(str::to_owned)),
            model: Some(self.request.model().to_lowercase()).filter(|model| !model.is_empty()),
            mode: self.facts.mode.or(self.request.mode()),
            login: self.facts.login.clone(),
        }
    }
}
