//! `cache` on invented transcripts and captures.

use std::io::Write;

use serde_json::{Value, json};

use crate::invented::{PROJECT, reply, tool, transcript, usage};
use crate::ran::assert_near;
use crate::scratch::Scratch;

pub fn cache(home: &Scratch, args: &[&str]) -> Value {
    home.trimtab(&[&["cache", "--json"], args].concat()).ok().json()
}

#[test]
fn the_rows_of_one_reply_count_once_with_their_largest_counts() {
    let home = Scratch::new();
    for has_request_id in [true, false] {
        let mut rows = [9, 9, 159]
            .map(|output| reply("a", 0, json!({"input_tokens": 10, "output_tokens": output})));
        rows.iter_mut().filter(|_| !has_request_id).for_each(|row| row["requestId"] = Value::Null);
        transcript(&home, "one", &rows);
        transcript(&home, "fork", &rows[..1]);
        let totals = &cache(&home, &[])["totals"];
        assert_eq!([&totals["requests"], &totals["input"], &totals["output"]], [1, 10, 159]);
    }
}

#[test]
fn a_subagent_is_its_own_chain_in_every_layout_and_a_replay_is_not_counted() {
    let home = Scratch::new();
    let sidechain = |id, seconds| {
        let mut row = reply(id, seconds, usage(0, 9000, "5m"));
        row["isSidechain"] = json!(true);
        row
    };
    transcript(
        &home,
        "one",
        &[
            reply("a", 0, usage(0, 9000, "5m")),
            sidechain("inline", 1),
            reply("b", 2, usage(9000, 10, "5m")),
        ],
    );
    transcript(&home, "one/subagents/agent-1", &[sidechain("c", 1)]);
    let mut replay = sidechain("a", 3);
    replay["requestId"] = json!("another");
    transcript(&home, "agent-2", &[replay]);
    let report = cache(&home, &[]);
    assert_eq!((&report["totals"]["requests"], &report["misses"]), (&json!(4), &json!([])));
    assert_eq!(cache(&home, &["one"])["totals"]["requests"], 4);
}

#[test]
fn each_lifetime_has_its_own_price_and_an_unknown_model_has_none() {
    let home = Scratch::new();
    transcript(&home, "long", &[reply("a", 0, usage(0, 1_000_000, "1h"))]);
    transcript(&home, "short", &[reply("b", 86_400, usage(0, 1_000_000, "5m"))]);
    assert_near(&cache(&home, &["--session", "long"])["totals"]["cost_usd"], 2.0 * 3.0);
    assert_near(&cache(&home, &["--since", "2026-12-02"])["totals"]["cost_usd"], 1.25 * 3.0);
    assert_eq!(
        [
            &cache(&home, &["--project", "kite"])["totals"]["requests"],
            &cache(&home, &["--project", "boat"])["totals"]["requests"]
        ],
        [2, 0]
    );

    let mut unknown = reply("c", 0, json!({"input_tokens": 1_000_000}));
    unknown["message"]["model"] = json!("acme-1");
    transcript(&home, "other", &[unknown]);
    assert!(cache(&home, &["other"])["totals"]["cost_usd"].is_null());
    home.trimtab(&["cache"]).ok().says("\"acme-1\" is unpriced").says("only an equivalent");
    home.write(".claude/trimtab.toml", "[prices.acme-1]\ninput = 7\noutput = 9.5");
    assert_near(&cache(&home, &["other"])["totals"]["cost_usd"], 7.0);
}

#[test]
fn an_advisors_call_is_billed_at_its_own_model() {
    let home = Scratch::new();
    let calls = json!([{"type": "message", "input_tokens": 1}, {"type": "advisor_message", "model": "claude-opus-5", "input_tokens": 1_000_000}]);
    transcript(&home, "one", &[reply("a", 0, json!({"input_tokens": 1, "iterations": calls}))]);
    assert_near(&cache(&home, &[])["totals"]["cost_usd"], 5.0);
}

/// `benches/scan.rs` measures the memory on 600 MB.
#[test]
fn damaged_lines_are_counted_and_unknown_rows_ignored() {
    let home = Scratch::new();
    let mut synthetic = reply("s", 0, json!({"input_tokens": 5}));
    synthetic["message"]["model"] = json!("<synthetic>");
    let nested = json!({"type": "progress", "message": reply("n", 0, json!({"input_tokens": 5}))["message"]});
    let rows = [
        reply("a", 0, json!({"input_tokens": 10})),
        json!({"type": "novel", "message": "hi", "id": 7}),
        synthetic,
        nested,
    ];
    transcript(
        &home,
        "one",
        &[&rows[..], &[reply("b", 0, json!({"input_tokens": -1})), json!([1])]].concat(),
    );
    let mut file = fs_err::OpenOptions::new()
        .append(true)
        .open(home.path(&format!("{PROJECT}/one.jsonl")))
        .unwrap();
    file.write_all(b"\xff\xfe\r\n\r\n{\"type\":\"user\",\"message\":{\"content\":\"cut of")
        .unwrap();
    let report = home.trimtab(&["cache", "--json"]).ok().says("skipped 4 damaged lines").json();
    assert_eq!([&report["skipped_lines"], &report["totals"]["input"]], [4, 10]);
}

