//! A request as the things that a user would name: one file, one server, all the unused skills.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::hints::Hints;
use super::{InspectedItem, InspectedPart, Weight, server_of};
use crate::policy::fix::{Change, Fix};
use crate::request::calls::Call;
use crate::request::parts::PartKind;

const LARGEST_COUNT: usize = 5;

pub struct Thing {
    pub kind: ThingKind,
    pub weight: Weight,
    pub advice: Advice,
    /// Its largest piece.
    pub place: Place,
    is_unused: bool,
}

pub enum ThingKind {
    /// What the calls of one tool on one file, command or URL brought.
    Item {
        call: Call,
        call_count: usize,
    },
    /// The items of a part that do not stand by themselves.
    OtherItems {
        call_count: usize,
        is_whole_part: bool,
    },
    Part,
    Group {
        group: Group,
        members: usize,
    },
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Server {
        name: String,
        is_unused: bool,
    },
    /// Skills or agents.
    Listed {
        kind: PartKind,
        is_built_in: bool,
        is_unused: bool,
    },
    SystemPrompt,
    /// Those for which there is no fix.
    Reminders,
}

/// Indexes into the inspection's parts, and into that part's items.
#[derive(Clone, Copy)]
pub struct Place {
    pub part: usize,
    pub item: Option<usize>,
}

