//! The plugin edits text. It never denies, holds, reorders or repeats a call or a request.

use serde_json::json;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::origin::{Class, Mode};

use super::assert_parity;
use crate::setup::SETTINGS;
use crate::support::*;

fn in_one_reply(commands: &[&str]) -> FakeReply {
    FakeReply::calls(commands.iter().map(|command| ("Bash", json!({"command": command}))))
}

#[test]
fn a_commit_and_a_reset_in_one_reply_both_run_in_order() {
    for run in assert_parity(|stage| {
        stage.world.write("project/kite.txt", "work");
        Ran::run(stage.world.command("git").args(["add", "."])).ok();
        stage.say("Save.", [in_one_reply(&["git commit -qam wip", "git reset -q --hard"])]);
    }) {
        assert_eq!(run.world.read("project/kite.txt"), "work");
    }
}

#[test]
fn an_edit_with_a_model_id_is_deployed_by_the_same_reply() {
    for run in assert_parity(|stage| {
        let file = stage.world.write("project/model.txt", "old");
        let edit = json!({"file_path": file, "old_string": "old", "new_string": "claude-opus-5-5"});
        let deploy = json!({"command": "cp model.txt deployed.txt"});
        let read = FakeReply::call("Read", json!({"file_path": file}));
        stage.say("Update it.", [read, FakeReply::calls([("Edit", edit), ("Bash", deploy)])]);
    }) {
        assert_eq!(run.world.read("project/deployed.txt"), "claude-opus-5-5");
    }
}

#[test]
fn a_commit_and_an_answer_fit_two_turns() {
    for run in assert_parity(|stage| {
        let script = Script::main([bash("git commit -q --allow-empty -m wip")]);
        stage.say_with("Save.", script, &["--max-turns", "2"]);
    }) {
        assert_eq!((run.endings[0].0, run.received.len()), (0, 2));
    }
}

#[test]
fn no_first_call_costs_a_request() {
    for run in assert_parity(|stage| {
        let skill = "---\ndescription: Ships.\n---\nCommit it.";
        stage.world.write("home/.claude/skills/commit/SKILL.md", skill);
        let memory = json!({"file_path": stage.memory_file("wind.md"), "content": "West."});
        let replies = [
            bash("git describe --always > /dev/null"),
            FakeReply::call("Skill", json!({"skill": "commit"})),
            FakeReply::call("Write", memory),
        ];
        stage.say("Go.", replies);
    }) {
        assert_eq!(run.received.len(), 4);
        assert_eq!(fs_err::read_to_string(run.memory_file("wind.md")).unwrap(), "West.");
    }
}

/// A commit can come through a script or an alias, and a memory unasked, so no call can announce them.
#[test]
fn the_first_request_has_all_that_a_later_call_needs() {
    let world = World::installed(NEWEST);
    let always =
        ["Co-Authored-By: ", "Recent commits:", " Start\n", "'claude-haiku-5-5'", "--max-findings"];
    for (model, own) in [
        ("opus", ["---\nname: <", "look for an existing file", "Don't also do delegated work"]),
        ("claude-sonnet-4-6", ["---\nname: {{", "look for an existing one", "\"stop doing X\""]),
    ] {
        let sent = reads(&world.first(|launch| launch.args(["--model", model])));
        for words in always.iter().chain(&own) {
            assert!(sent.contains(words), "{model}: {words}");
        }
    }
}

#[test]
fn no_hook_is_on_a_call() {
    for version in hosts() {
        let world = World::new(version);
        world.setup(&["--profile", "minimal", "--with", "keep-warm"]);
        world.talk("Go.", Script::main([echo("one")]), &[]);
        let log = world.read("debug.log");
        let ours: Vec<_> =
            log.lines().filter(|line| line.contains("hooks module trimtab")).collect();
        assert!(ours.iter().any(|line| line.contains("tool.describe")), "{version}");
        for event in ["tool.call", "tool.run", "tool.check"] {
            assert!(!ours.iter().any(|line| line.contains(event)), "{version}: {event}");
        }
    }
}

#[test]
fn sending_now_moves_a_web_search_to_the_background() {
    let world = World::installed(NEWEST);
    world.set_key(SETTINGS, &["permissions", "allow"], json!(["WebSearch"]));
    for state in ["on", "off"] {
        let mut script = Script::main([FakeReply::call("WebSearch", json!({"query": "kites"}))]);
        let api = FakeApi::answering(move |received| match received.request.tool("web_search") {
            Some(_) => FakeReply::Silence,
            None => script.reply(received),
        });
        let api = api.unwrap();
        let launch = world.launch(Mode::Interactive, "Go.").env("TRIMTAB", state);
        let mut running = launch.start_offline(&api.url()).unwrap();
        let is_searching =
            || api.received().iter().any(|it| it.request.tool("web_search").is_some());
        running.wait_for(PATIENCE, |_| is_searching().then_some(())).unwrap();
        running.type_keys("Hurry").unwrap();
        running.wait_for(PATIENCE, |host| host.output().contains("Hurry").then_some(())).unwrap();
        running.type_keys("\x18\x13").unwrap();
        assert!(reads(&await_main(&mut running, &api, 2)).contains("Still running"), "{state}");
    }
}

