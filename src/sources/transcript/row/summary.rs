//! A row as the scan of a whole history reads it.

use std::borrow::Cow;
use std::ops::Deref;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{COMPACT_BOUNDARY, RowKind, SYNTHETIC_MODEL};
use crate::cache::cause::MissCause;
use crate::request::usage::Usage;

/// A string that borrows from the line unless it has escapes. A bare `Option<Cow>` would always copy.
#[derive(Deserialize)]
pub struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// The few short fields that a scan needs. The parser checks and skips the rest, which is most of the bytes.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct RowSummary<'a> {
    r#type: Option<Text<'a>>,
    subtype: Option<Text<'a>>,
    pub timestamp: Option<Text<'a>>,
    pub version: Option<Text<'a>>,
    pub is_sidechain: Option<bool>,
    pub agent_id: Option<Text<'a>>,
    pub uuid: Option<Text<'a>>,
    /// The id of a request row.
    pub id: Option<Text<'a>>,
    /// The hash of a blob's message.
    pub hash: Option<Text<'a>>,
    pub shape_hash: Option<Text<'a>>,
    /// The API's id for the request that a reply answers.
    pub request_id: Option<Text<'a>>,
    /// The `id` of the request row that a reply answers.
    pub request_ref: Option<Text<'a>>,
    pub message: Option<MessageSummary<'a>>,
    // A reply counts without these, so they may be of any type.
    cwd: Option<&'a RawValue>,
    session_id: Option<&'a RawValue>,
    effort: Option<&'a RawValue>,
    api_block_index: Option<&'a RawValue>,
    is_meta: Option<&'a RawValue>,
    request_session_id: Option<IgnoredAny>,
    forked_from: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct MessageSummary<'a> {
    pub id: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
    pub usage: Option<Usage>,
    stop_reason: Option<IgnoredAny>,
    diagnostics: Option<&'a RawValue>,
}

impl<'a> RowSummary<'a> {
    /// `None` for a damaged line.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct TypeOnly {
            #[serde(default)]
            r#type: Value,
        }

        // Serde would also read a list as a struct.
        if !line.starts_with(b"{") {
            return None;
        }
        if let Ok(row) = serde_json::from_slice(line) {
            return Some(row);
        }
        // Other rows may use the same keys for other things, so only a reply counts as damaged.
        let row: TypeOnly = serde_json::from_slice(line).ok()?;
        let is_reply = RowKind::from_name(row.r#type.as_str()) == RowKind::Assistant;
        if is_reply { None } else { Some(Self::default()) }
    }

    pub fn kind(&self) -> RowKind {
        RowKind::from_name(self.r#type.as_deref())
    }

    pub fn time(&self) -> Option<Timestamp> {
        self.timestamp.as_deref()?.parse().ok()
    }

    /// The working folder.
    pub fn folder(&self) -> Option<String> {
        read(self.cwd).filter(|folder: &String| !folder.is_empty())
    }

    pub fn session_id(&self) -> Option<String> {
        read(self.session_id)
    }

    /// Empty if the row does not say.
    pub fn effort(&self) -> &str {
        self.effort.map_or("", |effort| effort.get().trim_matches('"'))
    }

    /// Which of its reply's blocks the row holds.
    pub fn block_index(&self) -> Option<u32> {
        read(self.api_block_index)
    }

    /// Whether Claude Code wrote the row in the user's name.
    pub fn is_meta(&self) -> bool {
        read(self.is_meta) == Some(true)
    }

    /// Whether a fork took the row over from another conversation.
    pub fn is_copy(&self) -> bool {
        self.request_session_id.is_some() || self.forked_from.is_some()
    }

    pub fn is_compact_boundary(&self) -> bool {
        self.subtype.as_deref() == Some(COMPACT_BOUNDARY)
    }
}

impl MessageSummary<'_> {
    pub fn is_synthetic(&self) -> bool {
        self.model.as_deref() == Some(SYNTHETIC_MODEL)
    }

    pub fn has_stop_reason(&self) -> bool {
        self.stop_reason.is_some()
    }

    /// The API can also answer that it does not know.
    pub fn diagnosis(&self) -> Option<MissCause> {
        let diagnostics: Value = read(self.diagnostics)?;
        match diagnostics["cache_miss_reason"]["type"].as_str()? {
            "model_changed" => Some(MissCause::Model),
            "tools_changed" => Some(MissCause::Tools),
            "system_changed" => Some(MissCause::System),
            "messages_changed" => Some(MissCause::Messages),
            _ => None,
        }
    }
}

fn read<'a, T: Deserialize<'a>>(field: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(field?.get()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scan_counts_only_broken_json_and_unreadable_replies_as_damage() {
        let kind = |line: &str| RowSummary::parse(line.as_bytes()).map(|row| row.kind());
        assert_eq!(kind(r#"{"type":"assistant","new":[1]}"#), Some(RowKind::Assistant));
        assert_eq!(kind(r#"{"type":"future","message":"text"}"#), Some(RowKind::Other));
        assert_eq!(kind(r#"{"type":7}"#), Some(RowKind::Other));
        assert_eq!(kind(r#"{"type":"assistant","message":"text"}"#), None);
        assert_eq!(kind(r#"{"type":"user""#), None);
        assert_eq!(kind("[]"), None);
    }
}
