//! What went out once goes out the same again: after a stall, a crash, `TRIMTAB=off` or an upgrade.

use trimtab::host::Host;
use trimtab::host::api::fake::{FakeApi, Script};
use trimtab::request::Request;
use trimtab::request::origin::{Class, Mode};

use crate::support::*;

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
    for version in hosts() {
        assert!(prefix_holds_after(version, 3, "exec sleep 4"));
    }
}

/// The hardest case: the binary has recorded an answer which never arrives.
#[test]
fn after_a_crash_at_any_call() {
    for version in hosts() {
        let mut call = 1;
        while prefix_holds_after(version, call, "real > /dev/null; exit 1") {
            call += 1;
        }
        assert!(call > 3, "{version}");
    }
}

#[test]
fn after_a_resume_with_trimtab_off_or_its_binary_gone() {
    for version in hosts() {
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
    for version in hosts() {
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

/// The plugin then has no hook on the rows, so the record has to hold what went out.
#[test]
fn on_an_older_host_than_setup_found() {
    let world = World { host: Host::resolve(OLDEST).unwrap(), ..World::installed(NEWEST) };
    let mut requests = Vec::new();
    for state in ["on", "off", "on"] {
        run(&world, state, &mut requests);
    }
    assert!(reads(&requests[0]).contains("Available skills:"));
    assert_each_extends_the_last(&requests);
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
