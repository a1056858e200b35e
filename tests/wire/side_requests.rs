//! The group `no-side-requests`. On the fake API Claude Code sends them only when the shell forces it to.

use std::time::Duration;

use trimtab::host::Host;
use trimtab::host::api::fake::{FakeApi, FakeReply};
use trimtab::request::origin::{Class, Mode};

use crate::keep_warm::warm;
use crate::support::*;
use crate::terminal::*;

/// How many side requests sent the whole conversation, in three turns and what `then` does.
fn resent(world: &mut World, variable: &str, then: impl Fn(&mut Terminal)) -> usize {
    let host = Host::resolve(NEWEST).unwrap();
    let wrapper = format!("{variable}=1 exec {} \"$@\"", host.path().display());
    world.host = Host::resolve(&world.script("forced/claude", &wrapper)).unwrap();
    let api = FakeApi::answering(|sent| match sent.request.tools() {
        [] => FakeReply::text("Kites"),
        _ => warm(FakeReply::text("Flown.")),
    });
    let api = api.unwrap();
    let mut terminal = Terminal::start(world.launch(Mode::Interactive, "Fly."), &api);
    for turn in 1..3 {
        await_main(&mut terminal.running, &api, turn);
        terminal.enter("Again.");
    }
    await_main(&mut terminal.running, &api, 3);
    terminal.await_quiet();
    then(&mut terminal);
    terminal.enter("/exit");
    terminal.running.wait_for_exit(PATIENCE).unwrap();
    of_class(&api.received(), Class::Side).iter().filter(|it| !it.tools().is_empty()).count()
}

#[test]
fn suggestions_are_found_in_the_history_and_the_group_ends_them() {
    const SUGGESTIONS: &str = "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION";
    let is_offered =
        |world: &World| world.trimtab(&["advise"]).ok().stdout.contains("(no_side_requests)");
    let mut quiet = World::installed(NEWEST);
    assert_eq!(resent(&mut quiet, "NOTHING", |_| {}), 0);
    assert!(!is_offered(&quiet));

    let mut world = World::installed(NEWEST);
    assert!(resent(&mut world, SUGGESTIONS, |_| {}) > 0);
    assert!(is_offered(&world));
    world.setup(&["--with", "no-side-requests"]);
    assert_eq!(resent(&mut world, SUGGESTIONS, |_| {}), 0);
    assert!(!is_offered(&world));
}

#[test]
#[ignore = "waits out the real minutes before a recap"]
fn so_it_ends_recaps() {
    let recaps = |groups: &[&str]| {
        let mut world = World::new(NEWEST);
        world.setup(groups);
        resent(&mut world, "CLAUDE_CODE_ENABLE_AWAY_SUMMARY", |terminal| {
            // The terminal loses the focus.
            terminal.press("\x1b[O");
            std::thread::sleep(Duration::from_secs(250));
        })
    };
    let by_default = std::thread::spawn(move || recaps(&[]));
    assert_eq!(recaps(&["--with", "no-side-requests"]), 0);
    assert_eq!(by_default.join().unwrap(), 1);
}
