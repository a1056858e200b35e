//! The parts of one or two requests as one tree, in which before and after share a place.

use std::collections::HashMap;

use serde::Serialize;

use crate::analysis::inspect::Weight;
use crate::analysis::vet::Fix;
use crate::policy::change::Change;
use crate::report::sizes;
use crate::request::parts::{Part, PartKind};
use crate::support::numbers::plural;

const ROOT: usize = 0;

pub struct Tree {
    nodes: Vec<Node>,
    index_by_id: HashMap<String, usize>,
}

#[derive(Default, Serialize)]
pub struct Node {
    /// Made of the names that lead to it, so a link outlives a new run of the command.
    id: String,
    parent: Option<usize>,
    name: String,
    /// A path that does not fit is cut at the front.
    pub is_path: bool,
    kind: &'static str,
    /// One for each column of the list, with the value that sorts it.
    pub cells: Vec<(String, f64)>,
    /// One for each request. `None` where it lacks this node.
    pub sides: Vec<Option<NodeSide>>,
    /// What to say in place of a side that lacks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    absence: Option<String>,
    /// A few words beside its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    tag: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<ShownFix>,
}

#[derive(Default, Serialize)]
pub struct NodeSide {
    #[serde(rename = "tokens", serialize_with = "serialize_tokens")]
    pub weight: Weight,
    pub facts: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Serialize)]
struct ShownFix {
    summary: String,
    /// What to paste, for a rule or a setting.
    lines: Option<String>,
    drawback: Option<&'static str>,
}

fn serialize_tokens<S: serde::Serializer>(weight: &Weight, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_u64(weight.tokens)
}

/// The tools of one MCP server stand together.
fn is_under_server(part: &Part) -> bool {
    matches!(part.kind, PartKind::Tool | PartKind::DeferredTool) && part.server.is_some()
}

/// The names that lead from the root to a part.
fn way_to(part: &Part) -> Vec<String> {
    let mut way = Vec::new();
    if !matches!(part.kind, PartKind::Framing) {
        way.push(part.kind.plural_label().to_owned());
    }
    if let Some(server) = part.server.as_ref().filter(|_| is_under_server(part)) {
        way.push(format!("MCP {server}"));
    }
    way.push(part.name.clone());
    way
}

pub fn id_of_part(part: &Part) -> String {
    way_to(part).join("/")
}

pub fn id_below(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}/{name}") }
}

impl Tree {
    pub fn new(side_count: usize) -> Self {
        let sides = (0..side_count).map(|_| Some(NodeSide::default())).collect();
        let root = Node { name: "Whole request".into(), sides, ..Node::default() };
        Self { nodes: vec![root], index_by_id: HashMap::new() }
    }

    /// Returns the index of the part's node.
    pub fn add_part(&mut self, side: usize, part: &Part, weight: Weight) -> usize {
        let mut index = ROOT;
        self.nodes[ROOT].side(side).weight += weight;
        for name in way_to(part) {
            index = self.child(index, name, part.kind.label());
            self.nodes[index].side(side).weight += weight;
        }
        let node = &mut self.nodes[index];
        node.is_path = part.kind == PartKind::Instructions;
        if part.repeats > 0 {
            node.tag = Some(plural(part.repeats, "repeat"));
        }
        let own = node.side(side);
        own.facts.extend(Some(sizes::detail(part)).filter(|detail| !detail.is_empty()));
        own.text = Some(part.text.clone());
        index
    }

    /// Adds a piece of a part, whose weight the part already counts. Its pieces take over its text.
    pub fn add_piece(
        &mut self,
        part: usize,
        name: String,
        weight: Weight,
        text: &str,
    ) -> &mut Node {
        self.nodes[part].side(0).text = None;
        let index = self.child(part, name, self.nodes[part].kind);
        let node = &mut self.nodes[index];
        node.side(0).weight += weight;
        node.side(0).text.get_or_insert_default().push_str(text);
        node
    }

    /// Says why the second request lacks this node, or some of its text. Its server shares the reason.
    pub fn explain_absence(&mut self, index: usize, tag: &str, absence: String) {
        if let Some(parent) = self.nodes[index].parent.filter(|&parent| self.is_server(parent)) {
            self.nodes[parent].absence = Some(absence.clone());
        }
        self.nodes[index].tag = Some(tag.into());
        self.nodes[index].absence = Some(absence);
    }

    fn is_server(&self, index: usize) -> bool {
        self.nodes[index].parent.is_some_and(|parent| parent != ROOT)
    }

    pub fn node(&mut self, index: usize) -> &mut Node {
        &mut self.nodes[index]
    }

    pub fn into_nodes(self) -> Vec<Node> {
        self.nodes
    }

    fn child(&mut self, parent: usize, name: String, kind: &'static str) -> usize {
        let id = id_below(&self.nodes[parent].id, &name);
        let index = *self.index_by_id.entry(id.clone()).or_insert(self.nodes.len());
        if index == self.nodes.len() {
            let sides = self.nodes[ROOT].sides.iter().map(|_| None).collect();
            self.nodes.push(Node {
                id,
                parent: Some(parent),
                name,
                kind,
                sides,
                ..Node::default()
            });
        }
        index
    }
}

impl Node {
    pub fn side(&mut self, side: usize) -> &mut NodeSide {
        self.sides[side].get_or_insert_default()
    }

    /// Nothing for a side that lacks this node.
    pub fn weight(&self, side: usize) -> Weight {
        self.sides[side].as_ref().map(|side| side.weight).unwrap_or_default()
    }

    pub fn set_fix(&mut self, fix: Option<&Fix>) {
        self.fix = fix.map(|fix| ShownFix {
            summary: fix.change().summary(),
            lines: matches!(fix.change(), Change::Rules(_) | Change::Setting(_))
                .then(|| fix.change().lines()),
            drawback: fix.drawback(),
        });
    }
}
