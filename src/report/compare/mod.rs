//! The report of `compare`: two first requests, side by side.

mod page;

use serde::Serialize;

pub use self::page::page;
use super::json::{BytesJson, PartJson};
use super::references::{self, ReferenceJson};
use super::table::Table;
use crate::analysis::compare::{ComparedThing, Comparison, Side, Size};
use crate::support::numbers::{count, percent};

const ESTIMATES: &str = "Bytes are measured; tokens (~) are estimates.";
const ON_DEMAND: &str = "loads on demand";

/// What the difference is called, so that the total is never negative.
#[derive(Clone, Copy)]
struct Trend {
    word: &'static str,
    /// Turns a saving into that.
    sign: i64,
}

impl Trend {
    fn of(comparison: &Comparison) -> Self {
        if comparison.saved_bytes() < 0 {
            Self { word: "grew", sign: -1 }
        } else {
            Self { word: "saved", sign: 1 }
        }
    }
}

pub fn text(comparison: &Comparison, has_all_parts: bool) -> String {
    let (table, hint) = match has_all_parts {
        true => (table(comparison), ""),
        false => (subtotals(comparison), "--all lists every part.\n"),
    };
    let origins = origin_lines(comparison).join("\n");
    let skill = comparison.skill_load.map(|load| references::line(load) + "\n").unwrap_or_default();
    format!("{origins}\n\n{table}\n\n{hint}{skill}{} {ESTIMATES}", summary(comparison))
}

fn origin_lines(comparison: &Comparison) -> Vec<String> {
    let profile = comparison.profile.map(|profile| format!(", profile {}", profile.name()));
    let before = origin_line(&comparison.before);
    let after = origin_line(&comparison.after);
    let other = (after != before).then(|| format!("beside {after}"));
    [before + &profile.unwrap_or_default()].into_iter().chain(other).collect()
}

/// The totals alone, on one line.
pub fn brief(comparison: &Comparison) -> String {
    format!("{} ({})", summary(comparison), origin_line(&comparison.after))
}

fn summary(comparison: &Comparison) -> String {
    let before = comparison.before.bytes.total;
    let after = comparison.after.bytes.total;
    format!(
        "First request: {} -> {} bytes, {} of {}.",
        count(before),
        count(after),
        percent(after as f64, before as f64),
        comparison.before.label,
    )
}

fn origin_line(side: &Side) -> String {
    let version = side.origin.host.as_deref().unwrap_or("of an unknown version");
    let model = side.origin.model.as_deref().unwrap_or_default();
    format!("Claude Code {version}, {model}, {} mode", side.origin.mode.unwrap_or_default())
}

fn empty_table(comparison: &Comparison, heading: &str) -> Table {
    let before = format!(">{}", comparison.before.label);
    let after = format!(">{}", comparison.after.label);
    let word = Trend::of(comparison).word;
    Table::new(&[heading, &before, &after, &format!(">{word}"), ">~tokens", &format!(">~{word}")])
}

fn subtotals(comparison: &Comparison) -> Table {
    let mut table = empty_table(comparison, "Bytes by source");
    for (kind, [before, after]) in comparison.subtotals() {
        table.row(cells(comparison, kind.plural_label().into(), before, after));
    }
    table.row(cells(comparison, "total".into(), comparison.before.size(), comparison.after.size()));
    table
}

fn table(comparison: &Comparison) -> Table {
    let mut table = empty_table(comparison, "Bytes by part");
    for row in comparison.rows() {
        let remark = if row.loads_on_demand { format!(" ({ON_DEMAND})") } else { String::new() };
        table.row(cells(comparison, label(&row.subject) + &remark, row.before, row.after));
    }
    table.row(cells(comparison, "total".into(), comparison.before.size(), comparison.after.size()));
    table
}

fn cells(comparison: &Comparison, label: String, before: Size, after: Size) -> [String; 6] {
    let sign = Trend::of(comparison).sign;
    [
        label,
        count(before.bytes),
        count(after.bytes),
        count(sign * (before.bytes - after.bytes)),
        count(after.estimated_tokens),
        count(sign * (before.estimated_tokens - after.estimated_tokens)),
    ]
}

fn label(subject: &ComparedThing<'_>) -> String {
    match subject {
        ComparedThing::Skills => "skills listed".into(),
        ComparedThing::Agents => "agents listed".into(),
        ComparedThing::McpTools { server } => format!("MCP tools {server}"),
        ComparedThing::Part { kind, name } if *name == kind.label() => kind.label().into(),
        ComparedThing::Part { kind, name } => format!("{} {name}", kind.label()),
    }
}

#[derive(Serialize)]
struct ComparisonJson<'a> {
    before: SideJson<'a>,
    after: SideJson<'a>,
    saved_bytes: i64,
    profile: Option<&'static str>,
    on_demand: Vec<&'a str>,
    references: Vec<ReferenceJson>,
    /// Always empty. Released keys stay.
    postponed: [(); 0],
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

#[derive(Serialize)]
struct SideJson<'a> {
    label: &'a str,
    host: Option<&'a str>,
    model: &'a str,
    mode: Option<String>,
    bytes: BytesJson,
    estimated_tokens: u64,
    parts: Vec<PartJson<'a>>,
}

pub fn json(comparison: &Comparison, diff: Option<String>) -> impl Serialize {
    ComparisonJson {
        before: side_json(&comparison.before),
        after: side_json(&comparison.after),
        saved_bytes: comparison.saved_bytes(),
        profile: comparison.profile.map(|profile| profile.name()),
        on_demand: comparison.tools_on_demand(),
        references: references::json(comparison.skill_load),
        postponed: [],
        diff,
    }
}

fn side_json(side: &Side) -> SideJson<'_> {
    SideJson {
        label: &side.label,
        host: side.origin.host.as_deref(),
        model: side.origin.model.as_deref().unwrap_or_default(),
        mode: side.origin.mode.map(|mode| mode.to_string()),
        bytes: BytesJson::new(side.bytes),
        estimated_tokens: side.estimated_tokens,
        parts: side.parts.iter().map(|part| PartJson::new(part, None)).collect(),
    }
}
