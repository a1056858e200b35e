//! Two first requests, side by side.

use std::cmp::Reverse;

use super::trial::{Trial, Variant};
use crate::host::api::Received;
use crate::policy::config::Config;
use crate::request::origin::{Class, Origin};
use crate::request::parts::{self, Part, PartKind};
use crate::request::{Bytes, text};
use crate::support::error::Result;
use crate::support::text::unified_diff;

pub struct Comparison {
    pub before: Side,
    pub after: Side,
    /// The trim was asked for, but did not happen.
    pub is_trim_missing: bool,
}

pub struct Side {
    pub label: String,
    pub origin: Origin,
    pub bytes: Bytes,
    pub estimated_tokens: u64,
    pub parts: Vec<Part>,
    /// What the model reads.
    text: String,
}

/// What one line of a comparison adds up.
#[derive(PartialEq)]
pub enum Subject<'a> {
    Skills,
    Agents,
    McpTools { server: &'a str },
    Part { kind: PartKind, name: &'a str },
}

pub struct Row<'a> {
    pub subject: Subject<'a>,
    pub before: Size,
    pub after: Size,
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
    Ok(Comparison {
        before: Side::new("stock", &stock.received),
        after: Side::new("trimmed", &trimmed.received),
        is_trim_missing: trimmed.seen.is_empty(),
    })
}

pub fn stock_with_installed(trial: &Trial<'_>) -> Result<Comparison> {
    let before = Side::new("stock", &trial.observe(Variant::Stock, Class::Main)?.received);
    let after = Side::new("now", &trial.observe(Variant::AsInstalled, Class::Main)?.received);
    Ok(Comparison { is_trim_missing: after.bytes.total >= before.bytes.total, before, after })
}

pub fn two_versions(
    before: &NamedTrial<'_>,
    after: &NamedTrial<'_>,
    variant: Variant<'_>,
    class: Class,
) -> Result<Comparison> {
    let measure = |named: &NamedTrial<'_>| -> Result<Side> {
        let received = named.trial.observe(variant, class)?.received;
        Ok(Side::new(received.host_version().unwrap_or(named.name), &received))
    };
    let after = measure(after)?;
    let before = measure(before)?;
    Ok(Comparison { before, after, is_trim_missing: false })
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

    pub fn diff(&self) -> String {
        unified_diff(&self.before.text, &self.after.text, (&self.before.label, &self.after.label))
    }

    /// By kind, and within a kind the largest first.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        for part in &self.before.parts {
            row_for(&mut rows, part).before.add(part);
        }
        for part in &self.after.parts {
            row_for(&mut rows, part).after.add(part);
        }
        rows.sort_by_key(|row| (row.kind, Reverse(row.before.bytes)));
        rows
    }
}

/// Adds the row if it is not there yet.
fn row_for<'a, 'rows>(rows: &'rows mut Vec<Row<'a>>, part: &'a Part) -> &'rows mut Row<'a> {
    let subject = match (part.kind, &part.server) {
        (PartKind::Skill, _) => Subject::Skills,
        (PartKind::Agent, _) => Subject::Agents,
        (PartKind::Tool | PartKind::DeferredTool, Some(server)) => Subject::McpTools { server },
        (kind, _) => Subject::Part { kind, name: &part.name },
    };
    let index = rows.iter().position(|row| row.subject == subject).unwrap_or(rows.len());
    if index == rows.len() {
        let empty = Size::default();
        rows.push(Row { subject, before: empty, after: empty, kind: part.kind });
    }
    &mut rows[index]
}

impl Size {
    fn add(&mut self, part: &Part) {
        self.bytes += part.bytes as i64;
        self.estimated_tokens += part.estimated_tokens as i64;
    }
}
