//! A request as the things that a user would name: one file, one server, all the unused skills.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::hints::{Hint, Hints};
use super::{InspectedItem, InspectedPart, Weight};
use crate::analysis::vet::{Fix, is_built_in};
use crate::cache::timeline::Feature;
use crate::request::calls::ToolCall;
use crate::request::parts::PartKind;

const LARGEST_COUNT: usize = 5;

pub struct Thing {
    pub kind: ThingKind,
    pub weight: Weight,
    pub hint: Hint,
    /// Its largest piece.
    pub place: PartPlace,
    /// All its pieces, if it stands for several.
    pub members: Vec<PartPlace>,
}

pub enum ThingKind {
    /// What the calls of one tool on one file, command or URL brought.
    Item {
        call: ToolCall,
        call_count: usize,
    },
    /// The items of a part that do not stand by themselves.
    OtherItems {
        call_count: usize,
        is_whole_part: bool,
    },
    Part,
    Group {
        group: ThingGroup,
        members: usize,
    },
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ThingGroup {
    Server {
        name: String,
        usage: UseSoFar,
    },
    /// Skills or agents.
    Listed {
        kind: PartKind,
        is_built_in: bool,
        usage: UseSoFar,
    },
    SystemPrompt,
    /// Those for which there is no fix.
    Reminders,
}

/// Indexes into the inspection's parts, and into that part's items.
#[derive(Clone, Copy)]
pub struct PartPlace {
    pub part: usize,
    pub item: Option<usize>,
}

/// Whether the model has called on something.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum UseSoFar {
    InUse,
    /// Not in this conversation.
    NotHere,
    /// Nor in a history that is long enough to tell.
    Never,
}

impl Thing {
    pub fn fix(&self) -> Option<&Fix> {
        self.hint.fix()
    }
}

pub fn largest_and_unused(parts: &[InspectedPart], hints: &Hints<'_>) -> (Vec<Thing>, Vec<Thing>) {
    let mut things = Vec::new();
    let mut groups: BTreeMap<ThingGroup, Vec<usize>> = BTreeMap::new();
    let item_threshold = item_threshold(parts);
    for (index, inspected) in parts.iter().enumerate() {
        match group_of(inspected, hints) {
            Some(group) => groups.entry(group).or_default().push(index),
            None if inspected.part.kind == PartKind::Framing => {}
            None if inspected.named_items().is_empty() => things.push(whole_part(inspected, index)),
            None => things.extend(by_item(inspected, index, item_threshold)),
        }
    }
    things.extend(groups.into_iter().map(|(group, members)| grouped(group, &members, parts)));
    things.retain(|thing| thing.weight.tokens > 0);
    things.sort_by_key(|thing| Reverse(thing.weight.tokens));

    let mut unused = things.split_off(LARGEST_COUNT.min(things.len()));
    unused.retain(|thing| match &thing.kind {
        ThingKind::Group { group: ThingGroup::Server { usage, .. }, .. } => {
            *usage != UseSoFar::InUse
        }
        ThingKind::Group { .. } => thing.fix().is_some_and(|fix| !fix.change().rules().is_empty()),
        _ => false,
    });
    (things, unused)
}

fn group_of(inspected: &InspectedPart, hints: &Hints<'_>) -> Option<ThingGroup> {
    let part = &inspected.part;
    let usage = match hints.is_unused(part) {
        true if hints.is_never_used(part) => UseSoFar::Never,
        true => UseSoFar::NotHere,
        false => UseSoFar::InUse,
    };
    match (Feature::offered_by(part), part.kind) {
        (Some(Feature::Server(name)), _) => Some(ThingGroup::Server { name, usage }),
        (Some(listed), kind @ (PartKind::Skill | PartKind::Agent)) => {
            Some(ThingGroup::Listed { kind, is_built_in: is_built_in(&listed), usage })
        }
        (_, PartKind::System) => Some(ThingGroup::SystemPrompt),
        (_, PartKind::Reminder) if inspected.hint.fix().is_none() => Some(ThingGroup::Reminders),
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
    for (item_index, InspectedItem { item, weight, hint }) in alone.iter().enumerate() {
        things.push(Thing {
            kind: ThingKind::Item { call: item.call.clone(), call_count: item.call_count },
            weight: *weight,
            hint: hint.clone(),
            place: PartPlace { part: index, item: Some(item_index) },
            members: Vec::new(),
        });
    }

    // This also holds what came from no call.
    let weight = inspected.weight.less(alone.iter().map(|item| item.weight).sum());
    let call_count = others.iter().map(|other| other.item.call_count).sum();
    things.push(Thing {
        kind: ThingKind::OtherItems { call_count, is_whole_part: alone.is_empty() },
        weight,
        hint: inspected.hint.clone(),
        place: PartPlace { part: index, item: None },
        members: Vec::from_iter(
            (alone.len()..inspected.items.len())
                .map(|item| PartPlace { part: index, item: Some(item) }),
        ),
    });
    things
}

fn whole_part(inspected: &InspectedPart, index: usize) -> Thing {
    Thing {
        kind: ThingKind::Part,
        weight: inspected.weight,
        hint: inspected.hint.clone(),
        place: PartPlace { part: index, item: None },
        members: Vec::new(),
    }
}

/// `members` has the largest first.
fn grouped(group: ThingGroup, members: &[usize], parts: &[InspectedPart]) -> Thing {
    let fixes = members.iter().filter_map(|&index| parts[index].hint.fix());
    Thing {
        kind: ThingKind::Group { group, members: members.len() },
        weight: members.iter().map(|&index| parts[index].weight).sum(),
        hint: Fix::merged(fixes).map_or_else(|| parts[members[0]].hint.clone(), Hint::Cut),
        place: PartPlace { part: members[0], item: None },
        members: members.iter().map(|&part| PartPlace { part, item: None }).collect(),
    }
}
