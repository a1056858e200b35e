//! Prices what each request lacked or had more, as the cache would have billed it.

use std::ops::RangeInclusive;

use super::layers::Layers;
use super::start::Reader;
use super::steps::{Difference, Step, Steps};
use super::tally::Cause;
use super::{Days, keep_warm};
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::prices::{Prices, Rates};
use crate::engine::removals::Removals;
use crate::policy::config::Config;
use crate::request::parts::PartKind;
use crate::request::prefix::Lifetime;
use crate::sources::transcript::context::Opening;

/// Tokenizers differ by less than this. Beyond it, the transcript lacks a part of the first request.
const PLAUSIBLE_SCALES: RangeInclusive<f64> = 0.5..=1.3;

/// Claude Code accepts no window that is full much before this.
const SMALLEST_FULL_CONTEXT: u64 = 50_000;

/// Takes the chains of one conversation, its own first.
pub struct TextPricer<'a> {
    config: &'a Config,
    pub removals: &'a Removals,
    prices: &'a Prices,
    main_tool_bytes: Option<usize>,
}

/// Goes through one chain.
struct Walk<'a> {
    reader: Reader<'a>,
    /// The tools and system prompt in use.
    opening: Option<&'a Opening>,
    /// Billed tokens for each estimated one.
    scale: f64,
    layers: Layers,
}

impl<'a> TextPricer<'a> {
    pub fn new(config: &'a Config, removals: &'a Removals, prices: &'a Prices) -> Self {
        Self { config, removals, prices, main_tool_bytes: None }
    }

    pub fn price(&mut self, chain: &Chain, steps: &Steps, days: &mut Days) {
        // Old versions write down the tools only after the first reply.
        let opening = steps.list.iter().find_map(|step| step.opening.as_ref());
        if !chain.is_subagent {
            self.main_tool_bytes = opening.map(Opening::loaded_tool_bytes);
        }
        let reader = Reader {
            config: self.config,
            removals: self.removals,
            is_subagent: chain.is_subagent,
            listed_tools: &steps.listed_tools,
        };
        let scale = scale(chain, opening, &steps.list[0]);
        let mut walk = Walk { reader, opening, scale, layers: Layers::default() };
        let read_scale = scale * share_of_reads(chain, steps);
        let mut lifetime = Lifetime::FiveMinutes;
        for (index, step) in steps.list.iter().enumerate() {
            let previous = chain.replies[..index].last();
            // The request for the summary has no row. It reads all that the last one left.
            if let Some(last) = previous.filter(|_| step.follows_compaction)
                && let Some(rates) = self.rates_if_counted(last)
            {
                walk.layers.book(days.of(last), |_| scale * rates.read);
            }
            let Some(request) = chain.replies.get(index) else { break };
            walk.advance(step, request, previous);
            lifetime = request.lifetime().unwrap_or(lifetime);
            let Some(rates) = self.rates_if_counted(request) else { continue };
            let tally = days.of(request);
            if let Some((cause, previous)) = step.detour().zip(previous) {
                tally.save(cause, -detour_cost(previous, request, rates));
                continue;
            }

            let borrowed = if index == 0 { self.tokens_borrowed(&walk, request) } else { 0 };
            tally.save(Cause::Trim, borrowed as f64 * (rates.write(lifetime) - rates.read));
            let unread_by_stock = borrowed + keep_warm::tokens_kept(chain, index);
            let read_by_stock = request.first_pass().cache_read.saturating_sub(unread_by_stock);
            walk.layers.book(tally, |depth| match depth {
                _ if request.cached() == 0 => scale * rates.input,
                depth if depth <= read_by_stock => read_scale * rates.read,
                _ => scale * rates.write(lifetime),
            });
        }
    }

    fn rates_if_counted(&self, request: &BilledRequest) -> Option<Rates> {
        request.rates(self.prices).filter(|_| !request.is_uncounted)
    }

    /// Without the tools that only the main conversation has, a subagent can read that one's tools
    /// from the cache. One that reads its system prompt too follows another, as it would in stock.
    fn tokens_borrowed(&self, walk: &Walk<'_>, first: &BilledRequest) -> u64 {
        let tool_bytes = walk.opening.map(Opening::loaded_tool_bytes);
        let has_same_tools = tool_bytes.is_some() && tool_bytes == self.main_tool_bytes;
        let read = first.first_pass().cache_read;
        let is_borrowed = has_same_tools && read < walk.system_depth();
        if is_borrowed && walk.reader.has_fewer_tools_in_stock() { read } else { 0 }
    }
}

impl<'a> Walk<'a> {
    fn advance(
        &mut self,
        step: &'a Step,
        request: &BilledRequest,
        previous: Option<&BilledRequest>,
    ) {
        let end = request.cached();
        let is_fresh = previous.is_none() || step.follows_compaction;
        self.opening = step.opening.as_ref().or(self.opening);
        if is_fresh || step.opening.is_some() {
            let start = self.reader.start(self.opening);
            self.layers.set_opening(&start, self.system_depth().min(end));
            if is_fresh {
                self.layers.clear_messages();
                self.layers.append(&start.messages, end);
            }
        }
        let mut new = step.differences.clone();
        if previous.is_none() && self.reader.is_subagent {
            let bytes = self.reader.removals.task_note_bytes;
            new.push(Difference::added(Cause::Notes, PartKind::History, bytes));
        }
        for tool in &step.loaded_tools {
            new.push(self.reader.loaded_tool(tool, self.opening));
        }
        self.layers.append(&new, end);
    }

    /// The middle of the system prompt, which leaves the most room for the estimate's error.
    fn system_depth(&self) -> u64 {
        let Some(opening) = self.opening else { return 0 };
        let estimate = tool_tokens(opening) + tokens(PartKind::System, opening.system_bytes / 2);
        (self.scale * estimate) as u64
    }
}

/// A context that fills its window is compacted at the same size with or without the trim. It only
/// starts lower, so on average it is smaller by half of what was removed.
fn share_of_reads(chain: &Chain, steps: &Steps) -> f64 {
    let has_filled_window = |(pair, step): (&[BilledRequest], &Step)| {
        let is_large = pair.iter().all(|request| request.tokens.prompt() >= SMALLEST_FULL_CONTEXT);
        is_large && step.follows_automatic_compaction
    };
    let mut before_steps = chain.replies.windows(2).zip(steps.list.iter().skip(2));
    if before_steps.any(has_filled_window) { 0.5 } else { 1.0 }
}

/// The reply that asked for the detour, and the prompt that came of it.
fn detour_cost(previous: &BilledRequest, request: &BilledRequest, rates: Rates) -> f64 {
    let mut tokens = request.first_pass();
    tokens.output = previous.tokens.output;
    rates.cost(tokens)
}

/// Sets the first request's billed size against its estimate, so that the model's tokenizer counts.
fn scale(chain: &Chain, opening: Option<&Opening>, first_step: &Step) -> f64 {
    let Some((first, opening)) = chain.replies.first().zip(opening) else { return 1.0 };
    let text = tokens(PartKind::System, opening.system_bytes + first_step.text_bytes);
    let scale = first.first_pass().prompt() as f64 / (tool_tokens(opening) + text);
    if PLAUSIBLE_SCALES.contains(&scale) { scale } else { 1.0 }
}

fn tool_tokens(opening: &Opening) -> f64 {
    tokens(PartKind::Tool, opening.loaded_tool_bytes())
}

fn tokens(kind: PartKind, bytes: usize) -> f64 {
    bytes as f64 / kind.bytes_per_token()
}
