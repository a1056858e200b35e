//! How much less each request of a chain would have carried under a profile and the user's rules.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::profile::{Profile, ServerSize, Size};
use crate::analysis::features::Feature;
use crate::policy::config::Config;
use crate::policy::own_rules::{Action, OwnRules};
use crate::policy::rules::{Target, TargetKind};
use crate::policy::{deferral, prompts};
use crate::request::parts::PartKind;

/// A negative count means that there would have been more.
#[derive(Clone, Copy, Default)]
pub struct Cut {
    /// Out of the tools and the system prompt.
    pub prefix_tokens: f64,
    /// Out of the first message.
    pub message_tokens: f64,
    /// The requests that loading deferred tools adds.
    pub searches: f64,
}

/// What a config does to one thing.
#[derive(Default)]
struct Treatment {
    text: Option<Action>,
    /// Of a tool, an agent, or the tools of a server.
    placement: Option<Action>,
}

/// Looks up the rules once, since thousands of chains carry the same few things.
pub struct Cutter<'a> {
    treatments: HashMap<&'a Feature, Treatment>,
    /// The tokens of each deferred tool that a rule keeps loaded.
    kept_loaded: BTreeMap<&'a str, f64>,
    /// What the plugin adds to a stock system prompt.
    added_tokens: f64,
}

/// All that the chains carried or loaded.
#[derive(Default)]
pub struct Inventory {
    carried: BTreeSet<Feature>,
    loaded: BTreeMap<String, f64>,
}

impl Inventory {
    pub fn new(profiles: &[&Profile]) -> Self {
        let carried: BTreeSet<&Feature> =
            profiles.iter().flat_map(|profile| profile.carried.keys()).collect();
        let loaded = profiles.iter().flat_map(|profile| profile.loaded.clone()).collect();
        Self { carried: carried.into_iter().cloned().collect(), loaded }
    }
}

impl<'a> Cutter<'a> {
    pub fn new(config: &Config, inventory: &'a Inventory) -> Self {
        let rules = config.rules_in_effect();
        let shipped =
            Shipped { deferred: deferral::shipped().lean, targets: Target::all().collect() };
        let treat = |feature| (feature, treatment(feature, config, &rules, &shipped));
        let is_kept = |tool: &str| rules.tool_placement(tool) == Some(&Action::Load);
        let loaded = inventory.loaded.iter().map(|(tool, tokens)| (tool.as_str(), *tokens));
        Self {
            treatments: inventory.carried.iter().map(treat).collect(),
            kept_loaded: loaded.filter(|(tool, _)| is_kept(tool)).collect(),
            added_tokens: prompts::shared().len() as f64 / PartKind::System.bytes_per_token(),
        }
    }

    pub fn cut(&self, profile: &Profile) -> Cut {
        let mut cut = Cut::default();
        let mut has_stock_sections = false;
        for (feature, &size) in &profile.carried {
            let treatment = &self.treatments[feature];
            let is_used = profile.used.contains(feature);
            match feature {
                Feature::Server(name) => cut.add_server(treatment, profile.servers[name], profile),
                Feature::Tool(_) if treatment.placement == Some(Action::Defer) => {
                    cut.prefix_tokens += if is_used { treatment.saved(size) } else { size.sent };
                    cut.searches += f64::from(is_used);
                }
                Feature::Tool(_) => cut.prefix_tokens += treatment.saved(size),
                Feature::Section(_) => {
                    has_stock_sections |= size.trimmed < size.sent;
                    cut.prefix_tokens += treatment.saved(size);
                }
                Feature::Attachment(_) | Feature::Skill(_) | Feature::Agent(_) => {
                    cut.message_tokens += treatment.saved(size)
                }
            }
        }
        if has_stock_sections {
            cut.prefix_tokens -= self.added_tokens;
        }
        for (&tool, tokens) in &self.kept_loaded {
            if profile.loaded.contains_key(tool) {
                cut.searches -= 1.0;
            } else if !profile.carried.contains_key(&Feature::Tool(tool.into())) {
                cut.prefix_tokens -= tokens;
            }
        }
        cut
    }
}

impl Cut {
    fn add_server(&mut self, treatment: &Treatment, size: ServerSize, profile: &Profile) {
        let is_hidden = treatment.placement == Some(Action::Hide);
        let is_deferred = treatment.placement == Some(Action::Defer) && profile.has_tool_search();
        if is_hidden || is_deferred {
            self.prefix_tokens += size.loaded_tools;
        }
        if is_hidden {
            self.message_tokens += size.tool_names;
        }
        self.message_tokens += match &treatment.text {
            Some(action) => size.instructions - left_by(action, size.instructions),
            None => 0.0,
        };
    }
}

impl Treatment {
    fn saved(&self, size: Size) -> f64 {
        match &self.text {
            _ if self.placement == Some(Action::Hide) => size.sent,
            Some(Action::Stock) => 0.0,
            Some(action) => size.sent - left_by(action, size.trimmed),
            None => size.sent - size.trimmed,
        }
    }
}

fn left_by(action: &Action, tokens: f64) -> f64 {
    match action {
        Action::Drop | Action::Collapse => 0.0,
        Action::Cap(characters) => {
            tokens.min(*characters as f64 / PartKind::Reminder.bytes_per_token())
        }
        _ => tokens,
    }
}

struct Shipped {
    deferred: deferral::Hints,
    targets: BTreeSet<Target>,
}

fn treatment(feature: &Feature, config: &Config, rules: &OwnRules, shipped: &Shipped) -> Treatment {
    let profile = config.profile.definition();
    let own = |kind, name: &str| rules.for_text(&Target::new(kind, name)).cloned();
    let on_text = |text| Treatment { text, placement: None };
    match feature {
        Feature::Tool(name) => {
            let by_trim = shipped.deferred.contains_key(name).then_some(Action::Defer);
            // A rule on its text leaves the schema, so only its place counts.
            Treatment { text: None, placement: rules.tool_placement(name).cloned().or(by_trim) }
        }
        Feature::Server(name) => Treatment {
            text: rules.for_server(name).cloned(),
            placement: rules.tool_placement(&format!("mcp__{name}__*")).cloned(),
        },
        Feature::Agent(name) => Treatment {
            text: own(TargetKind::Agent, name),
            placement: rules.agent_placement(name).map(|(_, action)| action.clone()),
        },
        Feature::Section(name) if profile.removes_section(name) => on_text(Some(Action::Drop)),
        Feature::Section(name) => on_text(own(TargetKind::Section, name)),
        Feature::Attachment(id) => on_text(own(TargetKind::Attachment, id)),
        Feature::Skill(name) => {
            let is_bundled = shipped.targets.contains(&Target::new(TargetKind::Skill, name));
            if is_bundled && profile.removes_bundled_skills() {
                return on_text(Some(Action::Drop));
            }
            on_text(
                own(TargetKind::Skill, name).or(profile.skill_description_cap().map(Action::Cap)),
            )
        }
    }
}
