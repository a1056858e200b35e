//! `cache --by`, `--until`, and the names of days, projects and conversations.

use std::process::Command;

use jiff::tz::{TimeZone, offset};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::invented::{PROJECT, prompt, reply, transcript, usage};
use crate::ran::{Ran, assert_near};
use crate::scratch::{BINARY, SYSTEM_PATH, Scratch};

const HOUR: i64 = 3600;
/// Nine hours ahead of UTC.
const TOKYO: &str = "JST-9";

/// A reply that costs this many times $3.
fn costing(id: &str, seconds: i64, millions: u64) -> Value {
    reply(id, seconds, json!({"input_tokens": millions * 1_000_000}))
}

fn in_tokyo(home: &Scratch, args: &str) -> Value {
    Ran::run(home.command(BINARY, &format!("cache --json {args}")).env("TZ", TOKYO)).ok().json()
}

fn column(groups: &Value, key: &str) -> Value {
    groups.as_array().unwrap().iter().map(|group| group[key].clone()).collect()
}

#[test]
fn days_are_local_and_carry_their_misses() {
    let home = Scratch::new();
    let rows = [
        reply("a", 14 * HOUR, usage(0, 1_000_000, "5m")),
        reply("b", 16 * HOUR, usage(0, 1_000_000, "5m")),
        reply("c", 16 * HOUR + 1, usage(1_000_000, 0, "5m")),
    ];
    transcript(&home, "one", &rows);
    let days = &in_tokyo(&home, "--by day")["groups"];
    assert_eq!(column(days, "name"), json!(["2026-12-01", "2026-12-02"]));
    assert_eq!(column(days, "requests"), json!([1, 2]));
    assert_near(&days[1]["cost_usd"], 3.75 + 0.3);
    assert_eq!(days[0]["miss_cost_usd"], 0.0);
    assert_near(&days[1]["miss_cost_usd"], 3.75 - 0.3);
}

#[test]
fn until_takes_in_the_whole_of_a_day_and_stops_before_a_time() {
    let home = Scratch::new();
    transcript(&home, "one", &[costing("a", 14 * HOUR, 1), costing("b", 15 * HOUR, 1)]);
    let requests = |args| in_tokyo(&home, args)["totals"]["requests"].clone();
    assert_eq!(requests("--until 2026-11-30"), 0);
    assert_eq!(requests("--until 2026-12-01"), 1);
    assert_eq!(requests("--since 2026-12-02 --until 2026-12-02"), 1);
    assert_eq!(requests("--until 2026-12-01T23:00"), 0);
    assert_eq!(requests("--until 2026-12-01T15:00:01Z"), 2);
    home.refuses("cache --since 2026-12-03 --until 2026-12-01").says("swap");
    home.refuses("advise --until soon").says("yesterday");
}

#[test]
fn today_and_yesterday_are_local_days() {
    // In this zone it is about noon, so the day cannot change while the test runs.
    let now = Timestamp::now();
    let hours_ahead = 12 - now.to_zoned_datetime(TimeZone::UTC).hour();
    let zone = TimeZone::fixed(offset(hours_ahead));
    let midnight = now.to_zoned_datetime(zone).start_of_day().unwrap().timestamp();
    let at = |id: &str, seconds: i64, millions| {
        let mut row = costing(id, 0, millions);
        row["timestamp"] = json!(midnight + SignedDuration::from_secs(seconds));
        row
    };
    let home = Scratch::new();
    let rows = [at("a", -24 * HOUR - 1, 1), at("b", -24 * HOUR, 2), at("c", -1, 4), at("d", 0, 8)];
    transcript(&home, "one", &rows);
    for (args, millions) in
        [("--since today", 8), ("--since Yesterday --until yesterday", 6), ("--until today", 15)]
    {
        let mut command = home.command(BINARY, &format!("cache --json {args}"));
        let report = Ran::run(command.env("TZ", format!("LOC{}", -hours_ahead))).ok().json();
        assert_eq!(report["totals"]["input"], millions * 1_000_000, "{args}");
    }
}

#[cfg(unix)]
#[test]
fn a_repository_is_one_project_with_its_worktrees_and_subfolders() {
    let home = Scratch::new();
    home.write("kites/src/line.rs", "");
    let git = "git init -q && git -c user.name=a -c user.email=a@b commit -qm a --allow-empty \
               && git worktree add -q ../branch";
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", git]).env_clear().env("PATH", SYSTEM_PATH).current_dir(home.path("kites"));
    Ran::run(&mut shell).ok();
    let folders = ["kites", "kites/src", "branch", "kites/.claude/worktrees/deleted", "boats"];
    for (number, folder) in folders.iter().enumerate() {
        let mut row = costing(folder, 0, 1);
        row["cwd"] = json!(home.path(folder));
        home.write(&format!(".claude/projects/p{number}/s{number}.jsonl"), row.to_string());
    }
    let projects = &in_tokyo(&home, "--by project")["groups"];
    let real_home = home.path("").canonicalize().unwrap();
    assert_eq!(column(projects, "name"), json!([real_home.join("kites"), real_home.join("boats")]));
    assert_eq!(column(projects, "requests"), json!([4, 1]));
}

#[test]
fn conversations_and_subagents_go_by_their_titles() {
    let home = Scratch::new();
    let named = |title: &str| json!({"type": "custom-title", "customTitle": title});
    let generated = |title: &str| json!({"type": "ai-title", "aiTitle": title});
    let renamed = [named("Old"), named("Mend the kite"), generated("Kites"), costing("a", 0, 1)];
    transcript(&home, "renamed", &renamed);
    transcript(&home, "renamed/subagents/agent-1", &[prompt("Count."), costing("b", 0, 2)]);
    transcript(&home, "renamed/subagents/agent-2", &[prompt("Look."), costing("c", 0, 3)]);
    let metadata = json!({"agentType": "Explore", "description": "Find the tear"});
    home.write(&format!("{PROJECT}/renamed/subagents/agent-2.meta.json"), metadata.to_string());
    transcript(&home, "titled", &[prompt("hi"), costing("d", 0, 5), generated("Wind report")]);
    let typed = [
        prompt("<command-name>/clear</command-name>"),
        prompt("<local-command-stdout></local-command-stdout>"),
        prompt("\n<kite> is \u{1b}[31mred\nand torn"),
        prompt("Go on."),
        costing("e", 0, 4),
    ];
    transcript(&home, "typed", &typed);
    transcript(&home, "bare", &[costing("f", 0, 1)]);

    let groups = &in_tokyo(&home, "--by conversation")["groups"];
    let names = json!(["Mend the kite", "Wind report", "<kite> is \u{1b}[31mred", "bare"]);
    assert_eq!(column(groups, "name"), names);
    assert_eq!(column(groups, "session"), json!(["renamed", "titled", "typed", "bare"]));
    assert_near(&groups[0]["cost_usd"], 18.0);
    assert_eq!(column(&groups[0]["subagents"], "name"), json!(["Find the tear", "Count."]));
    let text = home.succeeds("cache --by conversation").says("of which: Find the tear");
    assert!(!text.0.contains('\u{1b}'));
}
