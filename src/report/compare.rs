//! Two first requests, side by side.

use serde::Serialize;

use super::table::Table;
use crate::host::api::Received;
use crate::request::origin::Mode;
use crate::request::parts::{self, Part, PartKind};
use crate::request::{Bytes, text};
use crate::support::numbers::{count, percent};

#[derive(Serialize)]
pub struct Side {
    pub label: String,
    pub host: Option<String>,
    pub model: String,
    pub mode: Option<Mode>,
    pub bytes: Bytes,
    pub estimated_tokens: u64,
    pub parts: Vec<Part>,
    #[serde(skip)]
    text: String,
}

impl Side {
    pub fn new(label: &str, received: &Received) -> Self {
        let request = &received.request;
        let parts = parts::by_source(request);
        Self {
            label: label.to_owned(),
            host: received.host_version().map(str::to_owned),
            model: request.model().to_owned(),
            mode: request.mode(),
            bytes: request.bytes(),
            estimated_tokens: parts::tokens(&parts),
            parts,
            text: text::render(request),
        }
    }

    pub fn describe(&self) -> String {
        let host = self.host.as_deref().unwrap_or("of an unknown version");
        format!("Claude Code {host}, {}, {} mode", self.model, self.mode.unwrap_or_default())
    }
}

#[derive(Serialize)]
pub struct Comparison {
    pub before: Side,
    pub after: Side,
    pub saved_bytes: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

/// One line of the table: bytes and estimated tokens, before and after.
struct Row {
    kind: PartKind,
    label: String,
    sizes: [(i64, i64); 2],
}

impl Comparison {
    pub fn new(before: Side, after: Side, with_diff: bool) -> Self {
        let names = (before.label.as_str(), after.label.as_str());
        let diff =
            with_diff.then(|| crate::support::text::unified_diff(&before.text, &after.text, names));
        Self {
            saved_bytes: before.bytes.total as i64 - after.bytes.total as i64,
            before,
            after,
            diff,
        }
    }

    pub fn table(&self) -> String {
        let [before, after] = [&self.before, &self.after].map(|side| format!(">{}", side.label));
        let mut table =
            Table::new(&["Bytes by part", &before, &after, ">saved", ">~tokens", ">~saved"]);
        let total = |side: &Side| (side.bytes.total as i64, side.estimated_tokens as i64);
        let sizes = [total(&self.before), total(&self.after)];
        let total = Row { kind: PartKind::Framing, label: "total".into(), sizes };
        for Row { label, sizes: [old, new], .. } in self.rows().into_iter().chain([total]) {
            let numbers = [old.0, new.0, old.0 - new.0, new.1, old.1 - new.1].map(count);
            table.row([label].into_iter().chain(numbers));
        }
        let mut heading = self.before.describe();
        if heading != self.after.describe() {
            heading += &format!("\nbeside {}", self.after.describe());
        }
        format!(
            "{heading}\n\n{table}\n\n{} Bytes are measured; tokens (~) are estimates.",
            self.summary()
        )
    }

    pub fn summary(&self) -> String {
        let (before, after) = (self.before.bytes.total, self.after.bytes.total);
        format!(
            "First request: {} -> {} bytes, {} of {}.",
            count(before),
            count(after),
            percent(after as f64, before as f64),
            self.before.label,
        )
    }

    fn rows(&self) -> Vec<Row> {
        let mut rows: Vec<Row> = Vec::new();
        for (column, side) in [&self.before, &self.after].into_iter().enumerate() {
            for part in &side.parts {
                let label = match (part.kind, &part.server) {
                    (PartKind::Skill, _) => "skills listed".to_owned(),
                    (PartKind::Agent, _) => "agents listed".to_owned(),
                    (PartKind::Tool | PartKind::DeferredTool, Some(server)) => {
                        format!("MCP tools {server}")
                    }
                    _ => part.label(),
                };
                let at = rows.iter().position(|row| row.label == label).unwrap_or_else(|| {
                    rows.push(Row { kind: part.kind, label, sizes: Default::default() });
                    rows.len() - 1
                });
                rows[at].sizes[column].0 += part.bytes as i64;
                rows[at].sizes[column].1 += part.estimated_tokens as i64;
            }
        }
        rows.sort_by_key(|row| (row.kind, -row.sizes[0].0));
        rows
    }
}
