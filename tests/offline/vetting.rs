//! What no command may advise, and what each has to count from.

use serde_json::{Value, json};

use crate::advise::{
    APPLY, advise, attachment, history, history_apart, idle_history, long_conversation, pauses,
    suggestion,
};
use crate::invented::{listing, reply, tool, transcript, usage, with};
use crate::ran::assert_near;
use crate::scratch::{BINARY, CONFIG, SETTINGS, SETUP, Scratch, exits};
use crate::snapshots::inputs::{filler, message, recorded, text};

fn shape(tools: &[Value]) -> Value {
    json!({"type": "api-request-shape", "shape": {"tools": tools}})
}

fn lines_of(advice: &Value) -> String {
    let suggestions = advice["suggestions"].as_array().unwrap();
    suggestions.iter().map(|suggestion| suggestion["lines"].as_str().unwrap()).collect()
}

fn inspect(home: &Scratch, texts: &[String]) -> String {
    let content: Vec<Value> = texts.iter().map(|words| text(words)).collect();
    let request = json!({"messages": [{"role": "user", "content": content}]});
    home.write("body.json", request.to_string());
    home.succeeds("inspect body.json --all").0
}

fn reminder(words: &str) -> String {
    format!("<system-reminder>\n{words}\n</system-reminder>")
}

#[test]
fn a_built_in_is_cut_only_by_name_and_its_guard_rail_never() {
    let home = Scratch::new();
    let long = filler(3000);
    let opening = [
        shape(&[
            tool("ToolSearch", 50),
            tool("Agent", 3000),
            tool("Bash", 3000),
            tool("Kite", 3000),
        ]),
        attachment("skill_listing", &format!("- workflow-authoring: {long}\n- dataviz: {long}")),
        attachment("agent_listing_delta", &format!("- general-purpose: {long}\n- Plan: {long}")),
    ];
    history(&home, &opening, &text("ok"));
    home.succeeds(SETUP);
    home.changes_nothing(APPLY).says("The plan is empty");
    home.succeeds(&format!(
        "{APPLY} --only unused_tools,unused_built_in_skills,unused_built_in_agents"
    ));
    let config = home.read(CONFIG);
    for (name, is_cut) in [
        ("Kite", true),
        ("dataviz", true),
        ("Plan", true),
        ("Agent", false),
        ("Bash", false),
        ("workflow-authoring", false),
        ("general-purpose", false),
    ] {
        assert_eq!(config.contains(&format!("\"{name}\" =")), is_cut, "{name} in {config}");
    }
}

#[test]
fn unused_takes_a_week_of_carrying_it() {
    let opening = [shape(&[tool("mcp__shop__buy", 5000)])];
    for (hours_apart, is_unused) in [(0, false), (41, false), (43, true)] {
        let home = Scratch::new();
        history_apart(&home, &opening, &text("ok"), hours_apart * 3600);
        // An old history does not make a new server unused.
        transcript(&home, "old", &[reply("old", -90 * 86_400, usage(0, 9000, "5m"))]);
        assert_eq!(
            suggestion(&advise(&home), "unused_servers").is_some(),
            is_unused,
            "{hours_apart}"
        );
    }
}

#[test]
fn a_server_is_in_use_by_whatever_route() {
    let resource =
        json!({"type": "tool_use", "name": "ReadMcpResourceTool", "input": {"server": "my shop"}});
    for route in [
        json!({"type": "user", "message": {"content": [resource]}}),
        json!({"type": "attachment", "attachment": {"type": "mcp_resource", "server": "my shop"}}),
        crate::invented::prompt("<command-name>/mcp__my_shop__order</command-name>"),
    ] {
        let home = Scratch::new();
        history(&home, &[shape(&[tool("mcp__my_shop__buy", 5000)])], &text("ok"));
        assert!(lines_of(&advise(&home)).contains("my_shop"));
        transcript(&home, "use", &[route, reply("use", 0, usage(0, 9000, "5m"))]);
        assert!(!lines_of(&advise(&home)).contains("my_shop"));
    }
}

#[test]
fn what_an_instruction_file_or_a_hook_names_is_left_alone() {
    let hook = json!({"hooks": {"Stop": [{"hooks": [{"command": "echo use /idle"}]}]}}).to_string();
    for (file, words, kept) in [
        (".claude/CLAUDE.md", "See @more.md", "judge"),
        (".claude/rules/deep/shop.md", "Order from the SHOP.", "shop"),
        (SETTINGS, hook.as_str(), "idle"),
    ] {
        let home = Scratch::new();
        idle_history(&home);
        home.write(".claude/more.md", "Always ask the `judge` agent.");
        home.write(file, words);
        let lines = lines_of(&advise(&home));
        for name in ["judge", "shop", "idle"] {
            assert_eq!(lines.contains(name), name != kept, "{name} in {lines}");
        }
    }
    let home = Scratch::new();
    idle_history(&home);
    let output = attachment("hook_additional_context", "Have scout look first.");
    transcript(&home, "hooked", &[output, reply("h", 0, usage(0, 9000, "5m"))]);
    assert!(!lines_of(&advise(&home)).contains("scout"));
}

