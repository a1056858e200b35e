//! `subagent_model`, by the model that each subagent's request names.

use serde_json::{Value, json};
use trimtab::host::Launch;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::origin::{Class, Mode};

use crate::support::*;

fn capped_at(version: &str, model: &str) -> World {
    let world = World::installed(version);
    world.write("home/.claude/trimtab.toml", format!("subagent_model = '{model}'"));
    world
}

fn call(mut input: Value) -> FakeReply {
    for (key, value) in [
        ("description", json!("Look")),
        ("prompt", json!("Look.")),
        ("run_in_background", json!(false)),
    ] {
        input[key] = value;
    }
    FakeReply::call("Agent", input)
}

/// The family that each call's subagent ran on.
fn families(launch: Launch<'_>, inputs: &[Value]) -> Vec<String> {
    let api = FakeApi::playing(Script::main(inputs.iter().cloned().map(call))).unwrap();
    let requests = of_class(&play(launch, &api), Class::Subagent);
    requests.iter().map(|request| request.model().split('-').nth(1).unwrap().to_owned()).collect()
}

fn on<'a>(world: &'a World, model: &str) -> Launch<'a> {
    world.launch(Mode::Print, "Fly.").args(["--model", model])
}

#[test]
fn only_a_dearer_model_that_would_be_inherited_gives_way() {
    for version in hosts() {
        let world = capped_at(version, "Sonnet");
        let agent = |file: &str, name: &str, more: &str| {
            world.write(
                file,
                format!("---\r\nname: {name}\r\ndescription: Looks.\r\n{more}---\r\nLook."),
            );
        };
        agent("home/.claude/agents/a.md", "plain", "");
        agent("project/.claude/agents/deep/b.md", "heir", "model: 'inherit'\r\n");
        agent("home/.claude/agents/c.md", "picky", "model: opus\r\n");
        let of_type = |name: &str| json!({"subagent_type": name});
        let flagged =
            json!({"flagged": {"description": "Looks.", "prompt": "Look.", "model": "opus"}});
        let (inputs, expected): (Vec<_>, Vec<_>) = [
            (json!({}), "sonnet"),
            (of_type("Plan"), "sonnet"),
            (of_type("plain"), "sonnet"),
            (of_type("heir"), "sonnet"),
            (json!({"model": "opus"}), "opus"),
            (of_type("picky"), "opus"),
            (of_type("flagged"), "opus"),
        ]
        .into_iter()
        .unzip();
        let launch = on(&world, "opus").args(["--agents", &flagged.to_string()]);
        assert_eq!(families(launch, &inputs), expected, "{version}");
        assert_eq!(families(on(&world, "haiku"), &[json!({})]), ["haiku"]);
    }
}

#[test]
fn the_users_setting_stands_and_a_fork_keeps_its_parents() {
    let world = capped_at(NEWEST, "haiku");
    let chosen = on(&world, "opus").env("CLAUDE_CODE_SUBAGENT_MODEL", "sonnet");
    assert_eq!(families(chosen, &[json!({})]), ["sonnet"]);
    let for_workflows = on(&world, "opus").env("CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL", "sonnet");
    assert_eq!(families(for_workflows, &[json!({})]), ["haiku"]);
    assert_eq!(families(on(&world, "claude-opus-9-9"), &[json!({})]), ["haiku"]);
    let forking = on(&world, "opus").env("CLAUDE_CODE_FORK_SUBAGENT", "1");
    assert_eq!(families(forking, &[json!({"subagent_type": "fork"})]), ["opus"]);
}

#[test]
fn advise_prices_it_outside_the_plan_and_can_set_it() {
    let world = World::installed(NEWEST);
    let prices = "[prices]\nclaude-opus-5-6 = { input = 10, output = 0 }\nclaude-sonnet-5-6 = { input = 4, output = 0 }\n";
    world.write("home/.claude/trimtab.toml", prices);
    let reply =
        FakeReply::text("Seen.").billed(json!({"input_tokens": 100_000, "output_tokens": 0}));
    let mut script = Script::main([call(json!({})), call(json!({"model": "opus"}))]);
    script.subagent.extend([reply.clone(), reply]);
    play(on(&world, "claude-opus-5-6"), &FakeApi::playing(script).unwrap());

    let advice = world.trimtab(&["advise", "--json"]).ok().json();
    let mut suggestions = advice["suggestions"].as_array().unwrap().iter();
    let suggestion = suggestions.find(|it| it["id"] == "subagent_model").unwrap();
    assert!((suggestion["saving_usd"].as_f64().unwrap() - 0.6).abs() < 0.01, "{advice:#}");
    assert!(!advice["plan"]["ids"].to_string().contains("subagent_model"));
    world.trimtab(&["advise", "--only", "subagent_model", "--apply", "--yes"]).ok();
    assert_eq!(families(on(&world, "claude-opus-5-6"), &[json!({})]), ["sonnet"]);
    world.trimtab(&["uninstall", "--yes"]).ok();
    assert_eq!(world.read("home/.claude/trimtab.toml"), prices);
}

#[test]
fn a_workflows_agent_gives_way_too() {
    let world = capped_at(NEWEST, "haiku");
    let script =
        "export const meta = { name: 'look', description: 'Looks.' };\nawait agent('Look.');";
    let replies = [FakeReply::call("Workflow", json!({"script": script})), bash("sleep 2")];
    let launch = on(&world, "opus").args(["--allowedTools=Workflow,Bash"]);
    let requests = play(launch, &FakeApi::playing(Script::main(replies)).unwrap());
    let of_agent = requests.iter().find(|it| it.agent_id().is_some()).unwrap();
    assert!(of_agent.request.model().contains("haiku"));
}
