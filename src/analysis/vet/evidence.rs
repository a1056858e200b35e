//! What a history shows to be in use, or to be wanted.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::Refusal;
use crate::cache::chain::Chain;
use crate::cache::timeline::{Feature, Parts, SpanKind};
use crate::request::parts::{Part, PartKind};
use crate::sources::standing_orders;
use crate::support::paths::ConfigDir;

/// A thing is unused only if so many conversations carried it, for so long.
pub const ENOUGH_CONVERSATIONS: usize = 5;
const ENOUGH_TIME: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Default)]
pub struct Evidence {
    carried: BTreeMap<Feature, TimeCarried>,
    /// In lower case.
    used: HashSet<Feature>,
    /// Each distinct instruction file, hook and output of a hook, in lower case.
    orders: BTreeSet<String>,
    servers_with_instructions: HashSet<Feature>,
}

#[derive(Default)]
struct TimeCarried {
    conversations: usize,
    first: Option<Timestamp>,
    last: Option<Timestamp>,
}

impl Evidence {
    /// Takes chains whose timelines have their things.
    pub fn of_chains<'a>(chains: impl Iterator<Item = &'a Chain>) -> Self {
        let mut evidence = Self::default();
        let mut offers: HashMap<*const Part, Vec<Feature>> = HashMap::new();
        for chain in chains {
            evidence.add_uses(chain.timeline.uses.iter().map(|(_, used)| used.clone()));
            evidence.add_uses(chain.agent_type.clone().map(Feature::Agent));
            let hooks = chain.timeline.spans.iter().filter(|span| span.kind == SpanKind::Hook);
            let outputs =
                HashSet::<_>::from_iter(hooks.filter_map(|it| Some(key(it.parts.as_ref()?))));
            for parts in chain.timeline.all_parts() {
                offers.entry(key(parts)).or_insert_with(|| {
                    evidence.add_orders_in(parts, outputs.contains(&key(parts)));
                    parts.iter().filter_map(Feature::offered_by).collect()
                });
            }
            if !chain.is_subagent {
                let offered = chain.timeline.all_parts().flat_map(|parts| &offers[&key(parts)]);
                evidence.add_conversation(chain, offered.collect());
            }
        }
        evidence
    }

    fn add_conversation(&mut self, chain: &Chain, offered: BTreeSet<&Feature>) {
        let mut times = chain.replies.iter().filter_map(|request| request.start);
        let Some(first) = times.next() else { return };
        let last = times.next_back().unwrap_or(first);
        for feature in offered {
            let carried = self.carried.entry(feature.clone()).or_default();
            carried.conversations += 1;
            carried.first = Some(carried.first.map_or(first, |earlier| earlier.min(first)));
            carried.last = carried.last.max(Some(last));
        }
    }

    pub fn add_uses(&mut self, used: impl IntoIterator<Item = Feature>) {
        self.used.extend(used.into_iter().map(|feature| feature.in_lower_case()));
    }

    pub fn add_orders_in(&mut self, parts: &[Part], is_hooks_output: bool) {
        let is_order = |part: &&Part| {
            is_hooks_output || matches!(part.kind, PartKind::Instructions | PartKind::Hook)
        };
        self.orders.extend(parts.iter().filter(is_order).map(|part| part.text.to_lowercase()));
        let instructions = parts.iter().filter(|part| part.kind == PartKind::McpInstructions);
        self.servers_with_instructions.extend(instructions.filter_map(Feature::offered_by));
    }

    pub fn has_instructions(&self, server: &Feature) -> bool {
        self.servers_with_instructions.contains(server)
    }

    /// Old transcripts hold no instruction file, and one may have changed since.
    pub fn add_orders_on_disk<'a>(
        &mut self,
        config: &ConfigDir,
        chains: impl Iterator<Item = &'a Chain>,
    ) {
        let folders: BTreeSet<&Path> =
            chains.filter_map(|it| it.folder.as_deref()).map(Path::new).collect();
        let texts = standing_orders::texts(config, folders);
        self.orders.extend(texts.iter().map(|text| text.to_lowercase()));
    }

    pub fn carried(&self) -> impl Iterator<Item = &Feature> {
        self.carried.keys()
    }

    pub fn is_used(&self, feature: &Feature) -> bool {
        self.used.contains(&feature.in_lower_case())
    }

    /// Whether anything at all was carried for long enough to judge it.
    pub fn is_enough(&self) -> bool {
        self.carried.values().any(TimeCarried::is_enough)
    }

    pub fn is_never_used(&self, feature: &Feature) -> bool {
        !self.is_used(feature) && self.carried.get(feature).is_some_and(TimeCarried::is_enough)
    }

    pub fn require_unused(&self, feature: &Feature) -> Result<(), Refusal> {
        if self.is_used(feature) {
            Err(Refusal::InUse)
        } else if self.is_named(feature) {
            Err(Refusal::Named)
        } else if self.is_never_used(feature) {
            Ok(())
        } else {
            Err(Refusal::TooLittleEvidence)
        }
    }

    /// People leave out the prefix that Claude Code gives a plugin's skill or a connector.
    fn is_named(&self, feature: &Feature) -> bool {
        let name = feature.name().to_lowercase();
        let short_name = match feature {
            Feature::Server(_) if feature.plugin().is_some() => name.rsplit('_').next(),
            Feature::Server(_) => name.strip_prefix("claude_ai_"),
            _ => name.rsplit(':').next(),
        };
        let short_name = short_name.unwrap_or(&name);
        let spellings = BTreeSet::from([short_name.to_owned(), short_name.replace('_', " ")]);
        spellings.iter().any(|word| self.orders.iter().any(|text| has_word(text, word)))
    }
}

impl TimeCarried {
    fn is_enough(&self) -> bool {
        let time = self.first.zip(self.last).map(|(first, last)| last.duration_since(first));
        self.conversations >= ENOUGH_CONVERSATIONS && time >= Some(ENOUGH_TIME)
    }
}

fn key(parts: &Parts) -> *const Part {
    Arc::as_ptr(parts).cast()
}

fn has_word(text: &str, word: &str) -> bool {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '-';
    memchr::memmem::find_iter(text.as_bytes(), word).any(|start| {
        let (before, after) = (text.get(..start), text.get(start + word.len()..));
        let before = before.unwrap_or_default().trim_end_matches("agent-");
        !before.ends_with(is_in_word) && !after.unwrap_or_default().starts_with(is_in_word)
    })
}
