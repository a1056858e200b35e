//! Two first requests, side by side.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::skill_load::{self, SkillLoad};
use super::trial::{Trial, Variant};
use crate::host::api::Received;
use crate::policy::config::{Config, Profile};
use crate::policy::deferral;
use crate::request::origin::{Class, Origin};
use crate::request::parts::{self, Part, PartKind};
use crate::request::{Bytes, text};
use crate::support::error::Result;
use crate::support::text::unified_diff;

pub struct Comparison {
    pub before: Side,
    pub after: Side,
    /// The one that was measured. `None` where both are stock.
    pub profile: Option<Profile>,
    /// The trim was asked for, but did not happen.
    pub is_trim_missing: bool,
    pub skill_load: Option<SkillLoad>,
}

pub struct Side {
    pub label: String,
    pub origin: Origin,
    pub bytes: Bytes,
    pub estimated_tokens: u64,
    pub parts: Vec<Part>,
    /// The tools that it only names, for ToolSearch to load.
    deferred_tools: BTreeSet<String>,
    /// What the model reads.
    text: String,
}

/// What one line of a comparison adds up.
#[derive(PartialEq)]
pub enum ComparedThing<'a> {
    Skills,
    Agents,
    McpTools { server: &'a str },
    Part { kind: PartKind, name: &'a str },
}

pub struct ComparedRow<'a> {
    pub subject: ComparedThing<'a>,
    pub before: Size,
    pub after: Size,
    /// Its tools are loaded before, and deferred after.
    pub loads_on_demand: bool,
    /// The kind of its first part, which places the row.
    kind: PartKind,
}

/// Signed, since a saving may be negative.
#[derive(Clone, Copy, Default)]
pub struct Size {
    pub bytes: i64,
    pub estimated_tokens: i64,
}

/// One Claude Code, and what the user called it.
pub struct NamedTrial<'a> {
    pub name: &'a str,
    pub trial: &'a Trial<'a>,
}

pub fn stock_with_trimmed(trial: &Trial<'_>, config: &Config, class: Class) -> Result<Comparison> {
    let stock = trial.observe(Variant::Stock, class)?;
    let trimmed = trial.observe(Variant::Trimmed(config), class)?;
    let before = Side::new("stock", &stock.received);
    let after = Side::new("trimmed", &trimmed.received);
    let sides = [
        (Variant::Stock, &stock.received.request),
        (Variant::Trimmed(config), &trimmed.received.request),
    ];
    Ok(Comparison {
        skill_load: if class == Class::Main { skill_load::measure(trial, sides)? } else { None },
        profile: Some(config.profile),
        before,
        after,
        is_trim_missing: trimmed.seen.is_empty(),
    })
}

pub fn stock_with_installed(trial: &Trial<'_>) -> Result<Comparison> {
    let before = Side::new("stock", &trial.observe(Variant::Stock, Class::Main)?.received);
    let after = Side::new("now", &trial.observe(Variant::AsInstalled, Class::Main)?.received);
    let is_trim_missing = after.bytes.total >= before.bytes.total;
    Ok(Comparison { before, after, profile: None, is_trim_missing, skill_load: None })
}

pub fn two_versions(
    before: &NamedTrial<'_>,
    after: &NamedTrial<'_>,
    variant: Variant<'_>,
    class: Class,
) -> Result<Comparison> {
    let side = |named: &NamedTrial<'_>, received: &Received| {
        Side::new(received.host_version().unwrap_or(named.name), received)
    };
    let after = side(after, &after.trial.observe(variant, class)?.received);
    let before = side(before, &before.trial.observe(variant, class)?.received);
    let profile = match variant {
        Variant::Trimmed(config) => Some(config.profile),
        _ => None,
    };
    Ok(Comparison { before, after, profile, is_trim_missing: false, skill_load: None })
}