#[test]
fn inspect_needs_the_same_evidence() {
    let skills = listing(&format!("- idle: {}", filler(6000)));
    let home = Scratch::new();
    let alone = inspect(&home, std::slice::from_ref(&skills));
    assert!(alone.contains("takes a week") && !alone.contains("never used"), "{alone}");
    idle_history(&home);
    assert!(inspect(&home, std::slice::from_ref(&skills)).contains("\"idle\" = { cap"));
    let order = reminder("Contents of /k/CLAUDE.md:\n\nRun idle first.");
    assert!(inspect(&home, &[skills, order]).contains("an instruction file or a hook names it"));
}

#[test]
fn a_hooks_output_is_the_users_and_goes_by_its_hook() {
    let outputs = ["SessionStart:startup hook success", "PostToolUse:Edit hook additional context"];
    let said =
        inspect(&Scratch::new(), &outputs.map(|it| reminder(&format!("{it}: {}", filler(4000)))));
    for hook in ["SessionStart:startup", "PostToolUse:Edit"] {
        assert!(said.contains(&format!("the output of your hook {hook}")), "{said}");
    }
    assert!(!said.contains("Claude Code needs it"), "{said}");
}

#[test]
fn a_ceiling_is_priced_against_todays_host_and_never_above_it() {
    let home = Scratch::new();
    long_conversation(&home);
    let advice = advise(&home);
    assert!(advice["current_usd"].as_f64().unwrap() < 0.6 * advice["bill_usd"].as_f64().unwrap());
    let window: Value =
        serde_json::from_str(&lines_of(&advice).replace("trimtab setup --profile lean", ""))
            .unwrap();
    assert!(window["autoCompactWindow"].as_u64().unwrap() < 400_000);
    home.write(CONFIG, "ceiling = 600_000");
    assert_eq!(suggestion(&advise(&home), "ceiling"), None);
    home.refuses(&format!("{APPLY} --only ceiling")).says("does better by itself");
}

#[test]
fn todays_host_compacts_a_large_idle_context_in_a_terminal() {
    // The summary reads it all. Then 25,000 tokens are written on a start of 30,000, and read ten times.
    let compaction = (250_000.0 + 30_000.0 + 550_000.0) * 0.3 + 25_000.0 * 6.0 + 8000.0 * 15.0;
    for (entry_point, second_request) in [("cli", compaction), ("sdk-ts", 250_000.0 * 6.0)] {
        let home = Scratch::new();
        let row = |id, seconds| {
            with(reply(id, seconds, usage(0, 250_000, "1h")), json!({"entrypoint": entry_point}))
        };
        transcript(&home, "s", &[row("a", 0), row("b", 7200)]);
        assert_near(&advise(&home)["current_usd"], (250_000.0 * 6.0 + second_request) / 1e6);
    }
}

#[test]
fn real_compactions_say_what_one_leaves() {
    let home = Scratch::new();
    long_conversation(&home);
    let boundary = json!({"type": "system", "subtype": "compact_boundary"});
    let rows =
        [reply("x", 0, usage(0, 20_000, "5m")), boundary, reply("y", 1, usage(0, 90_000, "5m"))];
    transcript(&home, "compacted", &rows);
    home.succeeds("advise --only ceiling").says("70,000 tokens, as in your 1 compaction");
}

#[test]
fn a_ceiling_is_planned_from_five_percent_and_can_always_be_named() {
    for (steps, is_planned) in [(75, false), (120, true)] {
        let home = Scratch::new();
        home.write(CONFIG, "ceiling = 200_000");
        let step = |n: i64| reply(&n.to_string(), n, usage(3000 * n as u64, 3000, "5m"));
        transcript(&home, "long", &(0..steps).map(step).collect::<Vec<_>>());
        assert_eq!(advise(&home)["plan"]["ids"] == json!(["ceiling"]), is_planned, "{steps}");
    }
    let home = Scratch::new();
    pauses(&home, 1, 2);
    home.succeeds(&format!("{APPLY} --only ceiling"))
        .says("Compact at 200,000")
        .says("two thirds more calls");
    assert!(home.read(SETTINGS).contains("233000"));
}

