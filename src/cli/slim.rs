//! `trimtab slim`: shows the instruction files, and has parts of them load later.

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use clap::ArgGroup;

use super::consent::Consent;
use super::history_args::prices;
use crate::analysis::slim::{Inventory, Loader, Loading, Move, Past};
use crate::host::{self, Host, offline};
use crate::install::lock::Lock;
use crate::install::moves::MoveNotes;
use crate::report::json::print_json;
use crate::report::slim::{self as report, moves};
use crate::sources::history::{Detail, Filter, History};
use crate::support::error::{Failure, Result};
use crate::support::paths::ConfigDir;
use crate::support::terminal;

#[derive(clap::Args)]
#[command(
    group(ArgGroup::new("loading").args(["paths", "link"]).requires("selector")),
    group(ArgGroup::new("change").args(["selector", "undo"]).conflicts_with_all(["json", "all"])),
    mut_arg("yes", |arg| arg.requires("change")),
    mut_arg("dry_run", |arg| arg.requires("change")),
)]
pub struct SlimArgs {
    /// Have this file or section load later, word for word
    #[arg(long = "move", value_name = "FILE[#HEADING]", requires = "loading")]
    selector: Option<String>,
    /// With --move: Claude Code loads it with the files that match; repeat it for more
    #[arg(long, value_name = "GLOB")]
    paths: Vec<String>,
    /// With --move: leave one line that says when to read it, such as 'Before a migration'
    #[arg(long, value_name = "WHEN")]
    link: Option<String>,
    /// Take back this move, or all of this project's
    #[arg(long, value_name = "FILE[#HEADING]")]
    undo: Option<Option<String>>,
    /// List the small sections too
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub consent: Consent,
    /// Which Claude Code to run: a path, or a version (or `latest`) to fetch once with npm
    #[arg(long, value_name = "PATH or VERSION", default_value = "claude")]
    host: String,
    /// How long to wait for a request
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    timeout: u64,
}

pub fn run(args: &SlimArgs) -> Result<ExitCode> {
    let config = ConfigDir::of_user()?;
    let project = std::env::current_dir()?;
    if let Some(subject) = &args.undo {
        undo(&config, &project, subject.as_deref(), &args.consent)?;
        return Ok(ExitCode::SUCCESS);
    }
    offline::require_no_managed_route()?;
    let timeout = Duration::from_secs(args.timeout);
    let loader = Loader::new(Host::resolve(&args.host)?, config.clone(), project, timeout)?;
    let inventory = loader.inventory()?;
    match &args.selector {
        Some(selector) => {
            let loading = match &args.link {
                Some(when) => Loading::by_link(when)?,
                None => Loading::with_paths(&args.paths)?,
            };
            let plan = Move::plan(&inventory, selector, loading)?;
            moves::print_plan(&plan, &inventory, &past(&inventory)?)?;
            if args.consent.is_given()? {
                make(&plan, &inventory, &loader, &config)?;
            }
        }
        None if args.json => print_json(&report::json(&inventory, &past(&inventory)?))?,
        None => terminal::print(&report::text(&inventory, &past(&inventory)?, args.all))?,
    }
    Ok(ExitCode::SUCCESS)
}

fn past(inventory: &Inventory) -> Result<Past> {
    let project = Some(inventory.project.to_string_lossy().into_owned());
    let history = History::load(&[], &Filter { project, ..Filter::default() }, Detail::THINGS)?;
    for warning in &history.warnings {
        terminal::warn(warning);
    }
    Ok(Past::new(inventory, &history.chains, &prices()?))
}

fn make(plan: &Move, inventory: &Inventory, loader: &Loader, config: &ConfigDir) -> Result<()> {
    // Ctrl-C then fails the proof, and so takes the move back.
    host::watch_for_interrupt()?;
    let _lock = Lock::acquire(config)?;
    let notes = MoveNotes::of_project(config, &inventory.project);
    let note = notes.make(&plan.subject, &plan.changes, &plan.source, &plan.destination)?;
    match loader.prove(plan, inventory) {
        Ok(proof) => terminal::print(&moves::proved(plan, &proof)),
        Err(failure) => {
            note.take_back()?;
            let message = format!("the move did not work, and was taken back: {failure}");
            Err(Failure { message, ..failure })
        }
    }
}

fn undo(
    config: &ConfigDir,
    project: &Path,
    subject: Option<&str>,
    consent: &Consent,
) -> Result<()> {
    let undoing = MoveNotes::of_project(config, project).undoing(subject)?;
    moves::print_undoing(&undoing, project)?;
    if !undoing.taken_back.is_empty() && consent.is_given()? {
        let _lock = Lock::acquire(config)?;
        undoing.apply()?;
        terminal::print(&moves::undone(&undoing))?;
    }
    Ok(())
}
