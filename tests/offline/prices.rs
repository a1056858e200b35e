//! Which price a model gets. `tests/wire/prices.rs` holds the prices themselves to Claude Code's.

use serde_json::{Value, json};

use crate::cache::cache;
use crate::invented::{cost_state, reply, transcript, with};
use crate::ran::assert_near;
use crate::scratch::{CONFIG, Scratch};

fn on_model(id: &str, model: &str, usage: Value) -> Value {
    with(reply(id, 0, usage), json!({"message.model": model}))
}

fn cost_of(home: &Scratch, row: Value) -> Value {
    transcript(home, "one", &[row]);
    cache(home, &[])["totals"]["cost_usd"].clone()
}

#[test]
fn the_default_models_and_the_spellings_of_gateways_are_priced() {
    let home = Scratch::new();
    for (model, speed, usd) in [
        ("claude-opus-5-6", "standard", 4.0),
        ("claude-sonnet-5-6", "standard", 2.0),
        ("anthropic/claude-sonnet-4.5", "standard", 3.0),
        ("claude-opus-4.6", "standard", 5.0),
        ("claude-3-5-haiku-20241022", "standard", 0.8),
        ("claude-opus-4-6", "fast", 30.0),
        ("us.anthropic.claude-opus-4-7", "fast", 33.0),
    ] {
        let row = on_model("a", model, json!({"input_tokens": 1_000_000, "speed": speed}));
        assert_near(&cost_of(&home, row), usd);
    }
}

#[test]
fn the_users_price_outranks_an_earlier_one_and_holds_for_other_spellings() {
    let home = Scratch::new();
    let read = |model| {
        let row = on_model("a", model, json!({"cache_read_input_tokens": 1_000_000}));
        cost_of(&home, with(row, json!({"timestamp": "2026-10-01T00:00:00Z"})))
    };
    home.write(CONFIG, "[prices.claude-sonnet-5-5]\ncache_read = 0.03");
    assert_near(&read("claude-sonnet-5-5"), 0.03);
    assert_near(&read("anthropic/claude-sonnet-5.5"), 0.03);

    home.write(
        CONFIG,
        "[prices]\n'claude-opus-4.6'.cache_read = 7\nclaude-opus-4-6.cache_read = 9",
    );
    assert_near(&read("anthropic/claude-opus-4.6"), 7.0);
    assert_near(&read("claude-opus-4-6"), 9.0);
}

#[test]
fn an_unknown_model_costs_what_claude_code_recorded_and_every_command_says_so() {
    let home = Scratch::new();
    let input = |id, tokens: u64| on_model(id, "claude-kite-9", json!({"input_tokens": tokens}));
    let count = cost_state(1, &[("claude-kite-9[1m]", 4000, 0.44)]);
    transcript(&home, "one", &[input("a", 1000), count.clone()]);
    transcript(&home, "one/subagents/agent-1", &[input("b", 3000)]);
    let report = cache(&home, &["--by", "conversation"]);
    assert_near(&report["totals"]["cost_usd"], 0.44);
    assert_near(&report["groups"][0]["subagents"][0]["cost_usd"], 0.33);
    assert_eq!(report["unpriced_models"], json!([]));
    assert_eq!(report["host_priced_models"], json!(["claude-kite-9"]));
    for command in ["cache", "advise", "inspect one"] {
        home.succeeds(command).says("uses the cost that Claude Code recorded");
    }

    transcript(
        &home,
        "one",
        &[input("a", 1000), with(count, json!({"hasUnknownModelCost": true}))],
    );
    home.succeeds("cache").says("may be its guess");

    transcript(&home, "uncounted", &[input("c", 9000)]);
    let report = cache(&home, &[]);
    assert_near(&report["totals"]["cost_usd"], 0.44);
    assert_eq!(report["unpriced_models"], json!(["claude-kite-9"]));

    home.write(CONFIG, "[prices.claude-kite-9]\ninput = 1000\noutput = 1");
    assert_near(&cache(&home, &["one"])["totals"]["cost_usd"], 4.0);
}
