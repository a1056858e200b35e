//! `cache --by cause`, `--by agent` and `--by week`, and one figure however a conversation is selected.

use serde_json::{Value, json};

use crate::advise::attachment;
use crate::invented::{PROJECT, prompt, reply, transcript, usage, with};
use crate::ran::assert_near;
use crate::scratch::Scratch;

/// USD for one token on the model of these tests.
const READ: f64 = 0.3e-6;
const WRITE: f64 = 3.75e-6;

fn json_of(home: &Scratch, args: &str) -> Value {
    home.trimtab(&Vec::from_iter(args.split(' ').chain(["--json"]))).ok().json()
}

fn group<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["groups"].as_array().unwrap().iter().find(|group| group["name"] == name).expect(name)
}

fn calling(row: Value, tool: &str, input: Value) -> Value {
    with(
        row,
        json!({"message.content": [{"type": "tool_use", "id": tool, "name": tool, "input": input}]}),
    )
}

fn result(tool: &str, bytes: usize) -> Value {
    let block = json!({"type": "tool_result", "tool_use_id": tool, "content": "x".repeat(bytes)});
    json!({"type": "user", "message": {"content": [block]}})
}

/// A start of 10,000 tokens with 1,000 of instructions. Then come 20,000 of a file, 5,000 of a
/// command and 3,000 of a skill, a miss, and a compaction.
fn worked(home: &Scratch) {
    let files = json!([{"path": "/k/CLAUDE.md", "content": "x".repeat(3050)}]);
    let rows = [
        json!({"type": "attachment", "attachment": {"type": "instructions", "files": files}}),
        calling(reply("a", 0, usage(0, 11_000, "5m")), "Read", json!({"file_path": "/k/tail.rs"})),
        result("Read", 50_000),
        calling(
            reply("b", 1, usage(11_000, 20_000, "5m")),
            "Bash",
            json!({"command": "cargo test"}),
        ),
        result("Bash", 12_000),
        calling(reply("c", 2, usage(31_000, 5000, "5m")), "Skill", json!({"skill": "fly"})),
        result("Skill", 10),
        with(prompt(&"x".repeat(9000)), json!({"isMeta": true})),
        reply("d", 3, usage(36_000, 3000, "5m")),
        reply("e", 900, with(usage(0, 39_000, "5m"), json!({"output_tokens": 1000}))),
        json!({"type": "system", "subtype": "compact_boundary"}),
        with(prompt(&"x".repeat(2500)), json!({"isCompactSummary": true})),
        reply("f", 901, usage(10_000, 800, "5m")),
    ];
    transcript(home, "s", &rows);
}

#[test]
fn each_thing_pays_one_write_and_a_read_for_each_request_that_held_it() {
    let home = Scratch::new();
    worked(&home);
    let report = json_of(&home, "cache --by cause");
    for (cause, thing, usd) in [
        ("start", "tools", 10_000.0 * (WRITE + 5.0 * READ)),
        ("instructions", "/k/CLAUDE.md", 1000.0 * (WRITE + 4.0 * READ)),
        ("files", "/k/tail.rs", 20_000.0 * (WRITE + 3.0 * READ)),
        ("commands", "cargo test", 5000.0 * (WRITE + 2.0 * READ)),
        ("skills", "fly", 3000.0 * (WRITE + READ)),
        ("misses", "cause: expired", 39_000.0 * (WRITE - READ)),
        ("output", "claude-sonnet-4-6", 0.015),
        ("conversation", "what compactions left", 800.0 * WRITE),
    ] {
        let found = group(&report, cause);
        assert_near(&found["cost_usd"], usd);
        assert!(found["things"][0]["name"].as_str().unwrap().starts_with(thing), "{found}");
    }
    for cause in json_of(&home, "cache")["causes"].as_array().unwrap() {
        assert_eq!(cause["cost_usd"], group(&report, cause["name"].as_str().unwrap())["cost_usd"]);
    }
    // The file was written before this period, and is only read in it.
    let later = json_of(&home, &format!("cache --by cause --since {}", crate::invented::time(3)));
    assert_near(&group(&later, "files")["cost_usd"], 20_000.0 * 2.0 * READ);
}

