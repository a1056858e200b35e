//! The page of `compare`.

use super::{ESTIMATES, ON_DEMAND, Trend, origin_lines, summary, table};
use crate::analysis::compare::{Comparison, Side};
use crate::analysis::inspect::Weight;
use crate::report::html::content::{Body, Figure, Page, PageSection, View};
use crate::report::html::tree::{Node, Tree};
use crate::report::{references, sizes};
use crate::support::numbers::{count, percent, plural};

const BEFORE: usize = 0;
const AFTER: usize = 1;
/// How many of the tools that load on demand the introduction names.
const TOOLS_NAMED: usize = 8;

pub fn page(comparison: &Comparison) -> Page {
    let Comparison { before, after, .. } = comparison;
    let mut sections = vec![map_section(comparison)];
    sections.push(PageSection::table("By part", table(comparison)).folded());
    let diff = Body::Diff { text: comparison.diff() };
    sections.push(PageSection::new("What the model reads, as a diff", diff).folded());
    let mut notes = vec![format!("{} {ESTIMATES}", summary(comparison))];
    notes.extend(comparison.skill_load.map(references::line));
    let view = View {
        title: format!("First request: {} beside {}", before.label, after.label),
        subtitles: origin_lines(comparison),
        figures: figures(comparison),
        sections,
        notes,
        ..View::default()
    };
    Page { command: "compare", views: vec![view] }
}

fn figures(comparison: &Comparison) -> Vec<Figure> {
    let Comparison { before, after, .. } = comparison;
    let bytes = |side: &Side| {
        let label = format!("Bytes, {}", side.label);
        Figure::new(&label, count(side.bytes.total), sizes::fields(side.bytes))
    };
    let difference = comparison.saved_bytes().abs();
    let label = if comparison.saved_bytes() < 0 { "Grew by, in bytes" } else { "Bytes saved" };
    let share =
        format!("{} of {}", percent(difference as f64, before.bytes.total as f64), before.label);
    let tokens = format!("~{}", count(after.estimated_tokens));
    vec![
        bytes(before),
        bytes(after),
        Figure::new(label, count(difference), share),
        Figure::new("Tokens", tokens, format!("from ~{}", count(before.estimated_tokens))),
    ]
}

fn map_section(comparison: &Comparison) -> PageSection {
    let sides = [&comparison.before, &comparison.after];
    let mut tree = Tree::new(sides.len());
    for (side, request) in sides.into_iter().enumerate() {
        for part in &request.parts {
            let weight =
                Weight { bytes: part.bytes, tokens: part.estimated_tokens, cost_usd: None };
            let index = tree.add_part(side, part, weight);
            if comparison.loads_on_demand(part) {
                let absence =
                    "It loads on demand: the model sees its name, and ToolSearch loads it.";
                tree.explain_absence(index, ON_DEMAND, absence.into());
            }
        }
    }
    let mut nodes = tree.into_nodes();
    for node in &mut nodes {
        describe(node, Trend::of(comparison));
    }
    let labels: Vec<String> = sides.iter().map(|side| side.label.clone()).collect();
    let columns = [labels.clone(), vec![Trend::of(comparison).word.into()]].concat();
    PageSection::new("Side by side", Body::Parts { sides: labels, columns, nodes })
        .introduced(introduction(comparison))
}

fn introduction(comparison: &Comparison) -> String {
    let mut text = "Area and the list are estimated tokens, and the hatching is the difference. Open a part to read both texts.".to_owned();
    let tools = comparison.tools_on_demand();
    if !tools.is_empty() {
        let (named, others) = tools.split_at(TOOLS_NAMED.min(tools.len()));
        let more =
            if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        text += &format!(
            " These tools stay within reach, and load on demand: {}{more}.",
            named.join(", ")
        );
    }
    text
}

fn describe(node: &mut Node, trend: Trend) {
    let [before, after] = [BEFORE, AFTER].map(|side| node.weight(side).tokens as i64);
    node.cells = [before, after, trend.sign * (before - after)]
        .map(|tokens| (count(tokens), tokens as f64))
        .into();
    for side in node.sides.iter_mut().flatten() {
        let tokens = format!("~{}", plural(side.weight.tokens, "token"));
        side.facts.splice(0..0, [tokens, plural(side.weight.bytes, "byte")]);
    }
}
