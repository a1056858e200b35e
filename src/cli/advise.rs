//! `trimtab advise`: makes a plan from the user's history, and carries it out if asked.

use std::process::ExitCode;

use super::consent::{Consent, Outcome};
use super::history_args::HistoryArgs;
use crate::analysis::advise::{Advice, advise};
use crate::analysis::limits;
use crate::analysis::vet::{Evidence, Reach, Situation};
use crate::cache::prices::Prices;
use crate::host::Host;
use crate::install::binary_path;
use crate::install::plan::Plan;
use crate::report;
use crate::report::json::print_json;
use crate::sources::history::{Detail, History};
use crate::sources::project_rules;
use crate::support::error::Result;
use crate::support::paths::ConfigDir;
use crate::support::terminal;

#[derive(clap::Args)]
#[command(mut_arg("yes", |arg| arg.requires("apply")), mut_arg("dry_run", |arg| arg.requires("apply")))]
pub struct AdviseArgs {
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

pub fn run(args: &AdviseArgs) -> Result<ExitCode> {
    let folder = ConfigDir::of_user()?;
    let situation = Situation::of_user(&folder)?;
    let prices = Prices::new(&situation.config.prices)?;
    let history = args.history.load(Detail::THINGS)?;
    let mut situation = within_reach(situation, &args.history, &history, &folder)?;
    situation.facts = situation.facts.with_version(Host::installed_version().as_deref());
    situation.evidence = Evidence::of_chains(history.all_chains());
    situation.evidence.add_orders_on_disk(&folder, history.all_chains());
    let mut advice = advise(&history.chains, &prices, &situation, &args.only)?;
    advice.weekly_rate = limits::weekly_rate(&folder, &prices);
    if args.apply {
        apply(&advice, &folder, &situation, &args.consent)?;
    } else if args.history.json {
        print_json(&report::advise::json(&advice, &situation.reach))?;
    } else {
        terminal::print(&report::advise::text(&advice, &situation, &prices))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn within_reach(
    situation: Situation,
    args: &HistoryArgs,
    history: &History,
    config: &ConfigDir,
) -> Result<Situation> {
    if args.covers_all_projects(config) {
        return Ok(situation);
    }
    let folders = project_rules::folders_for(config, &history.chains);
    if folders.is_empty() || !args.covers_whole_project(config) {
        return Ok(Situation { reach: Reach::Part, ..situation });
    }
    for folder in folders.iter().filter(|folder| !project_rules::is_trusted(config, folder)) {
        let folder = folder.display();
        terminal::warn(&format!(
            "rules in {folder} do nothing until you start `claude` there and trust the folder"
        ));
    }
    situation.in_project(folders)
}

fn apply(
    advice: &Advice,
    folder: &ConfigDir,
    situation: &Situation,
    consent: &Consent,
) -> Result<()> {
    advice.require_applicable(situation)?;
    terminal::print(&report::advise::plan_text(advice))?;
    let changes = advice.planned_changes();
    if changes.is_empty() {
        return Ok(());
    }
    let binary = binary_path::stable(folder)?;
    let project_files = situation.project_files();
    let make_plan = || Plan::advised(folder, &changes, &project_files, &situation.facts, &binary);
    if let Outcome::Applied(_) = consent.carry_out(folder, make_plan)? {
        terminal::print(report::advise::APPLIED)?;
    }
    Ok(())
}
