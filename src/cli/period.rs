//! The value of `--since` and `--until`.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};

/// A whole local day, or a moment, which ends as it starts.
#[derive(Clone, Copy)]
pub struct Period {
    pub start: Timestamp,
    end: Timestamp,
    /// Set for the name of a weekday.
    end_a_week_later: Option<Timestamp>,
}

const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

impl Period {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let text = text.trim();
        let now = ZonedDateTime::now();
        let zone = now.time_zone();
        let period = match (last_weekday(text, now.date()), parse_day(text, now.date())) {
            (Some(day), _) => Self::weekday(day, zone),
            (_, Some(day)) => Self::whole_day(day, zone),
            _ => parse_moment(text, &now).map(|it| Self {
                start: it,
                end: it,
                end_a_week_later: None,
            }),
        };
        period.ok_or(
            "write a date such as 2026-12-01, today, yesterday, a weekday, or a span such as 7d",
        )
    }

    /// In "from Monday until Friday", that is the Friday after that Monday, even if it is yet to come.
    pub fn end_after(self, since: Option<Self>) -> Timestamp {
        let is_too_early = since.is_some_and(|since| self.end <= since.start);
        self.end_a_week_later.filter(|_| is_too_early).unwrap_or(self.end)
    }

    fn weekday(day: Date, zone: &TimeZone) -> Option<Self> {
        let a_week_later = Self::whole_day(day.checked_add(Span::new().weeks(1)).ok()?, zone)?;
        Some(Self { end_a_week_later: Some(a_week_later.end), ..Self::whole_day(day, zone)? })
    }

    fn whole_day(day: Date, zone: &TimeZone) -> Option<Self> {
        let start_of = |day: Date| Some(day.to_zoned_datetime(zone.clone()).ok()?.timestamp());
        Some(Self {
            start: start_of(day)?,
            end: start_of(day.tomorrow().ok()?)?,
            end_a_week_later: None,
        })
    }
}

/// Takes a name, or at least its first three letters. Today counts.
fn last_weekday(text: &str, today: Date) -> Option<Date> {
    let name = text.to_lowercase();
    let wanted = WEEKDAYS.iter().position(|day| name.len() >= 3 && day.starts_with(&name))?;
    let days_back = (today.weekday().to_monday_zero_offset() - wanted as i8).rem_euclid(7);
    today.checked_sub(Span::new().days(days_back)).ok()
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
