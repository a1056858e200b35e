//! Each request of a conversation extends the one before it.

use serde_json::json;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::Request;
use trimtab::request::origin::{Class, Mode};

use crate::deferral::times_named;
use crate::support::*;

pub fn is_trimmed(request: &Request) -> bool {
    request.tool("Workflow").is_none()
}

#[test]
fn tool_calls_a_subagent_a_resume_and_a_fork_keep_the_prefix() {
    for version in pinned_hosts() {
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
fn a_resume_repeats_nothing_and_shows_no_mark() {
    for version in hosts() {
        let world = World::installed(version);
        let mut received = world.talk("start", Script::default(), &[]);
        for prompt in ["again", "once more"] {
            received.extend(world.talk(prompt, Script::default(), &["--continue"]));
        }
        let main = of_class(&received, Class::Main);
        assert_each_extends_the_last(&main);
        let times = ["Current branch:", "Attribution", "<!-- trimtab"]
            .map(|words| reads(&main[2]).matches(words).count());
        assert_eq!(times, [1, 1, 0], "{version}");
    }
}

#[test]
fn a_conversation_begun_before_setup_stays_stock() {
    for version in pinned_hosts() {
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
    for version in pinned_hosts() {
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
fn one_process_serves_a_whole_turn_and_ends_with_it() {
    let world = World::installed(NEWEST);
    let ids = world.path("ids");
    world.swap_binary(&format!("echo $$ >> {}\nexec {BINARY} \"$@\"", ids.display()));
    let api = FakeApi::playing(Script::main([echo("one"), echo("two")])).unwrap();
    let mut running = world.launch(Mode::Interactive, "go").start_offline(&api.url()).unwrap();
    await_main(&mut running, &api, 3);
    assert_eq!(world.read("ids").lines().count(), 1);
    running.wait_for(PATIENCE, |_| (!is_running(&ids)).then_some(())).unwrap();
}

#[test]
fn on_an_old_host_a_step_that_nothing_waits_for_starts_no_process() {
    let world = World::installed(OLDEST);
    let calls = world.path("calls");
    world.swap_binary(&format!("echo >> {}\nexec {BINARY} \"$@\"", calls.display()));
    let mut counts = Vec::new();
    let (report, reported) = std::sync::mpsc::channel();
    let api = FakeApi::answering(move |_| {
        counts.push(fs_err::read_to_string(&calls).unwrap().lines().count());
        if counts.len() < 5 {
            return FakeReply::call("TaskStop", json!({"task_id": "none"}));
        }
        report.send(counts.clone()).unwrap();
        FakeReply::text("Done.")
    });
    play(world.launch(Mode::Print, "go"), &api.unwrap());
    // The second request still brings the host's late list of deferred tools.
    let counts = reported.recv().unwrap();
    assert_eq!(counts[1], counts[4], "{counts:?}");
}
