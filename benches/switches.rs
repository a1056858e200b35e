//! What each switch saves on the wire, alone on top of the lean profile.

#[expect(dead_code, reason = "this benchmark takes no median")]
mod support;

use std::time::Duration;

use serde_json::{Value, json};
use trimtab::analysis::trial::{Trial, Variant};
use trimtab::host::{Home, Host, NEWEST, Sandbox};
use trimtab::policy::config::Config;
use trimtab::policy::settings;
use trimtab::report::table::Table;
use trimtab::request::origin::{Class, Mode};
use trimtab::support::error::Result;
use trimtab::support::numbers::count;
use trimtab::support::terminal::print;

fn main() -> Result<()> {
    let place = Home::Clean(Sandbox::new()?);
    let (host, timeout, binary) =
        (Host::resolve(NEWEST)?, Duration::from_secs(30), support::BINARY.into());
    let trial = Trial { host, home: &place, mode: Mode::Print, model: None, timeout, binary };
    let size = |layers: &[&Value], rules: &str| -> Result<i64> {
        let run = trial.observe_with(
            Variant::Trimmed(&Config::parse(rules)?),
            Class::Main,
            |mut launch| {
                for layer in layers.iter().filter_map(|layer| layer.as_object()) {
                    settings::merge(&mut launch.settings, layer.clone());
                }
                launch
            },
        )?;
        Ok(run.received.request.bytes().total as i64)
    };

    let none = json!({});
    let advisor = json!({"advisorModel": "fable", "env": {"CLAUDE_CODE_ENABLE_EXPERIMENTAL_ADVISOR_TOOL": "1"}});
    let old_model = json!({"model": "claude-sonnet-4-6"});
    let variable = |name: &str| json!({"env": {name: "1"}});
    let mut table = Table::new(&["Switch", "Given", ">Saves"]);
    for (given, switch, rules) in [
        (&none, json!({"enableArtifact": false}), ""),
        (&none, json!({"enableWorkflows": false}), ""),
        (&none, json!({"disableBundledSkills": true}), ""),
        (&none, json!({"autoMemoryEnabled": false}), ""),
        (&none, json!({"skillListingMaxDescChars": 300}), ""),
        (&none, json!({}), "tools.Agent = 'defer'"),
        (&none, json!({}), "role_agents = true"),
        (&none, json!({}), "tools = { ScheduleWakeup = 'hide', ReportFindings = 'hide' }"),
        (&none, json!({"includeGitInstructions": false}), ""),
        (&none, variable("CLAUDE_CODE_DISABLE_ADVISOR_TOOL"), ""),
        (&advisor, variable("CLAUDE_CODE_DISABLE_ADVISOR_TOOL"), ""),
        (&none, variable("CLAUDE_CODE_DISABLE_CRON"), ""),
        (&none, json!({"outputStyle": "trimtab:Concise"}), ""),
        (&none, variable("DISABLE_COMPACT"), ""),
        (&old_model, variable("CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT"), ""),
    ] {
        let saved = size(&[given], "")? - size(&[given, &switch], rules)?;
        let name = if rules.is_empty() { switch.to_string() } else { rules.into() };
        table.row([name, given.to_string(), count(saved)]);
    }
    print(&table.to_string())
}
