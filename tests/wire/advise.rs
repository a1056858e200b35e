//! `advise --apply` on a history that the real host wrote, judged by what the host does next.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use jiff::{SignedDuration, Timestamp};
use regex_lite::{Captures, Regex};
use serde_json::{Value, json};
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::Request;
use trimtab::request::origin::Mode;

use crate::ceiling::compacts_at;
use crate::support::*;

const SETTINGS: &str = "home/.claude/settings.json";

fn advise(world: &World) -> Value {
    world.trimtab(&["advise", "--json"]).ok().json()
}

/// A prefix cache at the price of Opus, with the bytes to a token that others have measured live.
/// It uses none of trimtab's pricing.
#[derive(Default)]
struct Meter {
    cached: HashSet<Vec<String>>,
    usd: f64,
}

impl Meter {
    fn bill(&mut self, request: &Request, reply: FakeReply) -> FakeReply {
        let key = cache_key(request);
        let size = |block: &String| {
            (block.len() as f64 / if block.starts_with('{') { 2.7 } else { 3.1 }) as usize
        };
        let tokens = |blocks: &[String]| blocks.iter().map(size).sum::<usize>();
        let hit = (0..=key.len()).rfind(|&end| self.cached.contains(&key[..end])).unwrap_or(0);
        let deferred = request.tools().iter().filter(|tool| tool["defer_loading"] == true);
        let loaded: usize = deferred.map(|tool| size(&tool.to_string())).sum();
        let is_loading = key[hit..].concat().contains("tool_reference");
        let read = tokens(&key[..hit]) + if is_loading { 0 } else { loaded };
        let written = tokens(&key) + loaded - read;
        let tools = request.tools().iter().filter(|tool| tool["defer_loading"] != true).count();
        for breakpoint in [tools + 1, tools + request.system().len() - 1, key.len()] {
            self.cached.insert(key[..breakpoint].to_vec());
        }
        self.usd += (0.2 * read as f64 + 5.0 * written as f64 + 20.0 * 80.0) / 1e6;
        reply.billed(json!({"output_tokens": 80, "cache_read_input_tokens": read, "cache_creation_input_tokens": written}))
    }
}

/// Five conversations, each of which makes these calls and reads a file nine times. Returns their bill.
pub fn work(world: &World, calls: &[(&str, Value)]) -> f64 {
    let meter = Arc::new(Mutex::new(Meter::default()));
    for number in 0..5 {
        let read = ("Read", json!({"file_path": world.path("project/CLAUDE.md")}));
        let calls = calls.iter().cloned().chain(vec![read; 9]);
        let mut script = Script::main(calls.map(|(tool, input)| FakeReply::call(tool, input)));
        let meter = Arc::clone(&meter);
        let api = FakeApi::answering(move |received| {
            meter.lock().unwrap().bill(&received.request, script.reply(received))
        });
        let launch = world
            .launch(Mode::Print, &format!("Look {number}."))
            .args(["--allowedTools=Skill,mcp__tracker"]);
        play(launch.env("MCP_CONNECTION_NONBLOCKING", "false"), &api.unwrap());
    }
    meter.lock().unwrap().usd
}

/// Moves the conversations two days apart, so that they cover a week.
pub fn spread_over_a_week(world: &World) {
    let time = Regex::new(r#""timestamp":"([^"]+)""#).unwrap();
    let mut sessions = Vec::new();
    for path in world.stored(".jsonl") {
        let session = trimtab::sources::transcript::layout::session_id(&path);
        if !sessions.contains(&session) {
            sessions.push(session.clone());
        }
        let age = SignedDuration::from_hours(
            48 * sessions.iter().position(|it| *it == session).unwrap() as i64,
        );
        let earlier = |found: &Captures<'_>| {
            format!(r#""timestamp":"{}""#, found[1].parse::<Timestamp>().unwrap() - age)
        };
        fs_err::write(&path, &*time.replace_all(&fs_err::read_to_string(&path).unwrap(), earlier))
            .unwrap();
    }
}

pub fn next_request(world: &World) -> Request {
    world.first(|launch| launch.env("MCP_CONNECTION_NONBLOCKING", "false"))
}

#[test]
fn the_plan_saves_what_was_predicted_and_what_savings_then_says_and_is_undone() {
    let world = World::new(NEWEST);
    world.furnish();
    for number in 3..30 {
        let skill =
            format!("---\ndescription: Fly kite {number} {}.\n---\nHold on.", "high ".repeat(85));
        world.write(&format!("home/.claude/skills/kite-{number}/SKILL.md"), skill);
    }
    let settings = "{\n    \"verbose\": false\n}\n";
    world.write(SETTINGS, settings);
    let task = json!({"description": "d", "prompt": "Look.", "run_in_background": false});
    let calls = [("Agent", task)];
    let stock_usd = work(&world, &calls);
    spread_over_a_week(&world);
    let predicted = advise(&world)["plan"]["saving_usd"].as_f64().unwrap();
    world.trimtab(&["advise", "--apply", "--yes"]).ok();
    assert_eq!(advise(&world)["plan"]["ids"], json!([]));
    fs_err::remove_dir_all(world.path("home/.claude/projects")).unwrap();
    let real = stock_usd - work(&world, &calls);
    let reported = world.trimtab(&["savings", "--json"]).ok().json()["saved_usd"].as_f64().unwrap();
    let figures =
        format!("predicted ${predicted:.4} and reported ${reported:.4} for a real ${real:.4}\n");
    trimtab::support::terminal::print(&figures).unwrap();
    for (one, other) in [(predicted, real), (reported, real), (predicted, reported)] {
        assert!((one / other - 1.0).abs() < 0.1, "{figures}");
    }

    let after = next_request(&world);
    assert!(reads(&after).contains("\n- kite-7\n") && reads(&after).contains("\n- Explore"));
    world.trimtab(&["uninstall", "--yes"]).ok();
    assert_eq!(world.read(SETTINGS), settings);
}

#[test]
fn pasted_lines_compact_where_the_advice_was_priced() {
    let world = World::new(NEWEST);
    let row = |n: u64| {
        let usage =
            json!({"cache_read_input_tokens": 3000 * n, "cache_creation_input_tokens": 3000});
        let message = json!({"id": format!("m{n}"), "model": "claude-opus-5-5", "usage": usage});
        format!("{}\n", json!({"type": "assistant", "message": message}))
    };
    world.write("home/.claude/projects/-kites/long.jsonl", (0..300).map(row).collect::<String>());
    let advice = advise(&world);
    let ceiling = &advice["suggestions"][0];
    let digits: String = ceiling["change"].as_str().unwrap().matches(char::is_numeric).collect();
    let priced: u64 = digits.parse().unwrap();
    world.write(SETTINGS, ceiling["lines"].as_str().unwrap());
    assert_eq!(compacts_at(&world, "opus", &[priced - 2000, priced + 2000]), Some(priced + 2000));
}
