//! `savings`, and keep-warm's pings in `cache`, on invented conversations worked out by hand.
//!
//! For a million tokens the model costs $3 uncached, $3.75 written, $0.30 read and $15 as output.

use serde_json::{Value, json};

use crate::invented::{record, reply, time, tool, transcript, usage, with};
use crate::ran::Ran;
use crate::scratch::{BINARY, SETUP, Scratch, fixture};
use crate::snapshots::hook;

/// 2,000 tokens of prose.
const REMOVED_BYTES: u64 = 6180;

fn trimmed(home: &Scratch, session: &str) {
    record(home, session, json!({"removals": {"system": {"by_profile": REMOVED_BYTES}}}));
}

fn ping(seconds: i64, read: u64) -> Value {
    let usage = json!({
        "input": 0, "output": 0, "cache_read": read, "cache_write_5m": 0, "cache_write_1h": 0,
    });
    json!({"time": time(seconds), "model": "claude-sonnet-4-6", "usage": usage})
}

/// 100,000 tokens are written, and read again after this many seconds.
fn pause_of(seconds: i64) -> Vec<Value> {
    vec![reply("a", 0, usage(0, 100_000, "5m")), reply("b", seconds, usage(100_000, 0, "5m"))]
}

fn json_of(home: &Scratch, args: &str) -> Value {
    let args: Vec<&str> = args.split(' ').chain(["--json"]).collect();
    home.trimtab(&args).ok().json()
}

