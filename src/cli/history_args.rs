//! The arguments of the commands that read the user's history.

use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::period::Period;
use crate::cache::prices::Prices;
use crate::host::HostFacts;
use crate::report::cache::local_time;
use crate::sources::config_file;
use crate::sources::history::{Detail, Filter, History};
use crate::support::error::{Failure, Result};
use crate::support::numbers::plural;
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
    /// Only requests since a local day (2026-12-01, today, monday), a time, or a span ago (7d, 12h)
    #[arg(long, value_name = "WHEN", value_parser = Period::parse)]
    since: Option<Period>,
    /// Only requests before a time or a span ago, or up to the end of a day
    #[arg(long, value_name = "WHEN", value_parser = Period::parse)]
    until: Option<Period>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl HistoryArgs {
    /// Whether no project and no conversation of the user's is left out, other than by time.
    pub fn covers_all_projects(&self, folder: &ConfigDir) -> bool {
        self.project.is_none() && self.has_every_conversation(folder)
    }

    pub fn covers_whole_project(&self, folder: &ConfigDir) -> bool {
        self.project.is_some() && self.has_every_conversation(folder)
    }

    fn has_every_conversation(&self, folder: &ConfigDir) -> bool {
        let real = |path: &PathBuf| fs_err::canonicalize(path).ok();
        let projects = real(&folder.projects());
        let holds_them = |path: PathBuf| projects.as_ref().is_some_and(|all| all.starts_with(path));
        let has_all_files =
            self.paths.is_empty() || self.paths.iter().filter_map(real).any(holds_them);
        has_all_files && self.session.is_none()
    }

    /// In words. `None` for the whole history.
    pub fn selection(&self) -> Option<String> {
        let mut words =
            Vec::from_iter(self.paths.iter().map(|path| format!("from {}", path.display())));
        words.extend(self.project.as_ref().map(|project| format!("the project {project}")));
        words.extend(self.session.as_ref().map(|session| format!("the session {session}")));
        words.extend(self.since.map(|period| format!("since {}", local_time(period.start))));
        words.extend(
            self.until.map(|it| format!("before {}", local_time(it.end_after(self.since)))),
        );
        (!words.is_empty()).then(|| words.join(", "))
    }

    pub fn load(&self, detail: Detail) -> Result<History> {
        let filter = Filter {
            project: self.project.clone(),
            session: self.session.clone(),
            since: self.since.map(|period| period.start),
            until: self.until.map(|period| period.end_after(self.since)),
            active_since: None,
        };
        if filter.since.zip(filter.until).is_some_and(|(since, until)| since >= until) {
            return Err(Failure::new("--until is not later than --since").hint("swap the two"));
        }
        let mut history = History::load(&self.paths, &filter, detail)?;
        history.warnings.extend(missing_past(&history, filter.since)?);
        for warning in &history.warnings {
            terminal::warn(warning);
        }
        let has_period = self.since.is_some() || self.until.is_some();
        let has_filter = self.project.is_some() || self.session.is_some() || has_period;
        if history.chains.is_empty() && self.paths.is_empty() && !has_filter {
            let folder = ConfigDir::of_user()?.projects();
            terminal::warn(&format!("found no billed request in {}", folder.display()));
        } else if history.chains.is_empty() {
            terminal::warn("found no billed request; check the paths and filters");
        }
        Ok(history)
    }
}

/// A warning, if the period begins before Claude Code's oldest transcript can.
fn missing_past(history: &History, since: Option<Timestamp>) -> Result<Option<String>> {
    let times = history.all_chains().filter_map(|chain| chain.replies.first()?.start);
    let Some((since, oldest)) = since.zip(times.min()) else { return Ok(None) };
    let days = HostFacts::of_user(&ConfigDir::of_user()?).retention_days();
    let is_past_retention = Timestamp::now().duration_since(since).as_hours() / 24 > days as i64;
    Ok((is_past_retention && oldest.duration_since(since).as_hours() > 24).then(|| {
        format!(
            "the oldest request is from {}. Claude Code deletes a transcript after {}; cleanupPeriodDays in its settings changes that",
            oldest.to_zoned_datetime(TimeZone::system()).date(),
            plural(days, "day")
        )
    }))
}

/// The shipped prices, with the user's own on top.
pub fn prices() -> Result<Prices> {
    let config = config_file::load(&ConfigDir::of_user()?)?;
    Prices::new(&config.prices)
}
