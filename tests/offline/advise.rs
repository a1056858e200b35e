//! `advise` on invented histories.

use serde_json::{Value, json};
use trimtab::policy::config::Config;

use crate::invented::{listing, reply, time, tool, transcript, usage, with};
use crate::ran::assert_near;
use crate::scratch::{CONFIG, SETTINGS, SETUP, Scratch, UNINSTALL, exits};

pub const APPLY: &str = "advise --apply --yes";
const TWO_DAYS: i64 = 2 * 86_400;

pub fn advise(home: &Scratch) -> Value {
    home.trimtab(&["advise", "--json"]).ok().json()
}

pub fn suggestion<'a>(advice: &'a Value, id: &str) -> Option<&'a Value> {
    advice["suggestions"].as_array().unwrap().iter().find(|suggestion| suggestion["id"] == id)
}

#[test]
fn an_hour_pays_only_when_enough_is_written_again() {
    for (again, advised) in [(30_000, "5m"), (50_000, "1h")] {
        let home = Scratch::new();
        transcript(
            &home,
            "one",
            &[
                reply("a", 0, usage(0, again, "5m")),
                reply("b", 1200, usage(0, 100_000 - again, "5m")),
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

/// Five conversations of ten requests, two days apart, each of which opens with these rows.
pub fn history(home: &Scratch, opening: &[Value], call: &Value) {
    history_apart(home, opening, call, TWO_DAYS);
}

pub fn history_apart(home: &Scratch, opening: &[Value], call: &Value, seconds: i64) {
    for conversation in 0..5 {
        let mut rows = opening.to_vec();
        for step in 0..10 {
            let usage = if step == 0 { usage(0, 50_000, "5m") } else { usage(50_000, 0, "5m") };
            rows.push(reply(
                &format!("{conversation}-{step}"),
                conversation * seconds + step,
                usage,
            ));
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
    let tokens = (6180.0 - 160.0) / 3.09;
    assert_near(&found["saving_usd"], 5.0 * tokens * (3.75 + 9.0 * 0.30) / 1e6);
    assert_near(&found["share"], tokens / 50_000.0);
    assert_eq!(found["lines"], "[skills]\n\"idle\" = { cap = 160 }");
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
    let tools = ["ToolSearch", "Kite", "mcp__a__t"].map(|name| tool(name, 500));
    let shape = json!({"type": "api-request-shape", "shape": {"tools": tools}});
    history(&home, &[shape], &json!({"type": "text", "text": "ok"}));

    let text = home.trimtab(&["advise", "--only", "unused_tools,unused_servers"]).ok().stdout;
    let (_, rest) = text.split_once("into trimtab.toml:\n").unwrap();
    let (block, _) = rest.split_once("\n\n").unwrap();
    let expected = "tools = { Kite = 'defer', 'mcp__a__*' = 'defer' }";
    assert_eq!(Config::parse(block).unwrap(), Config::parse(expected).unwrap());
}

#[test]
fn a_tool_that_is_always_loaded_should_stay_loaded() {
    let home = Scratch::new();
    let shape = json!({"type": "api-request-shape", "shape": {"tools": [tool("ToolSearch", 50), {"name": "Workflow", "defer_loading": true}]}});
    let loaded = json!([{"type": "tool_reference", "tool_name": "Workflow"}]);
    let result = json!({"type": "user", "message": {"content": [{"type": "tool_result", "content": loaded}]}});
    for conversation in 0..5 {
        let step = |n: i64| reply(&format!("{conversation}-{n}"), n, usage(50_000, 0, "5m"));
        let mut rows =
            [vec![shape.clone(), step(0), result.clone()], (1..10).map(step).collect()].concat();
        rows[3]["message"]["content"] = json!([{"type": "tool_use", "name": "Workflow"}]);
        transcript(&home, &format!("c{conversation}"), &rows);
    }
    assert_eq!(
        suggestion(&advise(&home), "often_loaded").unwrap()["lines"],
        "[tools]\n\"Workflow\" = \"load\""
    );
}

#[test]
fn a_long_conversation_should_compact_earlier() {
    let home = Scratch::new();
    long_conversation(&home);
    let found = &advise(&home)["suggestions"][0];
    assert!(found["id"] == "ceiling" && found["share"].as_f64() > Some(0.3), "{found:#}");
    home.trimtab(&["advise"])
        .ok()
        .says("Drawback: a longer conversation is compacted")
        .says("Assumes: each compaction");
}

/// It grows to 900,000 tokens with no pause.
pub fn long_conversation(home: &Scratch) {
    let step = |n: i64| reply(&n.to_string(), n, usage(3000 * n as u64, 3000, "5m"));
    transcript(home, "long", &(0..300).map(step).collect::<Vec<_>>());
}

/// Each request follows a pause of this many seconds, and writes all of its 100,000 tokens again.
pub fn pauses(home: &Scratch, seconds: i64, count: i64) {
    let step = |n: i64| reply(&format!("p{n}"), n * seconds, usage(0, 100_000, "5m"));
    transcript(home, "pauses", &(0..count).map(step).collect::<Vec<_>>());
}

pub fn attachment(id: &str, content: &str) -> Value {
    json!({"type": "attachment", "attachment": {"type": id, "content": content}})
}

/// Five conversations that carry a server, a skill and two agents, and use none.
pub fn idle_history(home: &Scratch) {
    let words = "x".repeat(400);
    let opening = [
        json!({"type": "api-request-shape", "shape": {"tools": [tool("mcp__shop__buy", 5000)]}}),
        attachment("skill_listing", &format!("- idle: {}", "x".repeat(6000))),
        attachment("agent_listing_delta", &format!("- judge: {words}\n- scout: {words}")),
    ];
    history(home, &opening, &json!({"type": "text", "text": "ok"}));
}

#[test]
fn a_replay_with_no_change_equals_the_recorded_bill() {
    let home = Scratch::new();
    let mixed = json!({
        "input_tokens": 7, "output_tokens": 900, "cache_read_input_tokens": 50_000, "cache_creation_input_tokens": 3000,
        "cache_creation": {"ephemeral_5m_input_tokens": 1000, "ephemeral_1h_input_tokens": 2000},
    });
    let rows = [
        reply("a", 0, usage(0, 50_000, "1h")),
        reply("b", 1200, mixed),
        reply("c", 9000, usage(0, 60_000, "1h")),
        reply("d", 9001, usage(10_000, 20_000, "1h")),
        reply("e", 9002, json!({"input_tokens": 500})),
    ];
    transcript(&home, "one", &rows);
    let bill =
        (507.0 * 3.0 + 900.0 * 15.0 + 60_000.0 * 0.3 + 1000.0 * 3.75 + 132_000.0 * 6.0) / 1e6;
    let advice = advise(&home);
    for figure in
        [&advice["bill_usd"], &advice["replayed_usd"], &advice["lifetimes"][0]["at_1h_usd"]]
    {
        assert!((figure.as_f64().unwrap() - bill).abs() < 1e-9, "{advice:#}");
    }
}

#[test]
fn a_ceiling_is_priced_with_the_reading_again_and_from_the_real_start() {
    let home = Scratch::new();
    home.write(CONFIG, "ceiling = 200_000");
    let step = |n: i64| reply(&n.to_string(), n, usage(500_000, 0, "5m"));
    transcript(&home, "resumed", &(0..100).map(step).collect::<Vec<_>>());
    // The summary reads it all. Then 25,000 tokens are written on a start of 30,000, and read by
    // nine more steps of reading again and by the 100 requests.
    let reads = 500_000.0 + 30_000.0 + 109.0 * 55_000.0;
    let replayed = (reads * 0.3 + 25_000.0 * 3.75 + (4000.0 + 10.0 * 400.0) * 15.0) / 1e6;
    let advice = advise(&home);
    // Claude Code would compact this by itself, so a ceiling adds nothing.
    assert_near(&advice["current_usd"], replayed);
    assert_eq!(suggestion(&advice, "ceiling"), None);
    let step = |n: i64| reply(&n.to_string(), n, usage(300_000, 0, "5m"));
    transcript(&home, "resumed", &(0..100).map(step).collect::<Vec<_>>());
    assert_near(&advise(&home)["plan"]["saving_usd"], 9.0 - (replayed - 200_000.0 * 0.3 / 1e6));

    home.write(CONFIG, "ceiling = 100_000");
    assert_eq!(suggestion(&advise(&home), "ceiling"), None);
    home.write(CONFIG, "");
    home.write(SETTINGS, r#"{"env": {"DISABLE_COMPACT": "1"}}"#);
    assert_eq!(suggestion(&advise(&home), "ceiling"), None);
    home.write(
        SETTINGS,
        r#"{"modelSettings": {"claude-opus-5-5": {"autoCompactWindow": 900000}}}"#,
    );
    assert_eq!(advise(&home)["plan"]["saving_usd"], 0.0);
}

#[test]
fn keep_warm_stays_off_once_its_line_is_deleted() {
    let home = Scratch::new();
    home.succeeds(&format!("{SETUP} --with keep-warm"));
    home.write(CONFIG, home.read(CONFIG).replace("keep_warm = true", "cache_line = true"));
    home.succeeds(SETUP);
    assert!(!home.read(CONFIG).contains("keep_warm"));
}

#[cfg(unix)]
#[test]
fn keep_warm_is_not_applied_for_a_claude_code_that_is_too_old() {
    let home = Scratch::new();
    pauses(&home, 400, 2);
    home.script("bin/claude", "echo '2.1.330 (Claude Code)'");
    let mut apply = home.command(env!("CARGO_BIN_EXE_trimtab"), APPLY);
    exits(apply.env("PATH", format!("{}:/usr/bin:/bin", home.path("bin").display())), 0);
    assert!(home.read(SETTINGS).contains("promptCacheTtl"));
    assert!(!home.path(CONFIG).exists());
}

#[test]
fn the_plan_is_one_replay_and_not_a_sum() {
    let home = Scratch::new();
    let step = |n: u64| reply(&n.to_string(), 1800 * n as i64, usage(0, 20_000 + 10_000 * n, "5m"));
    transcript(&home, "slow", &(0..90).map(step).collect::<Vec<_>>());
    let advice = home.trimtab(&["advise", "--json", "--only", "main_lifetime,ceiling"]).ok().json();
    assert_eq!(advice["plan"]["ids"], json!(["main_lifetime", "ceiling"]));
    let share = |found: &Value| found["share"].as_f64().unwrap();
    let [lifetime, ceiling] = [0, 1].map(|rank| share(&advice["suggestions"][rank]));
    assert!(
        lifetime + ceiling > 1.0 && (lifetime..1.0).contains(&share(&advice["plan"])),
        "{advice:#}"
    );
    home.succeeds("advise").says("The plan would have saved at most");
}

#[test]
fn keep_warm_is_weighed_against_the_hour() {
    let home = Scratch::new();
    pauses(&home, 400, 2);
    // One ping and a read in place of a write, and four pings after the end.
    let advice = advise(&home);
    assert_eq!(advice["plan"]["ids"], json!(["keep_warm", "lean"]));
    assert_near(&advice["plan"]["saving_usd"], 0.1 * (3.75 - 6.0 * 0.3));
    home.succeeds(APPLY);
    assert!(Config::parse(&home.read(CONFIG)).unwrap().keeps_warm());
    assert_eq!(advise(&home)["plan"]["ids"], json!([]));

    // Four pings do not bridge half an hour.
    let home = Scratch::new();
    pauses(&home, 1800, 5);
    let advice = advise(&home);
    assert_eq!(advice["plan"]["ids"], json!(["main_lifetime"]));
    assert_near(&advice["plan"]["saving_usd"], 0.1 * (5.0 * 3.75 - 6.0 - 4.0 * 0.3));
    assert_eq!(suggestion(&advice, "keep_warm"), None);
}

#[test]
fn unused_agents_keep_their_names_and_the_loss_is_told() {
    let home = Scratch::new();
    idle_history(&home);
    let advice = advise(&home);
    let agents = suggestion(&advice, "unused_agents").unwrap();
    assert_eq!(agents["lines"], "[agents]\n\"judge\" = \"collapse\"\n\"scout\" = \"collapse\"");
    home.succeeds("advise").says("seldom start one unless you ask");
    // The start of so long a description costs little, so it stays.
    assert_eq!(
        suggestion(&advice, "unused_skills").unwrap()["lines"],
        "[skills]\n\"idle\" = { cap = 160 }"
    );
}

#[test]
fn what_is_applied_is_no_longer_open_outlasts_setup_and_is_undone() {
    let home = Scratch::new();
    idle_history(&home);
    long_conversation(&home);
    pauses(&home, 1800, 30);
    home.write(SETTINGS, "{\r\n\t\"model\": \"opus\"\r\n}");
    home.write(CONFIG, "[Agents] # mine\nscout = 'stock'");
    let before = home.snapshot();
    home.refuses("advise --apply").says("--yes");
    home.changes_nothing("advise --apply --dry-run").says("+\"idle\" = { cap = 160 }");

    home.succeeds("advise --apply --yes --only main_lifetime");
    assert_eq!(
        home.read(SETTINGS),
        "{\r\n\t\"model\": \"opus\",\r\n\t\"promptCacheTtl\": \"1h\"\r\n}"
    );
    assert!(!home.path(".claude/skills").exists());
    let open = advise(&home);
    assert!(suggestion(&open, "main_lifetime").is_none() && suggestion(&open, "ceiling").is_some());
    home.refuses("advise --apply --yes --only kites").says("choose from");

    home.succeeds(APPLY);
    let advice = advise(&home);
    assert_eq!([&advice["plan"]["ids"], &advice["plan"]["saving_usd"]], [&json!([]), &json!(0.0)]);
    let config = Config::parse(&home.read(CONFIG)).unwrap();
    assert!(config.rules_in_effect().hides_tool("mcp__shop__buy") && config.agents.len() == 2);
    home.changes_nothing(APPLY);
    home.changes_nothing(SETUP);
    home.succeeds(UNINSTALL);
    assert_eq!(home.snapshot(), before);
}

#[test]
fn a_value_of_the_users_own_stands_and_one_that_they_removed_stays_out() {
    let home = Scratch::new();
    pauses(&home, 1800, 5);
    home.write(SETTINGS, r#"{"promptCacheTtl": "5m"}"#);
    home.changes_nothing(APPLY).says("The plan is empty");
    home.succeeds("advise").says("Your own promptCacheTtl stands");
    home.refuses("advise --apply --yes --only main_lifetime").says("your own promptCacheTtl");

    home.write(SETTINGS, "{}");
    home.succeeds(APPLY);
    home.write(SETTINGS, "{}");
    home.succeeds(SETUP);
    assert_eq!(home.read(SETTINGS), "{}");
}

#[test]
fn advice_from_one_project_is_never_a_global_rule() {
    let home = Scratch::new();
    idle_history(&home);
    let call = json!({"message.content": [{"type": "tool_use", "name": "mcp__shop__buy"}]});
    let row = with(reply("b", -60, usage(0, 9000, "5m")), call);
    home.write(".claude/projects/-boats/b.jsonl", format!("{row}\n"));

    for part in ["--project kites", ".claude/projects/-kites", "--session c"] {
        let said =
            home.succeeds(&format!("advise {part}")).says("unused_servers").says("only a part");
        assert!(!said.0.contains("trimtab.toml"), "{}", said.0);
        home.refuses(&format!("{APPLY} {part}")).says("every project");
    }
    // The server's one use lies before this period, and still counts.
    home.succeeds(&format!("{APPLY} --since {}", time(-1)));
    assert!(!home.read(CONFIG).contains("shop"));
}

#[test]
fn advice_for_one_project_goes_into_its_own_file_and_comes_out_again() {
    let home = Scratch::new();
    home.succeeds(SETUP);
    home.write("kites/README", "");
    let entries = format!("- idle: {0}\n- workflow-authoring: {0}", "x".repeat(6000));
    let opening = [
        json!({"type": "user", "cwd": home.path("kites"), "message": {"content": "Go."}}),
        json!({"type": "api-request-shape", "shape": {"tools": [tool("mcp__shop__buy", 5000)]}}),
        attachment("skill_listing", &entries),
    ];
    history(&home, &opening, &json!({"type": "text", "text": "ok"}));
    let call = json!({"message.content": [{"type": "tool_use", "name": "mcp__shop__buy"}]});
    let row = with(reply("b", 0, usage(0, 9000, "5m")), call);
    home.write(".claude/projects/-boats/b.jsonl", format!("{row}\n"));

    home.succeeds("advise --project kites")
        .says(&"kites/.claude/trimtab.toml".replace('/', std::path::MAIN_SEPARATOR_STR))
        .says("trust the folder");
    home.refuses(&format!("{APPLY} --project kites --only minimal")).says("every project");
    home.succeeds(&format!("{APPLY} --project kites"));
    let rules = home.read("kites/.claude/trimtab.toml");
    assert!(rules.contains("\"mcp__shop__*\" = ") && rules.contains("\"idle\" = "), "{rules}");
    assert!(!rules.contains("workflow-authoring"), "{rules}");
    assert!(!home.path(CONFIG).exists());
    home.changes_nothing(&format!("{APPLY} --project kites")).says("The plan is empty");

    home.succeeds(UNINSTALL);
    assert!(!home.path("kites/.claude").exists());
}

#[test]
fn captures_give_the_same_advice_as_a_transcript() {
    let home = Scratch::new();
    let entries = format!("- idle: {0}\n- flown: {0}", "x".repeat(900));
    let tools = [tool("ToolSearch", 50), tool("Kite", 4000), tool("mcp__shop__buy", 5000)];
    let call = json!({"type": "tool_use", "id": "t", "name": "Skill", "input": {"skill": "flown"}});
    let shape = json!({"type": "api-request-shape", "shape": {"tools": tools}});
    history(&home, &[shape, attachment("skill_listing", &entries)], &call);
    let opening = listing(&entries);
    for number in 0..50 {
        let step = number % 10;
        let mut messages =
            vec![json!({"role": "user", "content": [{"type": "text", "text": opening}]})];
        messages.extend((step == 9).then(|| json!({"role": "assistant", "content": [call]})));
        let capture = json!({
            "format": 1, "time": time(number / 10 * TWO_DAYS + step), "class": "main", "status": 200,
            "headers": {"x-claude-code-session-id": format!("c{}", number / 10)},
            "usage": if step == 0 { usage(0, 50_000, "5m") } else { usage(50_000, 0, "5m") },
            "request": {"model": "claude-sonnet-4-6", "tools": tools, "messages": messages},
        });
        home.write(&format!("captured/{number:04}-main.json"), capture.to_string());
    }
    let from_captures = home.trimtab(&["advise", "captured", "--json"]).ok().json();
    assert_eq!(from_captures["requests"], 50);
    let from_transcripts = advise(&home);
    for id in ["unused_skills", "unused_servers", "unused_tools"] {
        let [found, expected] =
            [&from_captures, &from_transcripts].map(|advice| suggestion(advice, id).expect(id));
        assert_eq!(found["lines"], expected["lines"]);
        assert_near(&found["saving_usd"], expected["saving_usd"].as_f64().unwrap());
    }
}