#[test]
fn the_causes_add_up_to_the_bill_of_any_history() {
    for seed in 0..25 {
        let mut random = fastrand::Rng::with_seed(seed);
        let home = Scratch::new();
        let mut rows = Vec::new();
        for step in 0..40 {
            rows.push(match random.u8(..6) {
                0 => json!({"type": "system", "subtype": "compact_boundary"}),
                1 => attachment("skill_listing", &"- a: b\n".repeat(random.usize(..900))),
                2 => prompt(&"é".repeat(random.usize(..3000))),
                _ => result("Read", random.usize(..90_000)),
            });
            let mut count = |most| if random.u8(..4) == 0 { 0 } else { random.u64(..most) };
            let billed = usage(count(200_000), count(50_000), ["5m", "1h"][step % 2]);
            let billed =
                with(billed, json!({"input_tokens": count(900), "output_tokens": count(9000)}));
            rows.push(calling(
                reply(&step.to_string(), 200 * step as i64, billed),
                "Read",
                json!({}),
            ));
        }
        transcript(&home, "s", &rows);
        let report = json_of(&home, "cache --by cause");
        let costs =
            report["groups"].as_array().unwrap().iter().map(|it| it["cost_usd"].as_f64().unwrap());
        let bill = report["totals"]["cost_usd"].as_f64().unwrap();
        assert!((costs.sum::<f64>() - bill).abs() < 1e-6, "seed {seed}: {report:#}");
    }
}

#[test]
fn what_no_row_explains_is_unattributed() {
    let home = Scratch::new();
    let rows = [
        reply("a", 0, usage(0, 9000, "5m")),
        prompt("Go."),
        reply("b", 1, usage(9000, 50_000, "5m")),
    ];
    transcript(&home, "s", &rows);
    assert_near(
        &group(&json_of(&home, "cache --by cause"), "unattributed")["cost_usd"],
        50_000.0 * WRITE,
    );
}

#[test]
fn plain_cache_opens_with_the_total_and_the_causes_and_fits_100_columns() {
    let home = Scratch::new();
    worked(&home);
    let unpriced = with(reply("u", 0, usage(0, 5, "5m")), json!({"message.model": "m".repeat(80)}));
    transcript(&home, "u", &[unpriced]);
    for args in ["cache", "cache --by cause"] {
        let said = home.succeeds(args).says("1 expired").0;
        assert!(
            said.starts_with("Total: $") && said.lines().nth(2).unwrap().starts_with("Cause"),
            "{said}"
        );
        assert!(
            said.lines().all(|line| line.chars().count() <= 100) && !said.contains("idle for"),
            "{said}"
        );
    }
    home.succeeds("cache --misses").says("idle for 14m 57s");
}

#[test]
fn agents_go_by_their_type_and_weeks_by_their_monday() {
    let home = Scratch::new();
    // The first day is a Tuesday.
    let on_day = |id: &str, day: i64| reply(id, day * 86_400 + 43_200, usage(0, 1000, "5m"));
    transcript(&home, "s", &[on_day("a", 0), on_day("b", 5), on_day("c", 6)]);
    for agent in ["1", "2"] {
        transcript(&home, &format!("s/subagents/agent-{agent}"), &[on_day(agent, 0)]);
        home.write(
            &format!("{PROJECT}/s/subagents/agent-{agent}.meta.json"),
            r#"{"agentType": "Explore"}"#,
        );
    }
    for (by, name, requests) in [
        ("agent", "main", 3),
        ("agent", "Explore", 2),
        ("week", "2026-11-30", 4),
        ("week", "2026-12-07", 1),
    ] {
        assert_eq!(group(&json_of(&home, &format!("cache --by {by}")), name)["requests"], requests);
    }
}

#[test]
fn a_weekday_is_the_last_one_and_ends_no_earlier_than_the_period_begins() {
    let home = Scratch::new();
    let now = jiff::Timestamp::now();
    let ago = |days: i64| now - jiff::SignedDuration::from_hours(24 * days);
    let row = |days: i64| {
        with(reply(&days.to_string(), 0, usage(0, 9, "5m")), json!({"timestamp": ago(days)}))
    };
    transcript(&home, "s", &(0..10).rev().map(row).collect::<Vec<_>>());
    let name = |days| ago(days).strftime("%A").to_string();
    for (filter, requests) in [
        (format!("--since {}", name(2)), 3),
        (format!("--until {}", &name(2).to_uppercase()[..3]), 8),
        (format!("--since {} --until {}", name(1), name(5)), 2),
    ] {
        let mut command = home.command(crate::scratch::BINARY, &format!("cache --json {filter}"));
        let report = crate::ran::Ran::run(command.env("TZ", "UTC")).ok().json();
        assert_eq!(report["totals"]["requests"], requests, "{filter}");
    }
}

