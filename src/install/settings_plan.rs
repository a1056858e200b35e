//! Works out the change to `settings.json`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::change::FileChange;
use super::journal::{Blank, Journal};
use super::json_edit::Document;
use super::settings_types;
use crate::policy::settings;
use crate::policy::switches::Switch;
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::text::without_bom;

const EMPTY_SETTINGS: &str = "{}\n";

/// Refuses to put settings into a file that Claude Code ignores. The plugin alone needs none.
pub fn require_usable(path: &Path, wanted: &[Switch], notes: &mut Vec<String>) -> Result<()> {
    let in_file = |failure: Failure| failure.within(path.display());
    let text = files::read_optional(path)?.unwrap_or_default();
    match settings_types::find_invalid(&text).map_err(in_file)?.map(in_file) {
        Some(failure) if wanted.is_empty() => notes.push(failure.message),
        Some(failure) => return Err(failure),
        None => {}
    }
    Ok(())
}

/// Adds the wanted settings, removes our others, and records both in the journal.
pub fn change(
    path: PathBuf,
    wanted: &[Switch],
    journal: &mut Journal,
    notes: &mut Vec<String>,
) -> Result<FileChange> {
    let mut change = FileChange::read(path)?;
    let edited = edited_text(change.before.as_deref(), wanted, journal, notes);
    change.after = edited.map_err(|failure| failure.within(change.path.display()))?;
    Ok(change)
}

fn edited_text(
    before: Option<&str>,
    wanted: &[Switch],
    journal: &mut Journal,
    notes: &mut Vec<String>,
) -> Result<Option<String>> {
    let text = match before {
        None => {
            journal.blank_settings = Some(Blank::Absent);
            EMPTY_SETTINGS
        }
        Some(text) if without_bom(text).trim().is_empty() => {
            journal.blank_settings = Some(Blank::WhiteSpace(text.into()));
            EMPTY_SETTINGS
        }
        Some(text) => text,
    };
    let text = remove_unwanted(text.to_owned(), wanted, journal)?;
    let text = add_missing(text, wanted, journal, notes)?;
    if !journal.settings.is_empty() {
        return Ok(Some(text));
    }

    // Nothing of ours is left, so a file that was blank becomes so again.
    journal.filled.clear();
    Ok(match journal.blank_settings.take() {
        Some(Blank::Absent) if text == EMPTY_SETTINGS => None,
        Some(Blank::WhiteSpace(blank)) if text == EMPTY_SETTINGS => Some(blank),
        _ => Some(text),
    })
}

fn remove_unwanted(text: String, wanted: &[Switch], journal: &mut Journal) -> Result<String> {
    // An entry that the user has changed or removed is no longer ours.
    let found = settings::parse(&text)?;
    journal.settings.retain(|entry| entry.is_in(&found));

    let mut document = Document { text, filled: &mut journal.filled };
    let is_unwanted = |entry: &mut _| !wanted.iter().any(|switch| switch.entry == *entry);
    for entry in journal.settings.extract_if(.., is_unwanted) {
        document.remove(&entry)?;
    }
    Ok(document.text)
}

fn add_missing(
    text: String,
    wanted: &[Switch],
    journal: &mut Journal,
    notes: &mut Vec<String>,
) -> Result<String> {
    let found = settings::parse(&text)?;
    let mut document = Document { text, filled: &mut journal.filled };
    let mut costs_told = BTreeSet::new();
    for Switch { entry, cost, .. } in wanted {
        match entry.found_in(&found) {
            Some(value) if *value == entry.value => {}
            Some(value) => {
                notes.push(format!("keeping your {} = {value}, not {}", entry.name(), entry.value));
            }
            None => {
                document.add(entry)?;
                journal.settings.push(entry.clone());
                if !cost.is_empty() && costs_told.insert(cost) {
                    notes.push(format!("{}: {cost}", entry.path.join(".")));
                }
            }
        }
    }
    Ok(document.text)
}
