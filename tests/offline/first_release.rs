//! Files that 0.1.0 wrote open whole. `tests/fixtures/README.md` says how they were made.

use std::process::Command;

use serde_json::{Value, json};
use trimtab::config::Config;

use crate::scratch::{
    CONFIG, FIRST_RELEASE, JOURNAL, SETTINGS, SETUP, SETUP_MINIMAL, Scratch, UNINSTALL, exits,
    fixture,
};

fn before_setup() -> Scratch {
    let home = Scratch::new();
    home.write(SETTINGS, fixture("settings.before.json"));
    home.write(CONFIG, fixture("trimtab.before.toml"));
    home
}

fn installed() -> Scratch {
    let home = Scratch::new();
    let source = format!("{FIRST_RELEASE}/installed");
    exits(Command::new("cp").args(["-R", &source]).arg(home.path(".claude")), 0);
    home
}

#[test]
fn uninstall_with_its_journal_restores_the_bytes() {
    let home = installed();
    home.succeeds(UNINSTALL);
    assert_eq!(home.snapshot(), before_setup().snapshot());
}

#[test]
fn setup_over_its_install_gives_what_a_fresh_one_does() {
    let home = installed();
    home.succeeds(SETUP);
    let upgraded = home.snapshot();
    home.succeeds(UNINSTALL);
    assert_eq!(home.snapshot(), before_setup().snapshot());
    home.succeeds(&format!("{SETUP_MINIMAL} --with concise,agents,guards,no-compact,short-prompt"));
    assert_eq!(home.snapshot(), upgraded);
}

#[test]
fn a_journal_that_lacks_fields_is_read() {
    let home = installed();
    let mut journal: Value = serde_json::from_str(&home.read(JOURNAL)).unwrap();
    for field in ["groups", "created_config"] {
        journal.as_object_mut().unwrap().remove(field).unwrap();
    }
    home.write(JOURNAL, journal.to_string());
    home.succeeds(UNINSTALL);
    assert_eq!(home.snapshot(), before_setup().snapshot());
}

#[test]
fn its_config_keeps_every_key() {
    let config = Config::parse(&fixture("installed/trimtab.toml")).unwrap();
    let expected = json!({
        "profile": "minimal",
        "compaction": "built-in",
        "role_agents": true,
        "sections": {"memory": "stock"},
        "append": {"house_style": "Use British spelling."},
        "tools": {"mcp__tracker__*": "hide", "Write": {"replace": "Writes a file."}},
        "attachments": {"task_reminder": "drop"},
        "agents": {"statusline-setup": "hide"},
        "skills": {"ledger-*": "collapse"},
        "mcp": {"warehouse": {"cap": 400}},
    });
    let read = serde_json::to_value(&config).unwrap();
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&read[key], value, "{key}");
    }
    assert!(config.prices.contains_key("kite-1"));
}

#[test]
fn its_capture_keeps_its_request_and_its_facts() {
    let home = Scratch::new();
    home.write("capture.json", fixture("capture.json"));
    let report: Value =
        serde_json::from_str(&home.succeeds("inspect capture.json --json").0).unwrap();
    assert_eq!(report["model"], "claude-opus-5-5");
    assert_eq!(report["login"], "key");
    assert_eq!(report["class"], "main");
    assert_eq!(report["billed_tokens"], 321);
    assert_eq!(report["bytes"], json!({"tools": 83, "system": 46, "messages": 47, "total": 176}));
}

#[test]
fn its_budget_still_holds_a_request() {
    let home = Scratch::new();
    home.write("trimtab-budget.toml", fixture("budget.toml"));
    home.write("capture.json", fixture("capture.json"));
    home.succeeds("check capture.json").says("Within budget");
    home.write(
        "capture.json",
        fixture("capture.json").replace("a kite.", "a very large and red kite."),
    );
    let mut check = home.command(crate::scratch::BINARY, "check capture.json");
    exits(&mut check, 1).says("tool FlyKite").says(" 86 ").says(" 185 ");
}