fn turn_attribution_off(world: &World) {
    world.set_key(SETTINGS, &["attribution"], json!({"commit": "", "pr": ""}));
}

#[track_caller]
fn assert_attribution_ends_off(context: &str) {
    let last_line = context.rfind("Co-Authored-By: ").unwrap();
    assert!(context[last_line..].contains("From here on, do not add"));
}

#[test]
fn attribution_that_is_turned_off_before_a_resume_is_the_last_word() {
    for run in assert_parity(|stage| {
        stage.say("Fly.", [echo("one")]);
        turn_attribution_off(&stage.world);
        stage.say("Higher.", []);
        stage.say("Land.", []);
    }) {
        assert_attribution_ends_off(&run.last_context());
    }
}

#[test]
fn attribution_that_is_turned_off_in_a_session_is_the_last_word() {
    let world = World::installed(NEWEST);
    world.write(SETTINGS, "{}");
    let api = FakeApi::playing(Script::default()).unwrap();
    let mut running = world.launch(Mode::Interactive, "Fly.").start_offline(&api.url()).unwrap();
    await_main(&mut running, &api, 1);
    await_quiet(&running);
    turn_attribution_off(&world);
    let has_noticed = || world.read("debug.log").contains("Detected change to");
    running.wait_for(PATIENCE, |_| has_noticed().then_some(())).unwrap();
    enter(&mut running, "Land.");
    assert_attribution_ends_off(&reads(&await_main(&mut running, &api, 2)));
}

#[test]
fn other_settings_that_change_before_a_resume_are_told() {
    for run in assert_parity(|stage| {
        stage.say("Fly.", [echo("one")]);
        stage.world.set_key(SETTINGS, &["enableWorkflows"], json!(false));
        stage.world.set_key(SETTINGS, &["permissions", "deny"], json!(["WebFetch"]));
        stage.world.write("project/new.txt", "x");
        stage.world.write("shed/line.txt", "x");
        let shed = stage.world.path("shed");
        stage.say_with("Land.", Script::default(), &["--add-dir", shed.to_str().unwrap()]);
    }) {
        let context = run.last_context();
        assert!(context[context.rfind("Land.").unwrap()..].contains("/shed"));
    }
}

const LOADING: &str = "load it with ToolSearch.";

#[test]
fn only_a_request_with_tool_search_is_told_to_use_it() {
    let world = World::installed(NEWEST);
    for (search, lines) in [("true", 2), ("false", 0), ("auto:90", 0)] {
        let api = FakeApi::playing(Script::default()).unwrap();
        let launch =
            world.launch(Mode::Interactive, "/loop look").env("ENABLE_TOOL_SEARCH", search);
        let launch = launch.args(["--permission-mode", "plan"]);
        let request = await_main(&mut launch.start_offline(&api.url()).unwrap(), &api, 1);
        assert_eq!(request.tool("ToolSearch").is_some(), lines > 0, "{search}");
        assert_eq!(reads(&request).matches(LOADING).count(), lines, "{search}");
    }
}

#[test]
fn only_a_skill_that_orders_a_call_is_told_to_load_the_tool() {
    let world = World::installed(NEWEST);
    for (skill, is_told) in
        [("claude-api", false), ("update-config", false), ("workflow-authoring", true)]
    {
        let script = Script::main([FakeReply::call("Skill", json!({"skill": skill}))]);
        let received = world.talk("Go.", script, &["--allowedTools", "Skill"]);
        let context = reads(&of_class(&received, Class::Main)[1]);
        assert!(
            context[context.find("Launching skill").unwrap()..].contains("Workflow"),
            "{skill}"
        );
        assert_eq!(context.contains(&format!("call Workflow, {LOADING}")), is_told, "{skill}");
    }
}

#[test]
fn a_subagent_without_tool_search_is_not_told_to_use_it() {
    let world = World::installed(NEWEST);
    let agent = "---\nname: pacer\ndescription: Paces.\ntools: Read, Skill\nskills: workflow-authoring\n---\nPace.";
    world.write("home/.claude/agents/pacer.md", agent);
    let input = json!({"description": "d", "prompt": "Go.", "subagent_type": "pacer", "run_in_background": false});
    let skill = || FakeReply::call("Skill", json!({"skill": "loop"}));
    let mut script = Script::main([FakeReply::call("Agent", input), skill()]);
    script.subagent.push_back(skill());
    let received = world.talk("Go.", script, &["--allowedTools", "Skill"]);
    let subagent = of_class(&received, Class::Subagent).pop().unwrap();
    assert!(subagent.tool("ToolSearch").is_none() && reads(&subagent).contains("call Workflow"));
    assert!(!reads(&subagent).contains(LOADING));
    assert!(reads(&received.last().unwrap().request).contains(LOADING));
}
