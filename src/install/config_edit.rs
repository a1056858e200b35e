//! Sets a top-level key of `trimtab.toml` and takes it back, leaving every other byte as it was.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::support::error::Result;
use crate::support::text::without_bom;
use crate::support::toml_source::Source;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfigEdit {
    pub key: String,
    written: String,
    /// The value as the user had spelled it, or `None` if we added the line.
    previous: Option<String>,
}

impl ConfigEdit {
    pub fn apply(text: &mut String, key: &str, value: &str) -> Result<Self> {
        let found = locate(text, key)?.into_iter().next();
        let previous = found.clone().map(|range| text[range].to_owned());
        match found {
            Some(range) => text.replace_range(range, value),
            None => {
                // At the top, because any later line may be inside a table.
                let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
                text.insert_str(bom_length(text), &format!("{key} = {value}{line_end}"));
            }
        }
        Ok(Self { key: key.into(), written: value.into(), previous })
    }

    /// Does nothing if the user has changed the value since.
    pub fn undo(&self, text: &mut String) {
        let found = locate(text, &self.key).unwrap_or_else(|_| locate_by_line(text, &self.key));
        let Some(range) = found.into_iter().find(|range| text[range.clone()] == self.written)
        else {
            return;
        };
        let start = text[..range.start].rfind('\n').map_or(bom_length(text), |at| at + 1);
        let end = text[range.end..].find('\n').map_or(text.len(), |length| range.end + length + 1);
        match &self.previous {
            Some(previous) => text.replace_range(range, previous),
            None => text.replace_range(start..end, ""),
        }
    }
}

fn bom_length(text: &str) -> usize {
    text.len() - without_bom(text).len()
}

/// The values of the top-level keys that are read as `key`.
fn locate(text: &str, key: &str) -> Result<Vec<Range<usize>>> {
    let source = Source(without_bom(text));
    let offset = bom_length(text);
    let table = source.parse()?;
    let found = table.iter().filter(|(name, _)| source.key(name, &[key]).is_ok());
    Ok(found.map(|(_, value)| value.span().start + offset..value.span().end + offset).collect())
}

/// For a file that is not valid TOML as a whole, so that a typo elsewhere does not block an undo.
fn locate_by_line(text: &str, key: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        if let Ok(ranges) = locate(line, key) {
            // The top level ends at the first table.
            if without_bom(line).trim_start().starts_with('[') {
                break;
            }
            found.extend(ranges.into_iter().map(|range| range.start + offset..range.end + offset));
        }
        offset += line.len();
    }
    found
}
