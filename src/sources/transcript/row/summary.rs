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
use crate::request::origin::Mode;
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
    git_branch: Option<&'a RawValue>,
    effort: Option<&'a RawValue>,
    api_block_index: Option<&'a RawValue>,
    is_meta: Option<&'a RawValue>,
    request_session_id: Option<IgnoredAny>,
    forked_from: Option<IgnoredAny>,
    entrypoint: Option<&'a RawValue>,
    query_source: Option<&'a RawValue>,
    compact_metadata: Option<&'a RawValue>,
    is_compact_summary: Option<&'a RawValue>,
    #[serde(rename = "sourceToolUseID")]
    source_tool_use_id: Option<&'a RawValue>,
    pub(super) attachment: Option<&'a RawValue>,
    pub(super) rendered: Option<&'a RawValue>,
    data: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct MessageSummary<'a> {
    pub id: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
    pub usage: Option<Usage>,
    pub(super) content: Option<&'a RawValue>,
    stop_reason: Option<IgnoredAny>,
    diagnostics: Option<&'a RawValue>,
}

impl<'a> RowSummary<'a> {
    /// `None` for a damaged line.
    pub fn parse(line: &'a str) -> Option<Self> {
        #[derive(Deserialize)]
        struct TypeOnly {
            #[serde(default)]
            r#type: Value,
        }

        // Serde would also read a list as a struct.
        if !line.starts_with('{') {
            return None;
        }
        if let Ok(row) = serde_json::from_str(line) {
            return Some(row);
        }
        // Other rows may use the same keys for other things, so only a reply counts as damaged.
        let row: TypeOnly = serde_json::from_str(line).ok()?;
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

    pub fn git_branch(&self) -> Option<String> {
        read(self.git_branch)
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

    pub fn is_automatic_compaction(&self) -> bool {
        read::<Value>(self.compact_metadata).is_some_and(|metadata| metadata["trigger"] == "auto")
    }

    pub fn is_summary(&self) -> bool {
        read(self.is_compact_summary) == Some(true)
    }

    /// The call that a row of Claude Code's own follows from, as a skill's text does.
    pub fn source_call(&self) -> Option<Text<'a>> {
        read(self.source_tool_use_id)
    }

    pub fn mode(&self) -> Option<Mode> {
        read::<&str>(self.entrypoint).map(Mode::of_entry_point)
    }

    /// A request row gives it as in `agent:builtin:Explore`.
    pub fn agent_type(&self) -> Option<&'a str> {
        Some(read::<&str>(self.query_source)?.strip_prefix("agent:")?.split_once(':')?.1)
    }

    /// The subagent's row that a progress row repeats. Some old versions kept no other copy.
    pub fn repeated_row(&self) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
        struct ProgressRow<'a> {
            agent_id: Option<Text<'a>>,
            message: RowSummary<'a>,
        }
        let progress: ProgressRow<'_> =
            read(self.data.filter(|_| self.kind() == RowKind::Progress))?;
        Some(Self { agent_id: progress.agent_id, is_sidechain: Some(true), ..progress.message })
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

pub(super) fn read<'a, T: Deserialize<'a>>(field: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(field?.get()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scan_counts_only_broken_json_and_unreadable_replies_as_damage() {
        let kind = |line: &str| RowSummary::parse(line).map(|row| row.kind());
        assert_eq!(kind(r#"{"type":"assistant","new":[1]}"#), Some(RowKind::Assistant));
        assert_eq!(kind(r#"{"type":"future","message":"text"}"#), Some(RowKind::Other));
        assert_eq!(kind(r#"{"type":7}"#), Some(RowKind::Other));
        assert_eq!(kind(r#"{"type":"assistant","message":"text"}"#), None);
        assert_eq!(kind(r#"{"type":"user""#), None);
        assert_eq!(kind("[]"), None);
    }
}
