//! Everything that was billed counts, and nothing counts twice.

use serde_json::{Value, json};

use crate::cache::{cache, captures, request};
use crate::invented::{PROJECT, cost_state, prompt, reply, transcript, usage, with};
use crate::ran::assert_near;
use crate::scratch::Scratch;

const SONNET: &str = "claude-sonnet-4-6";
const HAIKU: &str = "claude-haiku-4-5";
const MILLION: u64 = 1_000_000;

fn input(id: &str, seconds: i64, tokens: u64) -> Value {
    reply(id, seconds, json!({"input_tokens": tokens}))
}

fn total(home: &Scratch, key: &str) -> Value {
    cache(home, &[])["totals"][key].clone()
}

/// Two passes of 60,000 and 61,000 tokens, around a call of 100,000 to an advisor at $5.
fn advised_usage() -> Value {
    let pass = |read: u64| json!({"type": "message", "cache_read_input_tokens": read, "cache_creation_input_tokens": 1000, "output_tokens": 50});
    let advice =
        json!({"type": "advisor_message", "model": "claude-opus-5", "input_tokens": 100_000});
    let totals = usage(119_000, 2000, "1h");
    with(totals, json!({"output_tokens": 100, "iterations": [pass(59_000), advice, pass(60_000)]}))
}

#[test]
fn passes_around_an_advisor_are_each_billed_and_the_last_is_the_context() {
    let home = Scratch::new();
    let on_haiku = |row| with(row, json!({"message.model": "claude-haiku-5-5"}));
    let early_row = on_haiku(reply("a", 0, usage(59_000, 1000, "1h")));
    let advised = on_haiku(reply("a", 0, advised_usage()));
    let next = on_haiku(reply("b", 9, usage(61_000, 5000, "1h")));
    transcript(&home, "one", &[early_row, advised.clone(), next.clone()]);
    let report = cache(&home, &[]);
    assert_eq!(report["misses"], json!([]));
    let haiku = &report["models"]["claude-haiku-5-5"];
    assert_eq!(
        [&haiku["cache_read"], &haiku["cache_write_1h"], &haiku["output"]],
        [180_000, 7000, 100]
    );
    assert_near(&haiku["cost_usd"], (180_000.0 * 0.01 + 7000.0 * 0.2 + 100.0 * 0.5) / 1e6);
    assert_near(&report["models"]["claude-opus-5"]["cost_usd"], 0.5);

    transcript(&home, "one", &[advised, next]);
    assert_eq!(home.trimtab(&["measure", "one", "--json"]).ok().json()["start_tokens"], 61_000);
    let inspected = home.trimtab(&["inspect", "one", "--request", "1", "--json"]).ok().json();
    assert_eq!(inspected["billed_tokens"], 61_000);
}

#[test]
fn a_miss_shows_in_the_first_pass_and_an_advisor_is_never_fast() {
    let home = Scratch::new();
    let mut missed = with(advised_usage(), json!({"speed": "fast"}));
    missed["iterations"][0] = with(usage(0, 60_000, "1h"), json!({"type": "message"}));
    transcript(&home, "one", &[reply("a", 0, usage(0, 59_000, "1h")), reply("b", 9, missed)]);
    let report = cache(&home, &[]);
    assert_eq!(report["misses"][0]["tokens"], 59_000);
    assert_near(&report["models"]["claude-opus-5"]["cost_usd"], 0.5);
}

#[test]
fn a_model_that_declined_is_paid_only_if_it_had_begun_to_answer() {
    let home = Scratch::new();
    for (output, usd) in [(0, 3.0), (1, 13.0)] {
        let declined = json!({"type": "message", "model": "claude-fable-5", "input_tokens": MILLION, "output_tokens": output});
        let served = json!({"type": "fallback_message", "model": SONNET, "input_tokens": MILLION});
        let usage = json!({"input_tokens": MILLION, "iterations": [declined, served]});
        transcript(&home, "one", &[reply("a", 0, usage)]);
        assert_near(&total(&home, "cost_usd"), usd);
    }
}

