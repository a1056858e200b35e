//! The arguments of the commands that read the user's history.

use std::path::PathBuf;

use jiff::{Span, Timestamp, ZonedDateTime, civil};

use crate::cache::prices::Prices;
use crate::sources::config_file;
use crate::sources::history::{Filter, History};
use crate::support::error::Result;
use crate::support::paths::ConfigDir;
use crate::support::terminal;

#[derive(clap::Args)]
pub struct HistoryArgs {
    /// Transcripts, session ids, or folders of transcripts or captures [default: all your transcripts]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only this project: its folder, or a part of its name
    #[arg(long)]
    project: Option<String>,
    /// Only this conversation: its session id, or the start of it
    #[arg(long, visible_alias = "conversation", value_name = "ID")]
    session: Option<String>,
    /// Only requests since a date (2026-12-01), a time, or a span ago (7d, 12h)
    #[arg(long, value_name = "WHEN", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// Whether to keep the texts before and after each miss, which takes memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Diffs {
    Keep,
    Skip,
}

impl HistoryArgs {
    pub fn load(&self, diffs: Diffs) -> Result<History> {
        let filter = Filter {
            project: self.project.clone(),
            session: self.session.clone(),
            since: self.since,
        };
        let history = History::load(&self.paths, &filter, diffs == Diffs::Keep)?;
        for warning in &history.warnings {
            terminal::warn(warning);
        }
        let has_filter = self.project.is_some() || self.session.is_some() || self.since.is_some();
        if history.chains.is_empty() && self.paths.is_empty() && !has_filter {
            let folder = ConfigDir::of_user()?.projects();
            terminal::warn(&format!("found no billed request in {}", folder.display()));
        } else if history.chains.is_empty() {
            terminal::warn("found no billed request; check the paths and filters");
        }
        Ok(history)
    }
}

/// The shipped prices, with the user's own on top.
pub fn prices() -> Result<Prices> {
    let config = config_file::load(&ConfigDir::of_user()?)?;
    Prices::new(&config.prices)
}

/// Reads an exact time, a local date or time, or a span back from now.
fn parse_time(text: &str) -> Result<Timestamp, String> {
    let text = text.trim();
    let now = ZonedDateTime::now();
    if let Ok(exact) = text.parse() {
        return Ok(exact);
    }
    if let Ok(local) = text.parse::<civil::DateTime>()
        && let Ok(time) = local.to_zoned_datetime(now.time_zone().clone())
    {
        return Ok(time.timestamp());
    }
    if let Ok(span) = text.parse::<Span>()
        && let Ok(time) = now.checked_sub(span)
    {
        return Ok(time.timestamp());
    }
    Err("write a date such as 2026-12-01, or a span such as 7d".into())
}
