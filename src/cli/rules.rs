use std::process::ExitCode;

use serde::Serialize;

use super::host_args::HostArgs;
use crate::analysis::prompt_forms;
use crate::analysis::trial::Variant;
use crate::policy::config::Config;
use crate::policy::review::{Review, Status};
use crate::report::json::print_json;
use crate::report::table::Table;
use crate::request::origin::Class;
use crate::support::error::{Failure, Result};
use crate::support::numbers::count;
use crate::support::terminal::{self, Progress};

#[derive(clap::Args)]
pub struct Args {
    /// Try every model family, mode and prompt form that the rules cover, each in an empty home
    #[arg(long, conflicts_with_all = ["model", "interactive"])]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostArgs,
}

#[derive(Serialize)]
struct Report {
    host: Option<String>,
    #[serde(flatten)]
    review: Review,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let place = HostArgs { clean: args.host.clean || args.all, ..args.host.clone() }.place()?;
    let trial = args.host.trial(&place)?;
    let observations = if args.all {
        let progress = Progress::spinner("Trying each variant of the prompt");
        let observe = |scenario: &prompt_forms::Scenario| {
            progress.step(&scenario.to_string());
            scenario.observe(&trial, Variant::Trimmed(&Config::default()))
        };
        prompt_forms::scenarios().iter().map(observe).collect::<Result<_>>()?
    } else {
        vec![trial.observe(Variant::Trimmed(&Config::default()), Class::Main)?]
    };
    let host = observations[0].received.host_version().map(str::to_owned);
    let seen: Vec<_> = observations.into_iter().flat_map(|observation| observation.seen).collect();
    if seen.is_empty() {
        return Err(Failure::new("the host never asked the plugin about any text")
            .hint("`trimtab doctor` says why"));
    }
    let report = Report { host, review: Review::from_seen(&seen) };
    if args.json {
        print_json(&report)?
    } else {
        terminal::print(&describe(&report))?
    }
    Ok(ExitCode::SUCCESS)
}

fn describe(Report { host, review }: &Report) -> String {
    let mut rules = Table::new(&["Target", "Rule", "Status", "Anchor"]);
    for rule in &review.rules {
        let status = match rule.status {
            Status::Hit => "hit",
            Status::Missed => "missed",
            Status::Absent => "target not sent",
        };
        rules.row([&rule.target, &rule.id, status, &rule.anchor]);
    }
    let mut text = format!("{rules}\n\n");
    for sentence in &review.unreviewed {
        let masked =
            sentence.masked_fingerprint.as_ref().map_or(String::new(), |m| format!(" {m}"));
        text += &format!(
            "unreviewed {} {}{masked}\n  {}\n",
            sentence.target, sentence.fingerprint, sentence.text
        );
    }
    text + &format!(
        "Claude Code {}: {} rules hit, {} missed, {} had no target. {} sentences ({} bytes) are unreviewed.\n\
         A rule also misses when it is for another model, mode or host version.",
        host.as_deref().unwrap_or("?"),
        review.count(Status::Hit),
        review.count(Status::Missed),
        review.count(Status::Absent),
        review.unreviewed.len(),
        count(review.unreviewed_bytes()),
    )
}
