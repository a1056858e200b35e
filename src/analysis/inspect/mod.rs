//! One request, split by source, with what each part has cost and what would cut it.

mod conversation;
mod costs;
mod hints;
mod things;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use self::conversation::InspectedConversation;
pub use self::costs::BillSoFar;
use self::costs::TokenCosts;
pub use self::hints::Hint;
use self::hints::Hints;
pub use self::things::{PartPlace, Thing, ThingGroup, ThingKind, UseSoFar};
use super::postponed::{self, PostponedText};
use super::vet::{Evidence, Fix, Situation};
use crate::cache::prices::Prices;
use crate::cache::timeline::Feature;
use crate::policy::references::{self, InlineSchema, SKILL};
use crate::request::origin::{Class, Origin};
use crate::request::parts::{self, Instalment, Item, Part, PartKind};
use crate::request::prefix::{self, Breakpoint};
use crate::request::{Bytes, Request, blocks, text_of};
use crate::sources::history::{Detail, Filter, History, capture_timeline};
use crate::sources::loaded::{LoadedRequest, Pick};
use crate::sources::transcript::find;
use crate::support::error::{Failure, Result};
use crate::support::numbers::count;
use crate::support::paths::ConfigDir;

/// What is read to tell whether something is ever used.
#[derive(Clone, Copy, PartialEq)]
pub enum EvidenceFrom {
    WholeHistory,
    /// Which is quick, and too little to call anything unused.
    Conversation,
}

pub struct Inspection {
    /// The file or folder that the request came from.
    pub source: String,
    /// The title of its conversation, or the description of its subagent.
    pub title: Option<String>,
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
    /// `None` for a request that comes without its conversation.
    pub bill: Option<BillSoFar>,
    /// Of all the parts together.
    pub total: Weight,
    /// The few things with the most tokens, largest first.
    pub largest: Vec<Thing>,
    /// What else the conversation carries, never used, and could do without.
    pub unused: Vec<Thing>,
    /// The most bytes first.
    pub parts: Vec<InspectedPart>,
    /// Largest first.
    pub servers: Vec<McpServer>,
    pub postponed: Vec<PostponedText>,
    pub breakpoints: Vec<Breakpoint>,
    pub unresolved_messages: Vec<usize>,
    pub notes: Vec<String>,
}

/// What something weighs in a request, and what carrying it has cost since it arrived.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weight {
    pub bytes: usize,
    pub tokens: u64,
    /// `None` without a priced conversation.
    pub cost_usd: Option<f64>,
}

pub struct InspectedPart {
    /// Its items have moved to `items`.
    pub part: Part,
    pub weight: Weight,
    /// The most tokens first.
    pub items: Vec<InspectedItem>,
    pub hint: Hint,
}

pub struct InspectedItem {
    pub item: Item,
    pub weight: Weight,
    pub hint: Hint,
}

/// All the parts of one kind, the most tokens first.
pub struct PartGroup<'a> {
    pub kind: PartKind,
    pub weight: Weight,
    pub parts: Vec<&'a InspectedPart>,
}

pub struct McpServer {
    pub name: String,
    /// Its tools, their names in the deferred list, and its instructions.
    pub bytes: usize,
    pub is_called: bool,
}

impl Weight {
    /// What is left without `part`, which this includes.
    #[must_use]
    pub fn less(self, part: Self) -> Self {
        let cost_left = |cost: f64| (cost - part.cost_usd.unwrap_or(0.0)).max(0.0);
        Self {
            bytes: self.bytes - part.bytes,
            tokens: self.tokens - part.tokens,
            cost_usd: self.cost_usd.map(cost_left),
        }
    }
}

impl std::ops::AddAssign for Weight {
    fn add_assign(&mut self, other: Self) {
        self.bytes += other.bytes;
        self.tokens += other.tokens;
        if let Some(cost) = other.cost_usd {
            *self.cost_usd.get_or_insert(0.0) += cost;
        }
    }
}

impl std::iter::Sum for Weight {
    fn sum<I: Iterator<Item = Self>>(weights: I) -> Self {
        let mut total = Self::default();
        for weight in weights {
            total += weight;
        }
        total
    }
}

