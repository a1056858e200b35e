//! Postponed text arrives once, before it can matter, and in Claude Code's own words.

use serde_json::json;
use trimtab::analysis::trial::Variant;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::Request;
use trimtab::request::origin::{Class, Mode};

use crate::support::*;

const ATTRIBUTION: &str = "Co-Authored-By: Claude";
const COMMITS: &str = "Recent commits:";
const ALLOW: [&str; 2] = ["--allowedTools", "Bash,Write,Read,Skill"];
const ALLOW_AND_RESUME: [&str; 3] = ["--continue", ALLOW[0], ALLOW[1]];

/// How often each request holds these words.
fn times(requests: &[Request], words: &str) -> Vec<usize> {
    requests.iter().map(|request| reads(request).matches(words).count()).collect()
}

fn main_of(world: &World, prompt: &str, replies: Vec<FakeReply>, args: &[&str]) -> Vec<Request> {
    of_class(&world.talk(prompt, Script::main(replies), args), Class::Main)
}

fn git_status() -> FakeReply {
    bash("git status")
}

#[test]
fn it_arrives_once_for_each_agent_and_again_after_a_compaction() {
    for version in ALL_HOSTS {
        let world = World::installed(version);
        let file = world.path("project/kite.txt");
        let both = FakeReply::calls([
            ("Write", json!({"file_path": file, "content": "x"})),
            ("Bash", json!({"command": "git status"})),
        ]);
        let mut script =
            Script::main([echo("one"), both, git_status(), FakeReply::delegate("Go.")]);
        script.subagent.extend([echo("two"), git_status(), git_status()]);
        let mut received = world.talk("Fly.", script, &ALLOW);
        received.extend(world.talk("Commit it.", Script::main([git_status()]), &ALLOW_AND_RESUME));

        let main = of_class(&received, Class::Main);
        assert_eq!(times(&main, ATTRIBUTION), [0, 0, 1, 1, 1, 1, 1], "{version}");
        assert_eq!(times(&main[..5], COMMITS), [0, 0, 1, 1, 1], "{version}");
        assert_each_extends_the_last(&main);
        let subagent = of_class(&received, Class::Subagent);
        assert_eq!(times(&subagent, ATTRIBUTION), [0, 0, 1, 1], "{version}");
        assert_each_extends_the_last(&subagent);

        let replies = vec![overflow(echo("three")), echo("four"), git_status(), git_status()];
        let later = main_of(&world, "Higher.", replies, &ALLOW_AND_RESUME);
        assert_eq!(times(&later, ATTRIBUTION), [1, 0, 0, 1, 1], "{version}");
        assert_each_extends_the_last(&later[1..]);
    }
}

#[test]
fn what_waits_at_the_end_of_one_run_arrives_in_the_next() {
    for (version, state) in [(OLDEST, "on"), (NEWEST, "on"), (OLDEST, "off"), (NEWEST, "off")] {
        let world = World::installed(version);
        let mut main = main_of(&world, "Fly.", Vec::new(), &[]);
        let launch = world.launch(Mode::Print, "Commit it.").args(ALLOW_AND_RESUME);
        let api = FakeApi::playing(Script::main([git_status()])).unwrap();
        main.extend(of_class(&play(launch.env("TRIMTAB", state), &api), Class::Main));
        assert_eq!(times(&main, ATTRIBUTION), [0, 1, 1], "{version} {state}");
        assert_each_extends_the_last(&main);
    }
}

#[test]
fn a_commit_out_of_the_blue_is_refused_once_and_then_runs() {
    for version in [OLDEST, NEWEST] {
        let world = World::installed(version);
        let commit = |name: &str| {
            let command = format!("touch ../{name}; git commit --dry-run");
            ("Bash", json!({"command": command}))
        };
        let unaware = FakeReply::calls([commit("first"), commit("second")]);
        let replies = vec![unaware, FakeReply::calls([commit("third")])];
        let main = main_of(&world, "Hifadhi mabadiliko.", replies, &ALLOW);
        assert_eq!(times(&main, ATTRIBUTION), [0, 1, 1], "{version}");
        assert_eq!(times(&main, "make the call again"), [0, 2, 2], "{version}");
        let ran = ["first", "second", "third"].map(|name| world.path(name).exists());
        assert_eq!(ran, [false, false, true], "{version}");
    }
}

