//! Finds what `FILE#HEADING` names.

use std::path::Path;

use super::inventory::{InstructionFile, InstructionSection, Inventory};
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::text::{letters_of, shell_word};

const CHOICES_NAMED: usize = 8;

pub struct Selected<'a> {
    pub file: &'a InstructionFile,
    /// `None` for the whole file.
    pub section: Option<&'a InstructionSection>,
}

impl Selected<'_> {
    pub fn name(&self) -> String {
        self.section.map_or(self.file.name.clone(), |section| self.file.selector(section))
    }
}

/// A path and a heading can both hold a `#`.
pub fn select<'a>(inventory: &'a Inventory, selector: &str) -> Result<Selected<'a>> {
    if let Some(file) = file_named(inventory, selector) {
        return Ok(Selected { file, section: None });
    }
    for (at, _) in selector.match_indices('#') {
        if let Some(file) = file_named(inventory, &selector[..at]) {
            return Ok(Selected { file, section: Some(section_named(file, &selector[at + 1..])?) });
        }
    }
    let name = selector.split('#').next().unwrap_or_default();
    Err(Failure::new(format!("Claude Code loads no file {name:?} at the start"))
        .hint("`trimtab slim` lists those that it loads"))
}

fn file_named<'a>(inventory: &'a Inventory, name: &str) -> Option<&'a InstructionFile> {
    let path = match name.trim().strip_prefix("~/") {
        Some(in_home) => std::env::home_dir()?.join(in_home),
        None => inventory.project.join(Path::new(name.trim())),
    };
    inventory.files.iter().find(|file| files::is_same(&file.path, &path))
}

fn section_named<'a>(file: &'a InstructionFile, heading: &str) -> Result<&'a InstructionSection> {
    let selector = format!("{}#{heading}", file.name);
    let all = || file.sections.iter();
    let mut found = Vec::from_iter(all().filter(|it| file.selector(it) == selector));
    if found.is_empty() {
        let sought = letters_of(heading);
        found = all().filter(|it| letters_of(&it.heading) == sought).collect();
        if found.is_empty() {
            // The report cuts a long heading short.
            found = all().filter(|it| letters_of(&it.heading).starts_with(&sought)).collect();
            found.retain(|_| heading.ends_with('…'));
        }
        found.retain(|_| !sought.is_empty());
    }
    let failure = match found[..] {
        [only] => return Ok(only),
        [] => {
            let likeness = |it: &InstructionSection| strsim::jaro_winkler(&it.heading, heading);
            found.extend(all().max_by(|a, b| likeness(a).total_cmp(&likeness(b))));
            format!("has no heading {heading:?}")
        }
        _ => format!("has {} headings {heading:?}", found.len()),
    };
    let mut failure = Failure::new(failure).within(&file.name);
    for section in found.into_iter().take(CHOICES_NAMED) {
        let line = file.text[..section.range.start].matches('\n').count() + 1;
        failure = failure
            .hint(format!("{} is the one in line {line}", shell_word(&file.selector(section))));
    }
    Err(failure.or_hint("leave out the # to move the whole file"))
}
