//! What the plugin notes as it happens, because no transcript holds it.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::keep_warm::is_most;
use crate::request::usage::Tokens;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogEntry {
    Ping(Ping),
    Reading(Reading),
}

/// A request that keep-warm sent to renew the cache.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ping {
    /// When it was sent.
    pub time: Timestamp,
    pub model: String,
    /// All zero for one that failed.
    pub usage: Tokens,
}

/// A subscription's limits at the end of a turn, as the last reply had reported them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub time: Timestamp,
    /// Empty if the conversation is on no subscription.
    pub windows: Vec<WindowReading>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowReading {
    pub kind: WindowKind,
    pub percent_used: f64,
    pub resets_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WindowKind {
    FiveHour,
    SevenDay,
}

impl LogEntry {
    pub fn into_ping(self) -> Option<Ping> {
        if let Self::Ping(ping) = self { Some(ping) } else { None }
    }

    pub fn into_reading(self) -> Option<Reading> {
        if let Self::Reading(reading) = self { Some(reading) } else { None }
    }
}

impl Ping {
    /// The tools and the system prompt are often cached by other conversations, so a little is no hit.
    pub fn has_read_cache(&self) -> bool {
        is_most(self.usage.cache_read, self.usage.prompt())
    }
}

impl WindowKind {
    pub const ALL: [Self; 2] = [Self::FiveHour, Self::SevenDay];

    /// As Claude Code spells it.
    pub fn id(self) -> &'static str {
        match self {
            Self::FiveHour => "five_hour",
            Self::SevenDay => "seven_day",
        }
    }

    /// What goes before the word "limit".
    pub fn name(self) -> &'static str {
        match self {
            Self::FiveHour => "5-hour",
            Self::SevenDay => "weekly",
        }
    }

    pub fn length(self) -> SignedDuration {
        match self {
            Self::FiveHour => SignedDuration::from_hours(5),
            Self::SevenDay => SignedDuration::from_hours(7 * 24),
        }
    }
}
