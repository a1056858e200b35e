//! The replies of `hook` to each kind of event.

use serde_json::{Value, json};

use super::session::Session;
use crate::ran::Ran;
use crate::scratch::CONFIG;

const OWN_RULES: &str = r#"
[sections]
gulls = "drop"
tides = { replace = "Tides turn." }
[append]
house = "Use knots."
[tools]
Kite = "defer"
"mcp__shop__*" = "hide"
Reel = { replace = "Winds." }
[attachments]
weather = "drop"
[agents]
judge = "hide"
[skills]
fly = { cap = 12 }
land = "collapse"
[mcp]
wind = { cap = 10 }
"#;

pub fn call(id: &str, events: &[Value]) -> Value {
    let started_at: u32 = id.bytes().map(u32::from).sum();
    json!({"version": env!("CARGO_PKG_VERSION"), "session": {"id": id, "startedAt": started_at, "hasHistory": false}, "events": events})
}

pub fn send(session: &mut Session, label: &str, call: &Value) {
    let input = std::fs::File::open(session.home.write("call.json", call.to_string())).unwrap();
    let ran = Ran::run(session.command("hook").stdin(input));
    session.log_run(&format!("hook < {label}"), &ran);
}

pub fn compose(model: &str) -> Value {
    let sections = ["intro", "gulls", "tides"]
        .map(|id| json!({"id": id, "text": format!("All about {id}."), "scope": "shared"}));
    json!({"kind": "compose", "model": model, "traits": [], "sections": sections})
}

pub fn events() -> Vec<Value> {
    let pool =
        ["ToolSearch", "Agent", "Workflow", "ScheduleWakeup", "Kite", "Reel", "mcp__shop__buy"];
    let mut events = vec![
        json!({"kind": "open"}),
        compose("claude-opus-5-5"),
        json!({"kind": "pool", "pool": pool}),
    ];
    for name in pool {
        events.push(json!({"kind": "tool", "name": name, "description": "Does a thing.", "isDeferred": false, "pool": pool}));
    }
    for (name, text) in [
        ("weather", "It rains."),
        ("task_reminder", "Kites wait."),
        ("skill_listing", "Tricks:\n\n- fly: Goes up and stays up for long.\n- land: Comes down."),
        ("agent_listing_delta", "Crew:\n- judge: Judges kites."),
        ("deferred_tools_delta", "Stowed:\nWorkflow\nmcp__shop__buy"),
        ("mcp_instructions_delta", "## wind\nAsk the vane before you fly."),
    ] {
        events.push(json!({"kind": "attachment", "name": name, "text": text, "isSubagent": false, "pool": pool, "foreign": ["fly", "land", "judge"]}));
    }
    for (name, source) in
        [("Explore", "built-in"), ("judge", "userSettings"), ("trimtab:search", "plugin")]
    {
        events
            .push(json!({"kind": "agent", "name": name, "source": source, "isForSubagent": false}));
    }
    let calls =
        json!([{"tool": "Edit", "input": {"file_path": "/kites/tail.rs"}, "hasSucceeded": true}]);
    events.extend([
        json!({"kind": "spawn", "requested": "", "foreign": []}),
        json!({"kind": "spawn", "requested": "Explore", "foreign": []}),
        json!({"kind": "task", "model": "claude-haiku-5-5"}),
        json!({"kind": "prompt", "text": "Mend the tail.", "origin": "composer", "isMeta": false}),
        json!({"kind": "prompt", "text": "/fly high", "origin": "composer", "isMeta": false, "command": {"name": "fly", "args": "high"}}),
        json!({"kind": "compact", "instructions": "Keep the knots."}),
        json!({"kind": "fork", "instructions": ""}),
        json!({"kind": "handoff", "notes": "The tail is mended.", "isCompacting": true, "texts": [{"text": "Mend the tail.\n/fly high", "isToolResult": false}], "calls": calls}),
        json!({"kind": "handoff", "notes": "All done.", "isCompacting": false}),
    ]);
    events
}

#[cfg(unix)]
#[test]
fn each_event() {
    for (name, config) in
        [("lean", ""), ("minimal", "profile = 'minimal'"), ("own_rules", OWN_RULES)]
    {
        let mut session = Session::new();
        session.home.write(CONFIG, config);
        for event in events() {
            let label = format!("{} {}", event["kind"], event.get("name").unwrap_or(&json!("")));
            send(&mut session, label.replace('"', "").trim(), &call("one", &[event]));
        }
        session.pin(&format!("hook_{name}"));
    }
}

#[test]
fn models_and_failures() {
    let mut session = Session::new();
    for model in ["claude-sonnet-4-6", "claude-haiku-5-5", "claude-fable-5-1", "acme-1"] {
        send(&mut session, model, &call(model, &[compose(model)]));
    }
    let mut opening = call("late", &[json!({"kind": "open"})]);
    opening["session"]["hasHistory"] = json!(true);
    send(&mut session, "a conversation that began as stock", &opening);
    opening["session"]["hasHistory"] = json!(false);
    for version in ["0.1.0", "99.0.0"] {
        opening["version"] = json!(version);
        send(&mut session, &format!("plugin {version}"), &opening);
    }
    send(&mut session, "an unknown event", &call("odd", &[json!({"kind": "gust"})]));
    send(&mut session, "no call", &json!({}));
    session.pin("hook_models_and_failures");
}