/// With no source, this project's latest conversation.
pub fn inspect(source: Option<&Path>, pick: Pick, scope: EvidenceFrom) -> Result<Inspection> {
    let path = find::resolve(source)?;
    let Some(mut loaded) = LoadedRequest::open(&path, pick)? else {
        return Err(Failure::new("holds no request").within(path.display()));
    };
    let folder = ConfigDir::of_user().ok();
    // A mistake in the config must not stop an inspection.
    let of_user = |folder: &ConfigDir| {
        Situation::of_user(folder).unwrap_or_else(|failure| {
            loaded
                .notes
                .push(format!("your own rules and prices were left out: {}", failure.message));
            Situation::without_own_files(folder)
        })
    };
    let mut situation = folder.as_ref().map(of_user).unwrap_or_default();
    let prices = Prices::new(&situation.config.prices)?;
    let conversation = InspectedConversation::around(&path, &loaded)?;
    if let Some(folder) = folder.filter(|_| scope == EvidenceFrom::WholeHistory) {
        let history = History::load(&[], &Filter::default(), Detail::THINGS).unwrap_or_default();
        situation.evidence = Evidence::of_chains(history.all_chains());
        situation
            .evidence
            .add_orders_on_disk(&folder, history.all_chains().chain(&conversation.chains));
    }
    Ok(Inspection::new(&path, loaded, &conversation, situation, prices))
}

impl Inspection {
    fn new(
        source: &Path,
        mut loaded: LoadedRequest,
        conversation: &InspectedConversation,
        mut situation: Situation,
        prices: Prices,
    ) -> Self {
        let mut parts = parts::by_source(&loaded.request);
        parts.sort_by_key(|part| Reverse(part.bytes));
        let estimated_tokens = parts::tokens(&parts);
        let billed_tokens = loaded.billed_tokens();
        // A part of a request cannot have more tokens than the whole.
        let can_scale = |billed: &u64| estimated_tokens > if loaded.is_whole { 0 } else { *billed };
        let scale_target = billed_tokens.filter(can_scale);
        if let Some(billed) = scale_target {
            let estimates: Vec<f64> =
                parts.iter().map(|part| part.estimated_tokens as f64).collect();
            for (part, tokens) in parts.iter_mut().zip(apportion(billed, &estimates)) {
                part.estimated_tokens = tokens;
            }
        }

        // A compaction takes earlier calls out of the request, and a subagent's were never in it.
        let recorded_uses = conversation.chains.iter().flat_map(|chain| &chain.timeline.uses);
        let mut used = BTreeSet::from_iter(capture_timeline::used_in(&loaded.request));
        used.extend(recorded_uses.map(|(_, feature)| feature.clone()));
        used.extend(parts.iter().filter_map(Feature::used_by_holding));
        situation.evidence.add_uses(used.iter().cloned());
        situation.evidence.add_orders_in(&parts, false);

        let costs = TokenCosts::new(conversation, &parts, &prices);
        let hints = Hints::new(&parts, &used, &situation);
        let servers = mcp_servers(&parts, &used);
        let recorded = conversation.postponed().unwrap_or_else(|failure| {
            loaded.notes.push(format!("the plugin's record was left out: {}", failure.message));
            Vec::new()
        });
        loaded.notes.extend(reference_note(&loaded.request));
        let postponed = postponed::list(recorded, &parts);
        let weigh = |part| InspectedPart::new(part, costs.as_ref(), &hints);
        let parts: Vec<InspectedPart> = parts.into_iter().map(weigh).collect();
        let (largest, unused) = things::largest_and_unused(&parts, &hints);
        Self {
            source: source.display().to_string(),
            title: conversation.chain().and_then(|chain| chain.title.clone()),
            origin: loaded.origin,
            class: loaded.class,
            number: loaded.position.map(|position| position.number),
            request_count: loaded.position.map(|position| position.total),
            bytes: loaded.request.bytes(),
            billed_tokens,
            estimated_tokens,
            is_scaled: scale_target.is_some(),
            bill: BillSoFar::new(conversation, prices),
            total: parts.iter().map(|inspected| inspected.weight).sum(),
            largest,
            unused,
            parts,
            servers,
            postponed,
            breakpoints: prefix::breakpoints(&loaded.request),
            unresolved_messages: loaded.unresolved,
            notes: loaded.notes,
        }
    }

    pub fn share_of_bill(&self, weight: Weight) -> Option<f64> {
        let bill = self.bill.as_ref()?.cost_usd.filter(|bill| *bill > 0.0)?;
        Some(weight.cost_usd? / bill)
    }

    pub fn bytes_of_kind(&self, kind: PartKind) -> usize {
        let of_kind = self.parts.iter().filter(|inspected| inspected.part.kind == kind);
        of_kind.map(|inspected| inspected.weight.bytes).sum()
    }

