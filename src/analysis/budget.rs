//! `trimtab-budget.toml`: how large a first request may be, in total and by part.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::budget_setup::Setup;
use crate::policy::config::Profile;
use crate::request::Request;
use crate::request::origin::{Mode, Origin};
use crate::request::parts::{self, Part, PartKind};
use crate::support::error::{Failure, Result};
use crate::support::format::Format;
use crate::support::toml_source::TomlFile;

pub const FILE: &str = "trimtab-budget.toml";

/// The name of the excess of all parts together.
pub const TOTAL: &str = "total";

const HEADING: &str = "\
# Limits for `trimtab check`, in prompt bytes: the measured size plus 5%. `trimtab check --init` writes
# this file again. start_tokens, for `trimtab measure`, is an estimate unless it came from a billed request.
";
const REPO_HEADING: &str = "\
# Limits on what this repository adds to Claude Code's context, in bytes: the measured size plus 5%.
# `trimtab check --repo` holds them, and `trimtab check --repo --init` writes this file again.
";

/// How far a volatile part may exceed its limit.
const VOLATILE_SLACK: usize = 256;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Budget {
    #[serde(flatten)]
    pub conditions: Origin,
    pub profile: Option<Profile>,
    /// The limits are on what the repository adds, and not on the whole request.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub repo: bool,
    #[serde(skip_serializing_if = "Setup::is_unknown")]
    pub(super) setup: Setup,
    pub main: Option<Limits>,
    pub subagent: Option<Limits>,
    /// For a repository's instruction files that load after the first request.
    pub later: Option<Limits>,
}

/// The keys of the file.
#[derive(Deserialize)]
struct BudgetFile {
    host: Option<String>,
    model: Option<String>,
    mode: Option<Mode>,
    login: Option<String>,
    profile: Option<Profile>,
    #[serde(default)]
    repo: bool,
    #[serde(default)]
    setup: Setup,
    main: Option<Limits>,
    subagent: Option<Limits>,
    later: Option<Limits>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub bytes: Option<usize>,
    /// For `measure`.
    pub start_tokens: Option<u64>,
    pub parts: BTreeMap<String, usize>,
    /// What a repository's parts weighed. A limit does not tell, since people edit it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub measured: BTreeMap<String, usize>,
}

#[derive(Debug, PartialEq)]
pub struct Excess {
    pub request: &'static str,
    pub part: String,
    pub bytes: usize,
    /// `None` for a part that the budget does not know.
    pub limit: Option<usize>,
    pub over: usize,
}

/// A part that is smaller than when the budget was made.
pub struct Fall {
    pub request: &'static str,
    pub part: String,
    pub bytes_before: usize,
    pub bytes: usize,
}

#[derive(Default)]
struct PartSize {
    bytes: usize,
    slack: usize,
}

/// By label. An instruction file goes by its name alone, since its folder differs in CI.
fn part_sizes(request: &Request) -> BTreeMap<String, PartSize> {
    let mut sizes: BTreeMap<String, PartSize> = BTreeMap::new();
    for mut part in parts::by_source(request) {
        if part.kind == PartKind::Instructions {
            part.name = part.name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        }
        let size = sizes.entry(part.label()).or_default();
        size.bytes += part.bytes;
        if is_volatile(&part) {
            size.slack = VOLATILE_SLACK;
        }
    }
    sizes
}

/// These hold paths, the date or the git status, which differ between machines by more than 5%.
fn is_volatile(part: &Part) -> bool {
    matches!(
        (part.kind, part.name.as_str()),
        (PartKind::System, "memory" | parts::BILLING | parts::SUBAGENT_PROMPT)
            | (PartKind::Reminder, "environment" | "session_context")
            | (PartKind::History, "user")
            | (PartKind::Framing, _)
    )
}

fn plus_five_percent(size: usize) -> usize {
    size + size.div_ceil(20)
}

impl Limits {
    /// The measured sizes plus 5%.
    pub fn around(request: &Request, billed_tokens: Option<u64>) -> Self {
        let tokens = billed_tokens.unwrap_or_else(|| parts::tokens(&parts::by_source(request)));
        let mut parts = BTreeMap::new();
        for (part, size) in part_sizes(request) {
            parts.insert(part, plus_five_percent(size.bytes));
        }
        Self {
            bytes: Some(plus_five_percent(request.bytes().total)),
            start_tokens: Some(tokens + tokens.div_ceil(20)),
            parts,
            measured: BTreeMap::new(),
        }
    }

    /// These sizes and their sum, plus 5%.
    pub fn around_sizes(sizes: &BTreeMap<String, usize>) -> Self {
        let parts = sizes.iter().map(|(part, bytes)| (part.clone(), plus_five_percent(*bytes)));
        let bytes = Some(plus_five_percent(sizes.values().sum()));
        Self { bytes, start_tokens: None, parts: parts.collect(), measured: sizes.clone() }
    }

    pub fn excesses(&self, request_name: &'static str, request: &Request) -> Vec<Excess> {
        self.compare(request_name, part_sizes(request), request.bytes().total)
    }

    pub fn excesses_of_sizes(
        &self,
        request_name: &'static str,
        sizes: &BTreeMap<String, usize>,
    ) -> Vec<Excess> {
        let exact = sizes.iter().map(|(part, &bytes)| (part.clone(), PartSize { bytes, slack: 0 }));
        self.compare(request_name, exact.collect(), sizes.values().sum())
    }

    /// The total first, then the parts that are furthest over.
    fn compare(
        &self,
        request_name: &'static str,
        sizes: BTreeMap<String, PartSize>,
        bytes: usize,
    ) -> Vec<Excess> {
        let mut excesses = Vec::new();
        // A user may delete the parts to hold only the total. A total of 0 never had any.
        if !self.parts.is_empty() || self.bytes == Some(0) {
            for (part, PartSize { bytes, slack }) in sizes {
                let limit = self.parts.get(&part).copied();
                let over = bytes.saturating_sub(limit.unwrap_or(0));
                if over > slack {
                    excesses.push(Excess { request: request_name, part, bytes, limit, over });
                }
            }
        }
        excesses.sort_by_key(|excess| Reverse(excess.over));

        if let Some(limit) = self.bytes
            && bytes > limit
        {
            let total = Excess {
                request: request_name,
                part: TOTAL.into(),
                bytes,
                limit: Some(limit),
                over: bytes - limit,
            };
            excesses.insert(0, total);
        }
        excesses
    }
}

impl Budget {
    pub fn parse(text: &str) -> Result<Self> {
        let file: BudgetFile = TomlFile::parse(text, Format::Budget)?.read()?;
        if file.main.is_none() && file.subagent.is_none() && file.later.is_none() {
            let failure = Failure::new("this budget holds no limits");
            return Err(failure.hint("delete it and run `trimtab check --init`"));
        }
        let conditions = Origin {
            host: file.host,
            model: file.model.map(|model| model.to_lowercase()),
            mode: file.mode,
            login: file.login.map(|login| login.to_lowercase()),
        };
        Ok(Self {
            conditions,
            profile: file.profile,
            repo: file.repo,
            setup: file.setup,
            main: file.main,
            subagent: file.subagent,
            later: file.later,
        })
    }

    pub fn to_toml(&self) -> Result<String> {
        let heading = if self.repo { REPO_HEADING } else { HEADING };
        Ok(format!("{heading}format = {}\n{}", Format::Budget.version(), toml::to_string(self)?))
    }
}
