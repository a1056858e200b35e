//! The reports of `check`: the verdict, and the budget that `--init` wrote.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::json::OriginJson;
use super::table::Table;
use crate::analysis::budget::{Budget, Excess, Fall, Limits};
use crate::analysis::check::Verdict;
use crate::request::origin::Origin;
use crate::support::numbers::count;

pub fn text(verdict: &Verdict) -> String {
    let mut text = if verdict.is_within_budget() {
        "Within budget.".to_owned()
    } else {
        let table = excesses_table(&verdict.excesses);
        let command =
            if verdict.is_of_repo { "trimtab check --repo --init" } else { "trimtab check --init" };
        let opening = differences_text(&verdict.differences);
        format!("{opening}{table}\n\nOver budget; `{command}` accepts the new size.")
    };
    text += &format!(
        " The budget is from {}, and this request from {}.",
        version(&verdict.budget_origin),
        version(&verdict.measured_origin)
    );
    if !verdict.falls.is_empty() {
        let table = falls_table(&verdict.falls);
        text += &format!("\n\n{table}\n\n`trimtab check --repo --init` holds the gain.");
    }
    let is_said =
        |note: &&String| !verdict.is_within_budget() && verdict.differences.contains(note);
    for note in verdict.notes.iter().filter(|note| !is_said(note)) {
        text += &format!("\nNote: {note}.");
    }
    text
}

/// It ends in a blank line, unless it is empty.
fn differences_text(differences: &[String]) -> String {
    if differences.is_empty() {
        return String::new();
    }
    format!(
        "This set-up differs from the budget's, which may be why the check fails:\n- {}\n\
         A budget made with `trimtab check --repo --init` holds on every machine.\n\n",
        differences.join("\n- ")
    )
}

fn version(origin: &Origin) -> String {
    match &origin.host {
        Some(version) => format!("Claude Code {version}"),
        None => "an unknown version of Claude Code".into(),
    }
}

fn excesses_table(excesses: &[Excess]) -> Table {
    let mut table = Table::new(&["Request", "Grew", ">Bytes", ">Limit", ">Over by"]);
    for excess in excesses {
        table.row([
            excess.request.into(),
            excess.part.clone(),
            count(excess.bytes),
            excess.limit.map_or("new".into(), count),
            count(excess.over),
        ]);
    }
    table
}

fn falls_table(falls: &[Fall]) -> Table {
    let mut table = Table::new(&["Request", "Fell", ">Bytes", ">Before", ">Less by"]);
    for Fall { request, part, bytes_before, bytes } in falls {
        table.row([
            request,
            part.as_str(),
            &count(*bytes),
            &count(*bytes_before),
            &count(bytes_before - bytes),
        ]);
    }
    table
}

pub fn budget_text(budget: &Budget, path: &Path) -> String {
    let byte_limit = |limits: Option<&Limits>| {
        limits.and_then(|limits| limits.bytes).map_or("none".into(), count)
    };
    if budget.repo {
        return format!(
            "Wrote {}. Limits in bytes on what the repository adds: to the first request {}, later {}.",
            path.display(),
            byte_limit(budget.main.as_ref()),
            byte_limit(budget.later.as_ref())
        );
    }
    format!(
        "Wrote {}. Limits in bytes: main request {}, subagent {}.",
        path.display(),
        byte_limit(budget.main.as_ref()),
        byte_limit(budget.subagent.as_ref())
    )
}

#[derive(Serialize)]
struct VerdictJson<'a> {
    ok: bool,
    budget: OriginJson<'a>,
    measured: OriginJson<'a>,
    setup_differences: &'a [String],
    excesses: Vec<ExcessJson<'a>>,
    falls: Vec<FallJson<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct ExcessJson<'a> {
    request: &'static str,
    part: &'a str,
    bytes: usize,
    limit: Option<usize>,
    over: usize,
}

pub fn json(verdict: &Verdict) -> impl Serialize {
    VerdictJson {
        ok: verdict.is_within_budget(),
        budget: OriginJson::new(&verdict.budget_origin),
        measured: OriginJson::new(&verdict.measured_origin),
        setup_differences: &verdict.differences,
        excesses: verdict.excesses.iter().map(excess_json).collect(),
        falls: verdict.falls.iter().map(fall_json).collect(),
        notes: &verdict.notes,
    }
}

#[derive(Serialize)]
struct FallJson<'a> {
    request: &'static str,
    part: &'a str,
    bytes: usize,
    bytes_before: usize,
}

fn fall_json(fall: &Fall) -> FallJson<'_> {
    FallJson {
        request: fall.request,
        part: &fall.part,
        bytes: fall.bytes,
        bytes_before: fall.bytes_before,
    }
}

fn excess_json(excess: &Excess) -> ExcessJson<'_> {
    ExcessJson {
        request: excess.request,
        part: &excess.part,
        bytes: excess.bytes,
        limit: excess.limit,
        over: excess.over,
    }
}

#[derive(Serialize)]
struct BudgetJson<'a> {
    #[serde(flatten)]
    origin: OriginJson<'a>,
    profile: Option<&'static str>,
    repo: bool,
    main: Option<LimitsJson<'a>>,
    subagent: Option<LimitsJson<'a>>,
    later: Option<LimitsJson<'a>>,
}

#[derive(Serialize)]
struct LimitsJson<'a> {
    bytes: Option<usize>,
    start_tokens: Option<u64>,
    parts: &'a BTreeMap<String, usize>,
}

pub fn budget_json(budget: &Budget) -> impl Serialize {
    BudgetJson {
        origin: OriginJson::new(&budget.conditions),
        profile: budget.profile.map(|profile| profile.name()),
        repo: budget.repo,
        main: budget.main.as_ref().map(limits_json),
        subagent: budget.subagent.as_ref().map(limits_json),
        later: budget.later.as_ref().map(limits_json),
    }
}

fn limits_json(limits: &Limits) -> LimitsJson<'_> {
    LimitsJson { bytes: limits.bytes, start_tokens: limits.start_tokens, parts: &limits.parts }
}
