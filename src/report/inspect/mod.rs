//! The report of `inspect`: what fills one request, what that has cost, and what would cut it.

mod json;
mod members;
mod names;
mod page;

pub use self::json::json;
pub use self::page::page;
use super::cache::short_id;
use super::fixes::{blocks_to_paste, in_brief};
use super::money::{self, dollars};
use super::postponed;
use super::sizes::{self, detail};
use super::table::Table;
use crate::analysis::inspect::{Hint, InspectedPart, Inspection, McpServer, Thing, Weight};
use crate::analysis::vet::Fix;
use crate::request::parts::PartKind;
use crate::support::numbers::{count, percent, plural};

/// How many characters a path or a command may take in a table.
const NAME_WIDTH: usize = 44;
/// How many kinds of part the opening sentence names.
const KINDS_NAMED: usize = 3;
/// More lines of config than this would drown the summary.
const SUMMARY_CONFIG_LINES: usize = 16;

pub fn summary(inspection: &Inspection) -> String {
    let mut text = opening(inspection);
    let fixes = inspection.main_fixes();
    text += &drawbacks(&fixes);
    let blocks = blocks_to_paste(&fixes);
    let is_short = blocks.lines().count() <= SUMMARY_CONFIG_LINES;
    if is_short {
        text += &blocks;
    }
    if !inspection.postponed.is_empty() {
        text += &format!("{}\n", postponed::summary(&inspection.postponed));
    }
    text += &small_print(inspection).join("\n");
    let also = if is_short { "" } else { ", and the lines to paste" };
    text + &format!("\n--all lists every part{also}.")
}

pub fn full_text(inspection: &Inspection) -> String {
    let mut text = opening(inspection);
    text += &format!("{}\n\n", parts_table(inspection));
    if !inspection.servers.is_empty() {
        text += &format!("{}\n\n", servers_table(&inspection.servers));
    }
    text += &postponed::block(&inspection.postponed);
    text += &drawbacks(&inspection.main_fixes());
    text += &blocks_to_paste(&inspection.all_fixes());
    let lines = [breakpoint_lines(inspection), small_print(inspection)].concat();
    text + &lines.join("\n")
}

