//! Every setting that trimtab can write. None is a base URL or the attribution header switch.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::config::Profile;
use super::settings::Entry;

pub const SKILL_CAP: usize = 300;

/// Recursive removal, and publishing. An `ask` rule outranks any `allow`.
const GUARDED_COMMANDS: [&str; 20] = [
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
    /// The lean prompt on the 4.x models, which drops three guard rails
    ShortPrompt,
}

pub struct Switch {
    pub entry: Entry,
    /// The value that acts as if the key were absent.
    pub stock: Value,
    /// What the user gives up.
    pub cost: &'static str,
}

fn switch(path: &[&str], value: Value, stock: Value, cost: &'static str) -> Switch {
    Switch { entry: Entry::key(path, value), stock, cost }
}

pub fn of_profile(profile: Profile) -> Vec<Switch> {
    let (on, off) = (|| json!(true), || json!(false));
    match profile {
        Profile::Lean => Vec::new(),
        Profile::Minimal => vec![
            switch(&["enableArtifact"], off(), on(), "no artifacts"),
            switch(&["enableWorkflows"], off(), on(), "no multi-agent workflows"),
            switch(
                &["disableBundledSkills"],
                on(),
                off(),
                "no bundled skills, such as /code-review and /loop",
            ),
            switch(
                &["autoMemoryEnabled"],
                off(),
                on(),
                "auto memory is neither read nor written; its files stay",
            ),
            switch(
                &["skillListingMaxDescChars"],
                json!(SKILL_CAP),
                json!(1536),
                "long skill descriptions are cut, so a trigger near the end is lost",
            ),
        ],
    }
}

pub fn of_group(group: Group) -> Vec<Switch> {
    let variable = |name, cost| vec![switch(&["env", name], json!("1"), json!(""), cost)];
    match group {
        Group::Agents => Vec::new(),
        Group::Concise => vec![switch(
            &["outputStyle"],
            json!("trimtab:Concise"),
            json!("default"),
            "adds a short style text to each conversation",
        )],
        Group::NoCompact => {
            variable("DISABLE_COMPACT", "a full conversation stops until you /clear")
        }
        Group::ShortPrompt => variable(
            "CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT",
            "on the 4.x models these guard rails go: flagging prompt injection, not guessing URLs, and not skipping git hooks",
        ),
        Group::Guards => {
            let rule = |command| Switch {
                entry: Entry::item(&["permissions", "ask"], json!(format!("Bash({command})"))),
                stock: Value::Null,
                cost: "a question before each recursive rm and each publish, which in print mode is a refusal",
            };
            GUARDED_COMMANDS.map(rule).into()
        }
    }
}

pub fn wanted(profile: Profile, groups: &BTreeSet<Group>) -> Vec<Switch> {
    of_profile(profile).into_iter().chain(groups.iter().copied().flat_map(of_group)).collect()
}

/// What the minimal profile does in the plugin (`rules/minimal.toml`), for `setup` to say.
pub const MINIMAL_IN_PLUGIN: &str = "minimal hides ScheduleWakeup and ReportFindings, drops to-do reminders, defers Agent, \
                                     and offers three role agents in place of the built-in ones";
