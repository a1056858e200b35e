//! Bills a whole history under a set-up.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use rayon::prelude::*;

use super::text_edits::TextEditor;
use crate::analysis::vet::{Reach, Situation};
use crate::cache::bill::{CompactionModel, PingPlan, TextEdits, WhatIf, bill};
use crate::cache::chain::{BilledRequest, Chain};
use crate::cache::prices::Prices;
use crate::host::ChainKind;
use crate::policy::config::Config;
use crate::request::prefix::Lifetime;
use crate::sources::project_rules;

#[derive(Clone)]
pub struct Scenario {
    pub has_plugin: bool,
    /// It counts only with the plugin.
    pub config: Config,
    /// By `ChainKind`. `None` keeps each request's own.
    pub lifetimes: [Option<Lifetime>; 2],
    pub ceiling: Option<u64>,
    pub skips_side_requests: bool,
}

pub struct Pricer<'a> {
    pub chains: &'a [Chain],
    pub situation: &'a Situation,
    pub compaction: CompactionModel,
    pub prices: &'a Prices,
    /// For each chain, the model that it has inherited as a subagent.
    pub inherited_models: Vec<Option<&'a str>>,
    editor: TextEditor<'a>,
    /// Most scenarios share their texts with an earlier one.
    edits_by_config: RefCell<Vec<(Config, Rc<[TextEdits]>)>>,
}

impl Scenario {
    pub fn current(situation: &Situation) -> Self {
        let facts = &situation.facts;
        let keep_warm = situation.config.keep_warm.filter(|_| facts.can_ping());
        Self {
            has_plugin: situation.has_plugin,
            config: Config { keep_warm, ..situation.config.clone() },
            lifetimes: ChainKind::ALL.map(|kind| facts.lifetime(kind)),
            ceiling: facts.ceiling(),
            skips_side_requests: facts.has_no_side_requests(),
        }
    }
}

impl<'a> Pricer<'a> {
    pub fn new(chains: &'a [Chain], prices: &'a Prices, situation: &'a Situation) -> Self {
        Self {
            chains,
            situation,
            compaction: CompactionModel::learned_from(chains),
            prices,
            inherited_models: inherited_models(chains),
            editor: TextEditor::new(chains, &situation.facts),
            edits_by_config: RefCell::default(),
        }
    }

    pub fn recorded_usd(&self) -> f64 {
        let cost = |chain| bill(chain, &WhatIf::default(), self.prices).total();
        self.chains.iter().fold(0.0, |sum, chain| sum + cost(chain))
    }

    pub fn cost(&self, scenario: &Scenario) -> f64 {
        self.cost_of(scenario, &ChainKind::ALL)
    }

    pub fn cost_of(&self, scenario: &Scenario, kinds: &[ChainKind]) -> f64 {
        let edits = scenario.has_plugin.then(|| self.edits(&scenario.config));
        let (edits, facts, prices) = (edits.as_deref(), &self.situation.facts, self.prices);
        let (compaction, inherited_models) = (self.compaction, &self.inherited_models);
        let cheaper_model =
            scenario.config.subagent_model.as_deref().filter(|_| scenario.has_plugin);
        let cost = |(index, chain): (usize, &Chain)| {
            let kind = kind_of(chain);
            let is_main = kind == ChainKind::Main;
            let keeps_warm = is_main && scenario.has_plugin && scenario.config.keeps_warm();
            let what_if = WhatIf {
                edits: edits.map(|edits| edits[index].clone()).unwrap_or_default(),
                lifetime: scenario.lifetimes[kind as usize],
                pings: if keeps_warm { PingPlan::KeepWarm } else { PingPlan::AsRecorded },
                ceiling: scenario.ceiling.filter(|_| !chain.is_side),
                idle_compaction: facts.idle_compaction(chain.mode).filter(|_| is_main),
                lifted_ceiling: None,
                compaction,
                model: cheaper_model
                    .filter(|it| {
                        inherited_models[index].is_some_and(|own| prices.is_dearer(own, it))
                    })
                    .map(|model| prices.resolve(model).to_owned()),
                skips_side_requests: scenario.skips_side_requests,
            };
            if kinds.contains(&kind) { bill(chain, &what_if, prices).total() } else { 0.0 }
        };
        // Summed in order, so that equal replays give equal figures.
        let costs: Vec<f64> = self.chains.par_iter().enumerate().map(cost).collect();
        costs.iter().fold(0.0, |sum, cost| sum + cost)
    }

    fn edits(&self, config: &Config) -> Rc<[TextEdits]> {
        let config = Config { keep_warm: None, subagent_model: None, ..config.clone() };
        let mut known = self.edits_by_config.borrow_mut();
        if let Some((_, edits)) = known.iter().find(|(other, _)| *other == config) {
            return edits.clone();
        }
        let mut edits = self.editor.edits(&config);
        if let Reach::Project(folders) = &self.situation.reach {
            let unchanged = Config { profile: config.profile, ..self.situation.config.clone() };
            let elsewhere = self.editor.edits(&unchanged);
            for ((chain, edits), unchanged) in self.chains.iter().zip(&mut edits).zip(elsewhere) {
                if project_rules::rules_folder(chain).is_some_and(|it| !folders.contains(&it)) {
                    *edits = unchanged;
                }
            }
        }
        let edits: Rc<[TextEdits]> = edits.into();
        known.push((config, edits.clone()));
        edits
    }

    /// The lifetime that chains of this kind have, by the settings or else by their last write.
    pub fn lifetime(&self, scenario: &Scenario, kind: ChainKind) -> Option<Lifetime> {
        let requests = self.chains.iter().filter(|it| kind_of(it) == kind).flat_map(Chain::counted);
        let latest = requests.filter(|it| it.lifetime().is_some()).max_by_key(|it| it.start);
        scenario.lifetimes[kind as usize].or(latest.and_then(BilledRequest::lifetime))
    }
}

/// A transcript does not say whether an agent's file named the conversation's own model.
fn inherited_models(chains: &[Chain]) -> Vec<Option<&str>> {
    let mut of_conversations = HashSet::new();
    for chain in chains.iter().filter(|chain| !chain.is_subagent) {
        of_conversations
            .extend(chain.replies.iter().map(|it| (chain.session.as_str(), &*it.model)));
    }
    let models = chains.iter().map(|chain| {
        let model = &*chain.replies.first()?.model;
        let is_parents = of_conversations.contains(&(chain.session.as_str(), model));
        (chain.may_have_inherited_model && !chain.is_side && is_parents).then_some(model)
    });
    models.collect()
}

fn kind_of(chain: &Chain) -> ChainKind {
    if chain.is_subagent { ChainKind::Subagents } else { ChainKind::Main }
}
