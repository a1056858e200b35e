//! References: data that a built-in skill inlines for looking things up. It goes to files, and a
//! list of its keys stays in its place. Instructions never move.

use std::collections::HashSet;
use std::ops::Range;

use serde_json::{Map, Value};

use super::prompts::prompt;
use crate::support::text::start_of;

/// The one skill that is known to inline a schema.
pub const SKILL: &str = "update-config";
/// No key has a dot.
pub const INDEX_FILE: &str = "keys.index.txt";

/// Only the schema under this heading was reviewed. A skill's text also holds what the user typed.
const HEADING: &str = "\n## Full Settings JSON Schema\n";
const OPENING_FENCE: &str = "\n```json\n";
const CLOSING_FENCE: &str = "\n```";
/// A smaller schema is not worth the steps that reading it takes.
const LEAST_BYTES: usize = 20_000;
const INDEX_LINE_WIDTH: usize = 120;
const POINTER: &str = prompt!("references/schema");

pub struct InlineSchema {
    /// In the skill's text, with its fences.
    pub block: Range<usize>,
    properties: Map<String, Value>,
    rest: Value,
}

pub struct ReferenceFile {
    pub name: String,
    pub text: String,
}

impl InlineSchema {
    /// `None` unless the block is just what is expected.
    pub fn find(skill: &str) -> Option<Self> {
        let start = skill.find(HEADING)? + HEADING.len();
        let (json, _) = skill[start..].strip_prefix(OPENING_FENCE)?.split_once(CLOSING_FENCE)?;
        // With a `$ref`, one file would not be enough for one key.
        if json.len() < LEAST_BYTES || json.contains("\"$ref\"") {
            return None;
        }
        let mut rest: Map<String, Value> = serde_json::from_str(json).ok()?;
        let Value::Object(properties) = rest.shift_remove("properties")? else { return None };
        let end = start + OPENING_FENCE.len() + json.len() + CLOSING_FENCE.len();
        let schema = Self { block: start..end, properties, rest: rest.into() };
        schema.has_keys_fit_for_files().then_some(schema)
    }

    /// Some file systems ignore letter case.
    fn has_keys_fit_for_files(&self) -> bool {
        let is_plain = |key: &str| {
            !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "$_-".contains(c))
        };
        let mut names = HashSet::new();
        self.properties.keys().all(|key| is_plain(key) && names.insert(key.to_lowercase()))
    }

    /// Read takes a `.json` file for twice as many tokens, and would cut the largest short.
    pub fn files(&self) -> Vec<ReferenceFile> {
        let mut files = Vec::new();
        let mut index = String::new();
        for (key, schema) in &self.properties {
            let description = schema["description"].as_str().unwrap_or_default();
            let line = format!("{key}: {}", description.replace('\n', " "));
            index += &(start_of(&line, INDEX_LINE_WIDTH) + "\n");
            files.push(ReferenceFile { name: format!("{key}.txt"), text: format!("{schema:#}\n") });
        }
        files.push(ReferenceFile { name: INDEX_FILE.into(), text: index });
        files
    }

    /// The skill's text, with the way to the files in the schema's place.
    pub fn replaced_in(&self, skill: &str, folder: &str) -> String {
        let keys = Vec::from_iter(self.properties.keys().map(String::as_str)).join(", ");
        let pointer = POINTER
            .replace("{keys}", &keys)
            .replace("{rest}", &self.rest.to_string())
            .replacen("{folder}", folder, 1);
        format!("{}\n{pointer}{}", &skill[..self.block.start], &skill[self.block.end..])
    }
}

/// The folder that a shortened skill names.
pub fn folder_named_in(text: &str) -> Option<&str> {
    let (opening, _) = POINTER.split_once("{folder}")?;
    text.split_once(opening)?.1.lines().next()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn skill(schema: &Value) -> String {
        format!(
            "Merge, and never replace.\n{HEADING}\n```json\n{schema:#}\n```\n\n## Request\n\nFly."
        )
    }

    fn schema_with(key: &str, value: Value) -> Value {
        let wind = json!({"description": format!("Wind speed.\n{}", "Gusts count. ".repeat(2000))});
        json!({"type": "object", "properties": {"wind": wind, key: value}})
    }

    #[test]
    fn each_key_gets_a_file_and_every_other_word_stays() {
        let schema = schema_with("$line", json!({"type": "string"}));
        let text = skill(&schema);
        let found = InlineSchema::find(&text).unwrap();
        let files = found.files();
        for (file, key) in files.iter().zip(["wind", "$line"]) {
            assert_eq!(file.name, format!("{key}.txt"));
            assert_eq!(
                serde_json::from_str::<Value>(&file.text).unwrap(),
                schema["properties"][key]
            );
        }
        assert!(files[2].text.starts_with("wind: Wind speed. Gusts") && files[2].text.len() < 140);

        let shortened = found.replaced_in(&text, "/kites/{keys}");
        assert!(shortened.starts_with(&format!("Merge, and never replace.\n{HEADING}\n")));
        assert!(shortened.ends_with("{\"type\":\"object\"}\n\n## Request\n\nFly."));
        assert!(shortened.contains("wind, $line") && shortened.len() < 800);
        assert_eq!(folder_named_in(&shortened), Some("/kites/{keys}"));
    }

    #[test]
    fn any_other_block_stays() {
        let usual = skill(&schema_with("line", json!({})));
        for text in [
            skill(&schema_with("../line", json!({}))),
            skill(&schema_with("Wind", json!({}))),
            skill(&schema_with("line", json!({"$ref": "#/properties/wind"}))),
            skill(&json!({"properties": {"line": {}}})),
            usual.replace("Full Settings", "My Own"),
            usual.replace("\"type\"", "type"),
            usual.replace("\n```\n", "\n"),
        ] {
            assert!(InlineSchema::find(&text).is_none());
        }
    }
}
