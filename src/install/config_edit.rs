//! Sets a top-level key of `trimtab.toml` and takes it back, leaving every other byte as it was.
//!
//! `toml_edit` finds and spells the value, and we splice it into the text. Printing its whole
//! document instead would lose a byte order mark and CRLF line ends.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use toml_edit::{Document, TomlError, Value};

use crate::support::error::{Failure, FailureKind, Result};
use crate::support::text::without_bom;
use crate::support::toml_source::is_same_word;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfigEdit {
    pub key: String,
    written: String,
    /// The value as the user had spelled it, or `None` if we added the line.
    previous: Option<String>,
}

impl ConfigEdit {
    pub fn apply(text: &mut String, key: &str, value: &Value) -> Result<Self> {
        let written = value.to_string();
        let ranges = value_ranges(text, key)
            .map_err(|error| Failure::caused_by(FailureKind::Config, error))?;
        let mut previous = None;
        if let Some(range) = ranges.into_iter().next() {
            previous = Some(text[range.clone()].to_owned());
            text.replace_range(range, &written);
        } else {
            // At the top, because any later line may be inside a table.
            let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            text.insert_str(bom_length(text), &format!("{key} = {written}{line_end}"));
        }
        Ok(Self { key: key.into(), written, previous })
    }

    /// Does nothing if the user has changed the value since.
    pub fn undo(&self, text: &mut String) {
        let ranges =
            value_ranges(text, &self.key).unwrap_or_else(|_| value_ranges_by_line(text, &self.key));
        let is_ours = |range: &Range<usize>| text[range.clone()] == self.written;
        let Some(range) = ranges.into_iter().find(is_ours) else { return };
        match &self.previous {
            Some(previous) => text.replace_range(range, previous),
            None => text.replace_range(whole_line(text, range), ""),
        }
    }
}

fn bom_length(text: &str) -> usize {
    text.len() - without_bom(text).len()
}

/// The line around a range, with its line end.
fn whole_line(text: &str, range: Range<usize>) -> Range<usize> {
    let start = text[..range.start].rfind('\n').map_or(bom_length(text), |newline| newline + 1);
    let end = text[range.end..].find('\n').map_or(text.len(), |length| range.end + length + 1);
    start..end
}

fn shifted(range: Range<usize>, offset: usize) -> Range<usize> {
    range.start + offset..range.end + offset
}

/// Where the values are of the top-level keys that are read as `key`.
fn value_ranges(text: &str, key: &str) -> Result<Vec<Range<usize>>, TomlError> {
    let document = Document::parse(without_bom(text))?;
    let mut ranges = Vec::new();
    for (name, value) in document.iter() {
        if is_same_word(name, key)
            && let Some(range) = value.span()
        {
            ranges.push(shifted(range, bom_length(text)));
        }
    }
    Ok(ranges)
}

/// For a file that is not valid TOML as a whole, so that a typo elsewhere does not block an undo.
fn value_ranges_by_line(text: &str, key: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        if let Ok(ranges) = value_ranges(line, key) {
            // The top level ends at the first table.
            if without_bom(line).trim_start().starts_with('[') {
                break;
            }
            found.extend(ranges.into_iter().map(|range| shifted(range, line_start)));
        }
        line_start += line.len();
    }
    found
}