impl Side {
    fn new(label: &str, received: &Received) -> Self {
        let request = &received.request;
        let parts = parts::by_source(request);
        Self {
            label: label.to_owned(),
            origin: Origin {
                host: received.host_version().map(str::to_owned),
                model: Some(request.model().to_owned()),
                mode: request.mode(),
                login: Some(received.login.into()),
            },
            bytes: request.bytes(),
            estimated_tokens: parts::tokens(&parts),
            deferred_tools: deferred_tools(&parts),
            parts,
            text: text::render(request),
        }
    }

    pub fn size(&self) -> Size {
        Size { bytes: self.bytes.total as i64, estimated_tokens: self.estimated_tokens as i64 }
    }
}

impl Comparison {
    pub fn saved_bytes(&self) -> i64 {
        self.before.size().bytes - self.after.size().bytes
    }

    /// Whether this tool of the first request is still there for the second to load.
    pub fn loads_on_demand(&self, part: &Part) -> bool {
        part.kind == PartKind::Tool && self.after.deferred_tools.contains(&part.name)
    }

    /// The names of all such tools.
    pub fn tools_on_demand(&self) -> Vec<&str> {
        let tools = self.before.parts.iter().filter(|part| self.loads_on_demand(part));
        tools.map(|tool| tool.name.as_str()).collect()
    }

    pub fn diff(&self) -> String {
        unified_diff(&self.before.text, &self.after.text, (&self.before.label, &self.after.label))
    }

    /// Before and after.
    pub fn subtotals(&self) -> BTreeMap<PartKind, [Size; 2]> {
        let mut subtotals: BTreeMap<PartKind, [Size; 2]> = BTreeMap::new();
        for (index, side) in [&self.before, &self.after].into_iter().enumerate() {
            for part in &side.parts {
                subtotals.entry(part.kind).or_default()[index].add(part);
            }
        }
        subtotals
    }

    /// By kind, and within a kind the largest first.
    pub fn rows(&self) -> Vec<ComparedRow<'_>> {
        let mut rows = Vec::new();
        for part in &self.before.parts {
            let row = row_for(&mut rows, part);
            row.before.add(part);
            row.loads_on_demand |= self.loads_on_demand(part);
        }
        for part in &self.after.parts {
            row_for(&mut rows, part).after.add(part);
        }
        rows.sort_by_key(|row| (row.kind, Reverse(row.before.bytes)));
        rows
    }
}

fn deferred_tools(parts: &[Part]) -> BTreeSet<String> {
    let mut names = Vec::new();
    for part in parts {
        match (part.kind, part.name.as_str()) {
            (PartKind::DeferredTool, name) => names.push(name),
            (PartKind::McpToolNames, _)
            | (PartKind::Reminder, deferral::LIST)
            | (PartKind::Tool, deferral::SEARCH_TOOL) => names.extend(deferral::names(&part.text)),
            _ => {}
        }
    }
    let is_loaded =
        |name: &str| parts.iter().any(|part| part.kind == PartKind::Tool && part.name == name);
    names.into_iter().filter(|name| !is_loaded(name)).map(str::to_owned).collect()
}

/// Adds the row if it is not there yet.
fn row_for<'a, 'rows>(
    rows: &'rows mut Vec<ComparedRow<'a>>,
    part: &'a Part,
) -> &'rows mut ComparedRow<'a> {
    let subject = match (part.kind, &part.server) {
        (PartKind::Skill, _) => ComparedThing::Skills,
        (PartKind::Agent, _) => ComparedThing::Agents,
        (PartKind::Tool | PartKind::DeferredTool, Some(server)) => {
            ComparedThing::McpTools { server }
        }
        (kind, _) => ComparedThing::Part { kind, name: &part.name },
    };
    let index = rows.iter().position(|row| row.subject == subject).unwrap_or(rows.len());
    if index == rows.len() {
        let empty = Size::default();
        rows.push(ComparedRow {
            subject,
            before: empty,
            after: empty,
            loads_on_demand: false,
            kind: part.kind,
        });
    }
    &mut rows[index]
}

impl Size {
    fn add(&mut self, part: &Part) {
        self.bytes += part.bytes as i64;
        self.estimated_tokens += part.estimated_tokens as i64;
    }
}
