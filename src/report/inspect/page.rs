//! The page of `inspect`.

use super::members::{self, item_name};
use super::{
    breakpoint_lines, heading, overview, servers_table, share_of_context, small_print, things_table,
};
use crate::analysis::inspect::{InspectedPart, Inspection, Thing, Weight};
use crate::report::fixes::config_sections;
use crate::report::html::content::{Body, Figure, Grid, Page, PageSection, View};
use crate::report::html::tree::{Node, Tree};
use crate::report::money::{cost, dollars};
use crate::report::{postponed, sizes};
use crate::request::calls::SubjectKind;
use crate::support::numbers::{count, percent, plural};

/// A row of a page can wrap, so only a very long command is cut.
const NAME_WIDTH: usize = 200;

pub fn page(inspection: &Inspection) -> Page {
    let mut sections = Vec::new();
    sections.extend(things_section(inspection, "Largest", &inspection.largest));
    sections.push(map_section(inspection));
    sections.extend(things_section(inspection, "Also unused", &inspection.unused));
    if !inspection.servers.is_empty() {
        sections.push(PageSection::table("MCP servers", servers_table(&inspection.servers)));
    }
    sections.extend(config_sections(&inspection.all_fixes()));
    sections.extend(postponed::section(&inspection.postponed));

    let login = inspection.origin.login.as_ref().map(|login| format!(", login {login}"));
    let view = View {
        title: inspection.title.clone().unwrap_or_else(|| "What fills this request".into()),
        subtitles: vec![
            heading(inspection) + &login.unwrap_or_default(),
            inspection.source.clone(),
        ],
        figures: figures(inspection),
        sections,
        notes: notes(inspection),
        ..View::default()
    };
    let things = inspection.largest.iter().chain(&inspection.unused);
    let of_members = things.filter_map(|thing| members::view(inspection, thing));
    Page { command: "inspect", views: [view].into_iter().chain(of_members).collect() }
}

fn figures(inspection: &Inspection) -> Vec<Figure> {
    let estimate = format!("~{}", count(inspection.total.tokens));
    let context = match inspection.billed_tokens {
        Some(billed) if inspection.is_scaled => {
            Figure::new("Context", count(billed), "tokens, as billed")
        }
        Some(billed) => {
            let caveat = format!(
                "tokens that the transcript shows, of {} billed. Each share is of these",
                count(billed)
            );
            Figure::new("Known context", estimate, caveat)
        }
        None => Figure::new("Context", estimate, "tokens, estimated"),
    };
    let mut figures = vec![context];
    if let Some(bill) = &inspection.bill {
        let requests = plural(bill.requests, "request");
        figures.push(Figure::new("Bill so far", cost(bill.cost_usd), requests));
    }
    if let Some(group) = inspection.groups().first() {
        let share = share_of_context(inspection, group.weight);
        figures.push(Figure::new("Largest share", share, group.kind.plural_label()));
    }
    let bytes = inspection.bytes;
    figures.push(Figure::new("Bytes", count(bytes.total), sizes::fields(bytes)));
    figures
}

fn notes(inspection: &Inspection) -> Vec<String> {
    let mut notes = vec![overview(inspection)];
    notes.extend(breakpoint_lines(inspection));
    notes.extend(small_print(inspection));
    if !inspection.unresolved_messages.is_empty() {
        let indexes: Vec<String> =
            inspection.unresolved_messages.iter().copied().map(count).collect();
        notes.push(format!("Messages not rebuilt, counted from 0: {}.", indexes.join(", ")));
    }
    notes
}

fn things_section(inspection: &Inspection, title: &str, things: &[Thing]) -> Option<PageSection> {
    let most_tokens = things.first()?.weight.tokens;
    let mut grid = Grid::from(things_table(inspection, "What", things, NAME_WIDTH));
    for (row, thing) in grid.rows.iter_mut().zip(things) {
        let inspected = &inspection.parts[thing.place.part];
        row.link = Some(members::link(inspection, thing));
        row.kind = Some(inspected.part.kind.label());
        row.bar = Some(thing.weight.tokens as f64 / most_tokens as f64);
        row.add_line(1, &plural(thing.weight.bytes, "byte"));
        if let Some(drawback) = thing.fix().and_then(|fix| fix.drawback()) {
            row.add_line(row.cells.len() - 1, &format!("You give up: {drawback}"));
        }
    }
    Some(PageSection::table(title, grid))
}

fn map_section(inspection: &Inspection) -> PageSection {
    let mut tree = Tree::new(1);
    for inspected in &inspection.parts {
        let index = tree.add_part(0, &inspected.part, inspected.weight);
        tree.node(index).set_fix(inspected.hint.fix());
        add_items(&mut tree, index, inspected);
    }
    let mut nodes = tree.into_nodes();
    for node in &mut nodes {
        describe(inspection, node);
    }
    let last_column = if inspection.total.cost_usd.is_some() { "~Cost" } else { "Bytes" };
    let columns = vec!["~Tokens".into(), last_column.into()];
    let body = Body::Parts { sides: vec![String::new()], columns, nodes };
    PageSection::new("The whole request", body)
        .introduced("Area is tokens. Open a part to read it.")
}

fn add_items(tree: &mut Tree, index: usize, inspected: &InspectedPart) {
    let items = inspected.named_items();
    for item in items {
        let node = tree.add_piece(index, item_name(inspected, item), item.weight, &item.item.text);
        node.is_path = item.item.call.subject_kind() == Some(SubjectKind::File);
        node.side(0).facts.push(plural(item.item.call_count, "call"));
        node.set_fix(item.hint.fix());
    }
    // Such as an image that the user pasted.
    let rest = inspected.weight.less(items.iter().map(|item| item.weight).sum());
    if !items.is_empty() && rest.bytes > 0 {
        tree.add_piece(index, "from no call".into(), rest, &inspected.part.text);
    }
}

fn describe(inspection: &Inspection, node: &mut Node) {
    let weight = node.weight(0);
    let last_cell = match weight.cost_usd {
        Some(cost) => (dollars(cost), cost),
        None => (count(weight.bytes), weight.bytes as f64),
    };
    node.cells = vec![(count(weight.tokens), weight.tokens as f64), last_cell];
    node.side(0).facts.splice(0..0, measures(inspection, weight));
}

fn measures(inspection: &Inspection, weight: Weight) -> Vec<String> {
    let share = share_of_context(inspection, weight);
    let mut measures = vec![format!("~{} ({share})", plural(weight.tokens, "token"))];
    measures.push(plural(weight.bytes, "byte"));
    measures.extend(weight.cost_usd.map(|cost| format!("~{} so far", dollars(cost))));
    let share_of_bill = inspection.share_of_bill(weight);
    measures.extend(share_of_bill.map(|share| format!("{} of the bill", percent(share, 1.0))));
    measures
}
