//! Shares each rise of a subscription's limit among the requests that led to it, by list price.
//!
//! The meter counts other devices too, and this machine reads it only after a request of its own.
//! So use from elsewhere shows as a rise that is far too steep for the requests that came with it.

mod rate;
#[cfg(test)]
mod tests;

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use self::rate::Rate;
pub use self::rate::WeeklyRate;
use super::log::{WindowKind, WindowReading};

/// The time of a reset can be reported a little differently from one reply to the next.
const SAME_RESET: SignedDuration = SignedDuration::from_mins(5);
/// Replies that overtake each other make the meter seem to fall, but not by this many points.
const FALL_OF_A_RESET: f64 = 5.0;

/// How a window stood after the requests that had begun by this time.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub time: Timestamp,
    pub reading: WindowReading,
    /// False if no billed request brought it, so that it may be old.
    pub is_fresh: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct MeteredRequest {
    pub start: Timestamp,
    pub cost_usd: f64,
}

/// The window that was read last.
#[derive(Debug)]
pub struct WindowUse {
    pub percent_used: f64,
    pub resets_at: Option<Timestamp>,
    pub unexplained_percent: f64,
    /// What each request has used of it, in points.
    pub points: Vec<f64>,
    /// `None` until the readings have risen enough to tell.
    pub usd_per_percent: Option<f64>,
    levels: Vec<Level>,
}

/// A rise from one reading to a later one.
struct Rise {
    points: f64,
    requests: Range<usize>,
    cost_usd: f64,
    /// It is the window's first reading, so it holds all use before this machine looked.
    is_first: bool,
}

/// Takes one kind of window. Both lists are in order of time.
pub fn split(levels: &[Level], requests: &[MeteredRequest]) -> Option<WindowUse> {
    let windows = by_window(levels);
    let rises_of =
        |window: &Vec<Level>| rises(window, first_request(window, levels, requests), requests);
    let all_rises = Vec::from_iter(windows.iter().map(rises_of));
    let rate = Rate::learned_from(&Vec::from_iter(all_rises.iter().flatten()));
    let (current, window) =
        windows.iter().enumerate().max_by_key(|(_, it)| it.last().map(|it| it.time))?;

    let mut points = vec![0.0; requests.len()];
    let mut unexplained_percent = 0.0;
    for rise in &all_rises[current] {
        let explained = match &rate {
            _ if rise.cost_usd <= 0.0 => 0.0,
            Some(rate) => rate.explained(rise),
            None if rise.is_first && current == 0 => 0.0,
            None => rise.points,
        };
        unexplained_percent += rise.points - explained;
        for index in rise.requests.clone().filter(|_| explained > 0.0) {
            points[index] = explained * requests[index].cost_usd / rise.cost_usd;
        }
    }
    Some(WindowUse {
        percent_used: highest(window),
        resets_at: window.last()?.reading.resets_at,
        unexplained_percent,
        points,
        usd_per_percent: rate.and_then(|rate| rate.usd_per_percent()),
        levels: window.clone(),
    })
}

impl WindowUse {
    /// Whether the readings show any change yet.
    pub fn has_pace(&self) -> bool {
        self.levels.len() > 1 || self.points.iter().any(|points| *points > 0.0)
    }

    /// When the present pace would reach the limit. `None` if it resets first.
    pub fn reaches_limit_at(
        &self,
        requests: &[MeteredRequest],
        now: Timestamp,
    ) -> Option<Timestamp> {
        let span = match self.levels.first()?.reading.kind {
            WindowKind::FiveHour => SignedDuration::from_hours(1),
            WindowKind::SevenDay => SignedDuration::from_hours(24),
        };
        let is_recent = |time: Timestamp| now.duration_since(time) <= span;
        let pace = |points: f64, since: Timestamp| points / now.duration_since(since).as_secs_f64();
        // The readings also show other devices, and the requests also show a turn that began before any.
        let first_level = self.levels.iter().find(|level| is_recent(level.time));
        let of_readings =
            first_level.map(|it| pace(self.percent_used - it.reading.percent_used, it.time));
        let own = requests
            .iter()
            .zip(&self.points)
            .filter(|(it, points)| **points > 0.0 && is_recent(it.start));
        let own_points = own.clone().map(|(_, points)| points).sum();
        let of_requests = own.map(|(request, _)| pace(own_points, request.start)).next();

        let points_a_second = of_readings.into_iter().chain(of_requests).fold(0.0, f64::max);
        let left = Some(100.0 - self.percent_used).filter(|left| *left > 0.0)?;
        let time = now
            .checked_add(SignedDuration::try_from_secs_f64(left / points_a_second).ok()?)
            .ok()?;
        self.resets_at.is_none_or(|reset| time < reset).then_some(time)
    }
}

fn highest(window: &[Level]) -> f64 {
    window.iter().map(|level| level.reading.percent_used).fold(0.0, f64::max)
}

/// The levels of each window from one reset to the next, in the order in which they were first read.
fn by_window(levels: &[Level]) -> Vec<Vec<Level>> {
    let mut windows: Vec<(Vec<Level>, f64)> = Vec::new();
    for &level in levels {
        let WindowReading { percent_used, resets_at, .. } = level.reading;
        let has_same_reset = |other: &Level| match (other.reading.resets_at, resets_at) {
            (Some(one), Some(other)) => one.duration_since(other).abs() <= SAME_RESET,
            (one, other) => one == other,
        };
        match windows.iter_mut().rfind(|(known, _)| known.last().is_some_and(has_same_reset)) {
            _ if !level.is_fresh && resets_at.is_some_and(|reset| reset <= level.time) => {}
            Some((_, high)) if percent_used <= *high && !level.is_fresh => {}
            Some((known, high)) if percent_used >= *high - FALL_OF_A_RESET => {
                known.push(level);
                *high = high.max(percent_used);
            }
            _ => windows.push((vec![level], percent_used)),
        }
    }
    windows.into_iter().map(|(levels, _)| levels).collect()
}

/// The index of the first request that counts toward a window.
fn first_request(window: &[Level], all: &[Level], requests: &[MeteredRequest]) -> usize {
    let Some(first) = window.first() else { return 0 };
    let earlier = all[..all.partition_point(|level| level.time < first.time)].last();
    let length = first.reading.kind.length();
    let opened = first.reading.resets_at.and_then(|reset| reset.checked_sub(length).ok());
    let resets = [opened, earlier.and_then(|level| level.reading.resets_at)];
    let last_reset = resets.into_iter().flatten().filter(|reset| *reset <= first.time).max();
    requests.partition_point(|request| {
        Some(request.start) < last_reset || earlier.is_some_and(|it| request.start <= it.time)
    })
}

fn rises(window: &[Level], mut from: usize, requests: &[MeteredRequest]) -> Vec<Rise> {
    let mut rises: Vec<Rise> = Vec::new();
    let mut high = 0.0;
    for (index, level) in window.iter().enumerate() {
        let to = requests.partition_point(|request| request.start <= level.time).max(from);
        let points = level.reading.percent_used - high;
        if points > 0.0 {
            rises.push(Rise { points, requests: from..to, cost_usd: 0.0, is_first: index == 0 });
            high = level.reading.percent_used;
            from = to;
        } else if let Some(last) = rises.last_mut().filter(|_| points < 0.0) {
            // This request was counted before the one that had begun just ahead of it.
            last.requests.end = to;
            from = to;
        }
    }
    for rise in &mut rises {
        rise.cost_usd = requests[rise.requests.clone()].iter().map(|it| it.cost_usd).sum();
    }
    rises
}
