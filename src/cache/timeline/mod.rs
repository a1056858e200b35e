//! What was in a chain's context, which requests held it, and what the chain used.

mod feature;

use std::ops::Range;
use std::sync::Arc;

pub use self::feature::Feature;
use crate::request::parts::{Part, PartKind};

/// Requests go by their index among the chain's replies.
#[derive(Debug, Default)]
pub struct Timeline {
    /// In order of arrival. The first is the start.
    pub spans: Vec<Span>,
    pub compactions: Vec<RecordedCompaction>,
    /// The tools and the system prompt, each time that they changed.
    pub openings: Vec<(usize, Parts)>,
    /// Each with the request that followed its first use.
    pub uses: Vec<(usize, Feature)>,
    /// The tokens ahead of any work. `None` if the chain was already long when its record began.
    pub start_tokens: Option<u64>,
    /// Billed tokens for each one that is estimated from bytes, where the first request shows that.
    pub token_scale: Option<f64>,
}

/// Thousands of chains carry the same few listings, so they share them.
pub type Parts = Arc<[Part]>;

/// One thing, and the requests that held it.
#[derive(Clone, Debug)]
pub struct Span {
    pub kind: SpanKind,
    /// A path, a command, a tool or an attachment's id. Only a detailed timeline has names and parts.
    pub name: Option<Arc<str>>,
    pub parts: Option<Parts>,
    pub bytes: u32,
    /// Its share of what the context grew by.
    pub tokens: f32,
    pub requests: Range<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SpanKind {
    /// The tools, the system prompt, and whatever else the first request held unseen.
    Start,
    Instructions,
    /// An instruction file that came with a file that it is for.
    LaterInstructions,
    Listing,
    Reminder,
    /// What one of the user's hooks or plugins added.
    Hook,
    SkillBody,
    /// These three hold a call, or its result.
    File,
    Command,
    OtherTool,
    ToolSearch,
    /// The definition of a deferred tool.
    LoadedTool,
    /// What 0.2.0 answered to a call that it held back.
    Refusal,
    Prompt,
    Reply,
    Summary,
    Handoff,
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct RecordedCompaction {
    /// The first request after it.
    pub request: usize,
    pub is_automatic: bool,
}

impl SpanKind {
    pub fn is_instructions(self) -> bool {
        matches!(self, Self::Instructions | Self::LaterInstructions)
    }

    /// A call that the task needed, or its result.
    pub fn is_work(self) -> bool {
        matches!(self, Self::File | Self::Command | Self::OtherTool)
    }
}

impl Span {
    /// It is held from that request on.
    pub fn unnamed(kind: SpanKind, tokens: f64, request: usize) -> Self {
        let requests = request as u32..u32::MAX;
        Self { kind, name: None, parts: None, bytes: 0, tokens: tokens as f32, requests }
    }

    pub fn arrival(&self) -> usize {
        self.requests.start as usize
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    /// Without the escapes that `bytes` counts, where the parts show that.
    pub fn text_bytes(&self) -> usize {
        let of_parts = |parts: &Parts| parts.iter().map(|part| part.text_bytes).sum();
        self.parts.as_ref().map_or(self.bytes as usize, of_parts)
    }

    pub fn parts(&self) -> &[Part] {
        self.parts.as_deref().unwrap_or_default()
    }
}

impl Timeline {
    pub fn compaction_before(&self, request: usize) -> Option<RecordedCompaction> {
        let found = self.compactions.binary_search_by_key(&request, |it| it.request);
        found.ok().map(|index| self.compactions[index])
    }

    pub fn arrivals(&self, request: usize) -> &[Span] {
        let from = self.spans.partition_point(|span| span.arrival() < request);
        let length = self.spans[from..].partition_point(|span| span.arrival() == request);
        &self.spans[from..from + length]
    }

    /// Empty if the transcript does not record it.
    pub fn first_opening(&self) -> &[Part] {
        self.openings.first().map_or(&[], |(_, parts)| parts)
    }

    /// Each text that Claude Code or a hook put before the model, apart from results.
    pub fn all_parts(&self) -> impl Iterator<Item = &Parts> {
        let of_spans = self.spans.iter().filter_map(|span| span.parts.as_ref());
        of_spans.chain(self.openings.iter().skip(1).map(|(_, parts)| parts))
    }

    /// The tools that this request brings, if it follows a search for them and no other call.
    pub fn tools_only_loaded(&self, request: usize) -> Vec<&str> {
        let arrivals = self.arrivals(request);
        if arrivals.iter().any(|span| span.kind.is_work()) {
            return Vec::new();
        }
        arrivals.iter().filter(|span| span.kind == SpanKind::LoadedTool).map(Span::name).collect()
    }

    /// Of a deferred tool, which a request sends only once it is loaded.
    pub fn definition_bytes(&self, tool: &str) -> Option<usize> {
        let mut parts = self.openings.iter().rev().flat_map(|(_, parts)| parts.iter());
        parts.find(|it| it.kind == PartKind::DeferredTool && it.name == tool).map(|it| it.bytes)
    }

    /// Zero if the transcript does not record the tools.
    pub fn tool_tokens(&self) -> f64 {
        self.scaled(tokens_of_kind(self.first_opening(), PartKind::Tool))
    }

    /// The tokens up to the middle of the system prompt, which leaves the most room for an estimate's error.
    pub fn system_depth(&self) -> u64 {
        (self.tool_tokens() + self.scaled(system_tokens(self.first_opening())) / 2.0) as u64
    }

    pub fn estimated_opening_tokens(&self) -> f64 {
        tokens_of_kind(self.first_opening(), PartKind::Tool) + system_tokens(self.first_opening())
    }

    pub fn has_same_tools(&self, other: &Self) -> bool {
        let tokens = |it: &Self| tokens_of_kind(it.first_opening(), PartKind::Tool);
        tokens(self) == tokens(other)
    }

    pub fn scaled(&self, estimated_tokens: f64) -> f64 {
        estimated_tokens * self.token_scale.unwrap_or(1.0)
    }
}

pub fn tokens_of(spans: &[Span]) -> f64 {
    spans.iter().map(|span| f64::from(span.tokens)).sum()
}

fn tokens_of_kind(parts: &[Part], kind: PartKind) -> f64 {
    parts.iter().filter(|part| part.kind == kind).map(|part| part.estimated_tokens as f64).sum()
}

fn system_tokens(opening: &[Part]) -> f64 {
    tokens_of_kind(opening, PartKind::System) + tokens_of_kind(opening, PartKind::Unknown)
}
