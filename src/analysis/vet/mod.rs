//! The one gate for advice. No report can tell the user to change something except through a [`Fix`],
//! and only [`vet`] makes one.

mod evidence;
mod situation;

use std::sync::LazyLock;

pub use self::evidence::{ENOUGH_CONVERSATIONS, Evidence};
pub use self::situation::{Reach, Situation};
use crate::cache::timeline::Feature;
use crate::host::HostFacts;
use crate::policy::change::{Change, RuleKind, UserRule};
use crate::policy::config::{Profile, ProjectRules};
use crate::policy::listing::{DEFAULT_AGENT, mcp_server};
use crate::policy::rules::{Target, TargetKind};
use crate::policy::settings::Entry;
use crate::policy::switches::Group;
use crate::policy::{ceiling, deferral};

/// Nearly every conversation needs these, so deferring one would only cost requests.
const EVERYDAY_TOOLS: [&str; 10] =
    ["Agent", "Bash", "Edit", "Glob", "Grep", "Read", "Skill", "Task", "ToolSearch", "Write"];

/// Built-in skills that have no rules file, because they come only with a login or with another version.
const OTHER_BUILT_IN_SKILLS: [&str; 8] = [
    "batch",
    "claude-in-chrome",
    "debug",
    "deep-research",
    "less-permission-prompts",
    "pr-comments",
    "review",
    "schedule",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    change: Change,
    drawback: Option<&'static str>,
    can_apply: bool,
    cuts_built_in: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    GuardRail,
    InUse,
    /// By an instruction file or a hook.
    Named,
    TooLittleEvidence,
    /// With the reason.
    NoEffect(&'static str),
    WorseThanStock,
    /// It would replace the value with this name, which we did not write.
    UsersOwn(String),
}

impl Fix {
    pub fn change(&self) -> &Change {
        &self.change
    }

    /// What the user gives up for it.
    pub fn drawback(&self) -> Option<&'static str> {
        self.drawback
    }

    /// Whether it may be written, given the part of the history that it rests on.
    pub fn can_apply(&self) -> bool {
        self.can_apply
    }

    /// Such a change is made only if the user names it.
    pub fn cuts_built_in(&self) -> bool {
        self.cuts_built_in
    }

    /// One for them all: the trim, since it gives nothing up, or else all their rules, or else the first.
    pub fn merged<'a>(fixes: impl Iterator<Item = &'a Self> + Clone) -> Option<Self> {
        let trim = fixes.clone().find(|fix| matches!(fix.change, Change::Profile(_)));
        let with_rules = fixes.clone().find(|fix| !fix.change.rules().is_empty());
        let mut merged = trim.or(with_rules).or(fixes.clone().next())?.clone();
        if let Change::Rules(rules) = &mut merged.change {
            // The parts of one server share their fix.
            for more in fixes.map(|fix| fix.change.rules()) {
                if !rules.ends_with(more) {
                    rules.extend_from_slice(more);
                }
            }
        }
        Some(merged)
    }

    #[must_use]
    pub fn giving_up(self, drawback: &'static str) -> Self {
        Self { drawback: Some(drawback), ..self }
    }
}

pub fn vet(change: Change, situation: &Situation) -> Result<Fix, Refusal> {
    let facts = &situation.facts;
    match &change {
        Change::Rules(rules) => vet_rules(rules, situation)?,
        Change::Setting(entry) => vet_setting(entry, situation)?,
        Change::Ceiling(tokens) => vet_ceiling(*tokens, situation)?,
        Change::Profile(profile) => {
            let is_same = profile.is_none_or(|profile| profile == situation.config.profile);
            require(!(is_same && situation.has_plugin), Refusal::NoEffect("it is set up already"))?;
        }
        Change::SubagentModel(_) => vet_subagent_model(situation)?,
        Change::Group(group) => vet_group(*group, situation)?,
        Change::Compact(_) => require(facts.can_compact(), Refusal::NoEffect("compaction is off"))?,
        Change::Step(_) => {}
    }
    let can_apply = match (&situation.reach, &change) {
        (_, Change::Compact(_) | Change::Step(_)) | (Reach::Part, _) => false,
        (Reach::Everywhere, _) | (Reach::Project(_), Change::Rules(_)) => true,
        // Its rules need the plugin.
        (Reach::Project(_), Change::Profile(profile)) => {
            profile.is_none_or(|profile| profile == situation.config.profile)
        }
        (Reach::Project(_), _) => false,
    };
    let cuts = change.rules().iter().filter(|rule| rule.is_cut());
    let cuts_built_in = cuts.filter_map(feature_of).any(|feature| is_built_in(&feature));
    Ok(Fix { change, drawback: None, can_apply, cuts_built_in })
}

