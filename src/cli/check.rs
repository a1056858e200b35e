use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Serialize;

use super::host_args::HostArgs;
use crate::analysis::budget::{self, Budget, Excess, Limits};
use crate::analysis::trial::{Variant, offers_agent};
use crate::install::change::FileChange;
use crate::policy::config::{Config, Profile};
use crate::report::json::print_json;
use crate::report::table::Table;
use crate::request::origin::{Class, Origin};
use crate::sources::config_file;
use crate::sources::loaded::{LoadedRequest, Pick};
use crate::support::error::{Failure, Result};
use crate::support::numbers::count;
use crate::support::output::OutputKind;
use crate::support::text::without_bom;
use crate::support::{files, terminal};

const BUDGET: OutputKind = OutputKind { name: "a valid budget", is_ours: is_budget_or_empty };

#[derive(clap::Args)]
pub struct Args {
    /// A capture, a request body, a folder of either, or a transcript [default: capture now]
    file: Option<PathBuf>,
    /// The budget file
    #[arg(long, value_name = "FILE", default_value = budget::FILE)]
    budget: PathBuf,
    /// Write the budget: the measured size plus 5%
    #[arg(long)]
    init: bool,
    /// Measure with this profile, whatever is installed [default: the budget's, or as installed]
    #[arg(long, conflicts_with = "file")]
    profile: Option<Profile>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostArgs,
}

#[derive(Serialize)]
struct Verdict {
    ok: bool,
    budget: Origin,
    measured: Origin,
    excesses: Vec<Excess>,
    notes: Vec<String>,
}

pub fn read_budget(path: &Path) -> Result<Budget> {
    let absent =
        || Failure::new("there is no such budget").hint("write it with `trimtab check --init`");
    let budget =
        files::read_optional(path)?.ok_or_else(absent).and_then(|text| Budget::parse(&text));
    budget.map_err(|failure| failure.within(path.display()))
}

fn is_budget_or_empty(path: &Path) -> bool {
    let Ok(Some(text)) = files::read_optional(path) else { return false };
    without_bom(&text).trim().is_empty() || Budget::parse(&text).is_ok()
}

pub fn run(args: &Args) -> Result<ExitCode> {
    if args.init {
        BUDGET.require_replaceable(&args.budget)?;
    }
    let stored = (!args.init).then(|| read_budget(&args.budget)).transpose()?;
    let profile = args.profile.or(stored.as_ref().and_then(|budget| budget.profile));
    let [main, subagent] =
        args.file.as_deref().map_or_else(|| capture(&args.host, profile), read)?;
    let nothing = || {
        Failure::new("there is no request of a conversation or a subagent to check")
            .hint("this holds only side calls")
    };
    let measured = main.as_ref().or(subagent.as_ref()).ok_or_else(nothing)?.origin.clone();

    let Some(budget) = stored else {
        let limits = |found: Option<LoadedRequest>| {
            found.map(|found| Limits::around(&found.request, found.billed_tokens()))
        };
        let budget = Budget {
            conditions: measured,
            profile,
            main: limits(main),
            subagent: limits(subagent),
        };
        return init(args, &budget);
    };
    let (mut notes, mut excesses, mut checked) =
        (budget.conditions.differences(&measured), Vec::new(), 0);
    for (name, limits, found) in
        [("main", &budget.main, main), ("subagent", &budget.subagent, subagent)]
    {
        match (limits, found) {
            (Some(limits), Some(found)) => {
                excesses.extend(limits.excesses(name, &found.request));
                checked += 1;
            }
            (Some(_), None) => notes.push(format!("there is no {name} request to check")),
            (None, Some(_)) => {
                notes.push(format!("the budget has no limits for the {name} request"))
            }
            (None, None) => {}
        }
    }
    if checked == 0 {
        return Err(Failure::new(format!("nothing was checked: {}", notes.join("; ")))
            .hint("run `trimtab check --init`"));
    }
    let verdict =
        Verdict { ok: excesses.is_empty(), budget: budget.conditions, measured, excesses, notes };
    if args.json {
        print_json(&verdict)?
    } else {
        terminal::print(&describe(&verdict))?
    }
    Ok(ExitCode::from(u8::from(!verdict.ok)))
}

fn read(path: &Path) -> Result<[Option<LoadedRequest>; 2]> {
    if path.is_dir() || (path.is_file() && crate::sources::transcript::is_transcript(path)?) {
        return Ok([
            LoadedRequest::open(path, Pick::First(Class::Main))?,
            LoadedRequest::open(path, Pick::First(Class::Subagent))?,
        ]);
    }
    let only = LoadedRequest::open(path, Pick::Number(1))?;
    Ok(if only.as_ref().is_some_and(|only| only.class == Class::Subagent) {
        [None, only]
    } else {
        [only, None]
    })
}

fn capture(host: &HostArgs, profile: Option<Profile>) -> Result<[Option<LoadedRequest>; 2]> {
    let place = host.place()?;
    let trial = host.trial(&place)?;
    let config = profile
        .map(|profile| Ok::<_, Failure>(Config { profile, ..config_file::load(&place.config())? }))
        .transpose()?;
    let variant = config.as_ref().map_or(Variant::AsInstalled, Variant::Trimmed);
    let observe =
        |class| Ok::<_, Failure>(LoadedRequest::received(trial.observe(variant, class)?.received));
    let main = observe(Class::Main)?;
    let subagent = offers_agent(&main.request).then(|| observe(Class::Subagent)).transpose()?;
    Ok([Some(main), subagent])
}

fn init(args: &Args, budget: &Budget) -> Result<ExitCode> {
    // Something else may have taken the path during the measurement.
    BUDGET.require_replaceable(&args.budget)?;
    if !args.budget.exists() {
        // Made the ordinary way first, since a budget is meant to be shared and our new files are private.
        fs_err::File::create_new(&args.budget)?;
    }
    FileChange { after: Some(budget.to_toml()?), ..FileChange::read(args.budget.clone())? }
        .apply()?;
    let limit = |limits: &Option<Limits>| {
        limits.as_ref().and_then(|limits| limits.bytes).map_or("none".into(), count)
    };
    let (main, subagent) = (limit(&budget.main), limit(&budget.subagent));
    let summary = format!(
        "Wrote {}. Limits in bytes: main request {main}, subagent {subagent}.",
        args.budget.display()
    );
    if args.json {
        print_json(budget)?
    } else {
        terminal::print(&summary)?
    }
    Ok(ExitCode::SUCCESS)
}

fn describe(verdict: &Verdict) -> String {
    let mut text = String::from("Within budget.");
    if !verdict.ok {
        let mut table = Table::new(&["Request", "Grew", ">Bytes", ">Limit", ">Over by"]);
        for Excess { request, part, bytes, limit, over } in &verdict.excesses {
            table.row([
                (*request).into(),
                part.clone(),
                count(*bytes),
                limit.map_or("new".into(), count),
                count(*over),
            ]);
        }
        text = format!("{table}\n\nOver budget; `trimtab check --init` accepts the new size.");
    }
    let [then, now] =
        [&verdict.budget, &verdict.measured].map(|side| side.host.as_deref().unwrap_or("unknown"));
    text += &format!(" The budget is from Claude Code {then}, and this request from {now}.");
    verdict.notes.iter().fold(text, |text, note| format!("{text}\nNote: {note}."))
}
