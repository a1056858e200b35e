//! Measures what a repository brings: the first request with its files, less the one without them.
//! Whatever comes from the machine or from Claude Code itself is in both, and so drops out.

mod falls;
mod later_files;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::budget::{Budget, Limits};
use super::check::Verdict;
use super::trial::{Trial, Variant};
use crate::host::repository::Repository;
use crate::host::{Home, settings_files};
use crate::policy::config::{Config, Profile};
use crate::policy::listing::in_tool_names;
use crate::request::origin::{Class, Origin};
use crate::request::parts::{self, Part, PartKind};
use crate::sources::loaded::LoadedRequest;
use crate::sources::{instruction_files, project_rules};
use crate::support::error::{Failure, Result};

/// A part that grew by less has only gained a line break or a digit beside something else.
const LEAST_GROWTH: usize = 8;
/// How many untracked files a note names.
const UNTRACKED_NAMED: usize = 5;

/// Bytes, by the name that the budget has for them.
pub type Sizes = BTreeMap<String, usize>;

pub struct Brought {
    origin: Origin,
    /// What the first request gains.
    at_start: Sizes,
    /// The instruction files that load only once the model works near them.
    later: Sizes,
    pub notes: Vec<String>,
}

impl Brought {
    /// The trial's home is a new sandbox.
    pub fn measure(
        repository: &Repository,
        trial: &Trial<'_>,
        profile: Option<Profile>,
    ) -> Result<Self> {
        let Home::Clean(sandbox) = trial.home else {
            return Err(Failure::new("a repository is measured only in an empty home"));
        };
        let project = sandbox.project();
        let plain = Config { profile: profile.unwrap_or_default(), ..Config::default() };
        let is_tracked = repository.files.iter().any(|name| name == ".claude/trimtab.toml");
        let config = if is_tracked {
            project_rules::read(&repository.top)?.over(&plain)
        } else {
            plain.clone()
        };

        let without = trial.observe(Variant::Trimmed(&plain), Class::Main)?.received;
        repository.copy_into(sandbox)?;
        let with = trial.observe(Variant::Trimmed(&config), Class::Main)?.received;
        let with = LoadedRequest::received(with);

        let parts = parts::by_source(&with.request);
        let before = sizes(&parts::by_source(&without.request), &project);
        let mut at_start = sizes(&parts, &project);
        for (name, bytes) in &mut at_start {
            *bytes = bytes.saturating_sub(before.get(name).copied().unwrap_or(0));
        }
        at_start.retain(|_, bytes| *bytes >= LEAST_GROWTH);

        let files = parts.iter().filter(|part| part.kind == PartKind::Instructions);
        let loaded = Vec::from_iter(files.map(|part| PathBuf::from(&part.name)));
        let later = later_files::sizes(&project, &repository.files, &loaded);
        let mut notes = silent_servers(&project, &parts, &config);
        notes.extend(untracked_note(repository)?);
        Ok(Self { origin: with.origin, at_start, later, notes })
    }

    pub fn budget(&self, profile: Option<Profile>) -> Budget {
        Budget {
            conditions: self.origin.clone(),
            profile,
            repo: true,
            main: Some(Limits::around_sizes(&self.at_start)),
            later: Some(Limits::around_sizes(&self.later)),
            ..Budget::default()
        }
    }

    pub fn check(self, budget: Budget) -> Verdict {
        let mut excesses = Vec::new();
        let mut falls = Vec::new();
        for (name, limits, sizes) in
            [("main", &budget.main, &self.at_start), ("later", &budget.later, &self.later)]
        {
            excesses.extend(limits.iter().flat_map(|limits| limits.excesses_of_sizes(name, sizes)));
            falls.extend(limits.iter().flat_map(|limits| falls::find(name, limits, sizes)));
        }
        falls::excuse_moves(&mut excesses, &falls);
        Verdict {
            differences: Vec::new(),
            budget_origin: budget.conditions,
            measured_origin: self.origin,
            is_of_repo: true,
            excesses,
            falls,
            notes: self.notes,
        }
    }
}

fn sizes(parts: &[Part], project: &Path) -> Sizes {
    let folder = project.to_string_lossy();
    let mut sizes = Sizes::new();
    for part in parts.iter().filter(|part| !is_wrapping(part)) {
        let label = match file_name(part, project) {
            Some(name) => format!("{} {name}", part.kind.label()),
            None => part.label(),
        };
        // The scratch folder's path is longer on some machines.
        let path_bytes = part.text.matches(&*folder).count() * folder.len();
        *sizes.entry(label).or_default() += part.bytes.saturating_sub(path_bytes);
    }
    sizes
}

/// The words around the instruction files come with the first one, which may be the machine's.
fn is_wrapping(part: &Part) -> bool {
    part.kind == PartKind::Framing
        || (part.kind == PartKind::Reminder && part.name == "instructions")
}

/// The name in the repository of an instruction file.
fn file_name(part: &Part, project: &Path) -> Option<String> {
    let name = Path::new(&part.name).strip_prefix(project).ok()?;
    (part.kind == PartKind::Instructions).then(|| name.to_string_lossy().replace('\\', "/"))
}

/// A server that fails to start would otherwise pass for one that costs nothing.
fn silent_servers(project: &Path, parts: &[Part], config: &Config) -> Vec<String> {
    let file = settings_files::read(&project.join(".mcp.json"));
    let servers = file.get("mcpServers").and_then(|servers| servers.as_object());
    let rules = config.rules_in_effect();
    let mut notes = Vec::new();
    for (server, _) in servers.into_iter().flatten() {
        let id = in_tool_names(server);
        let is_its = |part: &Part| part.server.as_deref().is_some_and(|it| in_tool_names(it) == id);
        if !parts.iter().any(is_its) && !rules.hides_tool(&format!("mcp__{id}__")) {
            notes.push(format!(
                "the MCP server {server} sent nothing, so it is not counted; it may need a login or an untracked file"
            ));
        }
    }
    notes
}

fn untracked_note(repository: &Repository) -> Result<Option<String>> {
    let mut names = repository.untracked()?;
    names.retain(|name| {
        name.starts_with(".claude/")
            || name == ".mcp.json"
            || instruction_files::is_found_by_name(Path::new(name))
    });
    if names.is_empty() {
        return Ok(None);
    }
    if names.len() > UNTRACKED_NAMED {
        let others = names.split_off(UNTRACKED_NAMED).len();
        names.push(format!("and {others} more"));
    }
    Ok(Some(format!("files count only after `git add`, so these do not: {}", names.join(", "))))
}
