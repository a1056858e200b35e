//! What a user of an earlier release meets. `tests/fixtures/README.md` says how its files were made.

use std::process::Command;

use trimtab::host::api::fake::Script;
use trimtab::request::origin::Class;

use crate::compaction::{compact_and_go_on, handed_prompts};
use crate::support::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
const WAITING: &str = "Never query in a storm.";

fn copy_in(world: &World, release: &str, folder: &str) {
    let source = format!("{FIXTURES}/{release}/installed/{folder}/.");
    let target = world.path(&format!("home/.claude/{folder}"));
    Ran::run(Command::new("cp").args(["-R", &source]).arg(target)).ok();
}

#[test]
fn the_plugin_of_an_earlier_release_stands_down_and_says_to_run_setup() {
    for release in ["0.1.0", "0.2.0"] {
        let world = World::new(NEWEST);
        let stock = world.talk("hi", Script::default(), &[]).remove(0).request;
        world.setup(&[]);
        let command = "home/.claude/skills/trimtab/hooks/command.ts";
        let calls_today = world.read(command);
        copy_in(&world, release, "skills/trimtab");
        world.write(command, calls_today);
        let sent = world.talk("hi", Script::default(), &[]).remove(0).request;
        assert_eq!(cache_key(&sent), cache_key(&stock), "{release}");
        let log = world.read("debug.log");
        assert!(log.contains(&format!("the plugin is version {release}")), "{release}");
        assert!(log.contains("run `trimtab setup`"), "{release}");
    }
}

/// A conversation whose record is the one that 0.2.0 wrote, and has not been moved.
fn with_waiting_text(version: &str) -> (World, Vec<trimtab::host::api::Received>) {
    let world = World::installed(version);
    // These words stand in for the wording of that release.
    let prompt = "Context you can use:\nmcp__sky__look";
    let received = world.talk(prompt, Script::main([echo("one")]), &["--session-id", SESSION]);
    fs_err::remove_file(&world.stored(RECORD)[0]).unwrap();
    copy_in(&world, "0.2.0", "trimtab/conversations");
    (world, received)
}

#[test]
fn text_that_was_still_waiting_comes_once_with_the_next_prompt() {
    for version in hosts() {
        for fork in [None, Some("--fork-session")] {
            let (world, mut received) = with_waiting_text(version);
            let args: Vec<&str> = fork.into_iter().chain(["--continue"]).collect();
            received.extend(world.talk("Again.", Script::default(), &args));
            received.extend(world.talk("Once more.", Script::default(), &["--continue"]));
            let main = of_class(&received, Class::Main);
            let times: Vec<_> = main.iter().map(|it| reads(it).matches(WAITING).count()).collect();
            assert_eq!(times, [0, 0, 1, 1], "{version} {fork:?}");
            assert_each_extends_the_last(&main);
        }
    }
}

#[test]
fn an_old_conversation_is_explained_and_owes_nothing_after_a_compaction() {
    let (world, _) = with_waiting_text(NEWEST);
    let postponed = || world.trimtab(&["inspect", "--json"]).ok().json()["postponed"][0].clone();
    assert_eq!(postponed()["source"], "mcp:sky");
    assert_eq!(postponed()["has_arrived"], false);
    world.talk("Again.", Script::default(), &["--continue"]);
    assert_eq!(postponed()["has_arrived"], true);
    let savings = world.trimtab(&["savings", "--json"]).ok().json();
    assert!(savings["own_costs"]["postponed_text"].as_f64() > Some(0.0), "{savings:#}");

    let compacted = compact_and_go_on(&world);
    assert!(!reads(&compacted).contains(WAITING));
    assert_eq!(handed_prompts(&compacted)[0], "Use the red line.");
}
