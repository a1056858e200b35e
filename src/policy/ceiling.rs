//! The size of context at which a conversation is compacted, and the settings that bring that about.

use std::ops::RangeInclusive;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::json;

use super::settings::Entry;
use crate::support::numbers::count;

pub const DEFAULT_TOKENS: u64 = 200_000;
pub const WINDOW_KEY: &str = "autoCompactWindow";
pub const DRAWBACK: &str = "a longer conversation is compacted, and the model forgets what the summary leaves out. \
    Of two users who tried it, one saved 5 to 24% at 200,000 tokens, with two thirds more calls and tool \
    errors, and one saved nothing at 147,000";

/// Claude Code compacts this far below its window.
const HEADROOM: u64 = 33_000;
/// The windows that Claude Code accepts, less the headroom.
const POSSIBLE: RangeInclusive<u64> = 100_000 - HEADROOM..=1_000_000 - HEADROOM;

const SMALL_WINDOW: u64 = 200_000;
/// These fill their small window before they compact. Any set window, even a larger one, would make
/// them keep the headroom. No retired model belongs here: Claude Code can take its name for the newest.
/// Nor does Sonnet 4.5, whose entry would hold for its 1M window too.
const MODELS_WITHOUT_HEADROOM: [&str; 2] = ["claude-haiku-4-5", "claude-opus-4-5"];

pub fn window(tokens: u64) -> Entry {
    Entry::key(&[WINDOW_KEY], json!(tokens + HEADROOM))
}

/// The ceiling that a window gives.
pub fn from_window(window: u64) -> u64 {
    window.saturating_sub(HEADROOM).clamp(*POSSIBLE.start(), *POSSIBLE.end())
}

/// The settings that leave a model as it is if its own window is smaller.
pub fn exemptions(tokens: u64) -> Vec<Entry> {
    if tokens + HEADROOM < SMALL_WINDOW {
        return Vec::new();
    }
    let exempt = |model| Entry::key(&["modelSettings", model, WINDOW_KEY], json!("auto"));
    MODELS_WITHOUT_HEADROOM.into_iter().map(exempt).collect()
}

/// Reads the key `ceiling` of `trimtab.toml`.
pub(super) fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    let tokens = u64::deserialize(deserializer)?;
    if !POSSIBLE.contains(&tokens) {
        return Err(D::Error::custom(format!(
            "the ceiling must be between {} and {} tokens",
            count(*POSSIBLE.start()),
            count(*POSSIBLE.end())
        )));
    }
    Ok(Some(tokens))
}
