//! `trimtab compare`: two first requests, side by side.

use std::path::PathBuf;
use std::process::ExitCode;

use super::host_args::HostArgs;
use crate::analysis::compare::{self, Comparison, NamedTrial};
use crate::analysis::trial::{Trial, Variant};
use crate::host::Host;
use crate::policy::config::Profile;
use crate::report;
use crate::report::html::PageFile;
use crate::report::json::print_json;
use crate::request::origin::Class;
use crate::sources::project_rules;
use crate::support::error::Result;
use crate::support::terminal;

#[derive(clap::Args)]
pub struct CompareArgs {
    /// The profile to measure [default: yours, or lean]
    #[arg(long)]
    profile: Option<Profile>,
    /// Set this Claude Code (before) beside --host (after), both stock unless --profile is given
    #[arg(long, value_name = "PATH or VERSION")]
    against: Option<String>,
    /// List every part, and not only each source
    #[arg(long)]
    all: bool,
    /// Show exactly what the model reads before and after
    #[arg(long)]
    diff: bool,
    /// Also write a page with before beside after
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Measure a general-purpose subagent's first request
    #[arg(long)]
    subagent: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostArgs,
}

pub fn run(args: &CompareArgs) -> Result<ExitCode> {
    let page_file = args.html.as_deref().map(PageFile::claim).transpose()?;
    let comparison = measure(args)?;
    if comparison.is_trim_missing {
        terminal::warn(
            "the trim was not applied: Claude Code never asked the plugin; `trimtab doctor` says why",
        );
    }
    if let Some(file) = page_file {
        file.save(report::compare::page(&comparison))?;
    }
    let diff = args.diff.then(|| comparison.diff());
    if args.json {
        print_json(&report::compare::json(&comparison, diff))?;
    } else {
        if let Some(diff) = diff {
            terminal::print_diff(&format!("{diff}\n"))?;
        }
        terminal::print(&report::compare::text(&comparison, args.all))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn measure(args: &CompareArgs) -> Result<Comparison> {
    let home = args.host.home()?;
    let mut config = project_rules::config_in(&home)?;
    config.profile = args.profile.unwrap_or(config.profile);
    let trial = args.host.trial(&home)?;
    let class = if args.subagent { Class::Subagent } else { Class::Main };
    let Some(other) = &args.against else {
        return compare::stock_with_trimmed(&trial, &config, class);
    };
    let other_trial = Trial { host: Host::resolve(other)?, ..trial.clone() };
    let before = NamedTrial { name: other, trial: &other_trial };
    let after = NamedTrial { name: &args.host.host, trial: &trial };
    let variant = if args.profile.is_some() { Variant::Trimmed(&config) } else { Variant::Stock };
    compare::two_versions(&before, &after, variant, class)
}
