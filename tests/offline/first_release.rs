//! Files that 0.1.0 wrote open whole. `tests/fixtures/README.md` says how they were made.

use serde_json::{Value, json};
use trimtab::policy::config::Config;

use crate::invented::{PROJECT, record_file, reply, transcript, usage};
use crate::scratch::{
    CONFIG, JOURNAL, SETTINGS, SETUP, SETUP_MINIMAL, Scratch, UNINSTALL, exits, fixture,
};
use crate::snapshots::hook;

fn before_setup() -> Scratch {
    let home = Scratch::new();
    home.write(SETTINGS, fixture("settings.before.json"));
    home.write(CONFIG, fixture("trimtab.before.toml"));
    home
}

fn installed() -> Scratch {
    Scratch::as_installed_by("0.1.0")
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

#[test]
fn its_record_keeps_its_config_its_deferred_tools_and_what_it_carried() {
    let home = Scratch::new();
    home.write(".claude/trimtab/conversations/kite.7.json", fixture("record.json"));
    transcript(&home, "kite", &[reply("a", 0, usage(0, 30_000, "5m"))]);
    let events = [
        json!({"kind": "open", "held": {"texts": [], "replies": 2}}),
        json!({"kind": "compose", "model": "haiku", "traits": [], "sections": []}),
        json!({"kind": "tool", "name": "Workflow", "description": "Runs.", "isDeferred": false, "pool": []}),
        json!({"kind": "handoff", "notes": "ok", "isCompacting": true, "texts": [], "isHistoryCut": false, "calls": []}),
    ];
    home.write("call.json", hook::call("kite", &events).to_string());
    // The second call reads what the first one wrote, in today's format and place.
    for _ in 0..2 {
        let mut hook = home.command(crate::scratch::BINARY, "hook");
        hook.stdin(std::fs::File::open(home.path("call.json")).unwrap());
        let reply: Value = serde_json::from_str(&exits(&mut hook, 0).0).unwrap();
        let answers = &reply["answers"];
        assert!(answers[1].to_string().contains("Use British spelling."));
        assert_eq!(answers[2]["isDeferred"], true);
        let addition = answers[3]["addition"].as_str().unwrap();
        assert!(addition.contains("Use the red line.") && addition.contains("/kites/kite.txt"));
        assert!(home.read(&record_file("kite")).contains("\"format\": 3"));
        assert!(!home.path(".claude/trimtab/conversations").exists());
    }

    let saved = fs_err::read_dir(home.path(&format!("{PROJECT}/kite/trimtab/handoffs"))).unwrap();
    let new = fs_err::read_to_string(saved.flatten().next().unwrap().path()).unwrap();
    for text in [new, fixture("handoff.md")] {
        assert!(text.starts_with("<!-- trimtab handoff, format 1 -->\n<handoff>\n"));
        assert!(text.contains("<model_written_notes>\nok\n</model_written_notes>"));
        assert!(text.contains("<user_prompt>\nUse the red line.\n</user_prompt>"));
    }
}
