use std::process::ExitCode;

use super::host_args::HostArgs;
use crate::analysis::trial::{Trial, Variant};
use crate::host::Host;
use crate::policy::config::Profile;
use crate::report::compare::{Comparison, Side};
use crate::report::html::{self, PageFile, Panel};
use crate::report::json::print_json;
use crate::request::origin::Class;
use crate::sources::config_file;
use crate::support::error::Result;
use crate::support::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The profile to measure [default: yours, or lean]
    #[arg(long)]
    profile: Option<Profile>,
    /// Set this host (before) beside --host (after), both stock unless --profile is given
    #[arg(long, value_name = "HOST")]
    against: Option<String>,
    /// Show exactly what the model reads before and after
    #[arg(long)]
    diff: bool,
    /// Also write a page with before beside after
    #[arg(long, value_name = "FILE")]
    html: Option<std::path::PathBuf>,
    /// Measure a general-purpose subagent's first request
    #[arg(long)]
    subagent: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let page_file = args.html.as_deref().map(PageFile::claim).transpose()?;
    let place = args.host.place()?;
    let mut config = config_file::load(&place.config())?;
    config.profile = args.profile.unwrap_or(config.profile);
    let trial = args.host.trial(&place)?;
    let class = if args.subagent { Class::Subagent } else { Class::Main };

    let (before, after) = if let Some(other) = &args.against {
        let variant =
            if args.profile.is_some() { Variant::Trimmed(&config) } else { Variant::Stock };
        let side = |trial: &Trial<'_>, spec: &str| -> Result<Side> {
            let received = trial.observe(variant, class)?.received;
            Ok(Side::new(received.host_version().unwrap_or(spec), &received))
        };
        let after = side(&trial, &args.host.host)?;
        (side(&Trial { host: Host::resolve(other)?, ..trial }, other)?, after)
    } else {
        let stock = trial.observe(Variant::Stock, class)?;
        let trimmed = trial.observe(Variant::Trimmed(&config), class)?;
        if trimmed.seen.is_empty() {
            terminal::warn(
                "the trim was not applied: the host never asked the plugin; `trimtab doctor` says why",
            );
        }
        (Side::new("stock", &stock.received), Side::new("trimmed", &trimmed.received))
    };

    let comparison = Comparison::new(before, after, args.diff);
    if let Some(file) = page_file {
        let sides = [&comparison.before, &comparison.after].map(|side| (side, side.describe()));
        let panels = sides.each_ref().map(|(side, subtitle)| Panel {
            title: &side.label,
            subtitle,
            parts: &side.parts,
        });
        file.save(&html::parts_page("First request", &panels)?)?;
    }
    if args.json {
        print_json(&comparison)?;
    } else {
        comparison.diff.iter().try_for_each(|diff| terminal::print_diff(&format!("{diff}\n")))?;
        terminal::print(&comparison.table())?;
    }
    Ok(ExitCode::SUCCESS)
}
