//! Where the money went: a bill split by cause, and under each cause by thing.

use std::collections::HashMap;

use rayon::prelude::*;

use super::bill::{MissCosts, carriage};
use super::chain::{BilledRequest, Chain};
use super::prices::{Prices, WEB_SEARCH_USD};
use super::timeline::{Span, SpanKind};
use crate::policy::listing::{in_tool_names, mcp_server};
use crate::request::parts::{Part, PartKind};
use crate::request::usage::CallKind;

/// So many chains are summed together. The sums are added in order, so that a figure never varies.
const CHAINS_IN_A_SUM: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CostCause {
    Start,
    Instructions,
    Listings,
    Skills,
    Files,
    Commands,
    OtherTools,
    Conversation,
    Output,
    Misses,
    SideRequests,
    Unattributed,
}

/// One cause's part of the bill.
#[derive(Clone, Debug)]
pub struct Spending {
    pub cause: CostCause,
    pub cost_usd: f64,
    /// The dearest first. Only a detailed history names them.
    pub things: Vec<(String, f64)>,
}

impl CostCause {
    pub const ALL: [Self; 12] = [
        Self::Start,
        Self::Instructions,
        Self::Listings,
        Self::Skills,
        Self::Files,
        Self::Commands,
        Self::OtherTools,
        Self::Conversation,
        Self::Output,
        Self::Misses,
        Self::SideRequests,
        Self::Unattributed,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Instructions => "instructions",
            Self::Listings => "listings",
            Self::Skills => "skills",
            Self::Files => "files",
            Self::Commands => "commands",
            Self::OtherTools => "other tools",
            Self::Conversation => "conversation",
            Self::Output => "output",
            Self::Misses => "misses",
            Self::SideRequests => "side requests",
            Self::Unattributed => "unattributed",
        }
    }

    fn of(span: &Span, is_in_first_request: bool) -> Self {
        match span.kind {
            SpanKind::Start => Self::Start,
            SpanKind::Reminder if is_in_first_request => Self::Start,
            SpanKind::Instructions | SpanKind::LaterInstructions => Self::Instructions,
            SpanKind::Listing => Self::Listings,
            SpanKind::SkillBody => Self::Skills,
            SpanKind::File => Self::Files,
            SpanKind::Command => Self::Commands,
            SpanKind::OtherTool | SpanKind::ToolSearch | SpanKind::LoadedTool => Self::OtherTools,
            SpanKind::Reminder
            | SpanKind::Hook
            | SpanKind::Refusal
            | SpanKind::Prompt
            | SpanKind::Reply
            | SpanKind::Summary
            | SpanKind::Handoff => Self::Conversation,
            SpanKind::Unknown => Self::Unattributed,
        }
    }
}

/// Every cause, the dearest first. They add up to the bill.
pub fn by_cause(chains: &[&Chain], prices: &Prices) -> Vec<Spending> {
    let sum_of = |chains: &[&Chain]| {
        let mut sums = CauseSums::default();
        for chain in chains {
            sums.add_chain(chain, prices);
        }
        sums
    };
    let mut all = CauseSums::default();
    for sums in chains.par_chunks(CHAINS_IN_A_SUM).map(sum_of).collect::<Vec<_>>() {
        all.absorb(sums);
    }
    let mut spending = Vec::from(CostCause::ALL.map(|cause| all.take(cause)));
    spending.sort_by(|a, b| b.cost_usd.total_cmp(&a.cost_usd));
    spending
}

pub fn total(spending: &[Spending]) -> f64 {
    spending.iter().map(|it| it.cost_usd).sum()
}

/// Those that cost anything.
pub fn paid(spending: &[Spending]) -> impl Iterator<Item = &Spending> {
    let least_usd = total(spending) * 1e-6;
    spending.iter().filter(move |it| it.cost_usd > least_usd)
}

/// The part of [`CostCause::Instructions`] for the files that load at the start.
pub fn on_starting_files(chains: &[Chain], prices: &Prices) -> Spending {
    let mut sums = CauseSums::default();
    for (part, usd) in chains.iter().flat_map(|chain| by_instruction_file(chain, prices)) {
        sums.add(CostCause::Instructions, &part.name, usd);
    }
    sums.take(CostCause::Instructions)
}

/// Each instruction file that a chain held from its start, with its part of [`CostCause::Instructions`].
pub fn by_instruction_file<'a>(chain: &'a Chain, prices: &Prices) -> Vec<(&'a Part, f64)> {
    let spans = &chain.timeline.spans;
    let carried = carriage(&chain.replies, spans, MissCosts::Apart, prices);
    let of_files =
        spans.iter().zip(carried.by_span).filter(|(it, _)| it.kind == SpanKind::Instructions);
    let shares = of_files.flat_map(|(span, usd)| shares_of_parts(span, usd));
    shares.filter(|(part, _)| part.kind == PartKind::Instructions).collect()
}

fn shares_of_parts(span: &Span, usd: f64) -> Vec<(&Part, f64)> {
    let tokens: u64 = span.parts().iter().map(|part| part.estimated_tokens).sum();
    let parts = span.parts().iter().filter(|part| part.estimated_tokens > 0);
    parts.map(|part| (part, usd * part.estimated_tokens as f64 / tokens as f64)).collect()
}

