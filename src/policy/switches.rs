//! Every setting that trimtab can write. None is a base URL or the attribution header switch.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::profile::Profile;
use super::settings::Entry;

/// Recursive removal, and publishing. An `ask` rule outranks any `allow`.
const RISKY_COMMANDS: [&str; 20] = [
    "rm -r*",
    "rm -R*",
    "rm -fr*",
    "rm -fR*",
    "rm * -r*",
    "rm * -R*",
    "rm * -fr*",
    "rm *--recursive*",
    "git push*",
    "git * push*",
    "gh release create*",
    "gh release upload*",
    "npm publish*",
    "pnpm publish*",
    "yarn *publish*",
    "cargo publish*",
    "twine upload*",
    "uv publish*",
    "gem push*",
    "docker push*",
];

/// The key and the variable of prompt suggestions, and of recaps.
pub const SIDE_REQUESTS: [(&str, &str); 2] = [
    ("promptSuggestionEnabled", "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION"),
    ("awaySummaryEnabled", "CLAUDE_CODE_ENABLE_AWAY_SUMMARY"),
];
pub const NO_SIDE_REQUESTS: &str =
    "no next prompt is suggested, and no recap waits when you come back";

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Group {
    /// Our Concise output style
    Concise,
    /// Our role agents in place of the built-in ones
    Agents,
    /// Ask before a recursive rm, a push, a release or a package publish
    Guards,
    /// Never compact
    NoCompact,
    /// A shorter system prompt on the 4.x models, which drops three guard rails
    ShortPrompt,
    /// Renew a 5-minute cache during a pause, with small requests that you pay for
    KeepWarm,
    /// Compact at 200,000 tokens, or at the `ceiling` in trimtab.toml
    Ceiling,
    /// Ask before a conversation spends more than $10, or `brake_usd`, since you last typed
    Brake,
    /// No prompt suggestions and no recaps, which each send the whole context again
    NoSideRequests,
}

impl Group {
    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self)
            .map(|it| it.get_name().to_owned())
            .unwrap_or_default()
    }
}

pub struct Switch {
    pub entry: Entry,
    /// The value that acts as if the key were absent.
    pub stock: Value,
    /// What the user gives up. Empty if there is nothing to tell.
    pub cost: &'static str,
}

pub fn for_profile(profile: Profile) -> Vec<Switch> {
    let mut switches = Vec::new();
    for setting in &profile.definition().settings {
        switches.push(Switch {
            entry: Entry::key(&[&setting.key], setting.value.clone()),
            stock: setting.stock.clone(),
            cost: &setting.cost,
        });
    }
    switches
}

fn for_group(group: Group) -> Vec<Switch> {
    match group {
        // The ceiling's settings depend on the config, so `install::wanted` adds them.
        Group::Agents | Group::KeepWarm | Group::Ceiling | Group::Brake => Vec::new(),
        Group::NoSideRequests => without_side_requests(),
        Group::Concise => vec![Switch {
            entry: Entry::key(&["outputStyle"], json!("trimtab:Concise")),
            stock: json!("default"),
            cost: "adds a short style text to each conversation",
        }],
        Group::NoCompact => {
            vec![set_variable("DISABLE_COMPACT", "a full conversation stops until you /clear")]
        }
        Group::ShortPrompt => vec![set_variable(
            "CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT",
            "on the 4.x models these guard rails go: flagging prompt injection, not guessing URLs, and not skipping git hooks",
        )],
        Group::Guards => RISKY_COMMANDS.into_iter().map(ask_before).collect(),
    }
}

/// A variable in the shell outranks its key, so both are set.
fn without_side_requests() -> Vec<Switch> {
    let off = |(key, variable)| {
        let key = Entry::key(&[key], json!(false));
        let variable = Entry::key(&["env", variable], json!("0"));
        [
            Switch { entry: key, stock: json!(true), cost: NO_SIDE_REQUESTS },
            Switch { entry: variable, stock: json!(""), cost: NO_SIDE_REQUESTS },
        ]
    };
    SIDE_REQUESTS.into_iter().flat_map(off).collect()
}

fn set_variable(name: &str, cost: &'static str) -> Switch {
    Switch { entry: Entry::key(&["env", name], json!("1")), stock: json!(""), cost }
}

fn ask_before(command: &str) -> Switch {
    Switch {
        entry: Entry::item(&["permissions", "ask"], json!(format!("Bash({command})"))),
        stock: Value::Null,
        cost: "a question before each recursive rm and each publish, which in print mode is a refusal",
    }
}

pub fn wanted(profile: Profile, groups: &BTreeSet<Group>) -> Vec<Switch> {
    let mut switches = for_profile(profile);
    for &group in groups {
        switches.extend(for_group(group));
    }
    switches
}
