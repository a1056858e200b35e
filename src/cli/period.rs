//! The value of `--since` and `--until`.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};

/// A whole local day, or a moment, which ends as it starts.
#[derive(Clone, Copy)]
pub struct Period {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Period {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let text = text.trim();
        let now = ZonedDateTime::now();
        let period = match parse_day(text, now.date()) {
            Some(day) => Self::whole_day(day, now.time_zone()),
            None => parse_moment(text, &now).map(|moment| Self { start: moment, end: moment }),
        };
        period.ok_or("write a date such as 2026-12-01, today, yesterday, or a span such as 7d")
    }

    fn whole_day(day: Date, zone: &TimeZone) -> Option<Self> {
        let start_of = |day: Date| Some(day.to_zoned_datetime(zone.clone()).ok()?.timestamp());
        Some(Self { start: start_of(day)?, end: start_of(day.tomorrow().ok()?)? })
    }
}

fn parse_day(text: &str, today: Date) -> Option<Date> {
    match text.to_lowercase().as_str() {
        "today" => Some(today),
        "yesterday" => today.yesterday().ok(),
        // The parser would also take a date with a time, and drop the time.
        with_time if with_time.contains(['t', ' ']) => None,
        _ => text.parse().ok(),
    }
}

/// Reads an exact time, a local time, or a span back from now.
fn parse_moment(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    if let Ok(exact) = text.parse() {
        return Some(exact);
    }
    let moment = match text.parse::<DateTime>() {
        Ok(local) => local.to_zoned_datetime(now.time_zone().clone()),
        Err(_) => now.checked_sub(text.parse::<Span>().ok()?),
    };
    Some(moment.ok()?.timestamp())
}
