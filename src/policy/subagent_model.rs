//! The key `subagent_model`: the dearest model that a subagent inherits.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// Claude Code takes each as an alias for the family's newest model.
pub const FAMILIES: [&str; 5] = ["opus", "sonnet", "haiku", "fable", "mythos"];

/// The built-in agents that have no model of their own.
pub const INHERITING_BUILT_INS: [&str; 5] =
    ["general-purpose", "Explore", "Plan", "claude", "workflow-subagent"];

/// A misspelled alias would fail every subagent, so a name has to be a known one or an id.
pub(super) fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let typed = String::deserialize(deserializer)?;
    let name = typed.trim();
    let lower_name = name.to_lowercase();
    if FAMILIES.contains(&lower_name.trim_end_matches("[1m]")) || lower_name.starts_with("claude-")
    {
        return Ok(Some(lower_name));
    }
    if !name.contains(['-', '/', ':']) || name.contains(char::is_whitespace) {
        return Err(D::Error::unknown_variant(&typed, &FAMILIES));
    }
    Ok(Some(name.to_owned()))
}
