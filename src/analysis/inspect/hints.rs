//! What would cut each part of a request. Whether that may be advised is for `vet` to say.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::unused_cuts::{CAP, UnusedCut, cuts_for};
use crate::analysis::vet::{Fix, Refusal, Situation, first_vetted, is_built_in, vet};
use crate::cache::timeline::Feature;
use crate::policy::change::{Change, RuleKind};
use crate::policy::deferral;
use crate::policy::rewrite::rewrite;
use crate::request::calls::SubjectKind;
use crate::request::parts::{Arrival, Instalment, Item, Part, PartKind};

/// A smaller part, or group of parts, is not worth a fix.
const LARGE_BYTES: usize = 1000;
/// A description has to be this much longer than the cap to gain from it.
const WORTH_A_CAP: usize = 80;

const TOO_SMALL: &str = "it is too small to matter";
const NEEDED: &str = "Claude Code needs it";

#[derive(Clone)]
pub enum Hint {
    Cut(Fix),
    /// Why nothing is proposed.
    Keep(String),
}

pub struct Hints<'a> {
    situation: &'a Situation,
    /// What this conversation has used.
    used: &'a BTreeSet<Feature>,
    is_trimmed: bool,
    has_tool_search: bool,
    /// Of each server, and of its loaded tools.
    server_bytes: BTreeMap<Feature, (usize, usize)>,
    /// Of the skills, and of the agents, that were not used.
    unused_bytes: BTreeMap<PartKind, usize>,
}

impl Hint {
    pub fn fix(&self) -> Option<&Fix> {
        if let Self::Cut(fix) = self { Some(fix) } else { None }
    }

    pub fn too_small() -> Self {
        Self::Keep(TOO_SMALL.into())
    }
}

impl From<Result<Fix, Refusal>> for Hint {
    fn from(verdict: Result<Fix, Refusal>) -> Self {
        verdict.map_or_else(|refusal| Self::Keep(refusal.to_string()), Self::Cut)
    }
}

impl<'a> Hints<'a> {
    pub fn new(parts: &[Part], used: &'a BTreeSet<Feature>, situation: &'a Situation) -> Self {
        let is_ours = |part: &Part| match part.kind {
            PartKind::System => part.name.starts_with("trimtab:"),
            kind => kind == PartKind::Postponed,
        };
        let mut hints = Self {
            situation,
            used,
            is_trimmed: parts.iter().any(is_ours),
            has_tool_search: parts.iter().any(|part| part.name == deferral::SEARCH_TOOL),
            server_bytes: BTreeMap::new(),
            unused_bytes: BTreeMap::new(),
        };
        for part in parts.iter().filter(|part| part.estimated_tokens > 0) {
            if let Some(server @ Feature::Server(_)) = Feature::offered_by(part) {
                let (all, loaded) = hints.server_bytes.entry(server).or_default();
                *all += part.bytes;
                *loaded += if part.kind == PartKind::Tool { part.bytes } else { 0 };
            } else if hints.is_unused(part) {
                *hints.unused_bytes.entry(part.kind).or_default() += part.bytes;
            }
        }
        hints
    }

    /// Whether a part is there for the model to call on, and it has not in this conversation.
    pub fn is_unused(&self, part: &Part) -> bool {
        Feature::offered_by(part)
            .is_some_and(|it| it != Feature::Memory && !self.used.contains(&it))
    }

    /// Whether the user's whole history shows that too.
    pub fn is_never_used(&self, part: &Part) -> bool {
        Feature::offered_by(part).is_some_and(|it| self.situation.evidence.is_never_used(&it))
    }

    pub fn for_part(&self, part: &Part) -> Hint {
        let feature = Feature::offered_by(part);
        let bytes_at_stake = match (&feature, part.kind) {
            // A deferred definition takes no tokens, so there is nothing to gain on it.
            (_, PartKind::DeferredTool) => return Hint::Keep(Refusal::InUse.to_string()),
            (Some(Feature::Server(_)), _) => LARGE_BYTES,
            (Some(Feature::Skill(_) | Feature::Agent(_)), _) if self.is_unused(part) => {
                self.unused_bytes.get(&part.kind).copied().unwrap_or(0)
            }
            (Some(_), _) if !self.is_unused(part) && part.bytes < LARGE_BYTES => {
                return Hint::Keep(Refusal::InUse.to_string());
            }
            _ => part.bytes,
        };
        if bytes_at_stake < LARGE_BYTES {
            return Hint::too_small();
        }
        match (self.off_switch(part).or_else(|| self.trim_it(part)), feature) {
            (Some(fix), _) => Hint::Cut(fix),
            (None, Some(feature)) => self.for_feature(&feature, part),
            (None, None) => self.for_text(part),
        }
    }

