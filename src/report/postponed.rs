//! What `inspect` says of the texts that 0.2.0 postponed.

use serde::Serialize;

use super::html::content::{Grid, PageSection};
use super::table::{Column, Table};
use crate::analysis::postponed::PostponedText;
use crate::support::numbers::{count, plural};

/// Any that is still waiting then arrives.
const LATEST_ARRIVAL: &str = "with the next prompt";

pub fn summary(texts: &[PostponedText]) -> String {
    let bytes: usize = texts.iter().map(|postponed| postponed.text.len()).sum();
    let arrived = texts.iter().filter(|text| text.has_arrived).count();
    format!(
        "Postponed by trimtab 0.2.0: {} with {}. Arrived so far: {arrived}. Any other comes {LATEST_ARRIVAL}.",
        plural(texts.len(), "text"),
        plural(bytes, "byte")
    )
}

/// Ends in a blank line. Empty when nothing was postponed.
pub fn block(texts: &[PostponedText]) -> String {
    if texts.is_empty() {
        return String::new();
    }
    format!("{}\n{}\n\n", summary(texts), table(texts))
}

pub fn section(texts: &[PostponedText]) -> Option<PageSection> {
    let mut grid = Grid::from(table(texts));
    for (row, postponed) in grid.rows.iter_mut().zip(texts) {
        row.text = Some(postponed.text.clone());
    }
    (!texts.is_empty()).then(|| PageSection::table("Postponed", grid).introduced(summary(texts)))
}

fn table(texts: &[PostponedText]) -> Table {
    let columns: &[Column<PostponedText>] = &[
        Column::new("Taken from", |text| text.source.clone()),
        Column::new(">Bytes", |postponed| count(postponed.text.len())),
        Column::new("Due", |_| LATEST_ARRIVAL.into()),
        Column::new("State", |text| if text.has_arrived { "arrived" } else { "waiting" }.into()),
    ];
    Table::from_columns(columns, texts)
}

#[derive(Serialize)]
pub struct PostponedJson<'a> {
    source: &'a str,
    bytes: usize,
    when: &'static str,
    has_arrived: bool,
}

pub fn json(texts: &[PostponedText]) -> Vec<PostponedJson<'_>> {
    texts.iter().map(text_json).collect()
}

fn text_json(postponed: &PostponedText) -> PostponedJson<'_> {
    PostponedJson {
        source: &postponed.source,
        bytes: postponed.text.len(),
        when: LATEST_ARRIVAL,
        has_arrived: postponed.has_arrived,
    }
}
