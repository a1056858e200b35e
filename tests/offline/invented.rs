//! Builders of invented transcripts and requests.

use serde_json::{Value, json};

use crate::scratch::{Scratch, fixture};

pub const PROJECT: &str = ".claude/projects/-kites";

pub fn time(seconds: i64) -> String {
    jiff::Timestamp::from_second(1_796_083_200 + seconds).unwrap().to_string()
}

pub fn usage(read: u64, written: u64, lifetime: &str) -> Value {
    let writes = json!({format!("ephemeral_{lifetime}_input_tokens"): written});
    json!({"input_tokens": 0, "cache_read_input_tokens": read, "cache_creation_input_tokens": written, "cache_creation": writes})
}

/// On a model at $3, with reads at a tenth of that.
pub fn reply(id: &str, seconds: i64, usage: Value) -> Value {
    json!({"type": "assistant", "timestamp": time(seconds), "requestId": format!("req-{id}"), "message": {"id": id, "model": "claude-sonnet-4-6", "usage": usage}})
}

/// The row with these keys set. A key may be a path such as `message.model`.
pub fn with(mut row: Value, changes: Value) -> Value {
    for (path, value) in changes.as_object().unwrap() {
        *path.split('.').fold(&mut row, |node, key| &mut node[key]) = value.clone();
    }
    row
}

pub fn prompt(text: &str) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": text}})
}

/// Claude Code's own count: for each model, its input tokens and their cost.
pub fn cost_state(began: u64, models: &[(&str, u64, f64)]) -> Value {
    let total: f64 = models.iter().map(|(_, _, cost)| cost).sum();
    let mut row = json!({"type": "cost-state", "startTime": began, "totalCostUSD": total});
    for (model, input, cost) in models {
        row["modelUsage"][model] = json!({"inputTokens": input, "costUSD": cost});
    }
    row
}

pub fn transcript(home: &Scratch, name: &str, rows: &[Value]) {
    home.write(
        &format!("{PROJECT}/{name}.jsonl"),
        rows.iter().map(|row| format!("{row}\n")).collect::<String>(),
    );
}

/// A conversation's record, with these keys beside those that each has.
pub fn record(home: &Scratch, session: &str, keys: Value) {
    let first_release: Value = serde_json::from_str(&fixture("record.json")).unwrap();
    let plain = json!({
        "format": 2, "config": {}, "can_compact": true, "carried": first_release["carried"],
    });
    home.write(&record_file(session), with(plain, keys).to_string());
}

pub fn record_file(session: &str) -> String {
    format!("{PROJECT}/{session}/trimtab/record.json")
}

pub fn tool(name: &str, bytes: usize) -> Value {
    json!({"name": name, "description": "x".repeat(bytes), "input_schema": {"type": "object"}})
}

pub fn listing(entries: &str) -> String {
    format!("<system-reminder>\nSkills for the Skill tool:\n\n{entries}\n</system-reminder>")
}
