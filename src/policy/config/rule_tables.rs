//! Reads the tables of rules in `trimtab.toml`. Each allows its own actions.

use std::fmt;

use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Deserializer, Error, IntoDeserializer, MapAccess, Visitor};

use crate::policy::own_rules::{Action, ActionTable};
use crate::support::error::Failure;
use crate::support::toml_source::{TomlFile, find_word};

/// A line that is added at the end of the file lands in its last table.
const TOP_LEVEL_KEYS: [&str; 10] = [
    "format",
    "profile",
    "compaction",
    "role_agents",
    "keep_warm",
    "ceiling",
    "cache_line",
    "brake_usd",
    "brake",
    "subagent_model",
];

fn misplaced(key: &str) -> Option<String> {
    find_word(key, &TOP_LEVEL_KEYS)?;
    Some(format!("`{key}` belongs at the top of the file, above any [table]"))
}

/// Any text is valid under `[append]`, so there such a line would go into the system prompt. Under
/// `[prices]` it would be taken for a model, or for one of its prices.
pub fn require_no_misplaced_key(file: &TomlFile<'_>) -> Result<(), Failure> {
    let mut tables = vec![vec!["append"], vec!["prices"]];
    tables.extend(file.keys_of(&["prices"]).map(|model| vec!["prices", model]));
    for table in tables {
        for key in file.keys_of(&table) {
            let path = [&table[..], &[key]].concat();
            // No key's value is a sentence, so that is a text which happens to have such a name.
            let is_sentence =
                file.text_at(&path).is_some_and(|it| it.split_whitespace().count() > 2);
            if let Some(message) = misplaced(key).filter(|_| !is_sentence) {
                let hint = "move the line up; a text to append needs another name";
                return Err(file.failure_at(&path, &message).hint(hint));
            }
        }
    }
    Ok(())
}

pub fn texts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ActionTable, D::Error> {
    read(deserializer, &["stock", "drop"], TableForm::Replace)
}

pub fn tools<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ActionTable, D::Error> {
    read(deserializer, &["stock", "drop", "defer", "load", "hide"], TableForm::Replace)
}

pub fn agents<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ActionTable, D::Error> {
    read(deserializer, &["stock", "hide", "collapse"], TableForm::Cap)
}

pub fn servers<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ActionTable, D::Error> {
    read(deserializer, &["stock", "later", "collapse"], TableForm::Cap)
}

pub fn skills<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ActionTable, D::Error> {
    read(deserializer, &["stock", "collapse"], TableForm::Cap)
}

fn read<'de, D: Deserializer<'de>>(
    deserializer: D,
    words: &'static [&'static str],
    table_form: TableForm,
) -> Result<ActionTable, D::Error> {
    deserializer.deserialize_map(TableReader(ActionReader { words, table_form }))
}

/// The one action of a table that is not a bare word.
#[derive(Clone, Copy)]
enum TableForm {
    Replace,
    Cap,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Replace {
    replace: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cap {
    cap: usize,
}

struct TableReader(ActionReader);

impl<'de> Visitor<'de> for TableReader {
    type Value = ActionTable;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut rules: A) -> Result<ActionTable, A::Error> {
        let mut table = ActionTable::new();
        while let Some(pattern) = rules.next_key::<String>()? {
            let action = rules.next_value_seed(self.0);
            if let Some(message) = misplaced(&pattern).filter(|_| action.is_err()) {
                return Err(A::Error::custom(message));
            }
            table.insert(pattern.trim().to_owned(), action?);
        }
        Ok(table)
    }
}

#[derive(Clone, Copy)]
struct ActionReader {
    words: &'static [&'static str],
    table_form: TableForm,
}

impl<'de> DeserializeSeed<'de> for ActionReader {
    type Value = Action;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Action, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ActionReader {
    type Value = Action;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let table_form = match self.table_form {
            TableForm::Replace => "{ replace = ... }",
            TableForm::Cap => "{ cap = ... }",
        };
        write!(f, "\"{}\" or {table_form}", self.words.join("\", \""))
    }

    fn visit_str<E: Error>(self, typed: &str) -> Result<Action, E> {
        match find_word(typed, self.words) {
            Some(word) => Action::deserialize(word.into_deserializer()),
            None => Err(E::unknown_variant(typed, self.words)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Action, A::Error> {
        let fields = MapAccessDeserializer::new(fields);
        match self.table_form {
            TableForm::Replace => Ok(Action::Replace(Replace::deserialize(fields)?.replace)),
            TableForm::Cap => Ok(Action::Cap(Cap::deserialize(fields)?.cap)),
        }
    }
}

/// Refuses two rules of which only one could ever apply. One id may still have a rule on its text
/// and another on its place, as `Agent` and `agent`.
pub fn require_no_clash(
    file: &TomlFile<'_>,
    name: &str,
    rules: &ActionTable,
) -> Result<(), Failure> {
    file.require_distinct_keys(name, |pattern| Some(pattern.trim().to_owned()))?;
    for is_of_kind in [Action::is_about_text, Action::is_about_placement] {
        file.require_distinct_keys(name, |pattern| {
            let action = rules.get(pattern.trim())?;
            is_of_kind(action).then(|| pattern_meaning(pattern))
        })?;
    }
    Ok(())
}

/// Patterns that match the same ids come out equal.
pub fn pattern_meaning(pattern: &str) -> String {
    let mut characters: Vec<char> = pattern.trim().to_lowercase().chars().collect();
    characters.dedup_by(|next, previous| *next == '*' && *previous == '*');
    characters.into_iter().collect()
}
