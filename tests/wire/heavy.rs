//! Set-ups with many skills and MCP servers: what subagents get, and what servers say.

use serde_json::json;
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

#[test]
fn later_and_minimal_send_a_servers_instructions_whole() {
    for config in ["[mcp]\n'*' = 'later'", "profile = 'minimal'"] {
        let world = with_long_instructions(NEWEST, config);
        let launch = world.launch(Mode::Print, "Go.").env("MCP_CONNECTION_NONBLOCKING", "false");
        let received = play(launch, &FakeApi::playing(Script::default()).unwrap());
        assert!(received[0].request.tool("Workflow").is_none(), "the config loads");
        assert_eq!(reads(&received[0].request).matches(REST).count(), 2, "{config}");
    }
}
