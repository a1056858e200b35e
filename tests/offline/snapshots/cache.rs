//! `cache`, with a miss of every cause.

use serde_json::{Value, json};

use super::inputs::{filler, message, recorded, small_request, text};
use super::session::Session;
use crate::invented::{PROJECT, reply, tool, transcript, usage};
use crate::scratch::CONFIG;

/// Each request differs from the last in one way, and reads nothing from the cache.
fn every_cause() -> Vec<Value> {
    let changes: [fn(&mut Value); 11] = [
        |_| {},
        |request| request["model"] = json!("claude-opus-5"),
        |request| request["tools"] = json!([tool("Kite", 20), tool("Reel", 9)]),
        |request| request["tools"].as_array_mut().unwrap().reverse(),
        |request| request["tools"] = json!(["A", "B", "C"].map(|name| tool(name, 1))),
        |request| request["system"][1] = text("Mind the gulls."),
        |request| request["output_config"] = json!({"effort": "high"}),
        |request| request["speed"] = json!("fast"),
        |request| request["betas"] = json!(["gusts"]),
        |request| request["messages"][0] = message("user", "Is the wind bad?"),
        |_| {},
    ];
    let mut request = small_request("", &[tool("Kite", 9)]);
    let mut rows = Vec::new();
    for (step, change) in (0..).zip(changes) {
        change(&mut request);
        let usage = usage(0, 20_000 + 1000 * step as u64, "5m");
        rows.extend(recorded(&format!("r{step}"), 10 * step, &request, usage));
    }
    rows.extend(recorded("late", 4000, &request, usage(0, 40_000, "5m")));
    rows.push(json!({"type": "system", "subtype": "compact_boundary"}));
    rows.extend(recorded("compacted", 4010, &request, usage(0, 9000, "5m")));
    rows
}

#[test]
fn causes() {
    let mut session = Session::new();
    transcript(&session.home, "5b1d0c3e", &every_cause());
    let subagent = [reply("s1", 20, usage(0, 7000, "5m")), reply("s2", 900, usage(0, 7500, "5m"))];
    transcript(&session.home, "5b1d0c3e/subagents/agent-1", &subagent);
    session.run_with_json("cache");
    session.run("cache --top 2");
    session.run("cache --top 0");
    session.pin("cache_causes");
    session.run_with_json("cache --diff");
    session.pin("cache_diff");
    session.run("cache --top 1 --html page.html");
    session.show_page_data("page.html");
    session.pin("cache_page");
}

#[test]
fn filters_prices_and_damage() {
    let mut session = Session::new();
    session.run_with_json("cache");
    let old = [
        reply("a", 0, usage(0, 50_000, "1h")),
        reply("b", 900, usage(50_000, 2000, "5m")),
        reply("c", 1500, usage(0, 53_000, "5m")),
        reply("d", 1510, usage(3000, 51_000, "5m")),
    ];
    transcript(&session.home, "old", &old);
    let mut damaged = String::from("{\"cut\n");
    for (id, day) in [("e", 2), ("f", 3)] {
        let mut row = reply(id, day * 86_400, usage(0, 80_000, "5m"));
        row["message"]["model"] = json!("acme-1");
        damaged += &format!("{row}\n");
    }
    session.home.write(&format!("{PROJECT}/../-boats/new.jsonl"), damaged);
    session.run_with_json("cache");
    for filter in
        ["--project boats", "--project cars", "--session old", "--since 2026-12-02", "absent"]
    {
        session.run(&format!("cache {filter}"));
    }
    session.given(CONFIG, "[prices.acme-1]\ninput = 7\noutput = 9.5");
    session.run_with_json("cache new");
    session.pin("cache_filters_prices_and_damage");
}

#[test]
fn captures() {
    let mut session = Session::new();
    for (number, id, opening) in [(1, "a", "Calm."), (2, "a", "Gusty."), (3, "b", "Still.")] {
        let mut request = small_request(&format!("cch={number};"), &[tool("Kite", 9000)]);
        let mut last = text(&filler(9000));
        last["cache_control"] = json!({});
        request["messages"][0]["content"] = json!([text(opening), last]);
        let capture = json!({"format": 1, "upstream": "other", "headers": {"x-claude-code-session-id": id}, "request": request});
        session.home.write(&format!("run/000{number}-main.json"), capture.to_string());
    }
    session.run_with_json("cache run --diff");
    session.pin("cache_captures");
}
