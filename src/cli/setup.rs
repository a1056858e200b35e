use std::process::ExitCode;

use super::consent::{Consent, Outcome};
use super::host_args::HostArgs;
use crate::analysis::settings_probe;
use crate::analysis::trial::{Trial, Variant};
use crate::host::{Home, Sandbox, settings_files};
use crate::install::binary_path;
use crate::install::journal::Journal;
use crate::install::plan::{Choice, Plan};
use crate::policy::config::Profile;
use crate::policy::switches::Group;
use crate::report::compare::{Comparison, Side};
use crate::request::origin::{Class, Mode};
use crate::support::error::{Failure, Result};
use crate::support::paths::ConfigDir;
use crate::support::terminal;

#[derive(clap::Args)]
#[command(mut_arg("clean", |arg| arg.hide(true)))]
pub struct Args {
    /// The profile [default: the one in trimtab.toml, or lean]
    #[arg(long)]
    profile: Option<Profile>,
    /// Add a group of settings; it stays until --without
    #[arg(long, value_name = "GROUP", value_delimiter = ',')]
    with: Vec<Group>,
    /// Take a group back
    #[arg(long, value_name = "GROUP", value_delimiter = ',')]
    without: Vec<Group>,
    #[command(flatten)]
    pub consent: Consent,
    /// Do not run Claude Code afterwards to measure the saving
    #[arg(long)]
    no_measure: bool,
    #[command(flatten)]
    host: HostArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let choice =
        Choice { profile: args.profile, with: args.with.clone(), without: args.without.clone() };
    let folder = ConfigDir::of_user()?;
    let binary = binary_path::stable(&folder)?;
    let outcome = args.consent.carry_out(&folder, || Plan::setup(&folder, &choice, &binary))?;
    if !args.no_measure && !matches!(outcome, Outcome::OnlyShown) {
        require_settings_in_effect(&folder, &args.host)?;
    }
    let Outcome::Applied(plan) = outcome else { return Ok(ExitCode::SUCCESS) };
    terminal::print(&format!(
        "Installed, with the {} profile. It applies to new conversations.",
        plan.profile.name()
    ))?;
    if !args.no_measure
        && let Err(failure) = measure(&args.host)
    {
        terminal::warn(&format!(
            "the saving was not measured: {failure}. `trimtab doctor` checks it later."
        ));
    }
    Ok(ExitCode::SUCCESS)
}

fn require_settings_in_effect(folder: &ConfigDir, host: &HostArgs) -> Result<()> {
    if Journal::load(folder)?.is_none_or(|journal| journal.settings.is_empty()) {
        return Ok(());
    }
    match are_settings_ignored(folder, host) {
        Ok(false) => Ok(()),
        Ok(true) => Err(Failure::new(
            "Claude Code ignores the whole file, so the settings that setup wrote have no effect",
        )
        .within(folder.settings().display())
        .hint("`claude doctor` names the invalid value; mend it, or run `trimtab uninstall`")),
        Err(failure) => {
            terminal::warn(&format!("the settings were not tried on Claude Code: {failure}"));
            Ok(())
        }
    }
}

fn are_settings_ignored(folder: &ConfigDir, host: &HostArgs) -> Result<bool> {
    let sandbox = Home::Clean(Sandbox::new()?);
    // A terminal session would stop at a dialog about the invalid value.
    let trial = Trial { mode: Mode::Print, ..host.trial(&sandbox)? };
    settings_probe::is_ignored(&trial, settings_files::read(&folder.settings()))
}

fn measure(host: &HostArgs) -> Result<()> {
    let place = Home::own()?;
    let trial = host.trial(&place)?;
    let side = |label, variant| {
        Ok::<_, Failure>(Side::new(label, &trial.observe(variant, Class::Main)?.received))
    };
    let comparison =
        Comparison::new(side("stock", Variant::Stock)?, side("now", Variant::AsInstalled)?, false);
    if comparison.saved_bytes <= 0 {
        terminal::warn("the trim is not applied; `trimtab doctor` says why");
    }
    terminal::print(&format!("{} ({})", comparison.summary(), comparison.after.describe()))
}
