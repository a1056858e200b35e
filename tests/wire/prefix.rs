//! Each request of a conversation extends the one before it.

use serde_json::json;
use trimtab::host::PINNED;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::Request;
use trimtab::request::origin::{Class, Mode};

use crate::deferral::times_named;
use crate::support::*;

fn is_trimmed(request: &Request) -> bool {
    request.tool("Workflow").is_none()
}

#[test]
fn tool_calls_a_subagent_a_resume_and_a_fork_keep_the_prefix() {
    for version in PINNED {
        let world = World::installed(version);
        let mut script = Script::main([echo("one"), FakeReply::delegate("look"), echo("two")]);
        script.subagent.push_back(echo("three"));
        let mut received = world.talk("start", script, &[]);
        received.extend(world.talk("again", Script::main([echo("four")]), &["--continue"]));
        received.extend(world.talk("aside", Script::default(), &["--continue", "--fork-session"]));

        let main = of_class(&received, Class::Main);
        assert_eq!(main.len(), 7);
        assert_each_extends_the_last(&main);
        assert_each_extends_the_last(&of_class(&received, Class::Subagent));
        assert!(
            main.iter().all(|request| is_trimmed(request) && times_named(request, "Workflow") == 1)
        );
    }
}

#[test]
fn a_conversation_begun_before_setup_stays_stock() {
    for version in PINNED {
        let world = World::new(version);
        let mut received = world.talk("start", Script::main([echo("one")]), &[]);
        world.setup(&[]);
        received.extend(world.talk("again", Script::main([echo("two")]), &["--continue"]));
        received.extend(world.talk("once more", Script::default(), &["--continue"]));
        let main = of_class(&received, Class::Main);
        assert_each_extends_the_last(&main);
        assert!(!main.iter().any(is_trimmed));
        assert!(is_trimmed(&world.first(|launch| launch)), "a new conversation is trimmed");
    }
}

#[test]
fn clearing_a_stock_conversation_begins_a_trimmed_one() {
    for version in PINNED {
        let world = World::new(version);
        world.talk("start", Script::default(), &["--session-id", SESSION]);
        world.setup(&[]);
        let api = FakeApi::playing(Script::default()).unwrap();
        let launch = world.launch(Mode::Interactive, "again").args(["--resume", SESSION]);
        let mut running = launch.start_offline(&api.url()).unwrap();
        assert!(!is_trimmed(&await_main(&mut running, &api, 1)));
        enter(&mut running, "/clear");
        enter(&mut running, "afresh");
        let cleared = await_main(&mut running, &api, 2);
        assert!(is_trimmed(&cleared) && times_named(&cleared, "Workflow") == 1, "{version}");
    }
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let world = World::installed(NEWEST);
    assert_eq!(cache_key(&world.first(|launch| launch)), cache_key(&world.first(|launch| launch)));
}

#[test]
fn a_step_with_no_new_text_starts_no_process() {
    for version in PINNED {
        let world = World::installed(version);
        let calls = world.path("calls");
        world.swap_binary(&format!("echo >> {}\nexec {BINARY} \"$@\"", calls.display()));
        let count =
            || FakeReply::call("Bash", json!({"command": format!("wc -l < {}", calls.display())}));
        // The second request still brings the host's late list of deferred tools.
        let script = Script::main([echo("one"), count(), echo("two"), echo("three"), count()]);
        let received = world.talk("go", script, &["--allowedTools", "Bash", "--add-dir", "/"]);
        let messages = received.last().unwrap().request.messages().iter();
        let results =
            messages.filter_map(|m| m["content"][0]["content"].as_str()?.trim().parse().ok());
        let counts: Vec<usize> = results.collect();
        assert_eq!(counts, [world.read("calls").lines().count(); 2], "{version}");
    }
}