#[test]
fn a_row_that_does_not_split_its_writes_adds_none() {
    let home = Scratch::new();
    let unsplit = reply("a", 0, json!({"cache_creation_input_tokens": 9000}));
    transcript(&home, "one", &[reply("a", 0, usage(0, 9000, "1h")), unsplit]);
    assert_eq!([total(&home, "cache_write_1h"), total(&home, "cache_write_5m")], [9000, 0]);
}

fn relayed(number: i64, tokens: u64) -> Value {
    with(input("same", number, tokens), json!({"requestId": null, "uuid": format!("row-{number}")}))
}

#[test]
fn replies_that_a_relay_gave_one_id_are_told_apart() {
    let forms: [fn(i64) -> Vec<Value>; 5] = [
        |n| vec![relayed(n, 100 + n as u64)],
        |n| vec![prompt("Again."), relayed(n, 100)],
        |n| vec![with(relayed(n, 100), json!({"requestRef": format!("ref-{n}")}))],
        |n| {
            [0, 1]
                .map(|block| with(relayed(2 * n + block, 100), json!({"apiBlockIndex": block})))
                .into()
        },
        |n| vec![prompt("Again."), with(relayed(n, 100 + n as u64), json!({"requestId": "same"}))],
    ];
    for (number, form) in forms.into_iter().enumerate() {
        let home = Scratch::new();
        let rows: Vec<Value> = (0..6).flat_map(form).collect();
        transcript(&home, "one", &[&rows[..], &rows[..]].concat());
        transcript(&home, "fork", &rows);
        assert_eq!(total(&home, "requests"), 6, "form {number}");
        assert_eq!(home.trimtab(&["inspect", "one", "--json"]).ok().json()["requests"], 6);

        transcript(&home, "two", &form(6));
        transcript(&home, "one/subagents/agent-1", &form(7));
        assert_eq!(total(&home, "requests"), 8, "form {number}");
    }
}

#[test]
fn captures_through_such_a_relay_each_count() {
    let capture = |session: &str| {
        let headers = json!({"x-claude-code-session-id": session});
        json!({"message_id": "same", "headers": headers, "usage": usage(0, 9, "5m"), "request": request(1, &[&["hi"]])})
    };
    assert_eq!(captures(&Scratch::new(), &["a", "a", "b"].map(capture))["totals"]["requests"], 3);
}

#[test]
fn one_reply_without_a_request_id_stays_one() {
    let result =
        with(prompt(""), json!({"message.content": [{"type": "tool_result", "content": "ok"}]}));
    let finished = with(relayed(1, 120), json!({"message.stop_reason": "end_turn"}));
    for rows in [
        vec![relayed(0, 120), result, relayed(1, 120)],
        vec![relayed(0, 0), relayed(1, 120)],
        vec![relayed(0, 100), finished],
    ] {
        let home = Scratch::new();
        transcript(&home, "one", &rows);
        assert_eq!([total(&home, "requests"), total(&home, "input")], [1, 120]);
    }
}

