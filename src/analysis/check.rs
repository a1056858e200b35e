//! Holds first requests to a budget file, or writes that file from them.

use std::path::Path;

use super::budget::{Budget, Excess, Fall, Limits};
use super::budget_setup::Setup;
use super::trial::{Trial, Variant, offers_agent};
use crate::install::change::FileChange;
use crate::policy::config::{Config, Profile};
use crate::request::origin::{Class, Origin};
use crate::sources::loaded::{LoadedRequest, Pick};
use crate::sources::{project_rules, transcript};
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::output::OutputKind;
use crate::support::text::without_bom;

pub const BUDGET_FILE: OutputKind =
    OutputKind { name: "a valid budget", is_ours: is_budget_or_empty };

/// The first request of a conversation, and that of a subagent.
pub struct FirstRequests {
    main: Option<LoadedRequest>,
    subagent: Option<LoadedRequest>,
    setup: Setup,
}

pub struct Verdict {
    pub budget_origin: Origin,
    pub measured_origin: Origin,
    pub is_of_repo: bool,
    /// How the set-up differs from the budget's. Each is among the notes too.
    pub differences: Vec<String>,
    pub excesses: Vec<Excess>,
    /// Only for a repository.
    pub falls: Vec<Fall>,
    pub notes: Vec<String>,
}

impl Verdict {
    pub fn is_within_budget(&self) -> bool {
        self.excesses.is_empty()
    }
}

impl FirstRequests {
    pub fn read(path: &Path) -> Result<Self> {
        let holds_several = path.is_dir() || (path.is_file() && transcript::is_transcript(path)?);
        if holds_several {
            return Ok(Self {
                main: LoadedRequest::open(path, Pick::First(Class::Main))?,
                subagent: LoadedRequest::open(path, Pick::First(Class::Subagent))?,
                setup: Setup::default(),
            });
        }
        let only = LoadedRequest::open(path, Pick::Number(1))?;
        if only.as_ref().is_some_and(|only| only.class == Class::Subagent) {
            Ok(Self { main: None, subagent: only, setup: Setup::default() })
        } else {
            Ok(Self { main: only, subagent: None, setup: Setup::default() })
        }
    }

    /// With no profile, Claude Code runs as it is installed.
    pub fn capture(trial: &Trial<'_>, profile: Option<Profile>) -> Result<Self> {
        let config = match profile {
            Some(profile) => Some(Config { profile, ..project_rules::config_in(trial.home)? }),
            None => None,
        };
        let variant = config.as_ref().map_or(Variant::AsInstalled, Variant::Trimmed);
        let main = LoadedRequest::received(trial.observe(variant, Class::Main)?.received);
        let subagent = if offers_agent(&main.request) {
            Some(LoadedRequest::received(trial.observe(variant, Class::Subagent)?.received))
        } else {
            None
        };
        let setup = Setup::observe(trial.home, &main.request);
        Ok(Self { main: Some(main), subagent, setup })
    }

    fn origin(&self) -> Result<Origin> {
        match self.main.as_ref().or(self.subagent.as_ref()) {
            Some(loaded) => Ok(loaded.origin.clone()),
            None => {
                Err(Failure::new("there is no request of a conversation or a subagent to check")
                    .hint("this holds only side calls"))
            }
        }
    }

    pub fn check(&self, budget: Budget) -> Result<Verdict> {
        let measured_origin = self.origin()?;
        let mut differences = budget.conditions.differences(&measured_origin);
        differences.extend(budget.setup.differences(&self.setup));
        let mut notes = differences.clone();
        let mut excesses = Vec::new();
        let mut has_checked = false;
        for (class, limits, loaded) in [
            (Class::Main, &budget.main, &self.main),
            (Class::Subagent, &budget.subagent, &self.subagent),
        ] {
            let name = class.name();
            match (limits, loaded) {
                (Some(limits), Some(loaded)) => {
                    excesses.extend(limits.excesses(name, &loaded.request));
                    has_checked = true;
                }
                (Some(_), None) => notes.push(format!("there is no {name} request to check")),
                (None, Some(_)) => {
                    notes.push(format!("the budget has no limits for the {name} request"));
                }
                (None, None) => {}
            }
        }
        if !has_checked {
            return Err(Failure::new(format!("nothing was checked: {}", notes.join("; ")))
                .hint("run `trimtab check --init`"));
        }
        Ok(Verdict {
            budget_origin: budget.conditions,
            measured_origin,
            is_of_repo: false,
            differences,
            excesses,
            falls: Vec::new(),
            notes,
        })
    }

    /// A budget that these requests just fit.
    pub fn budget(&self, profile: Option<Profile>) -> Result<Budget> {
        let limits =
            |loaded: &LoadedRequest| Limits::around(&loaded.request, loaded.billed_tokens());
        Ok(Budget {
            conditions: self.origin()?,
            profile,
            setup: self.setup.clone(),
            main: self.main.as_ref().map(limits),
            subagent: self.subagent.as_ref().map(limits),
            ..Budget::default()
        })
    }
}

pub fn write_budget(budget: &Budget, path: &Path) -> Result<()> {
    // Something else may have taken the path during the measurement.
    BUDGET_FILE.require_replaceable(path)?;
    if !path.exists() {
        // A budget is meant to be shared, but a file that `FileChange` creates is private.
        fs_err::File::create_new(path)?;
    }
    let mut change = FileChange::read(path.to_owned())?;
    change.after = Some(budget.to_toml()?);
    change.apply()
}

/// The two kinds of budget count different things, so neither can stand for the other.
pub fn read_budget_of_kind(path: &Path, is_for_repo: bool) -> Result<Budget> {
    const WRITE_FOR_REPO: &str = "write one with `trimtab check --repo --init`";
    if is_for_repo && !path.exists() {
        return Err(Failure::new("there is no such budget")
            .within(path.display())
            .hint(WRITE_FOR_REPO));
    }
    let budget = read_budget(path)?;
    let failure = match (budget.repo, is_for_repo) {
        (true, false) => {
            Failure::new("this budget holds only what the repository brings").hint("add --repo")
        }
        (false, true) => Failure::new("this budget was made without --repo").hint(WRITE_FOR_REPO),
        _ => return Ok(budget),
    };
    Err(failure.within(path.display()))
}

pub fn read_budget(path: &Path) -> Result<Budget> {
    let budget =
        match files::read_optional(path)? {
            Some(text) => Budget::parse(&text),
            None => Err(Failure::new("there is no such budget")
                .hint("write it with `trimtab check --init`")),
        };
    budget.map_err(|failure| failure.within(path.display()))
}

fn is_budget_or_empty(path: &Path) -> bool {
    let Ok(Some(text)) = files::read_optional(path) else { return false };
    without_bom(&text).trim().is_empty() || Budget::parse(&text).is_ok()
}
