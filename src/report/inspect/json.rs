//! What `inspect --json` prints.

use serde::Serialize;

use super::names;
use crate::analysis::inspect::{
    BillSoFar, Hint, InspectedItem, InspectedPart, Inspection, McpServer, Thing, Weight,
};
use crate::report::fixes;
use crate::report::json::{BytesJson, OriginJson, PartJson};
use crate::report::postponed::{self, PostponedJson};
use crate::request::calls::SubjectKind;
use crate::request::parts::PartKind;
use crate::request::prefix::Breakpoint;

#[derive(Serialize)]
struct InspectionJson<'a> {
    source: &'a str,
    title: Option<&'a str>,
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
    bill: Option<BillJson<'a>>,
    largest: Vec<ThingJson>,
    unused: Vec<ThingJson>,
    parts: Vec<InspectedPartJson<'a>>,
    servers: Vec<ServerJson<'a>>,
    postponed: Vec<PostponedJson<'a>>,
    breakpoints: Vec<BreakpointJson<'a>>,
    unresolved_messages: &'a [usize],
    notes: &'a [String],
}

#[derive(Serialize)]
struct BillJson<'a> {
    requests: u64,
    cost_usd: Option<f64>,
    unpriced_models: &'a [String],
    prices_date: &'a str,
}

#[derive(Serialize)]
struct CostJson {
    #[serde(skip_serializing_if = "Option::is_none")]
    cost_usd: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    share_of_bill: Option<f64>,
}

#[derive(Serialize)]
struct ThingJson {
    name: String,
    bytes: usize,
    estimated_tokens: u64,
    #[serde(flatten)]
    cost: CostJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    drawback: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    why_kept: Option<String>,
}

#[derive(Serialize)]
struct InspectedPartJson<'a> {
    #[serde(flatten)]
    part: PartJson<'a>,
    #[serde(flatten)]
    cost: CostJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    drawback: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    items: Vec<ItemJson<'a>>,
}

#[derive(Serialize)]
struct ItemJson<'a> {
    tool: &'a str,
    kind: Option<&'static str>,
    name: Option<&'a str>,
    calls: usize,
    bytes: usize,
    estimated_tokens: u64,
    #[serde(flatten)]
    cost: CostJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<String>,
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
        title: inspection.title.as_deref(),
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
        bill: inspection.bill.as_ref().map(bill_json),
        largest: inspection.largest.iter().map(|thing| thing_json(inspection, thing)).collect(),
        unused: inspection.unused.iter().map(|thing| thing_json(inspection, thing)).collect(),
        parts: inspection.parts.iter().map(|part| part_json(inspection, part)).collect(),
        servers: inspection.servers.iter().map(server_json).collect(),
        postponed: postponed::json(&inspection.postponed),
        breakpoints: inspection.breakpoints.iter().map(breakpoint_json).collect(),
        unresolved_messages: &inspection.unresolved_messages,
        notes: &inspection.notes,
    }
}

fn bill_json(bill: &BillSoFar) -> BillJson<'_> {
    BillJson {
        requests: bill.requests,
        cost_usd: bill.cost_usd,
        unpriced_models: &bill.unpriced_models,
        prices_date: &bill.prices.date,
    }
}

fn cost_json(inspection: &Inspection, weight: Weight) -> CostJson {
    CostJson { cost_usd: weight.cost_usd, share_of_bill: inspection.share_of_bill(weight) }
}

fn thing_json(inspection: &Inspection, thing: &Thing) -> ThingJson {
    ThingJson {
        name: names::of_thing(inspection, thing, usize::MAX),
        bytes: thing.weight.bytes,
        estimated_tokens: thing.weight.tokens,
        cost: cost_json(inspection, thing.weight),
        remedy: thing.fix().map(fixes::lines),
        drawback: thing.fix().and_then(|fix| fix.drawback()),
        why_kept: match &thing.hint {
            Hint::Cut(_) => None,
            Hint::Keep(reason) => Some(reason.clone()),
        },
    }
}

fn part_json<'a>(inspection: &Inspection, inspected: &'a InspectedPart) -> InspectedPartJson<'a> {
    InspectedPartJson {
        part: PartJson::new(&inspected.part, inspected.hint.fix()),
        cost: cost_json(inspection, inspected.weight),
        drawback: inspected.hint.fix().and_then(|fix| fix.drawback()),
        items: inspected.named_items().iter().map(|item| item_json(inspection, item)).collect(),
    }
}

fn item_json<'a>(inspection: &Inspection, inspected: &'a InspectedItem) -> ItemJson<'a> {
    let call = &inspected.item.call;
    ItemJson {
        tool: &call.tool,
        kind: call.subject_kind().map(subject_id),
        name: call.subject.as_ref().map(|subject| subject.name.as_str()),
        calls: inspected.item.call_count,
        bytes: inspected.weight.bytes,
        estimated_tokens: inspected.weight.tokens,
        cost: cost_json(inspection, inspected.weight),
        remedy: inspected.hint.fix().map(fixes::lines),
    }
}

fn subject_id(kind: SubjectKind) -> &'static str {
    match kind {
        SubjectKind::File => "file",
        SubjectKind::Command => "command",
        SubjectKind::Url => "url",
        SubjectKind::Search => "search",
        SubjectKind::Task => "task",
    }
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
