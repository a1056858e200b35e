//! Plain aligned tables.

use comfy_table::{CellAlignment, presets};

use crate::support::terminal::inert;

pub struct Table {
    pub(super) headings: Vec<String>,
    pub(super) rows: Vec<Vec<String>>,
}

/// A heading, written as for [`Table::new`], and how to get its cell from a row.
pub struct Column<Row> {
    heading: &'static str,
    cell: fn(&Row) -> String,
}

impl<Row> Column<Row> {
    pub fn new(heading: &'static str, cell: fn(&Row) -> String) -> Self {
        Self { heading, cell }
    }
}

impl Table {
    pub fn from_columns<Row>(columns: &[Column<Row>], rows: &[Row]) -> Self {
        let headings: Vec<_> = columns.iter().map(|column| column.heading).collect();
        let mut table = Self::new(&headings);
        for row in rows {
            table.row(columns.iter().map(|column| (column.cell)(row)));
        }
        table
    }

    /// A heading that starts with `>` marks a column of numbers, which is aligned right.
    pub fn new(headings: &[&str]) -> Self {
        Self {
            headings: headings.iter().map(|&heading| heading.to_owned()).collect(),
            rows: Vec::new(),
        }
    }

    pub fn row<S: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = S>) {
        let on_one_line = |cell: S| inert(cell.as_ref()).replace(['\n', '\t'], " ");
        self.rows.push(cells.into_iter().map(on_one_line).collect());
    }
}

impl std::fmt::Display for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING);
        table.set_header(self.headings.iter().map(|heading| heading.trim_start_matches('>')));
        for (column, heading) in table.column_iter_mut().zip(&self.headings) {
            column.set_padding((0, 2));
            if heading.starts_with('>') {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        table.add_rows(&self.rows);
        f.write_str(&table.trim_fmt())
    }
}
