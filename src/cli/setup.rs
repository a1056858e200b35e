use std::process::ExitCode;

use super::consent::Consent;
use super::host_args::HostArgs;
use crate::config::Profile;
use crate::error::Result;
use crate::host::Place;
use crate::install::plan::{Choice, Plan};
use crate::install::switches::Group;
use crate::lab::Variant;
use crate::paths::ConfigDir;
use crate::report::compare::{Comparison, Side};
use crate::report::terminal;
use crate::wire::Class;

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
    consent: Consent,
    /// Do not run Claude Code afterwards to measure the saving
    #[arg(long)]
    no_measure: bool,
    #[command(flatten)]
    host: HostArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let choice =
        Choice { profile: args.profile, with: args.with.clone(), without: args.without.clone() };
    let plan = Plan::setup(&ConfigDir::of_user()?, &choice, &std::env::current_exe()?)?;
    if !args.consent.carry_out(&plan)? {
        return Ok(ExitCode::SUCCESS);
    }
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

fn measure(host: &HostArgs) -> Result<()> {
    let place = Place::own()?;
    let lab = host.lab(&place)?;
    let side = |label, variant| {
        Ok::<_, crate::error::Failure>(Side::new(
            label,
            &lab.observe(variant, Class::Main)?.received,
        ))
    };
    let comparison =
        Comparison::new(side("stock", Variant::Stock)?, side("now", Variant::AsInstalled)?, false);
    if comparison.saved_bytes <= 0 {
        terminal::warn("the trim is not applied; `trimtab doctor` says why");
    }
    terminal::print(&format!("{} ({})", comparison.summary(), comparison.after.describe()))
}