#[test]
fn a_whole_record_counts_in_every_command_however_its_line_is_damaged() {
    let whole = input("a", 0, 7000).to_string().into_bytes();
    let torn = br#"{"type":"user","message":{"content":"cut of"#;
    let copy =
        format!(r#"{{"type":"progress","data":{},"more":"#, input("copy", 0, 5)).into_bytes();
    let unreadable_text = [&b"{\"note\":\"\xff \\ud83d\","[..], &whole[1..]].concat();
    let lines: [(&[&[u8]], u64); 6] = [
        (&[torn, &whole], 1),
        (&[&whole, torn], 1),
        (&[&copy, &whole], 1),
        (&[b"\0\0\0", &whole, b"\0"], 1),
        (&[br#"{"type":"mode"}"#, &whole], 0),
        (&[&unreadable_text], 0),
    ];
    let home = Scratch::new();
    for (pieces, skipped) in lines {
        home.write(&format!("{PROJECT}/one.jsonl"), pieces.concat());
        let run = |command| home.trimtab(&[command, "one", "--json"]).ok().json();
        let report = run("cache");
        assert_eq!([&report["totals"]["input"], &report["skipped_lines"]], [7000, skipped]);
        assert_eq!(run("advise")["requests"], 1);
        assert_eq!(run("measure")["start_tokens"], 7000);
        assert_eq!(run("inspect")["billed_tokens"], 7000);
    }
}

#[test]
fn calls_that_only_claude_code_counted_are_billed_on_their_day_and_named() {
    let home = Scratch::new();
    let rows = [
        input("a", 0, MILLION),
        cost_state(1, &[(SONNET, 2 * MILLION, 6.0), (HAIKU, MILLION, 1.0)]),
        input("b", 86_400, MILLION),
        cost_state(1, &[(SONNET, 3 * MILLION, 9.0), (HAIKU, 3 * MILLION, 3.0)]),
    ];
    transcript(&home, "one", &rows);
    transcript(&home, "one/subagents/agent-1", &[input("c", 5, MILLION)]);
    let report = cache(&home, &["--by", "day"]);
    assert_eq!([&report["totals"]["requests"], &report["unlisted"]["input"]], [3, 3 * MILLION]);
    assert_near(&report["groups"][0]["cost_usd"], 7.0);
    assert_near(&report["groups"][1]["cost_usd"], 5.0);
    assert_near(&cache(&home, &["--by", "conversation"])["groups"][0]["host_cost_usd"], 12.0);
    let said = home.succeeds("cache").says("3,000,000 tokens ($3.00)").says("plugins");
    assert!(!said.0.contains("differs"));
    assert_near(&home.trimtab(&["advise", "--json"]).ok().json()["bill_usd"], 12.0);
}

#[test]
fn a_conversation_with_no_reply_still_pays_for_its_plugins() {
    let home = Scratch::new();
    transcript(&home, "one", &[cost_state(1, &[(HAIKU, MILLION, 1.0)])]);
    assert_near(&cache(&home, &["--html", "page.html"])["totals"]["cost_usd"], 1.0);
    assert_eq!(home.trimtab(&["advise", "--json"]).ok().json()["conversations"], 0);
}

#[test]
fn a_fork_pays_only_for_what_it_added() {
    let home = Scratch::new();
    let shared = input("a", 0, MILLION);
    let count = |sonnet: u64, haiku: u64| {
        let cost = |millions, usd| millions as f64 * usd;
        cost_state(
            1,
            &[
                (SONNET, sonnet * MILLION, cost(sonnet, 3.0)),
                (HAIKU, haiku * MILLION, cost(haiku, 1.0)),
            ],
        )
    };
    transcript(
        &home,
        "original",
        &[shared.clone(), count(2, 1), input("d", 200, MILLION), count(3, 1)],
    );
    transcript(&home, "original/subagents/agent-1", &[input("b", 5, MILLION)]);
    let copy = with(shared, json!({"requestSessionId": "original"}));
    transcript(&home, "fork", &[copy, input("c", 100, MILLION), count(3, 3)]);
    let report = cache(&home, &["--by", "conversation"]);
    assert_eq!(
        [&report["groups"][0]["session"], &report["groups"][1]["session"]],
        ["original", "fork"]
    );
    assert_near(&report["groups"][0]["cost_usd"], 10.0);
    assert_near(&report["groups"][1]["cost_usd"], 5.0);
    assert!(!report["notes"].to_string().contains("differs"));
}

#[test]
fn a_reply_under_another_name_is_not_billed_again_and_the_other_total_is_named() {
    let home = Scratch::new();
    let count = cost_state(1, &[("claude-opus-5", MILLION, 5.0), (HAIKU, 1000, 0.001)]);
    transcript(&home, "one", &[input("a", 0, MILLION), count]);
    assert_eq!(total(&home, "input"), MILLION + 1000);
    home.succeeds("cache").says("most for one: $5.00 there and $3.00 here");
}
