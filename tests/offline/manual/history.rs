//! Nine invented days of work, on which the manual's samples are run.

use serde_json::{Value, json};

use crate::advise::attachment;
use crate::invented::{listing, record, tool, transcript, usage};
use crate::scratch::Scratch;
use crate::snapshots::inputs::{filler, recorded, small_request, text};

pub const SESSIONS: [&str; 5] = ["5b1d0c3e", "91c4e7a2", "0f6a3d58", "c27e90b4", "7d83f1c6"];
const STEPS: u64 = 12;
const START_TOKENS: u64 = 15_000;
const TOKENS_PER_STEP: u64 = 2000;
const DAY: i64 = 86_400;

/// A first request, in a project whose CLAUDE.md has this size.
pub fn first_request(instruction_bytes: usize) -> Value {
    let tools = [tool("Bash", 3100), tool("Read", 1300), tool("mcp__tracker__search", 9400)];
    let mut request = small_request("cc_version=2.1.358.abc; cc_entrypoint=cli;", &tools);
    request["system"][1] = text("<scope>Kites.</scope>");
    let instructions = format!(
        "<system-reminder>\nContents of /kites/CLAUDE.md:\n\n{}\n</system-reminder>",
        filler(instruction_bytes)
    );
    request["messages"][0]["content"] = json!([
        text(&listing(&format!("- release-notes: {}", filler(1400)))),
        text(&instructions),
        text("Why does the kite's tail tangle?"),
    ]);
    request
}

fn add_tool_round(request: &mut Value, step: u64) {
    let (name, input, bytes) = match step % 4 {
        0 => ("Bash", json!({"command": "cargo test"}), 3500),
        1 => ("Read", json!({"file_path": "/kites/src/tail.rs"}), 9000),
        2 => ("Read", json!({"file_path": format!("/kites/src/knots/{step}.rs")}), 4000),
        _ => ("Bash", json!({"command": "git log -p"}), 3000),
    };
    let id = format!("call-{step}");
    let call = json!({"type": "tool_use", "id": id, "name": name, "input": input});
    let result = json!({"type": "tool_result", "tool_use_id": id, "content": filler(bytes)});
    let messages = request["messages"].as_array_mut().unwrap();
    messages.push(json!({"role": "assistant", "content": [call]}));
    messages.push(json!({"role": "user", "content": [result]}));
}

/// The cache misses three times: after two breaks, and after a change of model.
fn conversation(day: usize) -> Vec<Value> {
    let mut request = first_request(6000);
    let mut seconds = 2 * day as i64 * DAY + 9 * 3600;
    let mut cached_tokens = 0;
    let entry = format!("- release-notes: {}", filler(1400));
    let files = json!([{"path": "/kites/CLAUDE.md", "content": filler(6000)}]);
    let mut rows = vec![
        attachment("skill_listing", &entry),
        json!({"type": "attachment", "attachment": {"type": "instructions", "files": files}}),
    ];
    for step in 0..STEPS {
        match (day, step) {
            (0, 10) | (3, 6) => {
                seconds += 1500;
                cached_tokens = 0;
            }
            (2, 8) => {
                request["model"] = json!("claude-sonnet-5-5");
                cached_tokens = 0;
            }
            _ => {}
        }
        let tokens = START_TOKENS + step * TOKENS_PER_STEP;
        let mut billed = usage(cached_tokens, tokens - cached_tokens, "5m");
        billed["output_tokens"] = json!(150);
        rows.extend(recorded(&format!("{day}-{step}"), seconds, &request, billed));
        add_tool_round(&mut request, step);
        let [.., call, result] = &request["messages"].as_array().unwrap()[..] else { panic!() };
        rows.last_mut().unwrap()["message"]["content"] = call["content"].clone();
        rows.push(json!({"type": "user", "message": result}));
        cached_tokens = tokens;
        seconds += 20;
    }
    rows
}

pub fn write(home: &Scratch) {
    for (day, session) in SESSIONS.iter().enumerate() {
        transcript(home, session, &conversation(day));
    }
}

/// As if the plugin had run, with a rule of the user's from the third day on.
pub fn write_records(home: &Scratch) {
    for (day, session) in SESSIONS.iter().enumerate() {
        let removals = json!({
            "system": {"by_profile": 2700, "by_own_rules": if day < 2 { 0 } else { 2000 }},
            "tools": {"ScheduleWakeup": {"withheld": "deferred"}, "Workflow": {"withheld": "deferred"}},
        });
        record(home, session, json!({"removals": removals}));
    }
}
