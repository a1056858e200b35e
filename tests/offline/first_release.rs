//! Files that 0.1.0 wrote open whole. `tests/fixtures/README.md` says how they were made.

use serde_json::{Value, json};
use trimtab::policy::config::Config;
use walkdir::WalkDir;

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
    for entry in WalkDir::new(&source) {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let inside = path.strip_prefix(&source).unwrap().display();
            home.write(&format!(".claude/{inside}"), fs_err::read(&path).unwrap());
        }
    }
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

#[test]
fn its_record_keeps_its_config_its_deferred_tools_and_what_it_carried() {
    let home = Scratch::new();
    home.write(".claude/trimtab/conversations/kite.7.json", fixture("record.json"));
    let call = json!({
        "version": trimtab::VERSION,
        "session": {"id": "kite", "startedAt": 7, "hasHistory": true},
        "events": [
            {"kind": "compose", "model": "haiku", "traits": [], "sections": []},
            {"kind": "tool", "name": "Workflow", "description": "Runs.", "isDeferred": false, "pool": []},
            {"kind": "attachment", "name": "skill_listing", "text": "- kite-1: Flies.", "isSubagent": false, "pool": [], "foreign": []},
            {"kind": "handoff", "notes": "Notes.", "isCompacting": true},
        ],
    });
    home.write("call.json", call.to_string());
    // The second call reads what the first one wrote, in today's format.
    for format in [1, 2] {
        let record = home.read(".claude/trimtab/conversations/kite.7.json");
        assert_eq!(serde_json::from_str::<Value>(&record).unwrap()["format"], format);
        let mut hook = home.command(crate::scratch::BINARY, "hook");
        hook.stdin(std::fs::File::open(home.path("call.json")).unwrap());
        let reply: Value = serde_json::from_str(&exits(&mut hook, 0).0).unwrap();
        let answers = &reply["answers"];
        assert!(answers[0].to_string().contains("Use British spelling."));
        assert_eq!(answers[1]["isDeferred"], true);
        assert_eq!(answers[2], json!({"text": "- kite-1", "isOnRequest": true}));
        let addition = answers[3]["addition"].as_str().unwrap();
        assert!(addition.contains("Use the red line.") && addition.contains("/kites/kite.txt"));
        assert!(addition.contains("Earlier prompts are not recorded"));

        let mut opening = call.clone();
        opening["events"] = json!([{"kind": "open"}]);
        home.write("open.json", opening.to_string());
        exits(hook.stdin(std::fs::File::open(home.path("open.json")).unwrap()), 0);
    }
}

#[test]
fn its_handoff_stays_and_a_new_one_has_the_same_form() {
    let home = installed();
    home.write(".claude/trimtab/handoffs/old.md", fixture("handoff.md"));
    let call = json!({
        "version": trimtab::VERSION,
        "session": {"id": "kite", "startedAt": 7, "hasHistory": false},
        "events": [
            {"kind": "prompt", "text": "Fly the kite.", "origin": "sdk", "isMeta": false},
            {"kind": "handoff", "notes": "ok", "isCompacting": false, "texts": [{"text": "Fly the kite.", "isToolResult": false}]},
        ],
    });
    home.write("call.json", call.to_string());
    let mut hook = home.command(crate::scratch::BINARY, "hook");
    exits(hook.stdin(std::fs::File::open(home.path("call.json")).unwrap()), 0);
    home.succeeds(UNINSTALL);

    let saved = fs_err::read_dir(home.path(".claude/trimtab/handoffs")).unwrap();
    let texts: Vec<_> =
        saved.map(|file| fs_err::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert!(texts.len() == 2 && texts.contains(&fixture("handoff.md")));
    for text in texts {
        assert!(text.starts_with("<!-- trimtab handoff, format 1 -->\n<handoff>\n"));
        assert!(text.contains("<model_written_notes>\nok\n</model_written_notes>"));
        assert!(text.contains("<user_prompt>\nFly the kite.\n</user_prompt>"));
    }
}
