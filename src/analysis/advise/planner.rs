//! Chooses the changes of the plan. Each is judged on top of those already chosen.

use super::current::Current;
use super::replay::Replayer;
use super::scenario::Scenario;
use super::suggestion::{ChainKind, Proposal, Standing, Suggestion, UnusedKind};
use super::unused;
use crate::policy::ceiling;
use crate::policy::config::Profile;
use crate::policy::fix::{Change, Fix, Rule, RuleKind};
use crate::request::prefix::Lifetime;

/// A smaller saving is a rounding error.
const LEAST_SAVING_USD: f64 = 1e-9;
/// A smaller gain from caching or compacting, as a share of the cost, is within the replay's error.
const WORTH_A_CHANGE: f64 = 0.005;
/// A milder action wins if it gets this much of the best one's saving.
const MOST_OF_THE_SAVING: f64 = 0.85;
/// Below the last, reading again eats the gain.
const CEILINGS: [u64; 5] = [600_000, 400_000, 300_000, ceiling::DEFAULT_TOKENS, 150_000];

/// One question, which the plan answers at most once.
#[derive(Clone, Copy)]
enum Question {
    Unused(UnusedKind),
    OftenLoaded,
    Ceiling,
    Caching(ChainKind),
}

const QUESTIONS: [Question; 8] = [
    Question::Unused(UnusedKind::Skills),
    Question::Unused(UnusedKind::Agents),
    Question::Unused(UnusedKind::Servers),
    Question::Unused(UnusedKind::Tools),
    Question::OftenLoaded,
    Question::Ceiling,
    Question::Caching(ChainKind::Main),
    Question::Caching(ChainKind::Subagents),
];

pub struct Planner<'a> {
    replayer: &'a Replayer<'a>,
    current: &'a Current,
    is_too_short: bool,
    pub current_usd: f64,
}

impl<'a> Planner<'a> {
    pub fn new(replayer: &'a Replayer<'a>, current: &'a Current, is_too_short: bool) -> Self {
        let current_usd = replayer.cost(&current.scenario());
        Self { replayer, current, is_too_short, current_usd }
    }

    pub fn suggestions(&self) -> Vec<Suggestion> {
        let mut suggestions = self.answer_all();
        let with_plugin = self.with_plugin();
        let with_plugin_usd = self.replayer.cost(&with_plugin);
        for suggestion in &mut suggestions {
            let change = &suggestion.fix.change;
            suggestion.fix.saving_usd = Some(if suggestion.needs_plugin() {
                with_plugin_usd - self.replayer.cost(&with_plugin.with(change))
            } else {
                self.current_usd - self.replayer.cost(&self.current.scenario().with(change))
            });
        }

        suggestions.extend(self.trims(&suggestions));
        suggestions
    }

    /// The trim that installs the plugin, if that pays or is needed, and `minimal` as a choice.
    fn trims(&self, suggestions: &[Suggestion]) -> Vec<Suggestion> {
        let profile = self.current.config.profile;
        let trim = self.trim(profile);
        let mut trims = Vec::new();
        let minimal = self.trim(Profile::Minimal);
        let is_minimal_open = profile == Profile::Lean
            && minimal.saving_usd() > trim.saving_usd().max(0.0) + LEAST_SAVING_USD;
        let mut dependents = suggestions.iter().filter(|other| other.needs_plugin()).peekable();
        let pays = trim.saving_usd() > LEAST_SAVING_USD;
        if !self.current.has_plugin && (pays || dependents.peek().is_some()) {
            let is_planned = pays || dependents.any(|other| other.standing == Standing::Planned);
            let standing = if is_planned { Standing::Planned } else { Standing::Optional };
            trims.push(Suggestion { standing, ..trim });
        }
        trims.extend(is_minimal_open.then_some(minimal));
        trims
    }

    fn with_plugin(&self) -> Scenario {
        self.current.scenario().with(&Change::Profile(None))
    }

    /// One answer can make another pay, so the open questions are asked until none gets one.
    fn answer_all(&self) -> Vec<Suggestion> {
        let mut scenario = self.with_plugin();
        let mut suggestions = Vec::new();
        let mut open = QUESTIONS.to_vec();
        if self.current.is_for_project {
            open.retain(|question| matches!(question, Question::Unused(_) | Question::OftenLoaded));
        }
        loop {
            let asked = std::mem::take(&mut open);
            for &question in &asked {
                let answers = self.answer(question, &scenario);
                if answers.is_empty() {
                    open.push(question);
                }
                if let Some(chosen) =
                    answers.iter().find(|answer| answer.standing == Standing::Planned)
                {
                    scenario = scenario.with(&chosen.fix.change);
                }
                suggestions.extend(answers);
            }
            if open.len() == asked.len() {
                break;
            }
        }
        // What the plan makes pointless can still pay for a user who does not want the plan.
        for question in [
            Question::Ceiling,
            Question::Caching(ChainKind::Main),
            Question::Caching(ChainKind::Subagents),
        ] {
            for mut answer in self.answer(question, &self.with_plugin()) {
                if suggestions.iter().all(|listed: &Suggestion| listed.id() != answer.id()) {
                    answer.leave_out_of_plan();
                    suggestions.push(answer);
                }
            }
        }
        suggestions
    }

