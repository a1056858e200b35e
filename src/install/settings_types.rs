//! Finds a value for which Claude Code is known to ignore a whole settings file.
//! The host checks more than types; `settings_probe` finds the rest.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::json_edit;
use crate::policy::settings;
use crate::support::error::{Failure, Result};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SettingType {
    Boolean,
    Count,
    List,
    Object,
    Text,
}

impl SettingType {
    fn allows(self, value: &Value) -> bool {
        match self {
            // The host takes null for some of these.
            Self::Boolean => value.is_boolean() || value.is_null(),
            Self::Count => value.as_f64().is_some_and(|n| n > 0.0 && n.fract() == 0.0),
            Self::List => value.is_array(),
            Self::Object => value.is_object(),
            Self::Text => value.is_string(),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Boolean => "true or false",
            Self::Count => "a whole number above 0",
            Self::List => "a list",
            Self::Object => "an object",
            Self::Text => "text in quotes",
        }
    }
}

/// The complaint about the first such value in the text of a settings file.
pub fn find_invalid(text: &str) -> Result<Option<Failure>> {
    let settings = Value::Object(settings::parse(text)?);
    let keys_by_type: BTreeMap<SettingType, Vec<String>> =
        toml::from_str(include_str!("../../data/settings_types.toml"))?;
    for (expected, keys) in keys_by_type {
        for key in keys {
            let path: Vec<String> = key.split('.').map(str::to_owned).collect();
            let value = path.iter().try_fold(&settings, |value, key| value.get(key));
            if value.is_some_and(|value| !expected.allows(value)) {
                let message = format!(
                    "`{key}` is not {}, so Claude Code ignores the whole file",
                    expected.name()
                );
                let failure = json_edit::failure_at(text, &path, &message)?;
                return Ok(Some(failure.hint("mend that value; `claude doctor` lists any others")));
            }
        }
    }
    Ok(None)
}