pub enum Advice {
    Cut(Fix),
    /// Why nothing is proposed.
    Keep(&'static str),
}

impl Thing {
    pub fn fix(&self) -> Option<&Fix> {
        match &self.advice {
            Advice::Cut(fix) => Some(fix),
            Advice::Keep(_) => None,
        }
    }
}

pub fn largest_and_unused(parts: &[InspectedPart], hints: &Hints<'_>) -> (Vec<Thing>, Vec<Thing>) {
    let mut things = Vec::new();
    let mut groups: BTreeMap<Group, Vec<usize>> = BTreeMap::new();
    let item_threshold = item_threshold(parts);
    for (index, inspected) in parts.iter().enumerate() {
        match group_of(inspected, hints) {
            Some(group) => groups.entry(group).or_default().push(index),
            None if inspected.part.kind == PartKind::Framing => {}
            None if inspected.named_items().is_empty() => {
                things.push(whole_part(inspected, index, hints))
            }
            None => things.extend(by_item(inspected, index, item_threshold)),
        }
    }
    things
        .extend(groups.into_iter().map(|(group, members)| grouped(group, &members, parts, hints)));
    things.retain(|thing| thing.weight.tokens > 0);
    things.sort_by_key(|thing| Reverse(thing.weight.tokens));

    let mut unused = things.split_off(LARGEST_COUNT.min(things.len()));
    let has_rules = |fix: &Fix| matches!(fix.change, Change::Rules(_));
    unused.retain(|thing| {
        let is_server = matches!(thing.kind, ThingKind::Group { group: Group::Server { .. }, .. });
        thing.is_unused && (is_server || thing.fix().is_some_and(has_rules))
    });
    (things, unused)
}

fn group_of(inspected: &InspectedPart, hints: &Hints<'_>) -> Option<Group> {
    let part = &inspected.part;
    let is_unused = hints.is_unused(part);
    if let Some(name) = server_of(part) {
        return Some(Group::Server { name, is_unused });
    }
    match part.kind {
        kind @ (PartKind::Skill | PartKind::Agent) => {
            Some(Group::Listed { kind, is_built_in: hints.is_built_in(part), is_unused })
        }
        PartKind::System => Some(Group::SystemPrompt),
        PartKind::Reminder if inspected.fix.is_none() => Some(Group::Reminders),
        _ => None,
    }
}

/// The tokens that an item needs to stand by itself. The many smaller ones count together.
fn item_threshold(parts: &[InspectedPart]) -> u64 {
    let items = parts.iter().flat_map(|inspected| &inspected.items);
    let mut sizes: Vec<u64> = items.map(|inspected| inspected.weight.tokens).collect();
    sizes.sort_unstable_by_key(|&tokens| Reverse(tokens));
    // Items that tie for the last place would crowd out the sum of them.
    sizes.get(LARGEST_COUNT).map_or(0, |tokens| tokens + 1)
}

fn by_item(inspected: &InspectedPart, index: usize, threshold: u64) -> Vec<Thing> {
    let alone = inspected.items.iter().take_while(|item| item.weight.tokens >= threshold).count();
    let has_one_left = alone + 1 == inspected.items.len();
    let (alone, others) = inspected.items.split_at(alone + usize::from(has_one_left));
    let mut things = Vec::new();
    for (item_index, InspectedItem { item, weight, fix }) in alone.iter().enumerate() {
        things.push(Thing {
            kind: ThingKind::Item { call: item.call.clone(), call_count: item.call_count },
            weight: *weight,
            advice: advice(fix.as_ref(), TOO_SMALL),
            place: Place { part: index, item: Some(item_index) },
            is_unused: false,
        });
    }

    // This also holds what came from no call.
    let weight = inspected.weight.less(alone.iter().map(|item| item.weight).sum());
    let call_count = others.iter().map(|other| other.item.call_count).sum();
    things.push(Thing {
        kind: ThingKind::OtherItems { call_count, is_whole_part: alone.is_empty() },
        weight,
        advice: advice(inspected.fix.as_ref(), TOO_SMALL),
        place: Place { part: index, item: None },
        is_unused: false,
    });
    things
}

const TOO_SMALL: &str = "it is too small to matter";
const IN_USE: &str = "it is in use";
const NEEDED: &str = "Claude Code needs it";

fn whole_part(inspected: &InspectedPart, index: usize, hints: &Hints<'_>) -> Thing {
    let is_unused = hints.is_unused(&inspected.part);
    let reason = match inspected.part.kind {
        PartKind::Tool if is_unused => NEEDED,
        PartKind::Tool | PartKind::DeferredTool => IN_USE,
        PartKind::Postponed => "trimtab 0.2.0 delivered it",
        PartKind::Unknown => "trimtab cannot tell where it comes from",
        _ => TOO_SMALL,
    };
    Thing {
        kind: ThingKind::Part,
        weight: inspected.weight,
        advice: advice(inspected.fix.as_ref(), reason),
        place: Place { part: index, item: None },
        is_unused,
    }
}

/// `members` has the largest first.
fn grouped(group: Group, members: &[usize], parts: &[InspectedPart], hints: &Hints<'_>) -> Thing {
    let is_unused = hints.is_unused(&parts[members[0]].part);
    let reason = match group {
        Group::Server { .. } | Group::Listed { .. } if !is_unused => IN_USE,
        Group::Server { .. } | Group::Listed { is_built_in: false, .. } => TOO_SMALL,
        Group::Listed { .. } | Group::SystemPrompt | Group::Reminders => NEEDED,
    };
    let fixes: Vec<&Fix> = members.iter().filter_map(|&index| parts[index].fix.as_ref()).collect();
    Thing {
        kind: ThingKind::Group { group, members: members.len() },
        weight: members.iter().map(|&index| parts[index].weight).sum(),
        advice: advice(merged(&fixes).as_ref(), reason),
        place: Place { part: members[0], item: None },
        is_unused,
    }
}

/// The trim comes first, since it gives nothing up. Otherwise all the rules, or else the first fix.
fn merged(fixes: &[&Fix]) -> Option<Fix> {
    if let Some(&trim) = fixes.iter().find(|fix| matches!(fix.change, Change::Profile(_))) {
        return Some(trim.clone());
    }
    let mut rules = Vec::new();
    let mut drawback = None;
    for fix in fixes {
        let Change::Rules(own_rules) = &fix.change else { continue };
        // The parts of one server share their fix.
        if !rules.ends_with(own_rules) {
            rules.extend_from_slice(own_rules);
        }
        drawback = drawback.or(fix.drawback);
    }
    if rules.is_empty() {
        return fixes.first().map(|&fix| fix.clone());
    }
    Some(Fix { drawback, ..Fix::rules(rules) })
}

fn advice(fix: Option<&Fix>, reason_to_keep: &'static str) -> Advice {
    fix.map_or(Advice::Keep(reason_to_keep), |fix| Advice::Cut(fix.clone()))
}
