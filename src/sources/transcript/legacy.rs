//! What a transcript without recorded requests allows: its rows, and any snapshot of the prompt.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;

use serde_json::{Value, json};

use super::messages::rendered;
use super::start::is_own_reply;
use super::{find, lines};
use crate::request::origin::{Class, Mode};
use crate::request::{Request, blocks};
use crate::sources::captures::CaptureFacts;
use crate::sources::loaded::{LoadedRequest, Pick};
use crate::support::error::{Failure, Result};

pub fn loaded(path: &Path, pick: Pick) -> Result<Option<LoadedRequest>> {
    let is_subagent = find::is_subagent(path);
    let class = if is_subagent { Class::Subagent } else { Class::Main };
    let (mut seen, mut replies) = (HashSet::new(), Vec::new());
    let (mut system, mut tools) = (Value::Null, Value::Null);
    let skipped = lines::each_row(path, |mut row| {
        let id = row["message"]["id"].clone();
        if is_own_reply(&row, is_subagent) && seen.insert(id.to_string()) {
            replies.push(id);
        } else if row["attachment"]["type"] == "prompt_snapshot" && tools.is_null() {
            (system, tools) =
                (row["attachment"]["systemPrompt"].take(), row["attachment"]["tools"].take());
        }
        ControlFlow::Continue(())
    })?;
    if replies.is_empty() {
        return Err(Failure::new("this transcript holds no request and no reply")
            .hint("name another conversation"));
    }
    let Some(at) = pick.among(&vec![class; replies.len()])? else { return Ok(None) };

    let (mut messages, mut reply) = (Vec::new(), Value::Null);
    lines::each_row(path, |row| {
        if is_own_reply(&row, is_subagent) && row["message"]["id"] == replies[at] {
            reply = row;
            return ControlFlow::Break(());
        }
        match row["type"].as_str() {
            _ if row["subtype"] == "compact_boundary" => messages.clear(),
            _ if row["isSidechain"] == true && !is_subagent => {}
            Some(role @ ("user" | "assistant")) => {
                messages.push(json!({"role": role, "content": row["message"]["content"]}))
            }
            _ => messages
                .extend(rendered(&row).map(|content| json!({"role": "user", "content": content}))),
        }
        ControlFlow::Continue(())
    })?;

    let mut body = json!({"model": reply["message"]["model"], "messages": messages});
    let mut missing = vec!["cache breakpoints"];
    let sections: Vec<&str> = blocks(Some(&system))
        .iter()
        .filter_map(Value::as_str)
        .filter(|text| !text.starts_with("__"))
        .collect();
    if sections.is_empty() {
        missing.extend(["system prompt", "most reminders"])
    } else {
        body["system"] = sections.join("\n\n").into()
    }
    let tool = |tool: &Value| {
        let schema = tool["schema"].get("input_schema").unwrap_or(&tool["schema"]);
        json!({"name": tool["name"], "description": tool["description"], "input_schema": schema})
    };
    if tools.is_null() {
        missing.push("tools")
    } else {
        body["tools"] = blocks(Some(&tools)).iter().map(tool).collect()
    }

    let facts = CaptureFacts {
        host: reply["version"].as_str().map(str::to_owned),
        mode: reply["entrypoint"].as_str().map(Mode::of_entry_point),
        class: Some(class),
        usage: reply["message"].get("usage").cloned(),
        ..CaptureFacts::default()
    };
    let mut notes = vec![format!(
        "this transcript records no requests (Claude Code does since 2.1.302), so this is put together from its rows, \
         unverified. Missing: {}",
        missing.join(", ")
    )];
    notes.extend((skipped > 0).then(|| format!("{skipped} damaged lines were skipped")));
    let (position, is_whole) = (Some((at + 1, replies.len())), missing.len() == 1);
    Ok(Some(LoadedRequest {
        position,
        is_whole,
        notes,
        ..LoadedRequest::new(Request::from_value(body)?, facts)
    }))
}
