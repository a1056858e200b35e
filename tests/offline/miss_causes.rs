//! A miss gets the cause that the record gives, and the bare facts where it gives none.

use serde_json::{Value, json};

use crate::cache::{cache, captures, request};
use crate::invented::{prompt, reply, transcript, usage, with};
use crate::scratch::Scratch;

/// The miss of a second reply with these changes, after a first with those.
fn miss_after(first: Value, second: Value) -> Value {
    let home = Scratch::new();
    let first = with(reply("a", 0, usage(0, 50_000, "5m")), first);
    transcript(&home, "one", &[first, with(reply("b", 9, usage(0, 51_000, "5m")), second)]);
    cache(&home, &[])["misses"][0].clone()
}

fn diagnosed(reason: &str) -> Value {
    json!({"message.diagnostics": {"cache_miss_reason": {"type": reason}}})
}

#[test]
fn the_apis_diagnosis_names_the_cause() {
    for (reason, cause) in [
        ("tools_changed", "tools"),
        ("system_changed", "system"),
        ("messages_changed", "messages"),
        ("model_changed", "model"),
    ] {
        let miss = miss_after(json!({}), diagnosed(reason));
        assert_eq!(json!([miss["cause"], miss["inferred"]]), json!([cause, false]));
    }
    for no_cause in [diagnosed("unavailable"), json!({"message.diagnostics": 7})] {
        assert_eq!(miss_after(json!({}), no_cause)["cause"], "unknown");
    }
}

#[test]
fn a_diagnosis_in_a_later_row_counts_but_makes_no_miss_of_a_hit() {
    let home = Scratch::new();
    let missed = reply("b", 9, usage(0, 51_000, "5m"));
    let rows = [
        reply("a", 0, usage(0, 50_000, "5m")),
        missed.clone(),
        with(missed, diagnosed("tools_changed")),
        with(reply("c", 20, usage(51_000, 9, "5m")), diagnosed("tools_changed")),
    ];
    transcript(&home, "one", &rows);
    let report = cache(&home, &[]);
    let [miss] = &report["misses"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!(miss["cause"], "tools");
}

#[test]
fn an_unknown_miss_says_how_far_the_cache_hit_and_what_came_before() {
    let home = Scratch::new();
    let call = json!({"message.content": [{"type": "tool_use", "name": "Kite"}]});
    let rows = [
        reply("a", 0, usage(0, 20_000, "5m")),
        prompt("Long ago."),
        with(reply("b", 10, usage(20_000, 30_000, "5m")), call),
        prompt("<command-name>/mcp</command-name>"),
        json!({"type": "attachment", "attachment": {"type": "skill_listing"}}),
        reply("c", 52, usage(20_000, 31_000, "5m")),
    ];
    transcript(&home, "one", &rows);
    let miss = &cache(&home, &[])["misses"][0];
    assert_eq!(json!([miss["cause"], miss["read_tokens"]]), json!(["unknown", 20_000]));
    assert_eq!(
        miss["detail"],
        "no change is recorded; the cache still hit 20,000 of 50,000 tokens, all that it held 2 requests earlier; \
         just before: a call of Kite, the command /mcp, the attachment skill_listing, 42s since the last request"
    );
}

#[test]
fn fast_mode_and_effort_are_named_from_the_replies_alone() {
    let fast = miss_after(json!({}), json!({"message.usage.speed": "fast"}));
    assert_eq!([&fast["cause"], &fast["detail"]], ["params", "fast mode was switched on"]);
    let effort = miss_after(json!({"effort": "low"}), json!({"effort": "high"}));
    assert_eq!(effort["detail"], "possibly: effort changed from low to high");
}

#[test]
fn an_alias_that_moved_with_an_upgrade_names_the_upgrade() {
    let on = |model: &str, version: &str| json!({"message.model": model, "version": version});
    let miss = miss_after(on("claude-opus-5-5", "2.1.302"), on("claude-opus-5-6", "2.1.358"));
    assert_eq!(miss["cause"], "model");
    assert!(
        miss["detail"]
            .as_str()
            .unwrap()
            .ends_with("upgrade of Claude Code from 2.1.302 to 2.1.358")
    );
    assert!(miss["remedy"].as_str().unwrap().contains("An upgrade"));

    let chosen = miss_after(on("claude-opus-5-5", "2.1.302"), on("claude-sonnet-5-6", "2.1.358"));
    assert!(chosen["remedy"].as_str().unwrap().contains("Choose the model"));
    let respelled = miss_after(on("claude-opus-4-6", "2.1.302"), on("claude-opus-4.6", "2.1.302"));
    assert_eq!(respelled["cause"], "unknown");
}

/// The cause of a miss between two captures.
fn cause_between(upstream: &str, requests: [Value; 2]) -> Value {
    let capture =
        |request| json!({"upstream": upstream, "usage": usage(0, 9000, "5m"), "request": request});
    captures(&Scratch::new(), &requests.map(capture))["misses"][0]["cause"].clone()
}

#[test]
fn a_message_that_turned_into_a_string_is_named_when_the_cache_missed() {
    let reshaped = |role: &str| {
        let mut before = request(1, &[&["hi"], &["Windy."]]);
        before["messages"][1]["role"] = json!(role);
        let mut after = request(1, &[&["hi"], &[], &["more"]]);
        after["messages"][1] = json!({"role": role, "content": "Windy."});
        [before, after]
    };
    assert_eq!(cause_between("anthropic", reshaped("system")), "messages");
    assert_eq!(cause_between("other", reshaped("user")), "messages");
    assert_eq!(cause_between("anthropic", reshaped("user")), "unknown");
}

#[test]
fn a_changed_billing_block_is_named_only_on_another_upstream() {
    let requests = || [1, 2].map(|cch| request(cch, &[&["hi"]]));
    assert_eq!(cause_between("other", requests()), "system");
    assert_eq!(cause_between("anthropic", requests()), "unknown");
}

/// `benches/rewrites.rs` measures how the time grows.
#[test]
fn each_of_thousands_of_rewritten_messages_is_found_from_its_own_rows() {
    const STEPS: usize = 5000;
    let mut rows = Vec::new();
    for step in 0..STEPS {
        let tail = [format!("rewritten-{step}"), format!("new-{step}")];
        for hash in &tail {
            let message = json!({"role": "user", "content": [{"type": "text", "text": hash}]});
            rows.push(json!({"type": "api-request-blob", "hash": hash, "message": message}));
        }
        let id = format!("r{step}");
        let base = step.checked_sub(1).map(|before| format!("r{before}"));
        rows.push(
            json!({"type": "api-request", "id": id, "base": base, "keep": step, "tail": tail}),
        );
        rows.push(with(
            reply(&id, 0, usage(0, 9000 + step as u64, "5m")),
            json!({"requestRef": id}),
        ));
    }
    let home = Scratch::new();
    transcript(&home, "one", &rows);
    let report = cache(&home, &[]);
    assert_eq!(report["misses"].as_array().unwrap().len(), STEPS - 1);
    let bytes = r#"{"type":"text","text":"rewritten-4999"}{"type":"text","text":"new-4999"}"#.len();
    let detail = report["misses"][0]["detail"].as_str().unwrap();
    assert!(
        detail.contains(&format!("in messages[4999].content[0], with {bytes} bytes")),
        "{detail}"
    );
}
