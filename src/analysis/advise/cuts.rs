//! What carrying less on every request would have saved, at cache rates.

use std::collections::{BTreeMap, BTreeSet};

use super::profile::Profile as ChainProfile;
use super::suggestion::{ENOUGH_CONVERSATIONS, Proposal, Suggestion, UnusedKind};
use crate::analysis::features::Feature;
use crate::cache::chain::Chain;
use crate::cache::prices::Prices;
use crate::policy::config::{Config, Profile};
use crate::policy::fix::{Change, Fix, Rule, RuleKind};
use crate::policy::own_rules::Action;
use crate::policy::rules::{Target, TargetKind};
use crate::policy::{deferral, prompts};
use crate::request::parts::PartKind;

/// The model's output for one ToolSearch call.
const SEARCH_OUTPUT_TOKENS: f64 = 80.0;
const CORE_TOOLS: [&str; 9] =
    ["Bash", "Read", "Edit", "Write", "Grep", "Glob", "Skill", "ToolSearch", "Task"];

/// A chain, what it carried and used, and what carrying cost there.
pub struct ProfiledChain<'a> {
    chain: &'a Chain,
    profile: ChainProfile,
    /// The cost over the whole chain of one token in the tools or the system prompt.
    prefix_token_usd: f64,
    /// The same for a token in the first message.
    message_token_usd: f64,
    /// One more request of the chain's mean size, which is what loading a deferred tool takes.
    tool_search_usd: f64,
}

impl<'a> ProfiledChain<'a> {
    pub fn new(chain: &'a Chain, profile: ChainProfile, prices: &Prices) -> Self {
        let mut prefix_token_usd = 0.0;
        let mut message_token_usd = 0.0;
        let mut searches_usd = 0.0;
        for (index, request) in chain.replies.iter().enumerate() {
            if request.is_uncounted {
                continue;
            }
            let Some(rates) = request.rates(prices) else { continue };
            let unread = request.lifetime().map_or(rates.input, |lifetime| rates.write(lifetime));
            // Any read covers the tools and the system prompt, but the messages are new in each chain.
            let is_prefix_read = request.tokens.cache_read > 0;
            let are_messages_read = is_prefix_read && index > 0 && request.miss.is_none();
            prefix_token_usd += if is_prefix_read { rates.read } else { unread };
            message_token_usd += if are_messages_read { rates.read } else { unread };
            searches_usd +=
                request.tokens.prompt() as f64 * rates.read + SEARCH_OUTPUT_TOKENS * rates.output;
        }
        let tool_search_usd = searches_usd / chain.counted().count().max(1) as f64;
        Self { chain, profile, prefix_token_usd, message_token_usd, tool_search_usd }
    }

    fn token_usd(&self, feature: &Feature) -> f64 {
        let is_in_prefix = matches!(feature, Feature::Tool(_) | Feature::Section(_));
        if is_in_prefix { self.prefix_token_usd } else { self.message_token_usd }
    }

    /// Whether its system prompt is one that the trim would still change.
    fn has_stock_sections(&self) -> bool {
        let mut carried = self.profile.carried.iter();
        carried.any(|(feature, size)| {
            matches!(feature, Feature::Section(_)) && size.trimmed < size.sent
        })
    }
}

pub fn trimming(chains: &[ProfiledChain<'_>], profile: Profile) -> Suggestion {
    let rules = Config { profile, ..Config::default() }.rules_in_effect();
    let lean_deferred = deferral::shipped().lean;
    let shipped_targets: BTreeSet<Target> = Target::all().collect();
    let added_tokens = prompts::shared().len() as f64 / PartKind::System.bytes_per_token();
    let is_deferred = |feature: &Feature| {
        let Feature::Tool(name) = feature else { return false };
        lean_deferred.contains_key(name) || rules.tool_placement(name) == Some(&Action::Defer)
    };
    let definition = profile.definition();
    let is_off = |feature: &Feature| match feature {
        Feature::Section(name) => definition.removes_section(name),
        Feature::Skill(name) => {
            definition.removes_bundled_skills()
                && shipped_targets.contains(&Target::new(TargetKind::Skill, name))
        }
        _ => false,
    };

    let mut saving = 0.0;
    for chain in chains {
        for (feature, size) in &chain.profile.carried {
            let is_deferred = is_deferred(feature);
            let is_used = chain.profile.used.contains(feature);
            let is_gone = is_off(feature) || (is_deferred && !is_used);
            let saved_tokens = if is_gone { size.sent } else { size.sent - size.trimmed };
            saving += chain.token_usd(feature) * saved_tokens;
            if is_deferred && is_used {
                saving -= chain.tool_search_usd;
            }
        }
        if chain.has_stock_sections() {
            saving -= added_tokens * chain.prefix_token_usd;
        }
    }
    Suggestion {
        proposal: Proposal::Trim(profile),
        fix: Fix::new(Change::Profile(Some(profile))).saving(saving),
        assumes: "sizes are estimated from bytes and priced at cache rates, less one more request for each deferred tool that a chain used",
    }
}

/// What it took to carry one thing that was never used.
#[derive(Default)]
struct Waste {
    conversations: usize,
    cost_usd: f64,
}

/// The unused things of one kind.
#[derive(Default)]
struct UnusedGroup<'a> {
    names: Vec<&'a str>,
    cost_usd: f64,
}

