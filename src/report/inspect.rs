//! One request, split by source.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::table::Table;
use crate::analysis::remedy;
use crate::request::Bytes;
use crate::request::origin::{Class, Origin};
use crate::request::parts::{self, Part, PartKind};
use crate::request::prefix::{self, Breakpoint};
use crate::sources::loaded::LoadedRequest;
use crate::support::numbers::{count, percent};

/// A part is worth a remedy from this size on.
const LARGE: usize = 1000;

#[derive(Serialize)]
pub struct Inspection {
    pub source: String,
    #[serde(flatten)]
    conditions: Origin,
    class: Class,
    request: Option<usize>,
    requests: Option<usize>,
    bytes: Bytes,
    billed_tokens: Option<u64>,
    /// From the bytes alone.
    estimated_tokens: u64,
    /// Whether the parts' estimates were scaled to add up to the billed tokens.
    is_scaled: bool,
    loaded_tool_bytes: usize,
    deferred_tool_bytes: usize,
    /// Largest first.
    pub parts: Vec<Part>,
    servers: Vec<Server>,
    breakpoints: Vec<Breakpoint>,
    unresolved_messages: Vec<usize>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Server {
    name: String,
    /// Its tools, their names in the deferred list, and its instructions.
    bytes: usize,
    is_called: bool,
}

impl Inspection {
    pub fn new(source: String, loaded: LoadedRequest) -> Self {
        let mut parts = parts::by_source(&loaded.request);
        parts.sort_by_key(|part| std::cmp::Reverse(part.bytes));
        parts
            .iter_mut()
            .filter(|part| part.bytes >= LARGE)
            .for_each(|part| part.remedy = remedy::for_part(part));
        let (estimated_tokens, billed_tokens) = (parts::tokens(&parts), loaded.billed_tokens());
        let scale_to = billed_tokens.filter(|_| loaded.is_whole && estimated_tokens > 0);
        scale_to.inspect(|&billed| scale(&mut parts, billed));
        let bytes_of =
            |kind| parts.iter().filter(|part| part.kind == kind).map(|part| part.bytes).sum();
        Self {
            source,
            conditions: loaded.origin,
            class: loaded.class,
            request: loaded.position.map(|position| position.number),
            requests: loaded.position.map(|position| position.total),
            bytes: loaded.request.bytes(),
            billed_tokens,
            estimated_tokens,
            is_scaled: scale_to.is_some(),
            loaded_tool_bytes: bytes_of(PartKind::Tool),
            deferred_tool_bytes: bytes_of(PartKind::DeferredTool),
            servers: servers(&parts),
            breakpoints: prefix::breakpoints(&loaded.request),
            unresolved_messages: loaded.unresolved,
            notes: loaded.notes,
            parts,
        }
    }

    pub fn heading(&self) -> String {
        let Origin { host, model, mode, .. } = &self.conditions;
        let number = self
            .request
            .zip(self.requests)
            .map(|(number, all)| format!("request {number} of {all}"));
        let (host, mode) = (
            host.as_ref().map(|host| format!("Claude Code {host}")),
            mode.map(|mode| format!("{mode} mode")),
        );
        let facts = [number, Some(self.class.name().into()), host, model.clone(), mode];
        facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    pub fn describe(&self) -> String {
        let Bytes { tools, system, messages, total } = self.bytes;
        let mut text = format!("{}\n{}\n\n{}\n\n", self.source, self.heading(), self.table());
        if !self.servers.is_empty() {
            let mut table = Table::new(&["MCP server", ">Bytes", "In this conversation"]);
            for server in &self.servers {
                table.row([
                    server.name.as_str(),
                    &count(server.bytes),
                    if server.is_called { "called" } else { "never called" },
                ]);
            }
            text += &format!("{table}\n\n");
        }
        for point in &self.breakpoints {
            text += &format!(
                "Cache breakpoint ({}) after {}, covering {} bytes\n",
                point.lifetime.name(),
                point.after,
                count(point.prefix_bytes)
            );
        }
        let [total, tools, system, messages] = [total, tools, system, messages].map(count);
        text += &format!("{total} bytes: tools {tools}, system {system}, messages {messages}.\n");
        if self.deferred_tool_bytes > 0 {
            text += "A deferred tool takes no tokens until ToolSearch loads it.\n";
        }
        text += &match self.billed_tokens.map(count) {
            Some(billed) if self.is_scaled => format!(
                "{billed} tokens were billed. The tokens by part (~) are estimates, scaled to that.\n"
            ),
            Some(billed) => format!(
                "{billed} tokens were billed, also for what is missing here. The tokens by part (~) are estimates.\n"
            ),
            None => format!(
                "About {} tokens. All tokens (~) are estimates.\n",
                count(self.estimated_tokens)
            ),
        };
        self.notes.iter().fold(text, |text, note| format!("{text}Note: {note}.\n"))
    }

    fn table(&self) -> Table {
        let mut groups: BTreeMap<PartKind, Vec<&Part>> = BTreeMap::new();
        self.parts.iter().for_each(|part| groups.entry(part.kind).or_default().push(part));
        let bytes = |parts: &[&Part]| parts.iter().map(|part| part.bytes).sum::<usize>();
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(_, parts)| std::cmp::Reverse(bytes(parts)));

        let mut table =
            Table::new(&["Part", ">Bytes", ">Share", ">~Tokens", "Detail", "To cut it"]);
        let mut row = |name: String, parts: &[&Part], detail: String, remedy: &str| {
            let (bytes, tokens) =
                (bytes(parts), parts.iter().map(|part| part.estimated_tokens).sum::<u64>());
            table.row([
                name,
                count(bytes),
                percent(bytes as f64, self.bytes.total as f64),
                count(tokens),
                detail,
                remedy.into(),
            ]);
        };
        for (kind, parts) in groups {
            row(kind.label().into(), &parts, String::new(), "");
            for part in parts.into_iter().filter(|part| part.name != kind.label()) {
                let detail = match part.description_bytes.zip(part.schema_bytes) {
                    Some((description, schema)) => {
                        format!("text {}, schema {}", count(description), count(schema))
                    }
                    None if part.repeats > 0 => {
                        format!("{} repeats, {} bytes", part.repeats, count(part.repeat_bytes))
                    }
                    None => String::new(),
                };
                row(
                    format!("  {}", part.name),
                    &[part],
                    detail,
                    part.remedy.as_deref().unwrap_or_default(),
                );
            }
        }
        table
    }
}

/// Rounds the running total, so that the parts add up to `billed` exactly.
fn scale(parts: &mut [Part], billed: u64) {
    let estimated = u128::from(parts::tokens(parts));
    let (mut running, mut given) = (0, 0);
    for part in parts {
        running += u128::from(part.estimated_tokens);
        let reached = (running * u128::from(billed) / estimated) as u64;
        (part.estimated_tokens, given) = (reached - given, reached);
    }
}

fn servers(parts: &[Part]) -> Vec<Server> {
    let mut bytes: BTreeMap<&str, usize> = BTreeMap::new();
    let mut called = BTreeSet::new();
    for (part, server) in parts.iter().filter_map(|part| Some((part, part.server.as_deref()?))) {
        match part.kind {
            PartKind::ToolResult => _ = called.insert(server),
            _ => *bytes.entry(server).or_default() += part.bytes,
        }
    }
    let mut servers: Vec<_> = bytes
        .into_iter()
        .map(|(name, bytes)| Server { name: name.into(), bytes, is_called: called.contains(name) })
        .collect();
    servers.sort_by_key(|server| std::cmp::Reverse(server.bytes));
    servers
}