#[derive(Default)]
struct CauseSums {
    costs: [f64; CostCause::ALL.len()],
    things: [HashMap<String, f64>; CostCause::ALL.len()],
}

impl CauseSums {
    fn add_chain(&mut self, chain: &Chain, prices: &Prices) {
        let side_name = |request: &BilledRequest| match request {
            _ if request.is_ping => Some("keep-warm's pings"),
            _ if request.is_unlisted => {
                Some("titles, summaries and other calls that no reply shows")
            }
            _ => chain.is_side.then_some("summaries and other side calls"),
        };
        for request in chain.billed() {
            match side_name(request) {
                Some(name) => self.add(CostCause::SideRequests, name, request.cost_usd(prices)),
                None => self.add_all_but_prompt(request, prices),
            }
        }
        if chain.is_side {
            return;
        }
        let spans = &chain.timeline.spans;
        let carried = carriage(&chain.replies, spans, MissCosts::Apart, prices);
        self.add(CostCause::Unattributed, "", carried.unplaced);
        for (span, usd) in spans.iter().zip(carried.by_span) {
            let cause = CostCause::of(span, span.arrival() == spans[0].arrival());
            self.add_span(cause, span, usd);
        }
    }

    fn add_all_but_prompt(&mut self, request: &BilledRequest, prices: &Prices) {
        let mut rest = request.cost_usd(prices);
        let pass = request.first_pass();
        if let Some(rates) = request.rates_at(pass.prompt(), prices) {
            let passes = request.inner.iter().filter(|call| call.kind == CallKind::Pass);
            let later_output = passes.skip(1).map(|call| call.tokens.output).sum::<u64>()
                + if pass == request.tokens { 0 } else { request.tokens.output };
            let later_usd = later_output as f64 * rates.output;
            let searches_usd = f64::from(request.web_searches) * WEB_SEARCH_USD;
            self.add(
                CostCause::Output,
                &request.model,
                pass.output as f64 * rates.output + later_usd,
            );
            self.add(CostCause::OtherTools, "WebSearch", searches_usd);
            rest -= rates.cost(pass) + later_usd + searches_usd;
        }
        if let Some((miss, usd)) = request.miss.as_ref().zip(request.miss_cost(prices)) {
            self.add(CostCause::Misses, &format!("cause: {}", miss.change.cause.name()), usd);
        }
        if !request.inner.is_empty() {
            self.add(CostCause::SideRequests, "advisors and other calls within a reply", rest);
        }
    }

    fn add_span(&mut self, cause: CostCause, span: &Span, usd: f64) {
        let has_named_parts =
            span.kind.is_instructions() || matches!(span.kind, SpanKind::Start | SpanKind::Listing);
        let shares = if has_named_parts { shares_of_parts(span, usd) } else { Vec::new() };
        if shares.is_empty() {
            self.add(cause, &name_of_span(span), usd);
        }
        for (part, usd) in shares {
            self.add(cause, &name_of_part(part), usd);
        }
    }

    fn add(&mut self, cause: CostCause, name: &str, usd: f64) {
        self.costs[cause as usize] += usd;
        if name.is_empty() || usd <= 0.0 {
            return;
        }
        let things = &mut self.things[cause as usize];
        match things.get_mut(name) {
            Some(sum) => *sum += usd,
            None => drop(things.insert(name.to_owned(), usd)),
        }
    }

    fn take(&mut self, cause: CostCause) -> Spending {
        let mut things = Vec::from_iter(std::mem::take(&mut self.things[cause as usize]));
        things.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        Spending { cause, cost_usd: self.costs[cause as usize].max(0.0), things }
    }

    fn absorb(&mut self, other: Self) {
        for (index, things) in other.things.into_iter().enumerate() {
            self.costs[index] += other.costs[index];
            for (name, usd) in things {
                *self.things[index].entry(name).or_default() += usd;
            }
        }
    }
}

fn name_of_span(span: &Span) -> std::borrow::Cow<'_, str> {
    let name = span.name();
    match span.kind {
        SpanKind::Start => "tools, system prompt and what else no row shows".into(),
        SpanKind::Reminder => "reminders".into(),
        SpanKind::Hook => format!("hook {name}").into(),
        SpanKind::ToolSearch | SpanKind::LoadedTool => "deferred tools, once loaded".into(),
        SpanKind::Prompt => "prompts".into(),
        SpanKind::Reply => "replies and thinking, sent back".into(),
        SpanKind::Summary | SpanKind::Handoff => "what compactions left".into(),
        _ => mcp_server(name).map_or(name.into(), |server| format!("MCP server {server}").into()),
    }
}

fn name_of_part(part: &Part) -> String {
    match (part.kind, &part.server) {
        (_, Some(server)) => format!("MCP server {}", in_tool_names(server)),
        (PartKind::Instructions, _) => part.name.clone(),
        (PartKind::Tool | PartKind::Skill | PartKind::Agent, _) => part.label(),
        (PartKind::System | PartKind::Unknown, _) => "system prompt".into(),
        _ => String::new(),
    }
}
