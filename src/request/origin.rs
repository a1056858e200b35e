//! Where a request came from.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Print,
    Interactive,
}

impl Mode {
    pub fn of_entry_point(entry: &str) -> Self {
        if entry == "cli" { Self::Interactive } else { Self::Print }
    }
}

impl std::fmt::Display for Mode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Print { "print" } else { "interactive" })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Main,
    Subagent,
    /// A title, a summary, a classifier's question or the like.
    Side,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::Main => "main",
            Self::Subagent => "subagent",
            Self::Side => "side",
        }
    }
}

/// What a request was measured under.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Origin {
    pub host: Option<String>,
    pub model: Option<String>,
    pub mode: Option<Mode>,
    /// The kind of credential, which decides some of the tools.
    pub login: Option<String>,
}

impl Origin {
    /// Why sizes measured under `other` may not be comparable.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let differences = [
            difference("modes", self.mode, other.mode),
            difference("models", self.model.as_ref(), other.model.as_ref()),
            difference("login kinds", self.login.as_ref(), other.login.as_ref()),
        ];
        differences.into_iter().flatten().collect()
    }
}

/// What is unknown on either side does not count as different.
fn difference<T: PartialEq + std::fmt::Display>(
    what: &str,
    in_budget: Option<T>,
    in_request: Option<T>,
) -> Option<String> {
    let in_budget = in_budget?;
    let in_request = in_request?;
    if in_budget == in_request {
        return None;
    }
    Some(format!(
        "the {what} differ ({in_budget} in the budget, {in_request} here), so the sizes are not comparable"
    ))
}