pub fn unused(chains: &[ProfiledChain<'_>]) -> Vec<Suggestion> {
    let lean_deferred = deferral::shipped().lean;
    let can_defer = |tool: &str| !CORE_TOOLS.contains(&tool) && !lean_deferred.contains_key(tool);
    let mut groups: BTreeMap<UnusedKind, UnusedGroup<'_>> = BTreeMap::new();
    for (feature, waste) in never_used(chains) {
        if waste.conversations < ENOUGH_CONVERSATIONS {
            continue;
        }
        let (kind, name) = match feature {
            Feature::Skill(name) => (UnusedKind::Skills, name),
            Feature::Agent(name) if name != "general-purpose" => (UnusedKind::Agents, name),
            Feature::Server(name) => (UnusedKind::Servers, name),
            Feature::Tool(name) if can_defer(name) => (UnusedKind::Tools, name),
            _ => continue,
        };
        let group = groups.entry(kind).or_default();
        group.names.push(name);
        group.cost_usd += waste.cost_usd;
    }
    let suggest = |(kind, group): (UnusedKind, UnusedGroup<'_>)| Suggestion {
        proposal: Proposal::DropUnused { kind, count: group.names.len() },
        fix: Fix::rules(rules_to_drop(kind, &group.names)).saving(group.cost_usd),
        assumes: "tokens are estimated from bytes, and priced as each request paid: written once, then read",
    };
    groups.into_iter().map(suggest).collect()
}

fn never_used<'a>(chains: &'a [ProfiledChain<'_>]) -> BTreeMap<&'a Feature, Waste> {
    let used: BTreeSet<&Feature> = chains.iter().flat_map(|chain| &chain.profile.used).collect();
    let mut wasted: BTreeMap<&Feature, Waste> = BTreeMap::new();
    for profiled in chains {
        for (feature, size) in &profiled.profile.carried {
            if !used.contains(feature) {
                let waste = wasted.entry(feature).or_default();
                waste.conversations += usize::from(!profiled.chain.is_subagent);
                waste.cost_usd += size.sent * profiled.token_usd(feature);
            }
        }
    }
    wasted
}

fn rules_to_drop(kind: UnusedKind, names: &[&str]) -> Vec<Rule> {
    let mut rules = Vec::new();
    for name in names {
        match kind {
            UnusedKind::Skills => rules.push(Rule::new(RuleKind::CollapseSkill, name)),
            UnusedKind::Agents => rules.push(Rule::new(RuleKind::HideAgent, name)),
            UnusedKind::Tools => rules.push(Rule::new(RuleKind::DeferTool, name)),
            UnusedKind::Servers => {
                rules.push(Rule::hide_server_tools(name));
                rules.push(Rule::new(RuleKind::CollapseServer, name));
            }
        }
    }
    rules
}

/// The tools that we defer, but whose loading cost more than carrying them everywhere would have.
pub fn often_loaded(chains: &[ProfiledChain<'_>]) -> Option<Suggestion> {
    let shipped = deferral::shipped();
    let mut tools = Vec::new();
    let mut saving = 0.0;
    for tool in shipped.lean.keys().chain(shipped.other.keys()) {
        if let Some(gain) = gain_from_keeping(tool, chains).filter(|gain| *gain > 0.0) {
            tools.push(tool.clone());
            saving += gain;
        }
    }
    if tools.is_empty() {
        return None;
    }
    let rules = tools.iter().map(|tool| Rule::new(RuleKind::LoadTool, tool)).collect();
    Some(Suggestion {
        proposal: Proposal::KeepLoaded { tools },
        fix: Fix::rules(rules).saving(saving),
        assumes: "each load cost one request of its chain's mean size",
    })
}

/// `None` for a tool that no chain loaded.
fn gain_from_keeping(tool: &str, chains: &[ProfiledChain<'_>]) -> Option<f64> {
    let tokens = chains.iter().find_map(|chain| chain.profile.loaded.get(tool))?;
    let feature = Feature::Tool(tool.to_owned());
    let mut gain = 0.0;
    for chain in chains.iter().filter(|chain| !chain.profile.carried.contains_key(&feature)) {
        if chain.profile.loaded.contains_key(tool) {
            gain += chain.tool_search_usd;
        } else {
            gain -= tokens * chain.prefix_token_usd;
        }
    }
    Some(gain)
}