/// The first of these that passes.
pub fn first_vetted(
    changes: impl IntoIterator<Item = Change>,
    situation: &Situation,
) -> Option<Fix> {
    changes.into_iter().find_map(|change| vet(change, situation).ok())
}

pub fn is_built_in(feature: &Feature) -> bool {
    static TARGETS: LazyLock<Vec<Target>> = LazyLock::new(|| Target::all().collect());
    let is_known = |kind| TARGETS.iter().any(|it| it.kind == kind && it.id == feature.name());
    match feature {
        Feature::Skill(name) => {
            is_known(TargetKind::Skill) || OTHER_BUILT_IN_SKILLS.contains(&name.as_str())
        }
        Feature::Agent(_) => is_known(TargetKind::Agent),
        Feature::Tool(_) | Feature::Memory => true,
        Feature::Server(_) => false,
    }
}

fn require(holds: bool, refusal: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(refusal) }
}

fn vet_rules(rules: &[UserRule], situation: &Situation) -> Result<(), Refusal> {
    require(!rules.is_empty(), Refusal::NoEffect("there is nothing to cut"))?;
    let decided = situation.config.rules_in_effect();
    for rule in rules {
        require(!cuts_guard_rail(rule), Refusal::GuardRail)?;
        if let Some(feature) = feature_of(rule).filter(|_| rule.is_cut()) {
            // Such a name would be read as a glob, and reach other things.
            require(!feature.name().contains('*'), Refusal::Named)?;
            require(!is_needed_anyway(&feature), Refusal::InUse)?;
            situation.evidence.require_unused(&feature)?;
        }
        require_effect(rule, &situation.facts)?;
        require(
            !rule.is_decided_in(&decided),
            Refusal::NoEffect("your trimtab.toml has a rule for it"),
        )?;
    }
    let is_for_project = matches!(situation.reach, Reach::Project(_));
    let is_allowed = || ProjectRules::parse(&Change::Rules(rules.to_vec()).lines()).is_ok();
    require(!is_for_project || is_allowed(), Refusal::NoEffect("a project cannot hold this rule"))
}

fn feature_of(rule: &UserRule) -> Option<Feature> {
    let id = rule.id.clone();
    Some(match rule.kind {
        RuleKind::DeferTool | RuleKind::LoadTool | RuleKind::HideTool => {
            mcp_server(&rule.id).map_or(Feature::Tool(id), Feature::server)
        }
        RuleKind::HideAgent | RuleKind::CollapseAgent | RuleKind::CapAgent(_) => Feature::Agent(id),
        RuleKind::CollapseSkill | RuleKind::CapSkill(_) => Feature::Skill(id),
        RuleKind::CollapseServer | RuleKind::CapServer(_) => Feature::server(&id),
        RuleKind::DropAttachment => return None,
    })
}

fn is_needed_anyway(feature: &Feature) -> bool {
    match feature {
        Feature::Tool(name) => EVERYDAY_TOOLS.contains(&name.as_str()),
        Feature::Agent(name) => name == DEFAULT_AGENT,
        _ => false,
    }
}

fn cuts_guard_rail(rule: &UserRule) -> bool {
    let kind = match feature_of(rule) {
        _ if !rule.is_cut() => return false,
        // Any reminder may hold one, except those that have been reviewed for `minimal`.
        None => return !Profile::Minimal.definition().attachments.contains_key(&rule.id),
        Some(Feature::Tool(_)) => TargetKind::Tool,
        Some(Feature::Skill(_)) => TargetKind::Skill,
        Some(Feature::Agent(_)) => TargetKind::Agent,
        Some(Feature::Server(_) | Feature::Memory) => return false,
    };
    Target::all()
        .filter(|target| target.kind == kind && target.id.eq_ignore_ascii_case(&rule.id))
        .any(|target| target.rules().is_some_and(|file| !file.guard_rails.is_empty()))
}