#[test]
fn a_fork_pays_only_for_its_own_however_it_is_selected() {
    let home = Scratch::new();
    let turn = |n: u64| reply(&n.to_string(), n as i64, usage(1000 * n, 1000, "5m"));
    transcript(&home, "original", &[turn(0), turn(1)]);
    transcript(&home, "../-boats/fork", &[turn(0), turn(1), turn(2)]);
    let file = ".claude/projects/-boats/fork.jsonl";
    for way in ["--session fork", "fork", file, ".claude/projects/-boats", "--project boats"] {
        assert_eq!(json_of(&home, &format!("cache {way}"))["totals"]["requests"], 1, "{way}");
        assert_eq!(json_of(&home, &format!("savings {way}"))["requests"], 1, "{way}");
    }
    assert_eq!(json_of(&home, "inspect fork")["bill"]["requests"], 1);
}

#[cfg(unix)]
#[test]
fn a_deleted_worktree_still_belongs_to_its_repository() {
    let home = Scratch::new();
    home.write("kites/.git/refs/heads/tail", "");
    let slug =
        trimtab::sources::transcript::layout::slug(&home.path("kites").canonicalize().unwrap());
    let memory = json!({"type": "prompt_snapshot", "systemPrompt": [format!("At `/h/projects/{slug}/memory/`.")]});
    for (name, first_row) in [
        ("kites", json!({"type": "user"})),
        ("wt-one", json!({"type": "attachment", "attachment": memory})),
        ("wt-two", json!({"type": "user", "gitBranch": "tail"})),
        ("kites-other", json!({"type": "user", "gitBranch": "main"})),
    ] {
        let rows =
            [with(first_row, json!({"cwd": home.path(name)})), reply(name, 0, usage(0, 9, "5m"))];
        transcript(&home, &format!("../-{name}/{name}"), &rows);
    }
    assert_eq!(json_of(&home, "cache --by project")["groups"].as_array().unwrap().len(), 2);
    assert_eq!(json_of(&home, "cache --project ./kites")["totals"]["requests"], 3);
}

#[test]
fn one_id_in_two_folders_opens_one() {
    let home = Scratch::new();
    for project in ["-kites", "-boats"] {
        transcript(
            &home,
            &format!("../{project}/moved"),
            &[prompt("Go."), reply("a", 0, usage(0, 9, "5m"))],
        );
    }
    home.succeeds("inspect moved").says("moved.jsonl");
}

#[test]
fn what_is_missing_is_named_with_the_reason() {
    let home = Scratch::new();
    transcript(&home, "s", &[reply("a", 0, usage(0, 9, "5m"))]);
    home.write(&format!("{PROJECT}/old.jsonl.gz"), "");
    home.succeeds("cache --since 2026-01-01")
        .says("deletes a transcript after 30 days")
        .says("old.jsonl.gz");
}

#[test]
fn a_subagents_reply_in_a_progress_row_counts_once() {
    let home = Scratch::new();
    let inner = |id: &str| reply(id, 1, usage(0, 1000, "5m"));
    let progress = |id| json!({"type": "progress", "data": {"type": "agent_progress", "agentId": id, "message": inner(id)}});
    transcript(
        &home,
        "s",
        &[reply("a", 0, usage(0, 1000, "5m")), progress("x"), progress("x"), progress("y")],
    );
    transcript(&home, "s/subagents/agent-y", &[inner("y")]);
    let report = json_of(&home, "cache --by agent");
    assert_near(&report["totals"]["cost_usd"], 3000.0 * WRITE);
    assert_eq!(group(&report, "main")["requests"], 1);
}

#[test]
fn the_parts_of_an_old_transcript_never_exceed_the_whole() {
    let home = Scratch::new();
    transcript(&home, "s", &[prompt(&"x".repeat(9000)), reply("a", 0, usage(0, 2000, "5m"))]);
    home.succeeds("inspect s").says("2,000 tokens: history 100.0%");
}