#[test]
fn a_first_prompt_that_needs_a_text_finds_it_in_its_place() {
    for version in [OLDEST, NEWEST] {
        let world = World::installed(version);
        let main = main_of(&world, "コミットして", vec![bash("git commit --dry-run")], &ALLOW);
        assert_eq!(times(&main, ATTRIBUTION), [1, 1], "{version}");
        assert_eq!(times(&main, COMMITS), [1, 1], "{version}");
        assert_eq!(times(&main, "make the call again"), [0, 0], "{version}");
        assert_eq!(times(&main, "<postponed from=\"attachment"), [0, 0], "{version}");
    }
}

#[test]
fn a_rewind_past_a_delivery_brings_it_again() {
    let world = World::installed(NEWEST);
    let api = FakeApi::playing(Script::default()).unwrap();
    let mut running = world.launch(Mode::Interactive, "Fly.").start_offline(&api.url()).unwrap();
    await_main(&mut running, &api, 1);
    enter(&mut running, "Commit it.");
    await_main(&mut running, &api, 2);
    enter(&mut running, "/rewind");
    // Up to the last prompt, which then returns to the input box.
    enter(&mut running, "\x1b[A");
    enter(&mut running, "");
    enter(&mut running, " Now.");
    let again = [await_main(&mut running, &api, 3)];
    assert_eq!(times(&again, "Commit it."), [1]);
    assert_eq!(times(&again, ATTRIBUTION), [1]);
}

#[test]
fn when_the_binary_fails_all_that_waits_arrives_at_once() {
    for version in [OLDEST, NEWEST] {
        let world = World::installed(version);
        let broken = world.path("broken").display().to_string();
        world.fail_from_call(1, &format!("[ ! -e {broken} ] && real || exit 1"));
        let replies = vec![bash(&format!("touch {broken}")), echo("one")];
        let main = main_of(&world, "Fly.", replies, &ALLOW);
        assert!(world.read("debug.log").contains("standing down"));
        assert_eq!(times(&main, ATTRIBUTION), [0, 1, 1], "{version}");
        assert_each_extends_the_last(&main);
    }
}

#[test]
fn the_users_own_attribution_is_never_postponed() {
    let world = World::installed(NEWEST);
    let attribution = json!({"attribution": {"commit": "Flown-by: Kim\n\nWith wind."}});
    world.write("home/.claude/settings.json", attribution.to_string());
    let context = reads(&world.first(|launch| launch));
    assert!(context.contains("messages with:\nFlown-by: Kim\n\nWith wind."), "{context}");
}

#[test]
fn plan_mode_and_loop_say_to_load_the_tools_that_they_name() {
    let advice = |tool: &str| format!("first call {tool}, load it with ToolSearch");
    for version in [OLDEST, NEWEST] {
        let world = World::installed(version);
        let trial = world.trial(Mode::Interactive, "opus");
        let planning = trial.observe_with(Variant::AsInstalled, Class::Main, |launch| {
            launch.args(["--permission-mode", "plan"])
        });
        assert_eq!(times(&[planning.unwrap().received.request], &advice("AskUserQuestion")), [1]);

        let looping = main_of(&world, "/loop watch the wind", Vec::new(), &[]);
        assert_eq!(times(&looping, &advice("ScheduleWakeup")), [1], "{version}");
    }
}

#[test]
fn a_users_skill_is_left_as_it_is() {
    let world = World::installed(NEWEST);
    world.write(
        "home/.claude/skills/pace/SKILL.md",
        "---\ndescription: Go.\n---\nUse ScheduleWakeup.",
    );
    let main = main_of(&world, "/pace", Vec::new(), &[]);
    assert_eq!(
        (times(&main, "Use ScheduleWakeup."), times(&main, "first call")),
        (vec![1], vec![0])
    );
}