#[track_caller]
fn assert_usd(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn a_cut_from_ten_requests_is_one_write_and_nine_reads() {
    let home = Scratch::new();
    let mut rows = vec![reply("0", 0, usage(0, 10_000, "5m"))];
    rows.extend((1..10).map(|n| reply(&n.to_string(), n, usage(10_000, 0, "5m"))));
    transcript(&home, "s", &rows);
    trimmed(&home, "s");
    let savings = json_of(&home, "savings");
    assert_usd(&savings["saved_usd"], 0.0075 + 9.0 * 0.0006);
    assert_usd(&savings["bill_usd"], 0.0375 + 9.0 * 0.003);
    assert_usd(&savings["share"], 1.0 / 6.0);
    assert_eq!((&savings["conversations"], &savings["own_cost_usd"]), (&json!(1), &json!(0.0)));
    home.succeeds("savings").says("trimtab saved $0.0129, which is 16.7% of the $0.0774");
}

#[test]
fn a_miss_would_have_written_the_cut_again_and_each_day_has_its_own() {
    let home = Scratch::new();
    let rows = [reply("a", 0, usage(0, 10_000, "5m")), reply("b", 86_400, usage(0, 10_000, "1h"))];
    transcript(&home, "s", &rows);
    trimmed(&home, "s");
    let days = json_of(&home, "savings")["days"].clone();
    assert_usd(&days[0]["causes"]["trim"], 0.0075);
    assert_usd(&days[1]["causes"]["trim"], 0.012);
    assert_usd(&json_of(&home, &format!("savings --since {}", time(60)))["saved_usd"], 0.012);
}

#[test]
fn a_tool_that_went_out_as_stock_saves_nothing() {
    let home = Scratch::new();
    let cut = json!({"description_bytes": 3000, "description": {"by_profile": 2740}});
    for (session, sent_bytes) in [("short", 260), ("whole", 3000)] {
        let tools = [tool("Kite", sent_bytes)];
        let shape = json!({"type": "api-request-shape", "shape": {"tools": tools}});
        transcript(&home, session, &[shape, reply(session, 0, usage(0, 10_000, "5m"))]);
        record(&home, session, json!({"removals": {"tools": {"Kite": cut}}}));
    }
    assert_usd(&json_of(&home, "savings --session short")["saved_usd"], 0.00375);
    assert_usd(&json_of(&home, "savings --session whole")["saved_usd"], 0.0);
}

#[test]
fn loading_a_deferred_tool_costs_a_request_and_then_its_definition() {
    let home = Scratch::new();
    let reference = json!({"type": "tool_reference", "tool_name": "Kite"});
    let result = json!([{"type": "tool_result", "content": [reference]}]);
    let rows = [
        reply("a", 0, with(usage(0, 10_000, "5m"), json!({"output_tokens": 100}))),
        json!({"type": "user", "message": {"content": result}}),
        reply("b", 1, usage(10_000, 1000, "5m")),
        reply("c", 2, usage(11_000, 0, "5m")),
    ];
    transcript(&home, "s", &rows);
    let cut = json!({"description_bytes": 2740, "withheld": "deferred"});
    record(&home, "s", json!({"removals": {"tools": {"Kite": cut}}}));
    let savings = json_of(&home, "savings");
    assert_usd(&savings["causes"]["trim"], 0.00375 + 0.0003);
    assert_usd(&savings["own_cost_usd"], 0.0015 + 0.003 + 0.00375 + 0.0003);
    home.succeeds("savings").says("trimtab has cost you $0.0045");
}

#[test]
fn an_older_record_or_none_claims_nothing_and_a_damaged_one_is_named() {
    let home = Scratch::new();
    for session in ["first", "older", "stock", "torn"] {
        transcript(&home, session, &[reply(session, 0, usage(0, 10_000, "5m"))]);
    }
    home.write(".claude/trimtab/conversations/first.1.json", fixture("record.json"));
    record(&home, "older", json!({}));
    home.write(".claude/trimtab/conversations/torn.1.json", "{\"format\": 2, \"con");
    let savings = json_of(&home, "savings");
    assert_usd(&savings["saved_usd"], 0.0);
    assert_usd(&savings["bill_usd"], 0.15);
    home.succeeds("savings")
        .says("For 4 of 4 conversations there is no record")
        .says("torn.1.json");
}

#[test]
fn the_records_of_another_config_folder_are_found_beside_its_transcripts() {
    let other = Scratch::new();
    transcript(&other, "s", &[reply("a", 0, usage(0, 10_000, "5m"))]);
    trimmed(&other, "s");
    let args = format!("savings {}", other.path(".claude/projects").display());
    assert_usd(&json_of(&Scratch::new(), &args)["saved_usd"], 0.0075);
}

#[test]
fn pings_save_the_rewrite_that_they_prevent_less_their_price() {
    for (pause, pings, kept_usd) in [
        (600, vec![ping(270, 100_000), ping(540, 100_000)], 0.345),
        // The cache would have lasted.
        (290, vec![ping(270, 100_000)], 0.0),
        // Something else kept it.
        (900, vec![ping(270, 100_000)], 0.0),
    ] {
        let home = Scratch::new();
        transcript(&home, "s", &pause_of(pause));
        record(&home, "s", json!({"pings": pings}));
        let pings_usd = 0.03 * pings.len() as f64;
        let savings = json_of(&home, "savings");
        assert_usd(&savings["causes"]["keep_warm"], kept_usd);
        assert_usd(&savings["own_cost_usd"], pings_usd);
        assert_usd(&savings["saved_usd"], kept_usd - pings_usd);
        assert_usd(&savings["bill_usd"], 0.405 + pings_usd);
    }
}

#[test]
fn a_ping_counts_once_whatever_else_holds_it() {
    // Claude Code's own count has the ping, and 1,000 tokens for a title.
    let used = json!({
        "inputTokens": 1000, "cacheReadInputTokens": 200_000, "cacheCreationInputTokens": 100_000,
    });
    let count = json!({"type": "cost-state", "totalCostUSD": 0.438, "modelUsage": {"claude-sonnet-4-6": used}});
    for (last_rows, unlisted_usd) in [(vec![], 0.0), (vec![count], 0.003)] {
        let home = Scratch::new();
        transcript(&home, "s", &[pause_of(400), last_rows].concat());
        transcript(&home, "t-fork", &pause_of(400));
        for session in ["s", "t-fork"] {
            record(
                &home,
                session,
                json!({"pings": [ping(270, 100_000), ping(700, 0), ping(800, u64::MAX)]}),
            );
        }
        let cache = json_of(&home, "cache");
        assert_usd(&cache["totals"]["cost_usd"], 0.435 + unlisted_usd);
        assert_usd(&cache["pings"]["cost_usd"], 0.03);
        assert_eq!(cache["totals"]["requests"], 3);
        assert_usd(&json_of(&home, "savings")["bill_usd"], 0.435 + unlisted_usd);
        home.succeeds("cache").says("include 1 ping by keep-warm ($0.0300)");
    }
}

/// On a model at $4, with writes at $5, reads at $0.20 and output at $20.
fn compacted_at(tokens: u64) -> Vec<Value> {
    let opus = |id: &str, seconds, usage| {
        with(reply(id, seconds, usage), json!({"message.model": "claude-opus-5-5"}))
    };
    vec![
        opus("a", 0, usage(0, tokens, "5m")),
        json!({"type": "system", "subtype": "compact_boundary"}),
        opus("b", 1, usage(10_000, 20_000, "5m")),
        opus("c", 2, usage(30_000, 0, "5m")),
        opus("d", 900, usage(0, 30_000, "5m")),
    ]
}

#[test]
fn the_ceiling_is_an_estimate_apart_and_only_where_it_caused_the_compaction() {
    // 170,000 tokens are read twice and written once, less the summary, the rewrite and ten reads.
    let at_ceiling = 2.0 * 0.034 + 0.85 - (0.04 + 0.08) - 0.096 - 0.06;
    for (flags, tokens, estimate) in [
        ("--with ceiling", 200_000, at_ceiling),
        ("--with ceiling", 90_000, 0.0),
        ("", 200_000, 0.0),
    ] {
        let home = Scratch::new();
        home.succeeds(&format!("{SETUP} {flags}"));
        transcript(&home, "s", &compacted_at(tokens));
        let call = home.write("call.json", hook::call("s", &[json!({"kind": "open"})]).to_string());
        Ran::run(home.command(BINARY, "hook").stdin(std::fs::File::open(call).unwrap())).ok();
        let savings = json_of(&home, "savings");
        assert_usd(&savings["estimates"]["ceiling"], estimate);
        assert_usd(&savings["saved_usd"], 0.0);
        let text = home.succeeds("savings").0;
        assert_eq!(text.contains("only an estimate: $0.64 for the ceiling"), estimate > 0.0);
    }
}

#[test]
fn a_conversation_that_fills_its_window_saves_half_of_the_reads() {
    for (trigger, reads) in [("manual", 2.0), ("auto", 1.0)] {
        let home = Scratch::new();
        let boundary = json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": {"trigger": trigger}});
        let after = vec![boundary, reply("c", 20, usage(10_000, 5000, "5m"))];
        transcript(&home, "s", &[pause_of(10), after].concat());
        trimmed(&home, "s");
        // One write, and the summary's request, count in full.
        assert_usd(&json_of(&home, "savings")["saved_usd"], 0.0075 + 0.0006 + reads * 0.0006);
    }
}
