//! `trimtab advise`: makes a plan from the user's history, and carries it out if asked.

use std::path::Path;
use std::process::ExitCode;

use super::consent::{Consent, Outcome};
use super::history_args::{self, Diffs, HistoryArgs};
use crate::analysis::advise::{Advice, Current, advise};
use crate::host::{FIRST_WITH_LATE_HOOKS, Host};
use crate::install::binary_path;
use crate::install::plan::Plan;
use crate::report;
use crate::report::advise::Coverage;
use crate::report::json::print_json;
use crate::sources::project_rules;
use crate::support::error::{Failure, Result};
use crate::support::paths::ConfigDir;
use crate::support::terminal;

#[derive(clap::Args)]
#[command(mut_arg("yes", |arg| arg.requires("apply")), mut_arg("dry_run", |arg| arg.requires("apply")))]
pub struct Args {
    #[command(flatten)]
    history: HistoryArgs,
    /// Make the plan's changes, after showing them and asking
    #[arg(long, conflicts_with = "json")]
    apply: bool,
    /// Plan only this change, such as `ceiling`; repeat it for more
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<String>,
    #[command(flatten)]
    pub consent: Consent,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let folder = ConfigDir::of_user()?;
    let prices = history_args::prices()?;
    let mut current = Current::load(&folder)?;
    // Advice that is only shown starts no Claude Code.
    current.has_old_host = args.apply && has_old_host();
    let history = args.history.load(Diffs::Skip)?;
    let is_whole_project = args.history.covers_whole_project(&folder);
    let project =
        is_whole_project.then(|| project_rules::folder_for(&folder, &history.chains)).flatten();
    let project_file = project.as_deref().map(project_rules::file);
    let coverage = match &project_file {
        Some(file) => Coverage::OneProject(file),
        None if args.history.covers_all_projects(&folder) => Coverage::AllProjects,
        None => Coverage::Part,
    };
    if args.apply && coverage == Coverage::Part {
        return Err(Failure::new("advice from a part of your history would hold in every project, so nothing was written")
            .hint("leave out the path and --session; --project has to match one project, whose folder still exists"));
    }
    if let Some(project) = &project {
        current = current.in_project(project)?;
        if !project_rules::is_trusted(&folder, project) {
            let project = project.display();
            terminal::warn(&format!(
                "rules in {project} do nothing until you start `claude` there and trust the folder"
            ));
        }
    }
    let advice = advise(&history.chains, &prices, &current, &args.only)?;
    for warning in &advice.warnings {
        terminal::warn(warning);
    }
    if args.apply && project.is_some() {
        advice.require_fit_for_project(&current)?;
    }
    if args.apply && project.is_none() && args.history.is_limited_in_time() {
        advice.require_no_rules()?;
    }
    if args.apply {
        apply(&advice, &folder, &current, project_file.as_deref(), &args.consent)?;
    } else if args.history.json {
        print_json(&report::advise::json(&advice, coverage))?;
    } else {
        terminal::print(&report::advise::text(&advice, coverage, &prices))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn has_old_host() -> bool {
    let host = Host::resolve("claude").ok();
    host.and_then(|host| host.is_older_than(FIRST_WITH_LATE_HOOKS)) == Some(true)
}

fn apply(
    advice: &Advice,
    folder: &ConfigDir,
    current: &Current,
    project_file: Option<&Path>,
    consent: &Consent,
) -> Result<()> {
    terminal::print(&report::advise::plan_text(advice))?;
    let changes = advice.planned_changes();
    if changes.is_empty() {
        return Ok(());
    }
    let binary = binary_path::stable(folder)?;
    let make_plan = || Plan::advised(folder, &changes, project_file, current.has_old_host, &binary);
    if let Outcome::Applied(_) = consent.carry_out(folder, make_plan)? {
        terminal::print(report::advise::APPLIED)?;
    }
    Ok(())
}
