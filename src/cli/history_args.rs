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
    #[arg(long, value_name = "WHEN", value_parser = since)]
    since: Option<Timestamp>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl HistoryArgs {
    pub fn load(&self, with_diffs: bool) -> Result<(History, Prices)> {
        let prices = Prices::new(&config_file::load(&ConfigDir::of_user()?)?.prices)?;
        let filter = Filter {
            project: self.project.clone(),
            session: self.session.clone(),
            since: self.since,
        };
        let history = History::load(&self.paths, &filter, with_diffs)?;
        history.warnings.iter().for_each(|warning| terminal::warn(warning));
        if history.chains.is_empty() {
            terminal::warn("found no billed request; check the paths and filters");
        }
        Ok((history, prices))
    }
}

fn since(when: &str) -> Result<Timestamp, String> {
    let (when, now) = (when.trim(), ZonedDateTime::now());
    let local =
        || when.parse::<civil::DateTime>().ok()?.to_zoned_datetime(now.time_zone().clone()).ok();
    let ago = || now.checked_sub(when.parse::<Span>().ok()?).ok();
    let found = when.parse().ok().or_else(|| local().or_else(ago).map(|time| time.timestamp()));
    found.ok_or_else(|| "write a date such as 2026-12-01, or a span such as 7d".into())
}
