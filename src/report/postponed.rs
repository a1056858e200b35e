//! What was postponed and when it arrives, as `inspect`, `compare` and `doctor` all say it.

use serde::Serialize;

use super::html::content::{Grid, Section};
use super::table::{Column, Table};
use crate::analysis::postponed::PostponedText;
use crate::support::numbers::{count, plural};

const WITHOUT_RECORD: &str = "This conversation has left no record, so these are all the texts \
    that the rules postpone wherever Claude Code sends them.";

/// `None` unless it is known what was taken out.
pub fn summary(texts: &[PostponedText]) -> Option<String> {
    let bytes = texts.iter().filter_map(PostponedText::bytes).reduce(|sum, bytes| sum + bytes)?;
    let arrived = texts.iter().filter(|text| text.has_arrived).count();
    Some(format!(
        "Postponed until needed: {} with {}. Arrived so far: {arrived}.",
        plural(texts.len(), "text"),
        plural(bytes, "byte")
    ))
}

/// Ends in a blank line. Empty when nothing was postponed.
pub fn block(texts: &[PostponedText]) -> String {
    if texts.is_empty() {
        return String::new();
    }
    format!("{}\n{}\n\n", introduction(texts), table(texts))
}

pub fn section(texts: &[PostponedText]) -> Option<Section> {
    let first = texts.first()?;
    let mut grid = Grid::from(table(texts));
    for (row, postponed) in grid.rows.iter_mut().zip(texts) {
        row.text.clone_from(&postponed.text);
    }
    let section = Section::table("Postponed", grid).introduced(introduction(texts));
    Some(if first.text.is_some() { section } else { section.folded() })
}

fn introduction(texts: &[PostponedText]) -> String {
    summary(texts).unwrap_or_else(|| WITHOUT_RECORD.into())
}

fn table(texts: &[PostponedText]) -> Table {
    let columns: &[Column<PostponedText>] = &[
        Column::new("Taken from", |text| text.source.clone()),
        Column::new(">Bytes", |text| text.bytes().map_or("-".into(), count)),
        Column::new("State", |text| if text.has_arrived { "arrived" } else { "waiting" }.into()),
        Column::new("Arrives", |text| text.when.into()),
    ];
    Table::from_columns(columns, texts)
}

#[derive(Serialize)]
pub struct PostponedJson<'a> {
    source: &'a str,
    bytes: Option<usize>,
    when: &'static str,
    has_arrived: bool,
}

pub fn json(texts: &[PostponedText]) -> Vec<PostponedJson<'_>> {
    texts.iter().map(text_json).collect()
}

fn text_json(text: &PostponedText) -> PostponedJson<'_> {
    PostponedJson {
        source: &text.source,
        bytes: text.bytes(),
        when: text.when,
        has_arrived: text.has_arrived,
    }
}
