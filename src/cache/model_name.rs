//! One name for each model, however a gateway or a cloud spells it.

use crate::policy::prices::canonical;
use crate::policy::subagent_model::FAMILIES;

/// Words that say nothing about which model it is. Any other word may, and leaves the id as it is.
const NEUTRAL_WORDS: [&str; 7] = ["anthropic", "claude", "latest", "thinking", "1m", "v1", "v2"];

/// Such as `claude-haiku-3-5` for `anthropic/claude-3.5-haiku:beta`.
pub fn standard(model: &str) -> String {
    let name = canonical(model);
    match family_and_version(&name) {
        Some((family, version)) => format!("claude-{family}-{}", version.join("-")),
        None => name,
    }
}

pub fn is_same(one: &str, other: &str) -> bool {
    one == other || standard(one) == standard(other)
}

pub fn family(model: &str) -> Option<&'static str> {
    family_and_version(&canonical(model)).map(|(family, _)| family)
}

/// Whether an alias such as `opus` can have moved from the one model to the other.
pub fn is_same_family(one: &str, other: &str) -> bool {
    family(one).is_some_and(|own| family(other) == Some(own))
}

/// The 4.x models mostly run with a window of 200,000 tokens, which a transcript does not show.
pub fn may_have_small_window(model: &str) -> bool {
    standard(model).split('-').nth(2) == Some("4")
}

/// Whether a cloud's regional endpoint served it, which costs more from the 4.5 models on.
pub fn has_regional_price(model: &str) -> bool {
    let Some((start, _)) = model.split_once(".anthropic.") else { return false };
    let region = start.rsplit('/').next().unwrap_or_default();
    region != "global" && version(model) >= Some(vec![4, 5])
}

/// Up to the 4.5 models, a request has to allow more output than its budget for thinking.
pub fn has_thinking_budget(model: &str) -> bool {
    version(model).is_some_and(|version| version <= vec![4, 5])
}

/// The model that an alias such as `opus` stands for, among these.
pub fn newest_of_family<'a>(alias: &str, models: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let is_member = |model: &&str| family_and_version(model).is_some_and(|(it, _)| it == alias);
    models.filter(is_member).max_by_key(|model| version(model))
}

fn version(model: &str) -> Option<Vec<u32>> {
    let name = canonical(model);
    let (_, version) = family_and_version(&name)?;
    version.iter().map(|number| number.parse().ok()).collect()
}

fn family_and_version(name: &str) -> Option<(&'static str, Vec<&str>)> {
    let without_variant = name.split(':').next()?;
    let mut family = None;
    let mut version = Vec::new();
    let mut is_in_date = false;
    for word in without_variant.split(['-', '.', '_', ' ', '/']) {
        if let Some(known) = FAMILIES.into_iter().find(|known| *known == word) {
            family = Some(known);
        } else if word.parse::<u32>().is_ok() {
            is_in_date |= word.len() >= 4;
            if !is_in_date {
                version.push(word);
            }
        } else if !NEUTRAL_WORDS.contains(&word) {
            return None;
        }
    }
    if let [_, "0"] = version[..] {
        version.pop();
    }
    (!version.is_empty()).then_some((family?, version))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spellings_of_gateways_and_clouds_resolve() {
        for (spelling, name) in [
            ("anthropic/claude-sonnet-4.5", "claude-sonnet-4-5"),
            ("anthropic/claude-4.5-sonnet-20250929", "claude-sonnet-4-5"),
            ("anthropic--claude-4.5-sonnet", "claude-sonnet-4-5"),
            ("databricks-claude-sonnet-4-5", "claude-sonnet-4-5"),
            ("claude-sonnet-4-5-2025-09-29", "claude-sonnet-4-5"),
            ("Claude Opus 4.6", "claude-opus-4-6"),
            ("claude-opus-4-6-thinking[1m]", "claude-opus-4-6"),
            ("global.anthropic.claude-opus-4-6-v1", "claude-opus-4-6"),
            ("claude-opus-4-0", "claude-opus-4"),
            ("claude-3-5-haiku-latest", "claude-haiku-3-5"),
            ("anthropic/claude-3.7-sonnet:thinking", "claude-sonnet-3-7"),
            ("vertex_ai/claude-3-5-sonnet-v2@20241022", "claude-sonnet-3-5"),
            (
                "arn:aws:bedrock:x:1:p/us.anthropic.claude-3-5-haiku-20241022-v1:0",
                "claude-haiku-3-5",
            ),
        ] {
            assert_eq!(standard(spelling), name, "{spelling}");
        }
    }

    #[test]
    fn another_model_is_not_taken_for_a_known_one() {
        for name in ["claude-opus-4-60", "claude-opus-4.6-mini", "qwen-opus-4.6", "opus", ""] {
            assert_eq!(standard(name), name);
        }
    }
}
