//! Works out the change to a project's `.claude/trimtab.toml`.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::change::FileChange;
use super::rule_edit::{self, RuleEdit};
use crate::policy::change::UserRule;
use crate::policy::config::ProjectRules;
use crate::support::error::Result;
use crate::support::format::Format;

/// What `advise --apply` wrote into one project.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProjectEdits {
    /// Oldest first.
    rules: Vec<RuleEdit>,
    /// What the file began with, if we made it.
    created_as: Option<String>,
    pub(super) created_folder: bool,
}

pub fn add(path: &Path, rules: &[UserRule], edits: &mut ProjectEdits) -> Result<FileChange> {
    let change = FileChange::read(path.to_owned())?;
    let opening = format!("format = {}\n", Format::Config.version());
    let mut text = change.before.clone().unwrap_or_else(|| opening.clone());
    if change.before.is_none() {
        let created_folder = path.parent().is_some_and(|folder| !folder.exists());
        *edits = ProjectEdits { rules: Vec::new(), created_as: Some(opening), created_folder };
    }
    // Each goes to the top of its table.
    for rule in rules.iter().rev() {
        let made =
            rule_edit::add(&mut text, rule).map_err(|failure| failure.within(path.display()))?;
        edits.rules.extend(made);
    }
    ProjectRules::parse(&text).map_err(|failure| failure.within(path.display()))?;
    Ok(FileChange { after: Some(text), ..change })
}

pub fn take_back(path: &Path, edits: &ProjectEdits) -> Result<FileChange> {
    let mut change = FileChange::read(path.to_owned())?;
    if let Some(text) = &mut change.after {
        for edit in edits.rules.iter().rev() {
            edit.undo(text);
        }
    }
    if change.after == edits.created_as {
        change.after = None;
    }
    Ok(change)
}