    /// Those of the largest and the unused things.
    pub fn main_fixes(&self) -> Vec<&Fix> {
        self.largest.iter().chain(&self.unused).filter_map(Thing::fix).collect()
    }

    pub fn all_fixes(&self) -> Vec<&Fix> {
        self.parts.iter().filter_map(|inspected| inspected.hint.fix()).collect()
    }

    /// The most tokens first.
    pub fn groups(&self) -> Vec<PartGroup<'_>> {
        let mut by_kind = BTreeMap::new();
        for inspected in &self.parts {
            let kind = inspected.part.kind;
            let empty = PartGroup { kind, weight: Weight::default(), parts: Vec::new() };
            let group = by_kind.entry(kind).or_insert(empty);
            group.weight += inspected.weight;
            group.parts.push(inspected);
        }
        let mut groups: Vec<_> = by_kind.into_values().collect();
        for group in &mut groups {
            group.parts.sort_by_key(|inspected| Reverse(inspected.weight.tokens));
        }
        groups.sort_by_key(|group| Reverse(group.weight.tokens));
        groups
    }
}

impl InspectedPart {
    fn new(mut part: Part, costs: Option<&TokenCosts>, hints: &Hints<'_>) -> Self {
        let weigh = |bytes: usize, tokens: u64, instalments: &[Instalment]| {
            let cost_usd = costs.map(|costs| tokens as f64 * costs.mean(instalments));
            Weight { bytes, tokens, cost_usd }
        };
        // The last share is for what came from no call, such as an image that the user pasted.
        let mut estimates: Vec<f64> =
            part.items.iter().map(|item| parts::instalment_tokens(&item.instalments)).collect();
        let in_items: f64 = estimates.iter().sum();
        estimates.push((parts::instalment_tokens(&part.instalments) - in_items).max(0.0));
        let shares = apportion(part.estimated_tokens, &estimates);

        let mut items = Vec::new();
        for (item, tokens) in std::mem::take(&mut part.items).into_iter().zip(shares) {
            let weight = weigh(item.bytes, tokens, &item.instalments);
            items.push(InspectedItem { hint: hints.for_item(&part, &item), item, weight });
        }
        items.sort_by_key(|inspected| Reverse(inspected.weight.tokens));
        let weight = weigh(part.bytes, part.estimated_tokens, &part.instalments);
        Self { hint: hints.for_part(&part), part, weight, items }
    }

    /// Its items, unless they say no more than the part's own name does.
    pub fn named_items(&self) -> &[InspectedItem] {
        let has_subject = self.items.iter().any(|inspected| inspected.item.call.subject.is_some());
        if has_subject || self.part.kind != PartKind::ToolResult { &self.items } else { &[] }
    }
}

/// Whole shares in proportion to `weights`. Rounding the running total makes them add up exactly.
fn apportion(total: u64, weights: &[f64]) -> Vec<u64> {
    let all: f64 = weights.iter().sum();
    let mut weight_so_far = 0.0;
    let mut given = 0;
    let mut shares = Vec::new();
    for weight in weights {
        weight_so_far += weight;
        let due = if all > 0.0 { (total as f64 * weight_so_far / all).round() as u64 } else { 0 };
        shares.push(due - given);
        given = due;
    }
    shares
}

fn mcp_servers(parts: &[Part], used: &BTreeSet<Feature>) -> Vec<McpServer> {
    let mut sizes: BTreeMap<String, usize> = BTreeMap::new();
    for part in parts {
        if let Some(Feature::Server(server)) = Feature::offered_by(part) {
            *sizes.entry(server).or_default() += part.bytes;
        }
    }
    let mut servers = Vec::new();
    for (name, bytes) in sizes {
        servers.push(McpServer { is_called: used.contains(&Feature::server(&name)), name, bytes });
    }
    servers.sort_by_key(|server| Reverse(server.bytes));
    servers
}

/// Says where a skill's schema is: in files, or in this request.
fn reference_note(request: &Request) -> Option<String> {
    let blocks = request.messages().iter().flat_map(|message| blocks(message.get("content")));
    blocks.filter_map(text_of).find_map(|text| {
        if let Some(folder) = references::folder_named_in(text) {
            return Some(format!("the skill {SKILL} left its schema out, as files in {folder}"));
        }
        let bytes = count(InlineSchema::find(text)?.block.len());
        Some(format!(
            "the skill {SKILL} holds a schema of {bytes} bytes, which the plugin puts into files"
        ))
    })
}