fn require_effect(rule: &UserRule, facts: &HostFacts) -> Result<(), Refusal> {
    match rule.kind {
        RuleKind::DeferTool | RuleKind::LoadTool if !facts.has_tool_search() => {
            Err(Refusal::NoEffect("tool search is off"))
        }
        RuleKind::DeferTool if deferral::shipped().lean.contains_key(&rule.id) => {
            Err(Refusal::NoEffect("the trim defers it"))
        }
        RuleKind::DeferTool | RuleKind::LoadTool | RuleKind::HideTool | RuleKind::HideAgent => {
            Ok(())
        }
        _ => require(
            !facts.has_organisation_guard(),
            Refusal::NoEffect("your organisation lets no plugin edit it"),
        ),
    }
}

fn vet_setting(entry: &Entry, situation: &Situation) -> Result<(), Refusal> {
    let settings = situation.facts.settings();
    require(!entry.is_in(settings), Refusal::NoEffect("it is set already"))?;
    let key = entry.name();
    let own_value = situation.journal.is_users(entry, settings).then(|| key.clone());
    if let Some(name) = situation.facts.outranking_key(&key).or(own_value) {
        return Err(Refusal::UsersOwn(name));
    }
    if key == "autoMemoryEnabled" {
        situation.evidence.require_unused(&Feature::Memory)
    } else {
        Ok(())
    }
}

fn vet_ceiling(tokens: u64, situation: &Situation) -> Result<(), Refusal> {
    let facts = &situation.facts;
    let now = facts.ceiling().ok_or(Refusal::NoEffect("automatic compaction is off"))?;
    require(tokens < HostFacts::OWN_CEILING, Refusal::WorseThanStock)?;
    let window = ceiling::window(tokens);
    let own_window = situation.journal.is_users(&window, facts.settings()).then(|| window.name());
    if let Some(name) = facts.outranking_ceiling().or(own_window) {
        return Err(Refusal::UsersOwn(name));
    }
    let is_ours =
        situation.journal.groups.contains(&Group::Ceiling) && now != HostFacts::OWN_CEILING;
    require(!is_ours && tokens < now, Refusal::NoEffect("you have a ceiling already"))
}

fn vet_subagent_model(situation: &Situation) -> Result<(), Refusal> {
    if let Some(name) = situation.facts.subagent_model_variable(false) {
        return Err(Refusal::UsersOwn(name.into()));
    }
    require(situation.config.subagent_model.is_none(), Refusal::NoEffect("it is set already"))
}

fn vet_group(group: Group, situation: &Situation) -> Result<(), Refusal> {
    let config = &situation.config;
    match group {
        Group::KeepWarm if config.keep_warm == Some(false) => {
            Err(Refusal::UsersOwn("keep_warm".into()))
        }
        Group::KeepWarm if !situation.facts.can_ping() => {
            Err(Refusal::NoEffect("no ping can be sent with this Claude Code and login"))
        }
        Group::KeepWarm => require(
            !(config.keeps_warm() && situation.has_plugin),
            Refusal::NoEffect("it is on already"),
        ),
        Group::Brake if !situation.facts.takes_step_hooks() => {
            Err(Refusal::NoEffect("this Claude Code is too old for it"))
        }
        Group::Brake => {
            require(config.allowance_usd().is_none(), Refusal::NoEffect("it is on already"))
        }
        Group::NoSideRequests => require(
            !situation.facts.has_no_side_requests(),
            Refusal::NoEffect("they are off already"),
        ),
        Group::ShortPrompt => Err(Refusal::GuardRail),
        _ => require(
            !situation.journal.groups.contains(&group),
            Refusal::NoEffect("it is on already"),
        ),
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::GuardRail => "it may hold a guard rail",
            Self::InUse => "it is in use",
            Self::Named => "an instruction file or a hook names it",
            Self::TooLittleEvidence => "it takes a week of history to call it unused",
            Self::NoEffect(reason) => reason,
            Self::WorseThanStock => "Claude Code does better by itself",
            Self::UsersOwn(name) => return write!(f, "your own {name} stands"),
        })
    }
}