    /// The mildest action that gets most of the saving, and any of another kind that pays too.
    fn answer(&self, question: Question, scenario: &Scenario) -> Vec<Suggestion> {
        let mut actions = self.actions(question, scenario);
        if actions.is_empty() {
            return actions;
        }
        let before_usd = self.replayer.cost(scenario);
        for action in &mut actions {
            let after_usd = self.replayer.cost(&scenario.with(&action.fix.change));
            action.fix.saving_usd = Some(before_usd - after_usd);
            if let Some(name) = self.current.obstacle(&action.fix.change) {
                action.standing = Standing::Blocked(name);
            }
        }
        let least_usd = match question {
            Question::Unused(_) | Question::OftenLoaded => LEAST_SAVING_USD,
            Question::Ceiling | Question::Caching(_) => WORTH_A_CHANGE * self.current_usd,
        };
        actions.retain(|action| action.saving_usd() > least_usd);

        let (open, blocked): (Vec<_>, Vec<_>) =
            actions.into_iter().partition(|action| action.standing == Standing::Optional);
        let mut answers = mildest_of_each_kind(open);
        if let Some(chosen) = answers.first_mut() {
            chosen.standing = Standing::Planned;
        }
        answers.extend(mildest_of_each_kind(blocked));
        answers
    }

    /// Mildest first.
    fn actions(&self, question: Question, scenario: &Scenario) -> Vec<Suggestion> {
        match question {
            Question::Unused(_) | Question::OftenLoaded if self.is_too_short => Vec::new(),
            Question::Unused(kind) => unused::actions(
                kind,
                &self.replayer.chains,
                &scenario.config,
                self.current.is_for_project,
            ),
            Question::OftenLoaded => self.keep_loaded(scenario).into_iter().collect(),
            Question::Ceiling => self.ceilings(),
            Question::Caching(kind) => self.ways_to_cache(kind, scenario),
        }
    }

    fn trim(&self, profile: Profile) -> Suggestion {
        let change = Change::Profile(Some(profile));
        let saving = self.current_usd - self.replayer.cost(&self.current.scenario().with(&change));
        let drawback = match profile {
            Profile::Lean => "a rarely used tool takes one more request to load",
            Profile::Minimal => {
                "auto memory, bundled skills, workflows and artifacts are switched off"
            }
        };
        Suggestion::new(
            Proposal::Trim(profile),
            Fix::new(change).saving(saving).giving_up(drawback),
        )
    }

    /// The tools that we defer, but whose loading cost more than carrying them everywhere would have.
    fn keep_loaded(&self, scenario: &Scenario) -> Option<Suggestion> {
        let load = |tool: &String| Rule::new(RuleKind::LoadTool, tool);
        let mut tools = unused::deferred_but_used(&self.replayer.chains, &scenario.config);
        tools.retain(|tool| {
            let loaded = scenario.with(&Change::Rules(vec![load(tool)]));
            self.replayer.cost(&loaded) < self.replayer.cost(scenario)
        });
        let fix = Fix::rules(tools.iter().map(load).collect())
            .giving_up("every request carries it, used or not");
        (!tools.is_empty()).then(|| Suggestion::new(Proposal::KeepLoaded { tools }, fix))
    }

    fn ceilings(&self) -> Vec<Suggestion> {
        if !self.current.may_want_ceiling() {
            return Vec::new();
        }
        let mut sizes = CEILINGS.to_vec();
        if let Some(own) = self.current.config.ceiling {
            sizes = vec![own];
            sizes.retain(|tokens| CEILINGS.iter().any(|tried| tokens >= tried));
        }
        let suggest = |tokens| {
            let fix = Fix::new(Change::Ceiling(tokens)).giving_up(ceiling::DRAWBACK);
            Suggestion::new(Proposal::Ceiling { tokens }, fix)
        };
        sizes.into_iter().map(suggest).collect()
    }

    fn ways_to_cache(&self, kind: ChainKind, scenario: &Scenario) -> Vec<Suggestion> {
        let Some(now) = scenario.lifetime(kind).or(self.replayer.latest_lifetime(kind)) else {
            return Vec::new();
        };
        let (lifetime, drawback) = match now {
            Lifetime::FiveMinutes => (Lifetime::OneHour, "each cache write costs 60% more"),
            Lifetime::OneHour => (Lifetime::FiveMinutes, "a pause of five minutes loses the cache"),
        };
        let fix = Fix::new(kind.lifetime_change(lifetime)).giving_up(drawback);
        let mut ways = vec![Suggestion::new(Proposal::CacheFor { chains: kind, lifetime }, fix)];
        // A history with the 1-hour cache may be a subscription's, where no ping is sent.
        if !self.current.has_old_host
            && kind == ChainKind::Main
            && now == Lifetime::FiveMinutes
            && !scenario.config.keeps_warm()
        {
            let drawback = "trimtab sends small requests that you pay for, and this has not run against the live API";
            ways.push(Suggestion::new(
                Proposal::KeepWarm,
                Fix::new(Change::KeepWarm).giving_up(drawback),
            ));
        }
        ways
    }
}

/// First the mildest action that gets most of the best saving, and then those with other ids.
fn mildest_of_each_kind(mut actions: Vec<Suggestion>) -> Vec<Suggestion> {
    let best_usd = actions.iter().map(Suggestion::saving_usd).fold(0.0, f64::max);
    let gets_most = |action: &Suggestion| action.saving_usd() >= MOST_OF_THE_SAVING * best_usd;
    let Some(position) = actions.iter().position(gets_most) else { return Vec::new() };
    let mildest = actions.remove(position);
    actions.retain(|action| action.id() != mildest.id());
    actions.insert(0, mildest);
    actions
}
