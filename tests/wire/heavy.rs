//! Set-ups with many skills and MCP servers: what subagents get, and the action `later`.

use serde_json::json;
use trimtab::host::api::Received;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::Request;
use trimtab::request::origin::{Class, Mode};
use trimtab::request::parts::PartKind;

use crate::own_prompt::names;
use crate::setup::CONFIG;
use crate::support::*;

const REST: &str = "Never query in a storm.";

fn spawn(kind: &str) -> FakeReply {
    let input = json!({"description": "d", "prompt": "Look.", "subagent_type": kind, "run_in_background": false});
    FakeReply::call("Agent", input)
}

fn load(query: &str) -> FakeReply {
    FakeReply::call("ToolSearch", json!({"query": query}))
}

fn subagents(world: &World, kinds: &[&str]) -> Vec<Request> {
    let replies = [load("select:Agent")].into_iter().chain(kinds.iter().map(|kind| spawn(kind)));
    of_class(&world.talk("Go.", Script::main(replies), &[]), Class::Subagent)
}

fn describes(request: &Request, skill: &str) -> bool {
    let context = reads(request);
    let is_described = context.contains(&format!("\n- {skill}: Fly kite"));
    assert!(is_described || context.contains(&format!("\n- {skill}\n")), "{skill} is not listed");
    is_described
}

#[test]
fn read_only_agents_get_skills_by_name_unless_a_rule_says_stock() {
    for version in [OLDEST, NEWEST] {
        let world = World::installed(version);
        world.furnish();
        world.write(CONFIG, "[skills]\nkite-1 = 'stock'\n[agents]\nPlan = 'stock'");
        let requests = subagents(&world, &["Explore", "Plan", "general-purpose", "judge"]);
        let described = |skill| requests.iter().map(|it| describes(it, skill)).collect::<Vec<_>>();
        assert_eq!(described("kite-0"), [false, true, true, true], "{version}");
        assert_eq!(described("kite-1"), [true; 4], "{version}");
    }
}

#[test]
fn an_agent_of_the_users_that_is_named_explore_keeps_the_descriptions() {
    let world = World::installed(NEWEST);
    world.furnish();
    world.write("home/.claude/agents/e.md", "---\nname: Explore\ndescription: Mine.\n---\nGo.");
    let requests = subagents(&world, &["Explore", "Plan"]);
    assert!(describes(&requests[0], "kite-0") && !describes(&requests[1], "kite-0"));
}

#[test]
fn in_minimal_the_built_in_agents_answer_with_their_own_tools_and_model() {
    let kinds = ["general-purpose", "Explore", "Plan", "judge"];
    for version in [OLDEST, NEWEST] {
        let world = World::new(version);
        world.furnish();
        let stock = subagents(&world, &kinds);
        world.setup(&["--profile", "minimal"]);
        let minimal = subagents(&world, &kinds);
        assert_eq!(minimal.len(), kinds.len());
        for (stock, minimal) in stock.iter().zip(&minimal) {
            assert_eq!(minimal.model(), stock.model());
            assert!(!describes(minimal, "kite-0"));
            let context = reads(minimal);
            let switched_off = ["ReportFindings", "ScheduleWakeup", "Workflow"];
            for tool in names(stock, PartKind::Tool) {
                let is_offered =
                    minimal.tool(&tool).is_some() || context.contains(&format!("\n{tool}"));
                assert!(is_offered || switched_off.contains(&tool.as_str()), "{version} {tool}");
            }
            assert!(context.contains("\nWebFetch\n"));
        }
    }
}

/// A home whose two servers have long instructions.
fn with_long_instructions(version: &str, config: &str) -> World {
    let world = World::installed(version);
    world.furnish();
    let long = format!("{}{REST} Then wait.", "It holds many rows of weather. ".repeat(20));
    world.write("server", world.read("server").replace("Then wait.", &long));
    world.write(CONFIG, config);
    world
}

fn talk(world: &World, script: Script, env: &[(&str, &str)]) -> Vec<Received> {
    let mut launch = world.launch(Mode::Print, "Go.").env("MCP_CONNECTION_NONBLOCKING", "false");
    for (name, value) in env {
        launch = launch.env(name, value);
    }
    let launch = launch.args(["--allowedTools", "mcp__tracker,mcp__warehouse"]);
    play(launch, &FakeApi::playing(script).unwrap())
}

fn rests(requests: &[Request]) -> Vec<usize> {
    requests.iter().map(|request| reads(request).matches(REST).count()).collect()
}

#[test]
fn later_keeps_the_opening_and_brings_the_rest_with_a_servers_tool() {
    for version in [OLDEST, NEWEST] {
        let world = with_long_instructions(version, "[mcp]\n'*' = 'later'");
        let unloaded = || FakeReply::call("mcp__warehouse__t0", json!({}));
        let replies = [
            load("select:WebFetch"),
            load("+tracker t1"),
            load("select:mcp__tracker__t0"),
            unloaded(),
            unloaded(),
        ];
        let main = of_class(&talk(&world, Script::main(replies), &[]), Class::Main);
        assert!(reads(&main[0]).contains("## tracker\nAsk the tracker first."), "{version}");
        assert_eq!(rests(&main), [0, 0, 1, 1, 2, 2], "{version}");
        assert_eq!(reads(&main[5]).matches("\"found\"").count(), 1, "the first call is refused");
        assert_each_extends_the_last(&main);
    }
}

#[test]
fn later_postpones_nothing_where_no_tool_has_to_be_loaded() {
    let world = with_long_instructions(NEWEST, "[mcp]\n'*' = 'later'");
    let received = talk(&world, Script::default(), &[("ENABLE_TOOL_SEARCH", "false")]);
    assert_eq!(rests(&of_class(&received, Class::Main)), [2]);
}

#[test]
fn minimal_uses_later_for_each_server_that_has_no_rule() {
    let world = with_long_instructions(NEWEST, "profile = 'minimal'\n[mcp]\ntracker = 'stock'");
    assert_eq!(rests(&of_class(&talk(&world, Script::default(), &[]), Class::Main)), [1]);
}
