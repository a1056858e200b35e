//! The pane and the line above the prompt, read from a terminal of 80 by 24.

use serde_json::json;
use trimtab::host::Running;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::origin::{Class, Mode};

use crate::keep_warm::{is_ping, warm};
use crate::support::*;

const ROWS: u16 = 24;
const COLUMNS: u16 = 80;
const ARROW_DOWN: &str = "\x1b[B";
/// So 100,000 tokens cost $0.04 to read and $0.50 to write.
const PRICES: &str =
    "[prices]\nclaude-opus-5-5 = { input = 4, output = 20, cache_read = 0.4, cache_write_5m = 5 }";

fn start(world: &World, api: &FakeApi) -> Running {
    let launch = world.launch(Mode::Interactive, "Fly.").args(["--model", "claude-opus-5-5"]);
    let running = launch.args([world.clock_flag()]).start_offline(&api.url()).unwrap();
    running.resize(ROWS, COLUMNS).unwrap();
    running
}

fn screen(running: &Running) -> String {
    let mut terminal = vt100::Parser::new(ROWS.try_into().unwrap(), COLUMNS.try_into().unwrap(), 0);
    terminal.process(&running.raw_output());
    let rows: Vec<String> = terminal.screen().rows(0, COLUMNS).collect();
    rows.join("\n")
}

/// The screen, once `is_ready` holds for it.
#[track_caller]
fn await_screen(running: &mut Running, is_ready: impl Fn(&str) -> bool) -> String {
    let look = |running: &Running| {
        std::thread::sleep(std::time::Duration::from_millis(200));
        Some(screen(running)).filter(|screen| is_ready(screen))
    };
    match running.wait_for(PATIENCE / 2, look) {
        Ok(screen) => screen,
        Err(_) => panic!("the screen stayed at:\n{}", screen(running)),
    }
}

/// The words have to stand on one row.
#[track_caller]
fn await_words(running: &mut Running, words: &str) -> String {
    await_screen(running, |screen| screen.contains(words))
}

#[test]
fn the_pane_and_the_line_follow_the_cache_and_add_nothing_to_a_request() {
    let world = World::installed(NEWEST);
    world.write("home/.claude/trimtab.toml", PRICES);
    let usage =
        json!({"input_tokens": 0, "output_tokens": 1, "cache_creation_input_tokens": 100_000});
    let written = |text| FakeReply::text(text).billed(usage.clone());
    let api = FakeApi::playing(Script::main([written("Flown."), written("Landed.")])).unwrap();
    let mut running = start(&world, &api);
    await_words(&mut running, "Flown.");

    enter(&mut running, "/trimtab");
    let pane = await_words(&mut running, "Saved: ");
    for words in [
        "Context: 100,000 tokens, by source below. The arrow keys scroll.",
        "Cache: warm until ",
        "At stake: 100,000 tokens, which cost $0.0400 warm and $0.50 cold.",
        "Misses: none.",
        "Saved: about $0.",
        "The bill is $0.50.",
    ] {
        assert!(pane.contains(words), "no {words:?} in:\n{pane}");
    }
    running.type_keys(&ARROW_DOWN.repeat(5)).unwrap();
    await_screen(&mut running, |screen| {
        screen.contains("  tools ") && screen.contains("  skills ")
    });
    running.type_keys("\x1b").unwrap();
    let quiet = await_screen(&mut running, |screen| !screen.contains("  tools "));
    assert!(!quiet.contains("trimtab: cache"), "{quiet}");

    world.put_clock_ahead(245);
    let warning = "trimtab: cache ends in a minute. Reply now for $0.04, or later for $0.50.";
    await_words(&mut running, warning);
    world.put_clock_ahead(305);
    await_words(&mut running, "trimtab: cache expired. Next message: $0.50. New task? /clear.");

    enter(&mut running, "Land.");
    await_words(&mut running, "Landed.");
    enter(&mut running, "/trimtab");
    let pane = await_words(&mut running, "Saved: ");
    assert!(pane.contains("Misses: 1 ") && pane.contains("($0.46)"), "{pane}");
    assert!(!pane.contains("trimtab: cache"), "{pane}");

    let received = api.received();
    assert!(!received.iter().any(is_ping));
    let requests = of_class(&received, Class::Main);
    let [before, after] = &requests[..] else { panic!("{}", requests.len()) };
    let added = &cache_key(after)[cache_key(before).len()..];
    assert_eq!(added, [r#""assistant" "Flown.""#, r#""user" "Land.""#]);
    assert!(!reads(after).contains("cache and savings"));
}

#[test]
fn a_wait_for_the_user_gets_a_ping_until_a_command_changes_the_prefix() {
    let world = World::new(NEWEST);
    world.setup(&["--with", "keep-warm"]);
    let api = FakeApi::answering(|_| warm(FakeReply::text("Flown."))).unwrap();
    let pings = || api.received().into_iter().filter(is_ping).count();
    let mut running = start(&world, &api);
    await_words(&mut running, "Flown.");
    await_quiet(&running);

    world.put_clock_ahead(272);
    running.wait_for(PATIENCE, |_| (pings() == 1).then_some(())).unwrap();
    enter(&mut running, "/trimtab");
    await_words(&mut running, "Keep-warm: on. 1 ping so far.");
    running.type_keys("\x1b").unwrap();

    enter(&mut running, "/model haiku");
    await_quiet(&running);
    running.type_keys("\r").unwrap();
    await_words(&mut running, "Set model to");
    world.put_clock_ahead(545);
    await_words(&mut running, "trimtab: cache ends in a minute.");
    assert_eq!(pings(), 1);

    enter(&mut running, "/clear");
    await_screen(&mut running, |screen| !screen.contains("trimtab: cache"));
}

#[test]
fn in_print_mode_the_command_calls_no_model() {
    assert!(World::installed(NEWEST).talk("/trimtab", Script::default(), &[]).is_empty());
}
