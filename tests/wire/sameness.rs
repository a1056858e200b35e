//! What went out once goes out the same again: after a stall, a crash, `TRIMTAB=off` or an upgrade.

use std::process::Command;

use trimtab::host::api::fake::{FakeApi, Script};
use trimtab::request::Request;
use trimtab::request::origin::{Class, Mode};

use crate::support::*;

const FIRST_RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/0.1.0");
const PLUGIN: &str = "home/.claude/skills/trimtab";

/// One run of two steps. Each after the first resumes the conversation.
fn run(world: &World, state: &str, requests: &mut Vec<Request>) {
    let resume = (!requests.is_empty()).then_some("--continue");
    let launch = world.launch(Mode::Print, "Go.").args(resume).env("TRIMTAB", state);
    let api = FakeApi::playing(Script::main([echo("one")])).unwrap();
    requests.extend(of_class(&play(launch, &api), Class::Main));
}

/// Puts `fault` in the place of the binary, from one call on. Returns whether a run got that far.
fn prefix_holds_after(version: &str, call: usize, fault: &str) -> bool {
    let world = World::installed(version);
    world.fail_from_call(call, fault);
    let mut requests = Vec::new();
    run(&world, "on", &mut requests);
    let has_failed = world.read("debug.log").contains("standing down");
    world.script("stand-in", &format!("exec {BINARY} \"$@\""));
    run(&world, "on", &mut requests);
    assert_each_extends_the_last(&requests);
    has_failed
}

#[test]
fn after_a_stall() {
    for version in ALL_HOSTS {
        assert!(prefix_holds_after(version, 3, "exec sleep 4"));
    }
}

/// The hardest case: the binary has recorded an answer which never arrives.
#[test]
fn after_a_crash_at_any_call() {
    for version in [FIRST_RECORDING, NEWEST] {
        let mut call = 1;
        while prefix_holds_after(version, call, "real > /dev/null; exit 1") {
            call += 1;
        }
        assert!(call > 3, "{version}");
    }
}

#[test]
fn after_a_resume_with_trimtab_off_or_its_binary_gone() {
    for version in ALL_HOSTS {
        let world = World::installed(version);
        world.swap_binary(&format!(
            "[ ! -e {} ] && exec {BINARY} \"$@\"",
            world.path("gone").display()
        ));
        let mut requests = Vec::new();
        run(&world, "on", &mut requests);
        // A new skill brings a listing, which goes out as stock.
        world.write("home/.claude/skills/kite/SKILL.md", "---\ndescription: Fly.\n---\nHold on.");
        run(&world, "off", &mut requests);
        run(&world, "on", &mut requests);
        world.write("gone", "");
        run(&world, "on", &mut requests);
        assert!(world.read("debug.log").contains("standing down"));
        assert_each_extends_the_last(&requests);
    }
}

#[test]
fn after_an_upgrade_whose_rules_differ() {
    for version in ALL_HOSTS {
        let world = World::installed(version);
        // This stands in for the earlier release: each answer has another wording.
        world.swap_binary(&format!("{BINARY} \"$@\" | sed -u 's/ the / thy /g'"));
        let mut requests = Vec::new();
        run(&world, "on", &mut requests);
        assert!(reads(&requests[0]).contains(" thy "));
        world.setup(&[]);
        run(&world, "on", &mut requests);
        assert_each_extends_the_last(&requests);
    }
}

/// Puts the plugin of 0.1.0 in the place of the installed one. It calls today's binary.
fn install_first_plugin(world: &World) {
    let command = format!("{PLUGIN}/hooks/command.ts");
    let calls_today = world.read(&command);
    let source = format!("{FIRST_RELEASE}/installed/skills/trimtab/.");
    Ran::run(Command::new("cp").args(["-R", &source]).arg(world.path(PLUGIN))).ok();
    world.write(&command, calls_today);
}

#[test]
fn with_the_first_plugin_still_installed_and_after_setup_replaces_it() {
    for version in ALL_HOSTS {
        let world = World::installed(version);
        install_first_plugin(&world);
        let mut requests = Vec::new();
        run(&world, "on", &mut requests);
        run(&world, "on", &mut requests);
        let log = world.read("debug.log");
        assert!(log.contains("the plugin is version 0.1.0") && !log.contains("standing down"));
        world.setup(&[]);
        run(&world, "on", &mut requests);
        assert_each_extends_the_last(&requests);
        assert!(requests[0].bytes().total < 28_000, "{version}");
        assert!(
            reads(&requests[0]).contains("Co-Authored-By:"),
            "that plugin delivers nothing later"
        );
    }
}

#[test]
fn the_first_plugin_leaves_a_compaction_to_the_host() {
    let world = World::installed(NEWEST);
    install_first_plugin(&world);
    let received = world.talk("Go.", Script::main([echo("one"), overflow(echo("two"))]), &[]);
    assert_eq!(classes(&received), ["main", "main", "compaction", "main"]);
}

#[test]
fn minimal_keeps_agent_deferred_through_a_resume_with_trimtab_off() {
    for version in [FIRST_RECORDING, NEWEST] {
        let world = World::new(version);
        world.setup(&["--profile", "minimal"]);
        let mut requests = Vec::new();
        for state in ["on", "off", "on"] {
            run(&world, state, &mut requests);
        }
        assert!(requests[0].tool("Agent").is_none());
        assert_each_extends_the_last(&requests);
    }
}
