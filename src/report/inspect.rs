//! The report of `inspect`: one request, split by source.

use serde::Serialize;

use super::fixes::blocks_to_paste;
use super::html::{self, Panel};
use super::json::{BytesJson, OriginJson, PartJson};
use super::table::Table;
use crate::analysis::inspect::{InspectedPart, Inspection, McpServer};
use crate::policy::fix::Fix;
use crate::request::parts::{Part, PartKind};
use crate::request::prefix::Breakpoint;
use crate::support::error::Result;
use crate::support::numbers::{count, percent, plural};

pub fn text(inspection: &Inspection) -> String {
    let mut text = format!("{}\n{}\n\n", inspection.source, heading(inspection));
    text += &format!("{}\n\n", parts_table(inspection));
    if !inspection.servers.is_empty() {
        text += &format!("{}\n\n", servers_table(&inspection.servers));
    }
    text += &blocks_to_paste(&inspection.fixes());
    for breakpoint in &inspection.breakpoints {
        text += &format!(
            "Cache breakpoint ({}) after {}, covering {} bytes\n",
            breakpoint.lifetime.name(),
            breakpoint.after,
            count(breakpoint.prefix_bytes)
        );
    }
    let bytes = inspection.bytes;
    text += &format!(
        "{} bytes: tools {}, system {}, messages {}.\n",
        count(bytes.total),
        count(bytes.tools),
        count(bytes.system),
        count(bytes.messages)
    );
    if inspection.bytes_of_kind(PartKind::DeferredTool) > 0 {
        text += "A deferred tool takes no tokens until ToolSearch loads it.\n";
    }
    text += &tokens_line(inspection);
    for note in &inspection.notes {
        text += &format!("Note: {note}.\n");
    }
    text
}

fn heading(inspection: &Inspection) -> String {
    let origin = &inspection.origin;
    let position = inspection.number.zip(inspection.request_count);
    let facts = [
        position.map(|(number, total)| format!("request {number} of {total}")),
        Some(inspection.class.name().into()),
        origin.host.as_ref().map(|version| format!("Claude Code {version}")),
        origin.model.clone(),
        origin.mode.map(|mode| format!("{mode} mode")),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn parts_table(inspection: &Inspection) -> Table {
    let share = |bytes: usize| percent(bytes as f64, inspection.bytes.total as f64);
    let mut table = Table::new(&["Part", ">Bytes", ">Share", ">~Tokens", "Detail", "To cut it"]);
    for group in inspection.groups() {
        let label = group.kind.label();
        let tokens = count(group.estimated_tokens);
        table.row([label, &count(group.bytes), &share(group.bytes), &tokens, "", ""]);
        for InspectedPart { part, fix } in group.parts {
            // A part that has no name of its own would only repeat the line above.
            if part.name == label {
                continue;
            }
            table.row([
                format!("  {}", part.name),
                count(part.bytes),
                share(part.bytes),
                count(part.estimated_tokens),
                detail(part),
                fix.as_ref().map(Fix::summary).unwrap_or_default(),
            ]);
        }
    }
    table
}

fn detail(part: &Part) -> String {
    if let Some((description, schema)) = part.description_bytes.zip(part.schema_bytes) {
        format!("text {}, schema {}", count(description), count(schema))
    } else if part.repeats > 0 {
        format!("{}, {} bytes", plural(part.repeats, "repeat"), count(part.repeat_bytes))
    } else {
        String::new()
    }
}

fn servers_table(servers: &[McpServer]) -> Table {
    let mut table = Table::new(&["MCP server", ">Bytes", "In this conversation"]);
    for server in servers {
        let usage = if server.is_called { "called" } else { "never called" };
        table.row([server.name.as_str(), &count(server.bytes), usage]);
    }
    table
}

fn tokens_line(inspection: &Inspection) -> String {
    match inspection.billed_tokens.map(count) {
        Some(billed) if inspection.is_scaled => format!(
            "{billed} tokens were billed. The tokens by part (~) are estimates, scaled to that.\n"
        ),
        Some(billed) => format!(
            "{billed} tokens were billed, also for what is missing here. The tokens by part (~) are estimates.\n"
        ),
        None => format!(
            "About {}. All tokens (~) are estimates.\n",
            plural(inspection.estimated_tokens, "token")
        ),
    }
}

#[derive(Serialize)]
struct InspectionJson<'a> {
    source: &'a str,
    #[serde(flatten)]
    origin: OriginJson<'a>,
    class: &'static str,
    request: Option<usize>,
    requests: Option<usize>,
    bytes: BytesJson,
    billed_tokens: Option<u64>,
    estimated_tokens: u64,
    is_scaled: bool,
    loaded_tool_bytes: usize,
    deferred_tool_bytes: usize,
    parts: Vec<PartJson<'a>>,
    servers: Vec<ServerJson<'a>>,
    breakpoints: Vec<BreakpointJson<'a>>,
    unresolved_messages: &'a [usize],
    notes: &'a [String],
}

#[derive(Serialize)]
struct ServerJson<'a> {
    name: &'a str,
    bytes: usize,
    is_called: bool,
}

#[derive(Serialize)]
struct BreakpointJson<'a> {
    after: &'a str,
    lifetime: &'static str,
    prefix_bytes: usize,
}

pub fn json(inspection: &Inspection) -> impl Serialize {
    InspectionJson {
        source: &inspection.source,
        origin: OriginJson::new(&inspection.origin),
        class: inspection.class.name(),
        request: inspection.number,
        requests: inspection.request_count,
        bytes: BytesJson::new(inspection.bytes),
        billed_tokens: inspection.billed_tokens,
        estimated_tokens: inspection.estimated_tokens,
        is_scaled: inspection.is_scaled,
        loaded_tool_bytes: inspection.bytes_of_kind(PartKind::Tool),
        deferred_tool_bytes: inspection.bytes_of_kind(PartKind::DeferredTool),
        parts: inspection.parts.iter().map(part_json).collect(),
        servers: inspection.servers.iter().map(server_json).collect(),
        breakpoints: inspection.breakpoints.iter().map(breakpoint_json).collect(),
        unresolved_messages: &inspection.unresolved_messages,
        notes: &inspection.notes,
    }
}

fn part_json(inspected: &InspectedPart) -> PartJson<'_> {
    PartJson::new(&inspected.part, inspected.fix.as_ref())
}

fn server_json(server: &McpServer) -> ServerJson<'_> {
    ServerJson { name: &server.name, bytes: server.bytes, is_called: server.is_called }
}

fn breakpoint_json(breakpoint: &Breakpoint) -> BreakpointJson<'_> {
    BreakpointJson {
        after: &breakpoint.after,
        lifetime: breakpoint.lifetime.name(),
        prefix_bytes: breakpoint.prefix_bytes,
    }
}

pub fn page(inspection: &Inspection) -> Result<String> {
    let parts = inspection.plain_parts().collect();
    let panel = Panel { title: "request", subtitle: &heading(inspection), parts };
    html::parts_page(&inspection.source, &[panel])
}