fn opening(inspection: &Inspection) -> String {
    let mut text = format!("{}\n", inspection.source);
    if let Some(title) = &inspection.title {
        text += &format!("{title}\n");
    }
    text += &format!("{}\n\n{}\n\n", heading(inspection), overview(inspection));
    for (title, things) in [("Largest", &inspection.largest), ("Also unused", &inspection.unused)] {
        if !things.is_empty() {
            text += &format!("{}\n\n", things_table(inspection, title, things, NAME_WIDTH));
        }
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

fn overview(inspection: &Inspection) -> String {
    let total = inspection.total.tokens;
    let mut shares = Vec::new();
    for group in
        inspection.groups().iter().take(KINDS_NAMED).filter(|group| group.weight.tokens > 0)
    {
        shares.push(format!(
            "{} {}",
            group.kind.plural_label(),
            share_of_context(inspection, group.weight)
        ));
    }
    let mut text = match inspection.billed_tokens {
        Some(_) if inspection.is_scaled => plural(total, "token"),
        Some(billed) => format!("About {} of {} are known", count(total), plural(billed, "token")),
        None => format!("About {}", plural(total, "token")),
    };
    if !shares.is_empty() {
        text += &format!(": {}", shares.join(", "));
    }
    text += ".";
    if let Some(bill) = &inspection.bill
        && let Some(cost) = bill.cost_usd
    {
        text += &format!(
            " The bill so far is {}, for {}.",
            dollars(cost),
            plural(bill.requests, "request")
        );
    }
    text
}

fn share_of_context(inspection: &Inspection, weight: Weight) -> String {
    percent(weight.tokens as f64, inspection.total.tokens as f64)
}

/// The columns of [`weight_cells`], between those that are given.
fn table_of_weights(inspection: &Inspection, before: &[&str], after: &[&str]) -> Table {
    let costs: &[&str] =
        if inspection.total.cost_usd.is_some() { &[">~Cost", ">Of the bill"] } else { &[] };
    Table::new(&[before, &[">~Tokens", ">Share"], costs, after].concat())
}

fn weight_cells(inspection: &Inspection, weight: Weight) -> Vec<String> {
    let mut cells = vec![count(weight.tokens), share_of_context(inspection, weight)];
    if let Some(cost) = weight.cost_usd {
        cells.push(dollars(cost));
        cells
            .push(inspection.share_of_bill(weight).map_or("-".into(), |share| percent(share, 1.0)));
    }
    cells
}

fn things_table(inspection: &Inspection, title: &str, things: &[Thing], width: usize) -> Table {
    let mut table = table_of_weights(inspection, &[title], &["To cut it"]);
    for thing in things {
        let mut cells = vec![names::of_thing(inspection, thing, width)];
        cells.extend(weight_cells(inspection, thing.weight));
        cells.push(advice(thing));
        table.row(cells);
    }
    table
}

fn advice(thing: &Thing) -> String {
    match &thing.hint {
        Hint::Cut(fix) => in_brief(fix),
        Hint::Keep(reason) => format!("leave it: {reason}"),
    }
}

fn drawbacks(fixes: &[&Fix]) -> String {
    let line = |fix: &&Fix| Some(format!("    {}: {}\n", in_brief(fix), fix.drawback()?));
    let lines: String = fixes.iter().filter_map(line).collect();
    if lines.is_empty() { lines } else { format!("What you give up:\n{lines}\n") }
}

fn parts_table(inspection: &Inspection) -> Table {
    let mut table = table_of_weights(inspection, &["Part", ">Bytes"], &["Detail", "To cut it"]);
    let mut add_row = |name: String, weight: Weight, detail: String, fix: Option<&Fix>| {
        let mut cells = vec![name, count(weight.bytes)];
        cells.extend(weight_cells(inspection, weight));
        cells.extend([detail, fix.map(in_brief).unwrap_or_default()]);
        table.row(cells);
    };
    for group in inspection.groups() {
        let label = group.kind.label();
        add_row(label.into(), group.weight, String::new(), None);
        for inspected in group.parts {
            let InspectedPart { part, weight, hint, .. } = inspected;
            let fix = hint.fix();
            // A part that has no name of its own would only repeat the line above.
            if part.name != label || fix.is_some() {
                add_row(
                    format!("  {}", names::of_part(part, NAME_WIDTH)),
                    *weight,
                    detail(part),
                    fix,
                );
            }
            for item in inspected.named_items() {
                let name = names::of_item(part, &item.item.call, NAME_WIDTH);
                add_row(
                    format!("    {name}"),
                    item.weight,
                    plural(item.item.call_count, "call"),
                    item.hint.fix(),
                );
            }
        }
    }
    table
}

fn servers_table(servers: &[McpServer]) -> Table {
    let mut table = Table::new(&["MCP server", ">Bytes", "In this conversation"]);
    for server in servers {
        let usage = if server.is_called { "called" } else { "never called" };
        table.row([server.name.as_str(), &count(server.bytes), usage]);
    }
    table
}

fn breakpoint_lines(inspection: &Inspection) -> Vec<String> {
    let mut lines = Vec::new();
    for breakpoint in &inspection.breakpoints {
        lines.push(format!(
            "Cache breakpoint ({}) after {}, covering {} bytes.",
            breakpoint.lifetime.name(),
            breakpoint.after,
            count(breakpoint.prefix_bytes)
        ));
    }
    lines
}

/// What the figures rest on, one line for each point.
fn small_print(inspection: &Inspection) -> Vec<String> {
    let mut lines = vec![format!("{}.", sizes::by_field(inspection.bytes))];
    let deferred = inspection.bytes_of_kind(PartKind::DeferredTool);
    if deferred > 0 {
        lines.push(format!(
            "Loaded tools have {} bytes and deferred ones {}. A deferred tool takes no tokens until ToolSearch loads it.",
            count(inspection.bytes_of_kind(PartKind::Tool)),
            count(deferred)
        ));
    }
    lines.push(tokens_line(inspection));
    if let Some(bill) = &inspection.bill {
        if inspection.total.cost_usd.is_some() {
            lines.push("A part's cost (~) is an estimate of what it has added to each request since it arrived.".into());
        }
        if bill.is_mostly_elsewhere && !bill.session.is_empty() {
            lines.push(format!(
                "These parts are only what this request still holds. `trimtab cache --by cause --session {}` splits the whole bill.",
                short_id(&bill.session)
            ));
        }
        lines.extend(money::host_notes(&bill.from_host));
        lines.extend(
            money::small_print(&bill.prices, &bill.unpriced_models).lines().map(str::to_owned),
        );
    }
    lines.extend(inspection.notes.iter().map(|note| format!("Note: {note}.")));
    lines
}

fn tokens_line(inspection: &Inspection) -> String {
    match inspection.billed_tokens.map(count) {
        Some(billed) if inspection.is_scaled => format!(
            "{billed} tokens were billed. The tokens by part (~) are estimates, scaled to that from {}.",
            count(inspection.estimated_tokens)
        ),
        Some(billed) => format!(
            "{billed} tokens were billed, also for what is missing here. The tokens by part (~) are estimates."
        ),
        None => "No usage is recorded, so all tokens (~) are estimates.".into(),
    }
}
