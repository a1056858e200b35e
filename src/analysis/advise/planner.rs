//! Chooses the changes of the plan. Each is judged on top of those already chosen.

use super::pricer::{Pricer, Scenario};
use super::suggestion::{LEAST_SHARE, Standing, Suggestion};
use super::switches::{self, QUESTIONS, Question};
use crate::analysis::vet::Reach;
use crate::policy::config::Profile;
use crate::support::error::{Failure, Result};

/// A milder action wins if it gets this much of the best one's saving.
const MOST_OF_THE_SAVING: f64 = 0.85;

pub struct Planner<'a> {
    pricer: &'a Pricer<'a>,
    is_too_short: bool,
    current: Scenario,
    with_plugin: Scenario,
    pub current_usd: f64,
}

impl<'a> Planner<'a> {
    pub fn new(pricer: &'a Pricer<'a>, is_too_short: bool) -> Self {
        let current = Scenario::current(pricer.situation);
        let with_plugin = Scenario { has_plugin: true, ..current.clone() };
        Self { pricer, is_too_short, current_usd: pricer.cost(&current), current, with_plugin }
    }

    pub fn suggestions(&self) -> Vec<Suggestion> {
        let mut suggestions =
            Vec::from_iter(self.answer_all().into_iter().map(|it| self.priced_alone(it)));
        suggestions.extend(self.trims(&suggestions));
        suggestions
    }

    fn priced_alone(&self, suggestion: Suggestion) -> Suggestion {
        let base = if suggestion.needs_plugin() { &self.with_plugin } else { &self.current };
        let saving_usd = self.pricer.cost(base) - self.pricer.cost(&suggestion.applied_to(base));
        Suggestion { saving_usd, ..suggestion }
    }

    fn trim(&self, profile: Profile) -> Suggestion {
        self.priced_alone(switches::trim(profile, self.pricer.situation))
    }

    /// The trim that installs the plugin, if that pays or is needed, and `minimal` as a choice.
    fn trims(&self, others: &[Suggestion]) -> Vec<Suggestion> {
        let least_usd = LEAST_SHARE * self.current_usd;
        let mut trim = self.trim(self.current.config.profile);
        let minimal = self.trim(Profile::Minimal);
        let pays = trim.saving_usd > least_usd;
        let dependents = Vec::from_iter(others.iter().filter(|other| other.needs_plugin()));
        if pays || dependents.iter().any(|other| other.standing == Standing::Planned) {
            trim.standing = Standing::Planned;
        }
        let is_minimal_better = minimal.saving_usd > trim.saving_usd.max(0.0) + least_usd;
        let trims = [
            (pays || !dependents.is_empty()).then_some(trim),
            is_minimal_better.then_some(minimal),
        ];
        trims.into_iter().flatten().filter(|trim| trim.verdict.is_ok()).collect()
    }

