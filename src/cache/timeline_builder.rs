//! Collects what arrives between a chain's requests, and sizes it by what those were billed.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::timeline::{Feature, Parts, RecordedCompaction, Span, SpanKind, Timeline, tokens_of};
use crate::cache::chain::BilledRequest;
use crate::request::parts::{IMAGE_TOKENS, PartKind};

/// Unless the record shows more tools and system prompt, a larger start holds earlier work.
const LARGEST_START: f64 = 60_000.0;
/// Tokenizers differ from the estimate by less than this.
const PLAUSIBLE_SCALES: RangeInclusive<f64> = 0.5..=1.3;
/// Dense text, such as hashes and tables, has up to this many tokens for each estimated one.
const DENSEST: f64 = 2.0;
/// The frame of a message, and the short reminders that no row holds.
const UNRECORDED_TOKENS: f64 = 100.0;

/// A thing that is not sized yet.
#[derive(Clone)]
pub struct Arriving {
    pub kind: SpanKind,
    pub name: Option<Arc<str>>,
    pub parts: Option<Parts>,
    pub bytes: usize,
    /// Its bytes say little of its tokens.
    pub is_image: bool,
}

#[derive(Default)]
pub struct TimelineBuilder {
    timeline: Timeline,
    /// Until the end, each has its estimate as its tokens.
    arrived: Vec<Span>,
    uses: BTreeMap<Feature, usize>,
    opening_bytes: usize,
}

impl Arriving {
    pub fn new(kind: SpanKind, name: Option<Arc<str>>, bytes: usize) -> Self {
        Self { kind, name, parts: None, bytes, is_image: false }
    }

    fn estimated_tokens(&self) -> f64 {
        let text = if self.kind.is_work() { PartKind::ToolResult } else { PartKind::History };
        let tokens = self.bytes as f64 / text.bytes_per_token();
        if self.is_image { tokens.min(IMAGE_TOKENS) } else { tokens }
    }
}

impl TimelineBuilder {
    /// `request` is the first that holds it.
    pub fn add(&mut self, request: usize, thing: Arriving) {
        for part in thing.parts.iter().flat_map(|parts| parts.iter()) {
            self.add_uses(request, Feature::used_by_holding(part));
        }
        self.arrived.push(Span {
            tokens: thing.estimated_tokens() as f32,
            bytes: thing.bytes.try_into().unwrap_or(u32::MAX),
            kind: thing.kind,
            name: thing.name,
            parts: thing.parts,
            requests: request as u32..u32::MAX,
        });
    }

    pub fn add_uses(&mut self, request: usize, features: impl IntoIterator<Item = Feature>) {
        for feature in features {
            self.uses.entry(feature).or_insert(request);
        }
    }

    pub fn add_opening(&mut self, request: usize, bytes: usize, parts: Option<Parts>) {
        self.opening_bytes = self.opening_bytes.max(bytes);
        self.timeline.openings.extend(parts.map(|parts| (request, parts)));
    }

    /// What has arrived since the last request went into the summary, and no further.
    pub fn add_compaction(&mut self, request: usize, is_automatic: bool) {
        while self.arrived.pop_if(|span| span.arrival() == request).is_some() {}
        if self.timeline.compaction_before(request).is_none() {
            self.timeline.compactions.push(RecordedCompaction { request, is_automatic });
        }
    }

    /// Takes the requests once their misses are marked.
    pub fn finish(mut self, requests: &[BilledRequest]) -> Timeline {
        let mut context = SizedContext::default();
        context.spans.reserve_exact(self.arrived.len() + 1);
        let mut arrived = std::mem::take(&mut self.arrived).into_iter().peekable();
        let mut new = Vec::new();
        for (index, request) in requests.iter().enumerate() {
            new.extend(std::iter::from_fn(|| arrived.next_if(|span| span.arrival() <= index)));
            let prompt = request.first_pass().prompt() as f64;
            if prompt == 0.0 {
                continue;
            }
            if context.spans.is_empty() {
                self.open(&mut context, index, prompt, &mut new);
            } else if self.timeline.compaction_before(index).is_some() {
                context.keep_at_most(0.0, index);
                context.grow(index, prompt - context.held_tokens, &mut new, SpanKind::Summary);
            } else {
                add_thinking(&requests[index - 1], prompt - context.last_prompt, &mut new);
                context.advance(index, request, &mut new);
            }
            context.last_prompt = request.tokens.prompt() as f64;
        }
        self.timeline.spans = context.spans;
        self.timeline.uses = self.uses.into_iter().map(|(used, request)| (request, used)).collect();
        self.timeline
    }

