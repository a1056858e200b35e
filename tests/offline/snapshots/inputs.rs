//! A request with every kind of part, and a transcript that records its requests.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::invented::{listing, reply, time, tool};

pub fn filler(bytes: usize) -> String {
    "kite ".repeat(bytes / 5)
}

pub fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn message(role: &str, words: &str) -> Value {
    json!({"role": role, "content": [text(words)]})
}

fn reminder(words: &str) -> Value {
    text(&format!("<system-reminder>\n{words}\n</system-reminder>"))
}

pub fn small_request(billing: &str, tools: &[Value]) -> Value {
    let billing = text(&format!("x-anthropic-billing-header: {billing}"));
    json!({"model": "claude-opus-5-5", "system": [billing, text("Mind the kites.")], "tools": tools, "messages": [message("user", "Is the wind good?")]})
}

pub fn rich_request() -> Value {
    let long = filler(1100);
    let names = ["Bash", "Artifact", "Workflow", "Kite", "mcp__wind__read", "mcp__shop__buy"];
    let mut tools: Vec<Value> =
        names.iter().zip(0..).map(|(name, n)| tool(name, 1100 + 50 * n)).collect();
    tools.push(json!({"name": "Reel", "description": "Winds the line.", "defer_loading": true}));
    let nudge = reminder(&format!("The task tools haven't been {long}"));
    let tool_names: String = (0..60).map(|n| format!("\nmcp__attic__box_number_{n}")).collect();
    let opening = [
        text(&listing(&format!("- fly: {long}\n- land: Lands."))),
        reminder(&format!("New agent types are now flying:\n- judge: {long}")),
        reminder(&format!("Contents of /kites/CLAUDE.md:\n\n{long}")),
        reminder(&format!("# MCP Server Instructions\n\n## wind\n{long}\n\n## shop\nPay first.")),
        reminder(&format!(
            "Deferred tools; load with ToolSearch \"select:A,B\" before calling:\nReel{tool_names}"
        )),
        reminder("Today's date is a windy one."),
        reminder("A gull has landed on the roof."),
        nudge.clone(),
        text(&long),
    ];
    let mut calls = vec![json!({"type": "thinking", "thinking": "Gusty."}), text("Looking.")];
    let mut results = Vec::new();
    for name in ["Bash", "Read", "mcp__wind__read", "Kite"] {
        calls.push(json!({"type": "tool_use", "id": name, "name": name, "input": {}}));
        results.push(json!({"type": "tool_result", "tool_use_id": name, "content": long}));
    }
    results.extend([
        json!({"type": "tool_result", "tool_use_id": "lost", "content": [{"type": "tool_reference", "tool_name": "Reel"}]}),
        json!({"type": "image", "source": {"data": long}}),
        json!({"type": "hologram"}),
        nudge.clone(),
        nudge,
        json!({"type": "text", "text": "Go on.", "cache_control": {"type": "ephemeral"}}),
    ]);
    let mut request = small_request("cc_version=2.1.358.abc; cc_entrypoint=cli;", &tools);
    request["system"][1] = json!({"type": "text", "text": "<scope>Kites.</scope>\n\nMind the kites.", "cache_control": {"type": "ephemeral", "ttl": "1h"}});
    request["messages"] = json!([
        {"role": "user", "content": opening},
        {"role": "assistant", "content": calls},
        {"role": "user", "content": results},
        {"role": "system", "content": "# Environment\nA beach.\n\nThe tide is out."},
    ]);
    request
}

fn hash(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    hex::encode(Sha256::digest(sorted.to_string()))
}

/// The rows that record one request and its reply.
pub fn recorded(id: &str, seconds: i64, request: &Value, usage: Value) -> Vec<Value> {
    let shape = json!({"system": request["system"], "tools": request["tools"]});
    let mut rows =
        vec![json!({"type": "api-request-shape", "shapeHash": hash(&shape), "shape": shape})];
    let messages = request["messages"].as_array().unwrap();
    for message in messages {
        rows.push(json!({"type": "api-request-blob", "hash": hash(message), "message": message}));
    }
    let mut params = request.clone();
    params
        .as_object_mut()
        .unwrap()
        .retain(|key, _| !["system", "tools", "messages"].contains(&key.as_str()));
    let tail: Vec<String> = messages.iter().map(hash).collect();
    rows.push(json!({
        "type": "api-request", "id": id, "timestamp": time(seconds), "version": "2.1.358", "querySource": "sdk",
        "shapeHash": hash(&shape), "params": params, "keep": 0, "tail": tail,
        "cacheControl": [{"path": ["messages", 0, "content"], "value": {"type": "ephemeral"}}],
    }));
    let mut answer = reply(id, seconds + 1, usage);
    answer["requestRef"] = json!(id);
    answer["version"] = json!("2.1.358");
    answer["entrypoint"] = json!("sdk-cli");
    answer["message"]["model"] = request["model"].clone();
    rows.push(answer);
    rows
}
