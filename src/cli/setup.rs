//! `trimtab setup`: installs the plugin and the chosen settings.

use std::process::ExitCode;

use super::consent::{Consent, Outcome};
use super::host_args::HostArgs;
use crate::analysis::{compare, settings_probe};
use crate::host::{Home, Host, HostFacts, Sandbox};
use crate::install::binary_path;
use crate::install::choice::Choice;
use crate::install::plan::Plan;
use crate::policy::config::Profile;
use crate::policy::switches::Group;
use crate::report;
use crate::support::error::{Failure, Result};
use crate::support::paths::ConfigDir;
use crate::support::terminal;

#[derive(clap::Args)]
#[command(mut_arg("clean", |arg| arg.hide(true)))]
pub struct SetupArgs {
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

pub fn run(args: &SetupArgs) -> Result<ExitCode> {
    let version = Host::resolve(&args.host.host).ok().and_then(|host| host.version());
    let choice = Choice {
        profile: args.profile,
        with: args.with.clone(),
        without: args.without.clone(),
        host: HostFacts::default().with_version(version.as_deref()),
    };
    let folder = ConfigDir::of_user()?;
    let binary = binary_path::stable(&folder)?;
    let outcome = args.consent.carry_out(&folder, || Plan::setup(&folder, &choice, &binary))?;
    if !args.no_measure && !matches!(outcome, Outcome::OnlyShown) {
        require_settings_in_effect(&folder, &args.host)?;
    }
    let Outcome::Applied(plan) = outcome else { return Ok(ExitCode::SUCCESS) };
    terminal::print(&report::setup::installed(&plan))?;
    if !args.no_measure
        && let Err(failure) = show_saving(&args.host)
    {
        terminal::warn(&format!(
            "the saving was not measured: {failure}. `trimtab doctor` checks it later."
        ));
    }
    Ok(ExitCode::SUCCESS)
}

fn require_settings_in_effect(folder: &ConfigDir, host: &HostArgs) -> Result<()> {
    if !settings_probe::has_our_settings(folder)? {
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
    settings_probe::is_ignored(host.trial(&sandbox)?, folder)
}

fn show_saving(host: &HostArgs) -> Result<()> {
    let home = Home::own()?;
    let comparison = compare::stock_with_installed(&host.trial(&home)?)?;
    if comparison.is_trim_missing {
        terminal::warn("the trim is not applied; `trimtab doctor` says why");
    }
    terminal::print(&report::compare::brief(&comparison))
}
