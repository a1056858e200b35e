//! The pane and the line above the prompt, read from a terminal.

use serde_json::json;
use trimtab::host::Launch;
use trimtab::host::api::Received;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::origin::{Class, Mode};

use crate::keep_warm::{is_ping, warm};
use crate::support::*;
use crate::terminal::*;

/// So 100,000 tokens cost $0.04 to read and $0.50 to write.
const PRICES: &str = "[prices]\nclaude-opus-5-5 = { input = 4, output = 20, cache_read = 0.4, cache_write_5m = 5, fast_multiplier = 2 }";

fn launch(world: &World) -> Launch<'_> {
    let launch = world.launch(Mode::Interactive, "Fly.").args(["--model", "claude-opus-5-5"]);
    launch.args([world.clock_flag()])
}

fn start(world: &World, api: &FakeApi) -> Terminal {
    Terminal::start(launch(world), api)
}

fn priced() -> World {
    let world = World::installed(NEWEST);
    world.write("home/.claude/trimtab.toml", PRICES);
    world
}

pub fn written(text: &str, tokens: u32) -> FakeReply {
    let usage =
        json!({"input_tokens": 0, "output_tokens": 1, "cache_creation_input_tokens": tokens});
    FakeReply::text(text).billed(usage)
}

#[test]
fn the_pane_and_the_line_follow_the_cache_and_add_nothing_to_a_request() {
    let world = priced();
    let replies = [written("Flown.", 100_000), written("Landed.", 100_000)];
    let api = FakeApi::playing(Script::main(replies)).unwrap();
    let mut terminal = start(&world, &api);
    terminal.await_words("Flown.");

    terminal.enter("/trimtab");
    let pane = terminal.await_words("Saved: ");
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
    terminal.press(&ARROW_DOWN.repeat(6));
    terminal.await_words("  tools ");
    terminal.press(ESCAPE);
    let quiet = terminal.await_screen(|screen| !screen.contains("  tools "));
    assert!(!quiet.contains("trimtab: cache"), "{quiet}");

    world.put_clock_ahead(245);
    let warning = "trimtab: cache ends in a minute. Reply now for $0.04, or later for $0.50.";
    terminal.await_words(warning);
    world.put_clock_ahead(305);
    terminal.await_words("trimtab: cache expired. Next message: $0.50. New task? /clear.");

    terminal.enter("Land.");
    terminal.await_words("Landed.");
    terminal.enter("/trimtab");
    let pane = terminal.await_words("Saved: ");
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
    let mut terminal = start(&world, &api);
    terminal.await_words("Flown.");
    terminal.await_quiet();

    world.put_clock_ahead(272);
    terminal.running.wait_for(PATIENCE, |_| (pings() == 1).then_some(())).unwrap();
    terminal.enter("/trimtab");
    terminal.await_words("Keep-warm: on. 1 ping so far.");
    terminal.press(ESCAPE);

    terminal.enter("/model haiku");
    terminal.await_quiet();
    terminal.press("\r");
    terminal.await_words("Set model to");
    world.put_clock_ahead(545);
    terminal.await_words("trimtab: cache ends in a minute.");
    assert_eq!(pings(), 1);

    terminal.enter("/clear");
    terminal.await_screen(|screen| !screen.contains("trimtab: cache"));
}

#[test]
fn in_print_mode_the_command_calls_no_model() {
    assert!(World::installed(NEWEST).talk("/trimtab", Script::default(), &[]).is_empty());
}

#[test]
fn a_wide_terminal_has_a_readable_pane_that_explains_the_hosts_cost_and_follows_a_compaction() {
    let world = priced();
    let mut script = Script::main([written("Flown.", 100_000)]);
    script.side.push_back(written("<summary>Flew.</summary>", 100_000));
    let respond = move |sent: &Received| match class_header(sent) {
        "auxiliary" => written("Kites", 20_000),
        _ => script.reply(sent),
    };
    let api = FakeApi::answering(respond).unwrap();
    let mut terminal = Terminal::sized(launch(&world), &api, 60, 120);
    terminal.await_words("Flown.");
    terminal.enter("/trimtab");
    let screen = terminal.await_words("Next: ");
    let row = regex_lite::Regex::new(r"(?m) tools +[\d,]+ +[\d.]+%[ │]*$").unwrap();
    assert!(row.is_match(&screen), "{screen}");
    assert!(screen.contains("Next: /clear"), "{screen}");
    terminal.press(ESCAPE);

    terminal.enter("/compact");
    terminal.await_words("Compacted");
    terminal.enter("/trimtab");
    let screen = terminal.await_words("Context: compacted.");
    assert!(screen.contains("Claude Code counts $") && !screen.contains("100,000"), "{screen}");
}

#[test]
fn after_a_rewind_the_line_and_the_pane_have_the_new_size() {
    let world = priced();
    let replies = [written("Flown.", 60_000), written("Landed.", 200_000)];
    let api = FakeApi::playing(Script::main(replies)).unwrap();
    let mut terminal = start(&world, &api);
    terminal.await_words("Flown.");
    terminal.enter("Land.");
    terminal.await_words("Landed.");
    terminal.await_quiet();
    world.put_clock_ahead(305);
    terminal.await_words("Next message: $1.00.");

    terminal.enter("/rewind");
    for keys in ["\x1b[A", "\r", "\r"] {
        terminal.await_quiet();
        terminal.press(keys);
    }
    terminal.await_words("Next message: $0.30.");
    terminal.press("\x15");
    terminal.enter("/trimtab");
    terminal.await_words("Context: 60,000 tokens, after a rewind.");
}

#[test]
fn in_fast_mode_the_line_has_the_fast_price_and_no_ping_is_sent() {
    let world = priced();
    world.setup(&["--with", "keep-warm"]);
    let usage = json!({"input_tokens": 0, "output_tokens": 0, "cache_read_input_tokens": 99_000,
        "cache_creation_input_tokens": 1000, "speed": "fast"});
    let api = FakeApi::answering(move |_| FakeReply::text("Flown.").billed(usage.clone())).unwrap();
    let mut launch = launch(&world).env("CLAUDE_CODE_SKIP_FAST_MODE_ORG_CHECK", "1");
    launch.settings.insert("fastMode".into(), true.into());
    let mut terminal = Terminal::start(launch, &api);
    terminal.await_words("Flown.");
    terminal.await_quiet();
    world.put_clock_ahead(272);
    terminal.await_words("Reply now for $0.08, or later for $1.00.");
    assert_eq!(api.first(Class::Main).unwrap().request.body()["speed"], "fast");
    assert!(!api.received().iter().any(is_ping));
}