    /// The start is what the first request holds beyond its messages.
    fn open(&mut self, context: &mut SizedContext, index: usize, prompt: f64, new: &mut Vec<Span>) {
        let opening_tokens = self.timeline.estimated_opening_tokens();
        let scale = prompt / (opening_tokens + tokens_of(new));
        let is_known = opening_tokens > 0.0 && PLAUSIBLE_SCALES.contains(&scale);
        self.timeline.token_scale = is_known.then_some(scale);

        let recorded_tokens = self.opening_bytes as f64 / PartKind::Tool.bytes_per_token();
        let largest = LARGEST_START.max(recorded_tokens * PLAUSIBLE_SCALES.end());
        // Whatever the estimates say, there are tools and a system prompt.
        let unseen = (prompt - tokens_of(new)).max((prompt / 2.0).min(recorded_tokens));
        let is_whole = unseen <= largest;
        self.timeline.start_tokens = is_whole.then_some(prompt as u64);
        let start_tokens = if is_whole { unseen } else { largest / 2.0 };
        let parts = self.timeline.openings.first().map(|(_, parts)| parts.clone());
        context.hold(index, Span { parts, ..Span::unnamed(SpanKind::Start, start_tokens, 0) });
        context.grow(index, prompt - start_tokens, new, SpanKind::Unknown);
    }
}

#[derive(Default)]
struct SizedContext {
    spans: Vec<Span>,
    /// The indexes of those that the last request held, oldest first.
    held: Vec<usize>,
    held_tokens: f64,
    last_prompt: f64,
}

impl SizedContext {
    fn advance(&mut self, index: usize, request: &BilledRequest, new: &mut Vec<Span>) {
        let prompt = request.first_pass().prompt() as f64;
        let mut growth = prompt - self.last_prompt;
        if growth < 0.0 {
            growth = tokens_of(new).min(prompt);
            // A smaller prompt that still hits has lost its end, as after a rewind.
            if request.miss.is_none() {
                self.keep_at_most(prompt - growth, index);
            }
        }
        let is_loading = new.iter().any(|span| span.kind == SpanKind::LoadedTool);
        let unseen = if is_loading { SpanKind::ToolSearch } else { SpanKind::Unknown };
        self.grow(index, growth, new, unseen);
    }

    /// Shares the growth out by the estimates. What those cannot account for is of the kind `unseen`.
    fn grow(&mut self, index: usize, growth: f64, new: &mut Vec<Span>, unseen: SpanKind) {
        let estimate = tokens_of(new);
        let growth = growth.max(0.0);
        let is_plausible = estimate > 0.0 && growth <= DENSEST * estimate + UNRECORDED_TOKENS;
        let scale = if is_plausible { growth / estimate } else { 1.0 };
        for span in new.drain(..) {
            self.hold(index, Span { tokens: span.tokens * scale as f32, ..span });
        }
        if !is_plausible && growth > 0.0 {
            self.hold(index, Span::unnamed(unseen, growth - estimate, 0));
        }
    }

    fn hold(&mut self, index: usize, span: Span) {
        self.held.push(self.spans.len());
        self.held_tokens += f64::from(span.tokens);
        self.spans.push(Span { requests: index as u32..u32::MAX, ..span });
    }

    /// Ends the newest spans. The start always stays.
    fn keep_at_most(&mut self, tokens: f64, index: usize) {
        while let [_, .., newest] = self.held[..] {
            let span = &mut self.spans[newest];
            if self.held_tokens - f64::from(span.tokens) / 2.0 < tokens {
                return;
            }
            span.requests.end = index as u32;
            self.held_tokens -= f64::from(span.tokens);
            self.held.pop();
        }
    }
}

/// A reply can be sent back with its thinking, whose text no row holds.
fn add_thinking(previous: &BilledRequest, growth: f64, new: &mut Vec<Span>) {
    let hidden = previous.tokens.output as f64 - f64::from(previous.shown_output_tokens);
    let hidden = hidden.min(growth - tokens_of(new));
    if hidden > 0.0 {
        new.insert(0, Span::unnamed(SpanKind::Reply, hidden, 0));
    }
}