#[test]
fn a_lifetime_that_fell_is_reported_with_the_expiry() {
    let home = Scratch::new();
    let steps = [
        ("a", 0, usage(0, 50_000, "1h")),
        ("b", 900, usage(50_000, 2000, "5m")),
        ("c", 1500, usage(0, 53_000, "5m")),
    ];
    transcript(&home, "one", &steps.map(|(id, seconds, usage)| reply(id, seconds, usage)));
    let report = cache(&home, &["--html", "page.html"]);
    let [miss] = &report["misses"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!(
        json!([miss["cause"], miss["tokens"], miss["inferred"]]),
        json!(["expired", 52_000, true])
    );
    assert_eq!(miss["detail"], "idle for 10m, against a lifetime of 5m, which had fallen from 1h");
    assert_near(&miss["cost_usd"], 0.052 * (3.75 - 0.30));
    assert!(home.read("page.html").contains("idle for 10m"));
}

pub fn request(cch: u32, messages: &[&[&str]]) -> Value {
    let block = |text: &&str| json!({"type": "text", "text": text});
    let mut messages: Vec<Value> = messages
        .iter()
        .map(|texts| json!({"role": "user", "content": texts.iter().map(block).collect::<Value>()}))
        .collect();
    messages.last_mut().unwrap()["content"].as_array_mut().unwrap().last_mut().unwrap()["cache_control"] =
        json!({});
    let system = json!([block(&&*format!("x-anthropic-billing-header: cch={cch};")), {"type": "text", "text": "s".repeat(9000), "cache_control": {}}]);
    json!({"model": "claude-opus-5-5", "tools": [tool("Kite", 9)], "system": system, "messages": messages})
}

pub fn captures(home: &Scratch, captures: &[Value]) -> Value {
    for (number, capture) in (1..).zip(captures) {
        home.write(&format!("run/{number:04}-main.json"), capture.to_string());
    }
    cache(home, &["run"])
}

const SKILLS: &str = "<system-reminder>\nSkills for the Skill tool:\n</system-reminder>";

#[test]
fn a_block_that_moved_on_a_resume_is_named() {
    let report = captures(
        &Scratch::new(),
        &[
            json!({"usage": usage(0, 324_000, "5m"), "request": request(1, &[&[SKILLS, "first"]])}),
            json!({"usage": usage(19_282, 304_994, "5m"), "request": request(1, &[&["first"], &[SKILLS, "second"]])}),
        ],
    );
    let detail = report["misses"][0]["detail"].as_str().unwrap();
    assert!(
        detail.starts_with("reminder skill_listing moved from messages[0]")
            && detail.ends_with("the tools and system prompt stayed cached"),
        "{detail}"
    );
}

#[test]
fn a_changing_billing_block_breaks_nothing_on_anthropic_and_warns_elsewhere() {
    for (upstream, is_warned) in [("anthropic", false), ("other", true)] {
        let report = captures(
            &Scratch::new(),
            &[1, 2].map(|cch| json!({"upstream": upstream, "request": request(cch, &[&["hi"]])})),
        );
        assert!(
            report["misses"] == json!([]) && report["totals"]["cache_read"].as_u64() > Some(2000)
        );
        assert_eq!(report["warnings"].to_string().contains("billing block"), is_warned);
    }
}

#[test]
fn effort_and_model_are_causes_only_when_the_usage_shows_a_miss() {
    let step = |model: &str, effort: &str, usage: Value| {
        let mut request = request(1, &[&["hi"]]);
        (request["model"], request["output_config"]) = (json!(model), json!({"effort": effort}));
        json!({"usage": usage, "request": request})
    };
    let report = captures(
        &Scratch::new(),
        &[
            step("claude-opus-5", "low", usage(0, 9000, "5m")),
            step("claude-opus-5", "high", usage(3000, 6000, "5m")),
            step("claude-opus-5-5", "high", usage(0, 9000, "5m")),
            step("claude-opus-5-5", "low", usage(9000, 0, "5m")),
        ],
    );
    let misses: Vec<_> = report["misses"]
        .as_array()
        .unwrap()
        .iter()
        .map(|miss| json!([miss["cause"], miss["detail"]]))
        .collect();
    assert_eq!(
        misses,
        [
            json!(["model", "model changed from claude-opus-5 to claude-opus-5-5"]),
            json!(["params", "effort changed from low to high"])
        ]
    );
}

#[test]
fn a_dirty_file_between_two_starts_is_named_with_the_size_of_what_follows() {
    let start = |session, status| {
        let context =
            format!("<system-reminder>\nContext you may use:\n{status}\n</system-reminder>");
        json!({"headers": {"x-claude-code-session-id": session}, "request": request(1, &[&[&context, &"x".repeat(7000)]])})
    };
    let report = captures(&Scratch::new(), &[start("a", "(clean)"), start("b", "M kite.rs")]);
    assert_eq!(report["misses"], json!([]));
    let warning = report["warnings"][0].as_str().unwrap();
    assert!(
        warning.contains("reminder session_context changed") && warning.contains("with 7,1"),
        "{warning}"
    );
}
