//! Finds what a history carried and never used, and the rules that would cut it.

use std::collections::{BTreeMap, BTreeSet};

use super::replay::ProfiledChain;
use super::suggestion::{ENOUGH_CONVERSATIONS, Proposal, Suggestion, UnusedKind};
use crate::analysis::features::Feature;
use crate::policy::config::{Config, ProjectRules};
use crate::policy::deferral;
use crate::policy::fix::{Fix, Rule, RuleKind};
use crate::policy::listing::DEFAULT_AGENT;

const CORE_TOOLS: [&str; 9] =
    ["Bash", "Read", "Edit", "Write", "Grep", "Glob", "Skill", "ToolSearch", "Task"];
/// How many characters of a description are enough to tell what a skill or an agent is for.
const CAP: u32 = 160;

/// The rules for one thing, and what the user gives up.
type Action = (&'static [RuleKind], &'static str);

/// Mildest first. An agent is never hidden, since its name alone costs next to nothing.
fn ladder(kind: UnusedKind) -> &'static [Action] {
    match kind {
        UnusedKind::Skills => &[
            (&[RuleKind::CapSkill(CAP)], "the model sees only the start of each description"),
            (
                &[RuleKind::CollapseSkill],
                "the model sees only each name, so it will seldom pick one unless you ask",
            ),
        ],
        UnusedKind::Agents => &[
            (&[RuleKind::CapAgent(CAP)], "the model sees only the start of each description"),
            (
                &[RuleKind::CollapseAgent],
                "the model sees only each name, so it will seldom start one unless you ask",
            ),
        ],
        UnusedKind::Servers => &[
            (&[RuleKind::DeferTool], "the model has to load a server's tools before it calls one"),
            (
                &[RuleKind::HideTool, RuleKind::CollapseServer],
                "no conversation can use such a server until you delete its rules",
            ),
        ],
        UnusedKind::Tools => &[(&[RuleKind::DeferTool], "each takes one more request to load")],
    }
}

/// Leaves out whatever has a rule already, since the user has decided on that.
pub fn actions(
    kind: UnusedKind,
    chains: &[ProfiledChain<'_>],
    config: &Config,
    is_for_project: bool,
) -> Vec<Suggestion> {
    let decided = config.rules_in_effect();
    let mut names = never_used(kind, chains);
    let (mildest, _) = ladder(kind)[0];
    names.retain(|name| {
        !mildest.iter().any(|&action| rule(action, kind, name).is_decided_in(&decided))
    });
    if is_for_project {
        names.retain(|name| {
            let rules = mildest.iter().map(|&action| rule(action, kind, name));
            ProjectRules::parse(&Fix::rules(rules.collect()).lines()).is_ok()
        });
    }
    if names.is_empty() {
        return Vec::new();
    }
    let suggest = |&(actions, drawback): &Action| {
        let rules =
            names.iter().flat_map(|name| actions.iter().map(|&action| rule(action, kind, name)));
        let fix = Fix::rules(rules.collect()).giving_up(drawback);
        Suggestion::new(Proposal::DropUnused { kind, count: names.len() }, fix)
    };
    ladder(kind).iter().map(suggest).collect()
}

fn rule(action: RuleKind, kind: UnusedKind, name: &str) -> Rule {
    let is_on_tools = matches!(action, RuleKind::DeferTool | RuleKind::HideTool);
    if kind == UnusedKind::Servers && is_on_tools {
        return Rule { kind: action, ..Rule::hide_server_tools(name) };
    }
    Rule::new(action, name)
}

fn never_used<'a>(kind: UnusedKind, chains: &'a [ProfiledChain<'_>]) -> Vec<&'a str> {
    let lean_deferred = deferral::shipped().lean;
    let can_defer = |tool: &str| !CORE_TOOLS.contains(&tool) && !lean_deferred.contains_key(tool);
    let mut conversations: BTreeMap<&str, usize> = BTreeMap::new();
    for profiled in chains.iter().filter(|profiled| !profiled.chain.is_subagent) {
        for (feature, size) in &profiled.profile.carried {
            if let Some(name) = name_of(kind, feature).filter(|_| size.trimmed > 0.0) {
                *conversations.entry(name).or_default() += 1;
            }
        }
    }
    // A rule's id is a glob that ignores case, so it must not reach a thing that is in use.
    let used = chains.iter().flat_map(|chain| &chain.profile.used);
    let mut taken: BTreeSet<String> =
        used.filter_map(|feature| name_of(kind, feature)).map(str::to_lowercase).collect();
    conversations.retain(|name, count| {
        let is_needed = match kind {
            UnusedKind::Agents => *name == DEFAULT_AGENT,
            UnusedKind::Tools => !can_defer(name),
            UnusedKind::Servers | UnusedKind::Skills => false,
        };
        *count >= ENOUGH_CONVERSATIONS
            && !is_needed
            && !name.contains('*')
            && taken.insert(name.to_lowercase())
    });
    conversations.into_keys().collect()
}

fn name_of(kind: UnusedKind, feature: &Feature) -> Option<&str> {
    match (kind, feature) {
        (UnusedKind::Skills, Feature::Skill(name))
        | (UnusedKind::Agents, Feature::Agent(name))
        | (UnusedKind::Servers, Feature::Server(name))
        | (UnusedKind::Tools, Feature::Tool(name)) => Some(name),
        _ => None,
    }
}

/// The tools that the trim defers, that some chain needed, and that have no rule.
pub fn deferred_but_used(chains: &[ProfiledChain<'_>], config: &Config) -> Vec<String> {
    let decided = config.rules_in_effect();
    let shipped = deferral::shipped();
    let mut tools: Vec<String> =
        shipped.lean.into_keys().chain(shipped.other.into_keys()).collect();
    tools.retain(|tool| {
        let feature = Feature::Tool(tool.clone());
        let is_needed = |chain: &ProfiledChain<'_>| {
            chain.profile.loaded.contains_key(tool) || chain.profile.used.contains(&feature)
        };
        chains.iter().any(is_needed) && !Rule::new(RuleKind::LoadTool, tool).is_decided_in(&decided)
    });
    tools
}
