//! `advise` on invented histories.

use serde_json::{Value, json};
use trimtab::policy::config::Config;

use crate::invented::{reply, tool, transcript, usage};
use crate::ran::assert_near;
use crate::scratch::{CONFIG, Scratch};

fn advise(home: &Scratch) -> Value {
    home.trimtab(&["advise", "--json"]).ok().json()
}

fn suggestion<'a>(advice: &'a Value, id: &str) -> Option<&'a Value> {
    advice["suggestions"].as_array().unwrap().iter().find(|suggestion| suggestion["id"] == id)
}

#[test]
fn an_hour_pays_only_when_enough_is_written_again() {
    for (again, advised) in [(300_000, "5m"), (500_000, "1h")] {
        let home = Scratch::new();
        transcript(
            &home,
            "one",
            &[
                reply("a", 0, usage(0, again, "5m")),
                reply("b", 1200, usage(0, 1_000_000 - again, "5m")),
            ],
        );
        let advice = advise(&home);
        assert_eq!(advice["lifetimes"][0]["advised"], advised);
        let lines = suggestion(&advice, "main_lifetime").map(|found| &found["lines"]);
        assert_eq!(lines, (advised == "1h").then_some(&json!(r#"{"promptCacheTtl":"1h"}"#)));
        home.trimtab(&["advise"]).ok().says("too short to judge");
    }
}

#[test]
fn subagents_with_gaps_of_seconds_are_not_advised_an_hour() {
    let home = Scratch::new();
    let step = |n: u64| reply(&n.to_string(), 5 * n as i64, usage(5000 * n, 5000, "1h"));
    transcript(&home, "one/subagents/agent-1", &[0, 1, 2, 3].map(step));
    assert_eq!(
        suggestion(&advise(&home), "subagent_lifetime").unwrap()["lines"],
        r#"{"subagentPromptCacheTtl":"5m"}"#
    );
}

/// Five conversations of ten requests, each of which opens with these rows.
fn history(home: &Scratch, opening: &[Value], call: &Value) {
    for conversation in 0..5 {
        let mut rows = opening.to_vec();
        for step in 0..10 {
            let usage = if step == 0 { usage(0, 50_000, "5m") } else { usage(50_000, 0, "5m") };
            rows.push(reply(&format!("{conversation}-{step}"), step, usage));
        }
        rows.last_mut().unwrap()["message"]["content"] = json!([call]);
        transcript(home, &format!("c{conversation}"), &rows);
    }
}

#[test]
fn a_cut_is_priced_as_one_write_and_nine_reads() {
    let home = Scratch::new();
    let listing = format!("- idle: {}\n- flown: {}", "x".repeat(6180), "y".repeat(6180));
    let skills =
        json!({"type": "attachment", "attachment": {"type": "skill_listing", "content": listing}});
    let tools = ["mcp__a__t", "mcp__b__t"].map(|name| tool(name, 500));
    let shape = json!({"type": "api-request-shape", "shape": {"tools": tools}});
    let called = json!({"type": "user", "message": {"content": [{"type": "tool_use", "name": "mcp__b__t"}]}});
    history(
        &home,
        &[skills, shape, called],
        &json!({"type": "tool_use", "name": "Skill", "input": {"skill": "flown"}}),
    );

    let advice = advise(&home);
    let found = suggestion(&advice, "unused_skills").unwrap();
    assert_near(&found["saving_usd"], 5.0 * 2000.0 * (3.75 + 9.0 * 0.30) / 1e6);
    assert_near(&found["share"], 2000.0 / 50_000.0);
    assert_eq!(found["lines"], "[skills]\n\"idle\" = \"collapse\"");
    let rules =
        Config::parse(suggestion(&advice, "unused_servers").unwrap()["lines"].as_str().unwrap())
            .unwrap()
            .rules_in_effect();
    assert!(rules.hides_tool("mcp__a__t") && !rules.hides_tool("mcp__b__t"));
    assert!(!home.path(CONFIG).exists());
}

#[test]
fn the_lines_of_several_suggestions_can_be_pasted_together() {
    let home = Scratch::new();
    let tools = ["Kite", "mcp__a__t"].map(|name| tool(name, 500));
    let shape = json!({"type": "api-request-shape", "shape": {"tools": tools}});
    history(&home, &[shape], &json!({"type": "text", "text": "ok"}));

    let text = home.trimtab(&["advise"]).ok().stdout;
    let (_, rest) = text.split_once("into trimtab.toml:\n").unwrap();
    let (block, _) = rest.split_once("\n\n").unwrap();
    let expected = "tools = { Kite = 'defer', 'mcp__a__*' = 'hide' }\nmcp = { a = 'collapse' }";
    assert_eq!(Config::parse(block).unwrap(), Config::parse(expected).unwrap());
}

#[test]
fn a_tool_that_is_always_loaded_should_stay_loaded() {
    let home = Scratch::new();
    let shape = json!({"type": "api-request-shape", "shape": {"tools": [{"name": "Workflow", "defer_loading": true}]}});
    history(&home, &[shape], &json!({"type": "tool_use", "name": "Workflow"}));
    assert_eq!(
        suggestion(&advise(&home), "often_loaded").unwrap()["lines"],
        "[tools]\n\"Workflow\" = \"load\""
    );
}

#[test]
fn a_long_conversation_should_compact_earlier() {
    let home = Scratch::new();
    let steps: Vec<_> =
        (0..300).map(|n| reply(&n.to_string(), n, usage(3000 * n as u64, 3000, "5m"))).collect();
    transcript(&home, "long", &steps);
    let found = &advise(&home)["suggestions"][0];
    assert!(found["id"] == "compact_earlier" && found["share"].as_f64() > Some(0.3), "{found:#}");
    home.trimtab(&["advise"])
        .ok()
        .says("CLAUDE_CODE_AUTO_COMPACT_WINDOW")
        .says("Assumes: each compaction");
}
