//! What the Messages API would refuse with a 400. The fake API accepts anything, so tests ask here.

use std::collections::HashSet;

use serde_json::{Value, json};
use trimtab::request::{Request, blocks, text_of};

#[track_caller]
pub fn assert_valid(request: &Request) {
    let faults = faults(request);
    assert!(faults.is_empty(), "{faults:#?} in {:#}", json!(request.messages()));
}

fn faults(request: &Request) -> Vec<String> {
    let mut faults = Vec::new();
    check_tools(request, &mut faults);
    check_roles(request, &mut faults);
    check_pairs(request, &mut faults);
    check_blocks(request, &mut faults);
    faults
}

fn content(message: &Value) -> &[Value] {
    blocks(message.get("content"))
}

fn ids<'a>(message: &'a Value, kind: &str, key: &str) -> Vec<&'a str> {
    let found = content(message).iter().filter(|block| block["type"] == kind);
    found.map(|block| block[key].as_str().unwrap()).collect()
}

fn check_tools(request: &Request, faults: &mut Vec<String>) {
    let mut names = HashSet::new();
    for tool in request.tools() {
        if !names.insert(&tool["name"]) {
            faults.push(format!("two tools are named {}", tool["name"]));
        }
    }
    if !names.is_empty() && request.tools().iter().all(|tool| tool["defer_loading"] == true) {
        faults.push("every tool is deferred".into());
    }
    let all_blocks = request.messages().iter().flat_map(content);
    for inner in all_blocks.flat_map(content) {
        if inner["type"] == "tool_reference" && !names.contains(&inner["tool_name"]) {
            faults.push(format!("{} is referred to and not defined", inner["tool_name"]));
        }
    }
}

fn check_roles(request: &Request, faults: &mut Vec<String>) {
    let roles: Vec<_> = request.messages().iter().map(|message| &message["role"]).collect();
    if roles.first().is_none_or(|role| *role != "user") {
        faults.push("the first message is not the user's".into());
    }
    if roles.last().is_some_and(|role| *role == "assistant") {
        faults.push("the last message is the model's".into());
    }
    if roles.windows(2).any(|pair| pair[0] == "assistant" && pair[1] == "system") {
        faults.push("a system message follows the model's".into());
    }
}

/// Each call has its result at the start of the next message, and no result lacks its call.
fn check_pairs(request: &Request, faults: &mut Vec<String>) {
    let mut used = HashSet::new();
    let mut open_calls: Vec<&str> = Vec::new();
    for message in request.messages() {
        let mut results = ids(message, "tool_result", "tool_use_id");
        if content(message)[..results.len()].iter().any(|block| block["type"] != "tool_result") {
            faults.push("another block comes before a tool result".into());
        }
        results.sort_unstable();
        open_calls.sort_unstable();
        if results != open_calls {
            faults.push(format!("the calls {open_calls:?} have the results {results:?}"));
        }
        open_calls = ids(message, "tool_use", "id");
        if !open_calls.iter().all(|id| used.insert(*id)) {
            faults.push("two calls have one id".into());
        }
    }
}

fn check_blocks(request: &Request, faults: &mut Vec<String>) {
    for message in request.messages() {
        if content(message).is_empty() && message["role"] != "system" {
            faults.push("a message is empty".into());
        }
    }
    let all_blocks = request.messages().iter().flat_map(content);
    let mut breakpoints = 0;
    for block in request.tools().iter().chain(request.system()).chain(all_blocks) {
        breakpoints += usize::from(block.get("cache_control").is_some());
        if text_of(block).is_some_and(|text| text.trim().is_empty()) {
            faults.push("a text is blank".into());
        }
        if block["type"] == "thinking" && block["signature"].as_str().is_none_or(str::is_empty) {
            faults.push("a thinking block has no signature".into());
        }
    }
    if breakpoints > 4 {
        faults.push("there are more than four cache breakpoints".into());
    }
}

#[test]
fn each_kind_of_fault_is_found() {
    let user = |content| json!({"role": "user", "content": content});
    let model = |content| json!({"role": "assistant", "content": content});
    let call = model(json!([{"type": "tool_use", "id": "a"}]));
    let result = json!({"type": "tool_result", "tool_use_id": "a"});
    let reference = json!([{"type": "tool_reference", "tool_name": "Kite"}]);
    let marked = json!({"type": "text", "text": "x", "cache_control": {}});
    let hi = user(json!("hi"));
    for (messages, fault) in [
        (json!([model(json!("x")), hi]), "first message"),
        (json!([hi, call, hi]), "have the results []"),
        (json!([user(json!([result]))]), "the calls []"),
        (json!([hi, call, user(json!(["x", result]))]), "comes before"),
        (json!([user(json!([{"content": reference}]))]), "not defined"),
        (json!([user(json!(" "))]), "blank"),
        (json!([hi, model(json!([{"type": "thinking"}])), hi]), "no signature"),
        (json!([user(json!(vec![marked; 5]))]), "more than four"),
    ] {
        let found = faults(&Request::from_value(json!({"messages": messages})).unwrap());
        assert!(found.len() == 1 && found[0].contains(fault), "{fault}: {found:?}");
    }
}
