//! Claude Code's settings as plain values.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::support::error::{Failure, Result};
use crate::support::text::without_bom;

pub type Settings = Map<String, Value>;

/// Parses a settings file as strictly as the host does.
pub fn parse(text: &str) -> Result<Settings> {
    let text = without_bom(text);
    if text.trim().is_empty() {
        return Ok(Settings::new());
    }
    let hint =
        "Claude Code ignores such a file too; mend it (JSON has no comments or trailing commas)";
    serde_json::from_str(text).map_err(|error| Failure::from(error).hint(hint))
}

pub fn variable<'a>(settings: &'a Settings, name: &str) -> Option<&'a Value> {
    settings.get("env")?.get(name)
}

/// How the host reads a switch in its environment.
pub fn is_on(value: &str) -> bool {
    matches!(value.trim().to_lowercase().as_str(), "1" | "true" | "yes" | "on")
}

/// Lays `upper` over `lower` as the host does: objects merge by key, and lists join.
pub fn merge(lower: &mut Settings, upper: Settings) {
    for (key, value) in upper {
        match (lower.get_mut(&key), value) {
            (Some(Value::Object(lower)), Value::Object(upper)) => merge(lower, upper),
            (Some(Value::Array(lower)), Value::Array(upper)) => lower.extend(upper),
            (_, value) => {
                lower.insert(key, value);
            }
        }
    }
}

pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A key with its value, or one item of a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub path: Vec<String>,
    pub value: Value,
    pub is_item: bool,
}

impl Entry {
    pub fn key(path: &[&str], value: Value) -> Self {
        Self { path: path.iter().map(|&key| key.into()).collect(), value, is_item: false }
    }

    pub fn item(path: &[&str], value: Value) -> Self {
        Self { is_item: true, ..Self::key(path, value) }
    }

    pub fn name(&self) -> String {
        let path = self.path.join(".");
        if self.is_item { format!("{path} {}", self.value) } else { path }
    }

    /// What these settings have in this entry's place.
    pub fn found_in<'a>(&self, settings: &'a Settings) -> Option<&'a Value> {
        let (first, rest) = self.path.split_first()?;
        let found = rest.iter().try_fold(settings.get(first)?, |value, key| value.get(key))?;
        if self.is_item {
            found.as_array()?.iter().find(|item| **item == self.value)
        } else {
            Some(found)
        }
    }

    pub fn is_in(&self, settings: &Settings) -> bool {
        self.found_in(settings) == Some(&self.value)
    }

    /// The path of the object or list that holds it.
    pub fn container(&self) -> &[String] {
        if self.is_item {
            return &self.path;
        }
        &self.path[..self.path.len().saturating_sub(1)]
    }
}
