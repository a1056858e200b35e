//! The keys and values of `trimtab.toml`.

use super::{Compaction, Config, Profile};
use crate::policy::own_rules::{Action, ActionTable};
use crate::support::error::Result;
use crate::support::format::Format;
use crate::support::toml_source::{Item, Source};

const KEYS: [&str; 12] = [
    "format",
    "profile",
    "compaction",
    "role_agents",
    "sections",
    "append",
    "tools",
    "attachments",
    "agents",
    "skills",
    "mcp",
    "prices",
];

pub fn config(text: &str) -> Result<Config> {
    let source = Source(text);
    let mut config = Config::default();
    for (key, item) in &source.top_fields()? {
        let rules = &mut config.rules;
        match source.key(key, &KEYS)? {
            "format" => source.format(item, Format::Config)?,
            "profile" => config.profile = Profile::parse(source, item)?,
            "compaction" => {
                let is_ours = source.word(item, &["handoff", "built-in"])? == "handoff";
                config.compaction = if is_ours { Compaction::Handoff } else { Compaction::BuiltIn };
            }
            "role_agents" => {
                let is_on = item
                    .get_ref()
                    .as_bool()
                    .ok_or_else(|| source.expected(item, "true or false"))?;
                config.role_agents = Some(is_on);
            }
            "prices" => config.prices = crate::policy::prices::parse(source, item)?,
            "sections" => rules.sections = actions(source, item, &["stock", "drop"], "replace")?,
            "attachments" => {
                rules.attachments = actions(source, item, &["stock", "drop"], "replace")?
            }
            "tools" => {
                rules.tools =
                    actions(source, item, &["stock", "drop", "defer", "load", "hide"], "replace")?
            }
            "agents" => {
                rules.agents = actions(source, item, &["stock", "hide", "collapse"], "cap")?
            }
            "skills" => rules.skills = actions(source, item, &["stock", "collapse"], "cap")?,
            "mcp" => rules.mcp = actions(source, item, &["stock", "collapse"], "cap")?,
            _ => {
                let sections = source.table(item)?.iter();
                let sections = sections
                    .map(|(name, text)| Ok((name.get_ref().to_string(), source.text(text)?)));
                rules.append = sections.collect::<Result<_>>()?;
            }
        }
    }
    Ok(config)
}

/// A table whose values are each one of `words`, or a table with the one key `form`.
fn actions<'a>(
    source: Source<'a>,
    table: &Item<'a>,
    words: &[&'static str],
    form: &'static str,
) -> Result<ActionTable> {
    let action = |item: &Item<'a>| match item.get_ref().as_table() {
        None => source.word(item, words).map(|word| match word {
            "stock" => Action::Stock,
            "drop" => Action::Drop,
            "defer" => Action::Defer,
            "load" => Action::Load,
            "hide" => Action::Hide,
            _ => Action::Collapse,
        }),
        Some(_) => {
            let fields = source.fields(item)?;
            fields.keys().try_for_each(|key| source.key(key, &[form]).map(drop))?;
            let value = fields
                .values()
                .next()
                .ok_or_else(|| source.expected(item, &format!("{{ {form} = ... }}")))?;
            if form == "cap" {
                source.count(value).map(Action::Cap)
            } else {
                source.text(value).map(Action::Replace)
            }
        }
    };
    let mut rules = Vec::new();
    for (id, item) in source.table(table)? {
        rules.push((id, action(item)?));
    }
    // One id may have a rule on its text and another on its place, as `Agent` and `agent`.
    for is_of_kind in [Action::is_about_text, Action::is_about_placement] {
        let ids = rules.iter().filter(|(_, action)| is_of_kind(action)).map(|(id, _)| *id);
        source.require_distinct(ids, pattern_meaning)?;
    }
    source.require_distinct(rules.iter().map(|(id, _)| *id), |id| id.trim().to_owned())?;
    Ok(rules.into_iter().map(|(id, action)| (id.get_ref().trim().to_owned(), action)).collect())
}

/// Patterns that match the same ids come out equal.
fn pattern_meaning(pattern: &str) -> String {
    let mut characters: Vec<char> = pattern.trim().to_lowercase().chars().collect();
    characters.dedup_by(|next, previous| *next == '*' && *previous == '*');
    characters.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_gets_its_line_and_the_nearest_word() {
        for (text, message, hint) in [
            ("\nprofil = 'lean'", "line 2, column 1: unknown key `profil`", "`profile`"),
            ("profile = 'minmal'", "line 1, column 11: unknown value `minmal`", "`minimal`"),
            ("[tools]\nBash = 'hid'", "line 2, column 8: unknown value `hid`", "`hide`"),
            ("[skills]\nx = { capp = 3 }", "line 2, column 7: unknown key `capp`", "`cap`"),
            (
                "[mcp]\nx = { cap = -3 }",
                "line 2, column 13: expected a whole number",
                "whole number",
            ),
            ("profile = lean", "line 1, column 11", "quotes"),
            ("format = 2", "format 2", "upgrade"),
        ] {
            let failure = Config::parse(text).unwrap_err();
            assert!(failure.message.starts_with(message), "{failure}");
            assert!(failure.hints[0].contains(hint), "{text}");
        }
    }

    #[test]
    fn a_file_as_people_save_it_reads_the_same() {
        let clean = "profile = 'minimal'\nrole_agents = false\n[append]\na = '''\nOne\nTwo\n'''\n[mcp]\nx = { cap = 9 }\n";
        let messy = "\u{feff}\n Profile='MINIMAL'  \nrole-agents=false\n\n[ Append ]\na = '''\nOne\nTwo\n'''\n[MCP.x]\ncap=9";
        let config = Config::parse(clean).unwrap();
        assert_eq!(Config::parse(&messy.replace('\n', "\r\n")).unwrap(), config);
        assert_eq!(Config::parse(&toml::to_string(&config).unwrap()).unwrap(), config);
    }
}
