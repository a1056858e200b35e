//! Measures what loading the skill with references adds to a request.

use super::trial::{Trial, Variant};
use crate::policy::references::SKILL;
use crate::request::Request;
use crate::request::parts::{self, PartKind};
use crate::support::error::Result;

/// In prompt bytes.
#[derive(Clone, Copy)]
pub struct SkillLoad {
    pub before: usize,
    pub after: usize,
}

/// Takes each variant with its first request. `None` unless both list the skill.
pub fn measure(
    trial: &Trial<'_>,
    sides: [(Variant<'_>, &Request); 2],
) -> Result<Option<SkillLoad>> {
    if !sides.iter().all(|(_, first)| lists_skill(first)) {
        return Ok(None);
    }
    let added = |(variant, first): (Variant<'_>, &Request)| -> Result<usize> {
        let loaded = trial.observe_prompt(variant, &format!("/{SKILL}"))?.received.request;
        Ok(loaded.bytes().total.saturating_sub(first.bytes().total))
    };
    let [before, after] = sides;
    Ok(Some(SkillLoad { before: added(before)?, after: added(after)? }))
}

fn lists_skill(request: &Request) -> bool {
    parts::by_source(request).iter().any(|part| part.kind == PartKind::Skill && part.name == SKILL)
}
