//! One request, split by source, with a fix for each large part.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::fixes;
use crate::policy::fix::Fix;
use crate::request::Bytes;
use crate::request::origin::{Class, Origin};
use crate::request::parts::{self, Part, PartKind};
use crate::request::prefix::{self, Breakpoint};
use crate::sources::loaded::{LoadedRequest, Pick};
use crate::sources::transcript::find;
use crate::support::error::{Failure, Result};

pub struct Inspection {
    /// The file or folder that the request came from.
    pub source: String,
    pub origin: Origin,
    pub class: Class,
    /// Where the request is one of several: its number, and how many there are.
    pub number: Option<usize>,
    pub request_count: Option<usize>,
    pub bytes: Bytes,
    pub billed_tokens: Option<u64>,
    /// From the bytes alone.
    pub estimated_tokens: u64,
    /// Whether the parts' estimates were scaled to add up to the billed tokens.
    pub is_scaled: bool,
    /// Largest first.
    pub parts: Vec<InspectedPart>,
    /// Largest first.
    pub servers: Vec<McpServer>,
    pub breakpoints: Vec<Breakpoint>,
    pub unresolved_messages: Vec<usize>,
    pub notes: Vec<String>,
}

pub struct InspectedPart {
    pub part: Part,
    pub fix: Option<Fix>,
}

/// All the parts of one kind.
pub struct PartGroup<'a> {
    pub kind: PartKind,
    pub bytes: usize,
    pub estimated_tokens: u64,
    pub parts: Vec<&'a InspectedPart>,
}

pub struct McpServer {
    pub name: String,
    /// Its tools, their names in the deferred list, and its instructions.
    pub bytes: usize,
    pub is_called: bool,
}

/// With no source, this project's latest conversation.
pub fn inspect(source: Option<&Path>, pick: Pick) -> Result<Inspection> {
    let path = find::resolve(source)?;
    let Some(loaded) = LoadedRequest::open(&path, pick)? else {
        return Err(Failure::new("holds no request").within(path.display()));
    };
    Ok(Inspection::new(path.display().to_string(), loaded))
}

impl Inspection {
    fn new(source: String, loaded: LoadedRequest) -> Self {
        let mut parts = parts::by_source(&loaded.request);
        parts.sort_by_key(|part| Reverse(part.bytes));
        let estimated_tokens = parts::tokens(&parts);
        let billed_tokens = loaded.billed_tokens();
        let scale_target = billed_tokens.filter(|_| loaded.is_whole && estimated_tokens > 0);
        if let Some(billed) = scale_target {
            scale_tokens(&mut parts, billed);
        }
        let with_fix = |part: Part| InspectedPart { fix: fixes::for_part(&part), part };
        Self {
            source,
            origin: loaded.origin,
            class: loaded.class,
            number: loaded.position.map(|position| position.number),
            request_count: loaded.position.map(|position| position.total),
            bytes: loaded.request.bytes(),
            billed_tokens,
            estimated_tokens,
            is_scaled: scale_target.is_some(),
            servers: mcp_servers(&parts),
            breakpoints: prefix::breakpoints(&loaded.request),
            unresolved_messages: loaded.unresolved,
            notes: loaded.notes,
            parts: parts.into_iter().map(with_fix).collect(),
        }
    }

    pub fn plain_parts(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().map(|inspected| &inspected.part)
    }

    pub fn bytes_of_kind(&self, kind: PartKind) -> usize {
        self.plain_parts().filter(|part| part.kind == kind).map(|part| part.bytes).sum()
    }

    pub fn fixes(&self) -> Vec<&Fix> {
        self.parts.iter().filter_map(|inspected| inspected.fix.as_ref()).collect()
    }

    /// Largest first.
    pub fn groups(&self) -> Vec<PartGroup<'_>> {
        let mut by_kind = BTreeMap::new();
        for inspected in &self.parts {
            let kind = inspected.part.kind;
            let empty = PartGroup { kind, bytes: 0, estimated_tokens: 0, parts: Vec::new() };
            let group = by_kind.entry(kind).or_insert(empty);
            group.bytes += inspected.part.bytes;
            group.estimated_tokens += inspected.part.estimated_tokens;
            group.parts.push(inspected);
        }
        let mut groups: Vec<_> = by_kind.into_values().collect();
        groups.sort_by_key(|group| Reverse(group.bytes));
        groups
    }
}

/// Rounds the running total, so that the parts add up to `billed` exactly.
fn scale_tokens(parts: &mut [Part], billed: u64) {
    let estimated = u128::from(parts::tokens(parts));
    let mut estimated_so_far = 0;
    let mut scaled_so_far = 0;
    for part in parts {
        estimated_so_far += u128::from(part.estimated_tokens);
        let scaled = (estimated_so_far * u128::from(billed) / estimated) as u64;
        part.estimated_tokens = scaled - scaled_so_far;
        scaled_so_far = scaled;
    }
}

fn mcp_servers(parts: &[Part]) -> Vec<McpServer> {
    let mut sizes: BTreeMap<&str, usize> = BTreeMap::new();
    let mut called = BTreeSet::new();
    for part in parts {
        let Some(server) = part.server.as_deref() else { continue };
        if part.kind == PartKind::ToolResult {
            called.insert(server);
        } else {
            *sizes.entry(server).or_default() += part.bytes;
        }
    }
    let mut servers = Vec::new();
    for (name, bytes) in sizes {
        servers.push(McpServer { name: name.into(), bytes, is_called: called.contains(name) });
    }
    servers.sort_by_key(|server| Reverse(server.bytes));
    servers
}
