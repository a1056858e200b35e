//! What `compare` and `doctor` say of references.

use serde::Serialize;

use crate::analysis::skill_load::SkillLoad;
use crate::policy::references::SKILL;
use crate::support::numbers::count;

pub fn line(load: SkillLoad) -> String {
    let SkillLoad { before, after } = load;
    if after < before / 2 {
        format!(
            "Loading the skill {SKILL} adds {} bytes in place of {}: its schema goes to files.",
            count(after),
            count(before)
        )
    } else {
        format!(
            "Loading the skill {SKILL} adds {} bytes, and {} in stock.",
            count(after),
            count(before)
        )
    }
}

#[derive(Serialize)]
pub struct ReferenceJson {
    skill: &'static str,
    stock_bytes: usize,
    bytes: usize,
}

pub fn json(load: Option<SkillLoad>) -> Vec<ReferenceJson> {
    let as_json = |load: SkillLoad| ReferenceJson {
        skill: SKILL,
        stock_bytes: load.before,
        bytes: load.after,
    };
    load.into_iter().map(as_json).collect()
}