    fn questions(&self) -> Vec<&'static Question> {
        let is_for_project = matches!(self.pricer.situation.reach, Reach::Project(_));
        let is_open =
            |it: &&Question| if it.is_about_rules { !self.is_too_short } else { !is_for_project };
        QUESTIONS.iter().filter(is_open).collect()
    }

    /// One answer can make another pay, so the open questions are asked until none gets one.
    fn answer_all(&self) -> Vec<Suggestion> {
        let mut scenario = self.with_plugin.clone();
        let mut suggestions = Vec::new();
        let mut open = self.questions();
        loop {
            let asked = open.len();
            open.retain(|question| {
                let answers = self.answer(question, &scenario);
                let Some(chosen) = answers.iter().find(|it| it.standing == Standing::Planned)
                else {
                    return true;
                };
                scenario = chosen.applied_to(&scenario);
                suggestions.extend(answers);
                false
            });
            if open.len() == asked {
                break;
            }
        }
        // What the plan leaves out can still pay for a user who does not want the plan.
        for question in self.questions() {
            for answer in self.answer(question, &self.with_plugin) {
                if suggestions.iter().all(|listed| listed.id != answer.id) {
                    suggestions.push(Suggestion { standing: Standing::Optional, ..answer });
                }
            }
        }
        suggestions
    }

    /// The mildest action that gets most of the saving, and any with another id that pays too.
    fn answer(&self, question: &Question, scenario: &Scenario) -> Vec<Suggestion> {
        let mut actions = (question.actions)(self.pricer, scenario);
        actions.retain(|action| action.verdict.is_ok() || action.blocked_by().is_some());
        if actions.is_empty() {
            return actions;
        }
        let before_usd = self.pricer.cost(scenario);
        for action in &mut actions {
            action.saving_usd = before_usd - self.pricer.cost(&action.applied_to(scenario));
        }
        actions.retain(|action| action.saving_usd > action.least_to_list * self.current_usd);
        let (open, blocked): (Vec<_>, Vec<_>) =
            actions.into_iter().partition(|it| it.verdict.is_ok());
        let mut answers = mildest_of_each_id(open);
        if let Some(chosen) = answers.first_mut()
            && chosen.saving_usd >= chosen.least_to_plan * self.current_usd
            && chosen.verdict.as_ref().is_ok_and(|fix| !fix.cuts_built_in())
        {
            chosen.standing = Standing::Planned;
        }
        answers.extend(mildest_of_each_id(blocked));
        answers
    }

    /// Makes the plan of just these changes, whether they pay or not.
    pub fn keep_only(&self, suggestions: &mut Vec<Suggestion>, typed_ids: &[String]) -> Result<()> {
        let mut ids = Vec::new();
        for typed in typed_ids {
            let chosen = self.find(suggestions, typed.trim())?;
            let brings_plugin = chosen.needs_plugin() && !self.current.has_plugin;
            let trim = brings_plugin.then(|| self.trim(self.current.config.profile));
            for needed in trim.into_iter().chain([chosen]) {
                ids.push(needed.id);
                if suggestions.iter().all(|listed| listed.id != needed.id) {
                    suggestions.push(needed);
                }
            }
        }
        if ids.contains(&Profile::Minimal.name()) {
            ids.retain(|id| *id != Profile::Lean.name());
        }
        for suggestion in suggestions {
            let is_chosen = ids.contains(&suggestion.id);
            suggestion.standing = if is_chosen { Standing::Planned } else { Standing::Optional };
        }
        Ok(())
    }

    fn find(&self, listed: &[Suggestion], typed: &str) -> Result<Suggestion> {
        let id = typed.to_lowercase().replace('-', "_");
        let trims =
            [Profile::Lean, Profile::Minimal].map(|it| switches::trim(it, self.pricer.situation));
        let actions = QUESTIONS.iter().flat_map(|it| (it.actions)(self.pricer, &self.with_plugin));
        let unlisted = actions.chain(trims).filter(|it| it.id == id);
        let unlisted = unlisted.min_by_key(|it| !it.is_usual);
        let found = listed.iter().find(|it| it.id == id).cloned();
        let choices = match Vec::from_iter(listed.iter().map(|it| it.id)).join(", ") {
            none if none.is_empty() => "`trimtab advise` has no change to choose from".to_owned(),
            ids => format!("choose from {ids}"),
        };
        let Some(found) = found.or_else(|| unlisted.map(|it| self.priced_alone(it))) else {
            return Err(Failure::new(format!(
                "`{typed}` is not among the changes that are advised"
            ))
            .hint(choices));
        };
        match &found.verdict {
            Ok(_) => Ok(found),
            Err(refusal) => {
                Err(Failure::new(format!("`{id}` is not advised, because {refusal}")).hint(choices))
            }
        }
    }
}

/// First the mildest action that gets most of the best saving, and then those with other ids.
fn mildest_of_each_id(mut actions: Vec<Suggestion>) -> Vec<Suggestion> {
    let best_usd = actions.iter().map(|action| action.saving_usd).fold(0.0, f64::max);
    let gets_most = |action: &Suggestion| action.saving_usd >= MOST_OF_THE_SAVING * best_usd;
    let Some(position) = actions.iter().position(gets_most) else { return Vec::new() };
    let mildest = actions.remove(position);
    actions.retain(|action| action.id != mildest.id);
    actions.insert(0, mildest);
    actions
}