    /// Memory is the one part that a setting removes and the trim does not.
    fn off_switch(&self, part: &Part) -> Option<Fix> {
        Feature::offered_by(part).filter(|feature| *feature == Feature::Memory)?;
        let fix = vet(Change::setting(&["autoMemoryEnabled"], false), self.situation).ok()?;
        Some(fix.giving_up("the model keeps no notes between conversations"))
    }

    fn trim_it(&self, part: &Part) -> Option<Fix> {
        let is_out_of_reach =
            self.situation.facts.has_organisation_guard() && part.kind != PartKind::Tool;
        if self.is_trimmed || is_out_of_reach || !would_trim_cut(part) {
            return None;
        }
        let step = Change::step("start a new conversation, which the installed plugin trims");
        first_vetted([Change::Profile(None), step], self.situation)
    }

    fn for_feature(&self, feature: &Feature, part: &Part) -> Hint {
        if is_built_in(feature) {
            return Hint::Keep(if self.is_unused(part) {
                NEEDED.into()
            } else {
                Refusal::InUse.to_string()
            });
        }
        let is_mild_enough = match self.server_bytes.get(feature) {
            // Deferring loses nothing, so it comes first wherever it gets most of the saving.
            Some((all, loaded)) => self.has_tool_search && 2 * loaded >= *all,
            None => part.description().len() >= CAP as usize + WORTH_A_CAP,
        };
        let Some(cut) = cuts_for(feature).get(usize::from(!is_mild_enough)) else {
            return Hint::too_small();
        };
        self.vet_cut(cut, feature).into()
    }

    fn vet_cut(&self, cut: &UnusedCut, feature: &Feature) -> Result<Fix, Refusal> {
        let rules = Change::Rules(cut.rules(feature, self.situation));
        Ok(vet(rules, self.situation)?.giving_up(cut.drawback))
    }

    fn for_text(&self, part: &Part) -> Hint {
        let is_later = |it: &Instalment| it.arrival > Arrival::AfterReplies(0);
        let change = match part.kind {
            PartKind::Instructions if part.instalments.iter().all(is_later) => {
                return Hint::Keep("it loads only with the files that it is for".into());
            }
            PartKind::Instructions => Change::step("`trimtab slim` shows what could load later"),
            PartKind::Hook => Change::step("have that hook of yours print less"),
            PartKind::Reminder if part.repeats > 0 && part.has_id => {
                let drop = vet(Change::rule(RuleKind::DropAttachment, &part.name), self.situation);
                return drop.map(|fix| fix.giving_up("the model never gets this reminder")).into();
            }
            PartKind::ToolResult => lower_output_limit(part),
            PartKind::History | PartKind::Image => Change::Compact(None),
            PartKind::Postponed => return Hint::Keep("trimtab 0.2.0 delivered it".into()),
            PartKind::Unknown => {
                return Hint::Keep("trimtab cannot tell where it comes from".into());
            }
            _ => return Hint::Keep(NEEDED.into()),
        };
        vet(change, self.situation).into()
    }

    /// A result stays until the next compaction, so the step is mostly for the next time.
    pub fn for_item(&self, part: &Part, item: &Item) -> Hint {
        let next_time = match item.call.subject_kind() {
            _ if item.bytes < LARGE_BYTES => return Hint::too_small(),
            _ if part.kind != PartKind::ToolResult => {
                return vet(Change::Compact(None), self.situation).into();
            }
            Some(SubjectKind::File) => "ask for only the lines that matter",
            Some(SubjectKind::Command) => "make the command print less",
            Some(SubjectKind::Url) => "let a subagent read the page",
            Some(SubjectKind::Search) => "narrow the search",
            Some(SubjectKind::Task) => "ask for a shorter report",
            None => return vet(lower_output_limit(part), self.situation).into(),
        };
        let without_compacting =
            |_| vet(Change::step(format!("next time, {next_time}")), self.situation);
        vet(Change::Compact(Some(next_time)), self.situation).or_else(without_compacting).into()
    }
}

fn would_trim_cut(part: &Part) -> bool {
    if part.kind == PartKind::Tool && deferral::shipped().lean.contains_key(&part.name) {
        return true;
    }
    let rules = part.target().and_then(|target| target.rules()).unwrap_or_default().rules;
    !rules.is_empty() && rewrite(part.description(), &rules).fired.contains(&true)
}

fn lower_output_limit(results: &Part) -> Change {
    let limit = match results.name.as_str() {
        "Bash" => "BASH_MAX_OUTPUT_LENGTH",
        "Read" => "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS",
        _ if results.server.is_some() => "MAX_MCP_OUTPUT_TOKENS",
        _ => return Change::Compact(None),
    };
    Change::step(format!("lower {limit}"))
}