#[test]
fn a_setting_in_the_ceilings_way_is_named() {
    let home = Scratch::new();
    long_conversation(&home);
    for args in [&format!("{SETUP} --with ceiling"), "advise"] {
        let mut command = home.command(BINARY, args);
        exits(command.env("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "90"), 0)
            .says("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE");
    }
}

#[test]
fn an_organisation_gets_only_what_works_there() {
    for (file, contents) in [
        ("managed/managed-settings.json", "{}"),
        (".claude.json", r#"{"oauthAccount": {"organizationType": "claude_team"}}"#),
    ] {
        let home = Scratch::new();
        idle_history(&home);
        home.write(file, contents);
        let advice = advise(&home);
        assert_eq!(advice["plan"]["ids"], json!(["unused_servers", "lean"]));
        assert_eq!(
            suggestion(&advice, "unused_servers").unwrap()["lines"],
            "[tools]\n\"mcp__shop__*\" = \"hide\""
        );
    }
}

#[test]
fn can_apply_says_what_apply_does() {
    let home = Scratch::new();
    idle_history(&home);
    for filter in
        ["", "--since 2026-12-04", "--until 2026-12-20", "--session c1", "--project kites"]
    {
        let advice: Value = serde_json::from_str(
            home.trimtab(&Vec::from_iter(
                ["advise", "--json"].into_iter().chain(filter.split_whitespace()),
            ))
            .stdout
            .as_str(),
        )
        .unwrap();
        let code = if advice["plan"]["can_apply"] == true { 0 } else { 2 };
        exits(&mut home.command(BINARY, &format!("advise --apply --dry-run {filter}")), code);
    }
}

#[test]
fn a_projects_rules_go_where_its_conversations_begin() {
    let home = Scratch::new();
    home.succeeds(SETUP);
    for file in [".git/HEAD", "web/README", "api/README"] {
        home.write(&format!("kites/{file}"), "");
    }
    idle_history(&home);
    for conversation in 0..5 {
        let file = format!("{}/c{conversation}.jsonl", crate::invented::PROJECT);
        let folder = home.path("kites").join(["web", "api"][conversation % 2]);
        home.write(
            &file,
            format!("{}\n{}", json!({"type": "user", "cwd": folder}), home.read(&file)),
        );
    }
    home.succeeds(&format!("{APPLY} --project kites"));
    for folder in ["web", "api"] {
        assert!(home.read(&format!("kites/{folder}/.claude/trimtab.toml")).contains("idle"));
    }
    assert!(!home.path("kites/.claude").exists());
}

#[test]
fn effort_is_mentioned_only_where_the_history_shows_more_than_medium() {
    for (effort, is_mentioned) in [("medium", false), ("xhigh", true)] {
        let home = Scratch::new();
        transcript(
            &home,
            "s",
            &[with(reply("a", 0, usage(0, 9000, "5m")), json!({"effort": effort}))],
        );
        assert_eq!(advise(&home)["trade_offs"] != json!([]), is_mentioned);
    }
}

#[test]
fn keep_warm_is_not_advised_where_no_ping_would_be_sent() {
    let home = Scratch::new();
    pauses(&home, 400, 2);
    assert!(suggestion(&advise(&home), "keep_warm").is_some());
    home.write(
        SETTINGS,
        r#"{"apiKeyHelper": "cat key", "env": {"ANTHROPIC_BASE_URL": "https://gateway.example"}}"#,
    );
    assert!(suggestion(&advise(&home), "keep_warm").is_some());
    home.write(SETTINGS, r#"{"env": {"ANTHROPIC_BASE_URL": "https://gateway.example"}}"#);
    assert_eq!(suggestion(&advise(&home), "keep_warm"), None);
}

#[test]
fn a_plugins_things_are_grouped_and_an_empty_plan_names_a_habit() {
    let home = Scratch::new();
    let entries = ["sky:fly", "sky:land", "own"].map(|name| format!("- {name}: {}", filler(900)));
    history(&home, &[attachment("skill_listing", &entries.join("\n"))], &text("ok"));
    home.succeeds("advise").says("2 from the plugin sky");
    home.succeeds(APPLY);
    home.succeeds("advise").says("Where the money goes").says("start: $");
}

#[test]
fn inspect_points_from_a_compacted_request_to_the_whole_bill() {
    let home = Scratch::new();
    let request =
        |words: &str| json!({"model": "claude-sonnet-4-6", "messages": [message("user", words)]});
    let mut rows = recorded("a", 0, &request("Fly."), usage(0, 90_000, "5m"));
    rows.extend(recorded(
        "b",
        1,
        &request("This session is being continued."),
        usage(0, 900, "5m"),
    ));
    transcript(&home, "talk", &rows);
    home.succeeds("inspect talk").says("trimtab cache --by cause --session talk");
}
