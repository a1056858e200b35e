//! `cache` on transcripts that the real host wrote, against a fake API that bills by the cache model.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use trimtab::host::api::fake::{Billing, FakeApi, FakeReply, Script};
use trimtab::request::origin::Mode;

use crate::support::*;

struct Billed {
    world: World,
    billing: Arc<Mutex<Billing>>,
    tool_search: &'static str,
}

impl Billed {
    /// A conversation with some weight, a subagent and two MCP servers.
    fn begin(world: World, tool_search: &'static str) -> Self {
        world.furnish();
        let billed = Self { world, billing: Arc::new(Mutex::new(Billing::new(1))), tool_search };
        let script = Script::main([
            FakeReply::call("Bash", json!({"command": "seq 3000"})),
            FakeReply::delegate("Count."),
            echo("one"),
        ]);
        billed.talk("start", script, &[]);
        billed
    }

    fn talk(&self, prompt: &str, mut script: Script, args: &[&str]) {
        let billing = Arc::clone(&self.billing);
        let api = FakeApi::answering(move |received| {
            billing.lock().unwrap().bill(received, script.reply(received)).1
        })
        .unwrap();
        let launch =
            self.world.launch(Mode::Print, prompt).args(["--model", "claude-opus-5-5"]).args(args);
        play(
            launch
                .env("ENABLE_TOOL_SEARCH", self.tool_search)
                .env("MCP_CONNECTION_NONBLOCKING", "false"),
            &api,
        );
    }

    fn resume(&self, args: &[&str]) -> Vec<Value> {
        self.talk("again", Script::default(), &[&["--continue"], args].concat());
        self.world.trimtab(&["cache", "--json", "--diff"]).ok().json()["misses"]
            .as_array()
            .unwrap()
            .clone()
    }
}

#[track_caller]
fn assert_one(misses: &[Value], cause: &str, detail: &str) {
    let [miss] = misses else { panic!("{misses:#?}") };
    assert!(
        miss["cause"] == cause
            && miss["detail"].as_str().unwrap().contains(detail)
            && miss["inferred"] == false,
        "{miss:#}"
    );
    assert!(miss["cost_usd"].as_f64() > Some(0.0));
}

#[test]
fn a_plain_resume_is_no_miss_and_a_denied_tool_is_named() {
    for world in [World::new(NEWEST), World::installed(NEWEST)] {
        let billed = Billed::begin(world, "true");
        assert_eq!(billed.resume(&[]), [] as [Value; 0]);
        let misses = billed.resume(&["--disallowedTools", "Write"]);
        assert_one(&misses, "tools", "tool Write removed");
        assert!(misses[0]["diff"].as_str().unwrap().contains("-  \"name\": \"Write\""));
    }
}

#[test]
fn a_removed_server_is_named_when_tool_search_is_off() {
    let billed = Billed::begin(World::new(NEWEST), "false");
    assert_one(&billed.resume(&["--strict-mcp-config"]), "tools", "tool mcp__tracker__t0 removed");
}

#[test]
fn a_model_switch_is_named() {
    let billed = Billed::begin(World::new(NEWEST), "true");
    assert_one(
        &billed.resume(&["--model", "claude-sonnet-5-5"]),
        "model",
        "claude-opus-5-5 to claude-sonnet-5-5",
    );
}

#[test]
fn a_compaction_is_named() {
    let billed = Billed::begin(World::new(NEWEST), "true");
    let mut script = Script::default();
    script.side.push_back(FakeReply::text(&format!(
        "<summary>{}</summary>",
        "The kite flew. ".repeat(400)
    )));
    billed.talk("/compact", script, &["--continue"]);
    assert_one(&billed.resume(&[]), "compaction", "compacted");
}

#[test]
fn advise_prices_the_trim_only_where_it_is_not_in_use() {
    let lean_saving = |world| {
        let advice = Billed::begin(world, "true").world.trimtab(&["advise", "--json"]).ok().json();
        assert_eq!(advice["is_too_short"], true);
        advice["suggestions"]
            .as_array()
            .unwrap()
            .iter()
            .find(|s| s["id"] == "lean")
            .map_or(0.0, |s| s["share"].as_f64().unwrap())
    };
    assert!(lean_saving(World::new(NEWEST)) > 0.2);
    assert!(lean_saving(World::installed(NEWEST)) < 0.01);
}
