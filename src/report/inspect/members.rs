//! Where a row of the page leads: to its part, or to a view of just the things that it sums up.

use super::{advice, names, share_of_context, table_of_weights, weight_cells};
use crate::analysis::inspect::{InspectedItem, InspectedPart, Inspection, PartPlace, Thing};
use crate::report::fixes::config_sections;
use crate::report::html::content::{Figure, Grid, Link, PageSection, View};
use crate::report::html::tree;
use crate::report::money::dollars;
use crate::support::numbers::count;

const ROWS_SHOWN: usize = 30;

pub fn link(inspection: &Inspection, thing: &Thing) -> Link {
    match thing.members[..] {
        [] => link_to_part(inspection, thing.place),
        _ => Link::View { view: name(inspection, thing) },
    }
}

pub fn view(inspection: &Inspection, thing: &Thing) -> Option<View> {
    thing.members.first()?;
    let share = format!("{} of the context", share_of_context(inspection, thing.weight));
    let mut figures =
        vec![Figure::new("Tokens", format!("~{}", count(thing.weight.tokens)), share)];
    figures.extend(
        thing
            .weight
            .cost_usd
            .map(|usd| Figure::new("Cost", format!("~{}", dollars(usd)), "so far")),
    );
    let mut sections = vec![PageSection::table("What it is made of", grid(inspection, thing))];
    sections.extend(config_sections(&Vec::from_iter(thing.fix())));
    Some(View {
        id: name(inspection, thing),
        title: name(inspection, thing),
        subtitles: vec![format!("To cut it: {}", advice(thing))],
        figures,
        sections,
        ..View::default()
    })
}

pub fn item_name(inspected: &InspectedPart, item: &InspectedItem) -> String {
    names::of_item(&inspected.part, &item.item.call, usize::MAX)
}

fn name(inspection: &Inspection, thing: &Thing) -> String {
    names::of_thing(inspection, thing, usize::MAX)
}

fn grid(inspection: &Inspection, thing: &Thing) -> Grid {
    let mut table = table_of_weights(inspection, &["Part"], &[]);
    for place in &thing.members {
        let inspected = &inspection.parts[place.part];
        let (name, weight) = match place.item.map(|item| &inspected.items[item]) {
            Some(item) => (item_name(inspected, item), item.weight),
            None => (inspected.part.label(), inspected.weight),
        };
        table.row([vec![name], weight_cells(inspection, weight)].concat());
    }
    let mut grid = Grid { rows_shown: ROWS_SHOWN, ..Grid::from(table) };
    for (row, place) in grid.rows.iter_mut().zip(&thing.members) {
        row.link = Some(link_to_part(inspection, *place));
    }
    grid
}

fn link_to_part(inspection: &Inspection, place: PartPlace) -> Link {
    let inspected = &inspection.parts[place.part];
    let id = tree::id_of_part(&inspected.part);
    match place.item {
        Some(item) => {
            Link::Part { part: tree::id_below(&id, &item_name(inspected, &inspected.items[item])) }
        }
        None => Link::Part { part: id },
    }
}
