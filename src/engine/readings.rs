//! Notes a subscription's limits as turns end.

use super::protocol::{RateLimit, ReadingEvent};
use super::{Effect, Engine};
use crate::cache::log::{LogEntry, Reading, WindowKind, WindowReading};

impl Engine<'_> {
    pub(super) fn note_reading(&mut self, event: &ReadingEvent) {
        let windows = windows(&event.limits);
        let is_repeat = windows.is_empty() && self.run.has_logged_no_limits;
        self.run.has_logged_no_limits = windows.is_empty();
        if !is_repeat {
            let reading = Reading { time: event.now.0, windows };
            self.effects.push(Effect::Note(LogEntry::Reading(reading)));
        }
    }
}

/// The limits that are a subscription's.
pub(super) fn windows(limits: &[RateLimit]) -> Vec<WindowReading> {
    let window = |limit: &RateLimit| {
        Some(WindowReading {
            kind: WindowKind::ALL.into_iter().find(|kind| kind.id() == limit.kind)?,
            percent_used: limit.percent_used,
            resets_at: limit.resets_at.as_ref().and_then(|time| time.parse().ok()),
        })
    };
    limits.iter().filter_map(window).collect()
}
