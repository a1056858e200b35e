//! What a page is made of. Every figure arrives as text, so a page cannot round unlike the terminal.

use serde::Serialize;

use super::tree::Node;
use crate::report::table::Table;

/// How many rows of a table show before the reader asks for the rest.
const ROWS_SHOWN: usize = 10;

pub struct Page {
    pub command: &'static str,
    /// The first is the one that opens, and the one that a search looks through.
    pub views: Vec<View>,
}

/// One screen of a page.
#[derive(Default, Serialize)]
pub struct View {
    /// What a [`Link`] calls it. Empty for the first.
    pub id: String,
    pub title: String,
    pub subtitles: Vec<String>,
    /// What the reader should know before trusting the figures.
    pub warnings: Vec<String>,
    pub figures: Vec<Figure>,
    pub sections: Vec<PageSection>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Figure {
    label: String,
    value: String,
    detail: String,
}

#[derive(Serialize)]
pub struct PageSection {
    title: String,
    intro: String,
    is_folded: bool,
    #[serde(flatten)]
    body: Body,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Body {
    Table(Grid),
    /// Lines to paste.
    Code {
        text: String,
        /// What the user gives up for them.
        drawbacks: Vec<String>,
    },
    Diff {
        text: String,
    },
    /// A map of one request, or of two side by side. The first node is the root.
    Parts {
        sides: Vec<String>,
        columns: Vec<String>,
        nodes: Vec<Node>,
    },
    Timeline {
        chains: Vec<ChainChart>,
    },
    Days {
        days: Vec<DayBar>,
        /// Of the whole history, so it may lie before the first bar.
        dearest: DayBar,
    },
}

#[derive(Serialize)]
pub struct Grid {
    pub columns: Vec<GridColumn>,
    pub rows: Vec<PageRow>,
    pub rows_shown: usize,
}

#[derive(Serialize)]
pub struct GridColumn {
    heading: String,
    is_number: bool,
}

#[derive(Default, Serialize)]
pub struct PageRow {
    /// What follows a cell's first line is shown smaller.
    pub cells: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<Link>,
    /// The length of a bar under the first cell, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bar: Option<f64>,
    /// The kind of part whose colour the bar takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<&'static str>,
    /// These, the text and the diff show when the row is opened.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Fact>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

/// A label and its value.
#[derive(Serialize)]
pub struct Fact(String, String);

/// A place on the page. Its fields become the address's fragment.
#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum Link {
    View {
        view: String,
    },
    Part {
        part: String,
    },
    /// `chain` and `request` are counted from 1.
    Request {
        view: String,
        chain: usize,
        request: usize,
    },
}

/// The requests of one cache chain.
#[derive(Serialize)]
pub struct ChainChart {
    pub title: String,
    pub steps: Vec<ChartStep>,
}

#[derive(Serialize)]
pub struct ChartStep {
    /// Its time and model.
    pub about: String,
    pub read: u64,
    pub written: u64,
    pub input: u64,
    pub output: u64,
    pub cost: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub miss: Option<StepMiss>,
}

#[derive(Serialize)]
pub struct StepMiss {
    pub cost_usd: f64,
    pub summary: String,
    pub detail: String,
    pub remedy: String,
}

#[derive(Serialize)]
pub struct DayBar {
    pub day: String,
    pub cost_usd: f64,
    pub miss_cost_usd: f64,
    pub summary: String,
    /// `None` for a day without a request.
    pub link: Option<Link>,
}

impl Figure {
    pub fn new(label: &str, value: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { label: label.into(), value: value.into(), detail: detail.into() }
    }
}

impl Fact {
    pub fn new(label: &str, value: impl Into<String>) -> Self {
        Self(label.into(), value.into())
    }
}

impl PageSection {
    pub fn new(title: &str, body: Body) -> Self {
        Self { title: title.into(), intro: String::new(), is_folded: false, body }
    }

    pub fn table(title: &str, grid: impl Into<Grid>) -> Self {
        Self::new(title, Body::Table(grid.into()))
    }

    #[must_use]
    pub fn introduced(self, intro: impl Into<String>) -> Self {
        Self { intro: intro.into(), ..self }
    }

    /// Closed until the reader opens it.
    #[must_use]
    pub fn folded(self) -> Self {
        Self { is_folded: true, ..self }
    }
}

/// A page shows the terminal's own tables, so a new column appears in both.
impl From<Table> for Grid {
    fn from(table: Table) -> Self {
        let column = |heading: &String| GridColumn {
            heading: heading.trim_start_matches('>').into(),
            is_number: heading.starts_with('>'),
        };
        Self {
            columns: table.headings.iter().map(column).collect(),
            rows: table
                .rows
                .into_iter()
                .map(|cells| PageRow { cells, ..PageRow::default() })
                .collect(),
            rows_shown: ROWS_SHOWN,
        }
    }
}

impl PageRow {
    /// Adds a smaller line under a cell.
    pub fn add_line(&mut self, column: usize, line: &str) {
        self.cells[column] += &format!("\n{line}");
    }
}
