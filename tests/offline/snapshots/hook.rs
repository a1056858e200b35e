//! The replies of `hook` to each kind of event.

use serde_json::{Value, json};

use super::session::Session;
use crate::invented::{transcript, with};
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
    let session = json!({"id": id, "root": "/kites", "hostVersion": "2.1.358", "hasHistory": false, "isOff": false});
    json!({"version": trimtab::VERSION, "takesLateHooks": true, "session": session, "events": events})
}

/// Returns the state that the bridge would keep, which stays out of the log.
pub fn send(session: &mut Session, label: &str, call: &Value) -> Value {
    let input = std::fs::File::open(session.home.write("call.json", call.to_string())).unwrap();
    let mut ran = Ran::run(session.command("hook").stdin(input));
    let mut reply: Value = serde_json::from_str(&ran.stdout).unwrap();
    let kept = reply.as_object_mut().unwrap().shift_remove("kept").unwrap_or_default();
    ran.stdout = reply.to_string();
    session.log_run(&format!("hook < {label}"), &ran);
    kept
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
        (
            "deferred_tools_delta",
            "Deferred tools; load with ToolSearch \"select:A,B\" before calling:\nWorkflow\nmcp__shop__buy",
        ),
        ("mcp_instructions_delta", "## wind\nAsk the vane before you fly."),
    ] {
        events.push(json!({"kind": "attachment", "name": name, "text": text, "isStoredUnseen": false, "pool": pool, "foreign": ["fly", "land", "judge"]}));
    }
    for (name, source) in
        [("Explore", "built-in"), ("judge", "userSettings"), ("trimtab:search", "plugin")]
    {
        events.push(json!({"kind": "agent", "name": name, "source": source, "isResuming": false}));
    }
    let calls =
        json!([{"tool": "Edit", "input": {"file_path": "/kites/tail.rs"}, "hasSucceeded": true}]);
    events.extend([
        json!({"kind": "spawn", "agentType": "general-purpose", "isBuiltIn": true, "isInWorkflow": false, "parentModel": "opus"}),
        json!({"kind": "spawn", "agentType": "Explore", "isBuiltIn": true, "isInWorkflow": false, "parentModel": "opus"}),
        json!({"kind": "task", "model": "claude-haiku-5-5", "agentId": "a", "agentType": "judge", "isBuiltIn": false, "text": "Judge."}),
        json!({"kind": "prompt", "text": "Mend the tail.", "origin": "composer", "isMeta": false}),
        json!({"kind": "prompt", "text": "/fly high", "origin": "composer", "isMeta": false, "command": {"name": "fly", "args": "high"}}),
        json!({"kind": "compact", "instructions": "Keep the knots.", "isAheadOfTime": false, "shownTexts": []}),
        json!({"kind": "fork", "instructions": ""}),
        json!({"kind": "handoff", "notes": "The tail is mended.", "isCompacting": true, "texts": [{"text": "Mend the tail.\n/fly high", "isToolResult": false}], "isHistoryCut": false, "calls": calls}),
        json!({"kind": "handoff", "notes": "All done.", "isCompacting": false, "texts": [], "isHistoryCut": false, "calls": []}),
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
        transcript(&session.home, "one", &[]);
        let mut kept = Value::Null;
        for event in events() {
            let label = format!("{} {}", event["kind"], event.get("name").unwrap_or(&json!("")));
            let call = with(call("one", &[event]), json!({"kept": kept}));
            let changed = send(&mut session, label.replace('"', "").trim(), &call);
            kept = if changed.is_null() { kept } else { changed };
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
    send(&mut session, "a conversation with a past and no record", &opening);
    opening["events"][0]["held"] = json!({"texts": ["Fly."], "replies": 2});
    send(&mut session, "one that began as stock", &opening);
    opening["session"]["hasHistory"] = json!(false);
    for version in ["0.2.0", "99.0.0"] {
        opening["version"] = json!(version);
        send(&mut session, &format!("plugin {version}"), &opening);
    }
    send(&mut session, "an unknown event", &call("odd", &[json!({"kind": "gust"})]));
    send(&mut session, "no call", &json!({}));
    session.pin("hook_models_and_failures");
}
