//! The brake, in a real terminal.

use std::time::Duration;

use serde_json::json;
use trimtab::host::api::Received;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::origin::{Class, Mode};

use crate::limits::with_limits;
use crate::support::*;
use crate::terminal::*;

const QUESTION: &str = "Go on for another $1.00";
const STOPPED: &str = "The user stopped this work";
/// Longer than Claude Code waits for a hook that has no call of its own under way.
const LONG_THOUGHT: Duration = Duration::from_secs(13);

fn braked() -> World {
    let world = World::new(NEWEST);
    world.write("home/.claude/trimtab.toml", "brake_usd = 1\n");
    world
        .setup(&["--with", "brake"])
        .says("goes on at $1,")
        .says("does nothing where nobody can be asked");
    world
}

/// At $15 for a million, the output costs this many cents.
fn costing(cents: u32, reply: FakeReply) -> FakeReply {
    reply.billed(json!({"input_tokens": 0, "output_tokens": cents * 2000 / 3}))
}

fn start(world: &World, prompt: &str, api: &FakeApi) -> Terminal {
    let args = ["--model", "claude-sonnet-4-6", "--session-id", SESSION, "--allowedTools=Bash"];
    Terminal::start(world.launch(Mode::Interactive, prompt).args(args), api)
}

fn count(api: &FakeApi, class: Class) -> usize {
    of_class(&api.received(), class).len()
}

/// A question takes no key in its first moment.
fn choose(terminal: &mut Terminal, key: &str) {
    std::thread::sleep(Duration::from_secs(1));
    terminal.press(key);
}

fn go_on(terminal: &mut Terminal) {
    choose(terminal, ARROW_DOWN);
    terminal.press("\r");
}

#[test]
fn a_runaway_loop_is_held_goes_on_for_as_much_again_stops_and_is_resumed() {
    let mut world = braked();
    world.log_in();
    let respond = |sent: &Received| {
        let calls = FakeReply::calls(
            ["a", "b"].map(|name| ("Bash", json!({"command": format!("echo >> ../{name}")}))),
        );
        let reply =
            if sent.class() == Class::Main { costing(39, calls) } else { FakeReply::text("ok") };
        with_limits(reply, 62.0, 31.5, 0)
    };
    let api = FakeApi::answering(respond).unwrap();
    let mut terminal = start(&world, "Fly.", &api);
    let screen = terminal.await_words(QUESTION);
    let question = "spent $1.17 at list prices since you last typed: all of it in the main conversation. \
        You have used 62% of the 5-hour limit and 31.5% of the weekly limit. Go on?";
    assert!(unwrapped(&screen).contains(question), "{screen}");
    assert_eq!(count(&api, Class::Main), 3);

    go_on(&mut terminal);
    terminal.await_screen(|screen| unwrapped(screen).contains("since you last answered"));
    assert_eq!(count(&api, Class::Main), 6);
    choose(&mut terminal, "\r");
    terminal.await_words(STOPPED);
    terminal.enter("/exit");
    terminal.running.wait_for_exit(PATIENCE).unwrap();
    assert_eq!([count(&api, Class::Main), world.read("a").len(), world.read("b").len()], [6; 3]);
    world.trimtab(&["advise"]).ok().says("A brake at $1.00 would have asked 1 time, in 1 conversation. After those points $1.17 was spent");

    let later = FakeApi::playing(Script::default()).unwrap();
    let launch = world.launch(Mode::Interactive, "Where were we?").args(["--resume", SESSION]);
    let mut resumed = Terminal::start(launch.args(["--allowedTools=Bash"]), &later);
    let request = await_main(&mut resumed.running, &later, 1);
    crate::validity::assert_valid(&request);
    assert!(reads(&request).contains(STOPPED) && !reads(&request).contains(QUESTION));
    assert_each_extends_the_last(&[of_class(&api.received(), Class::Main), vec![request]].concat());
}

#[test]
fn twenty_subagents_wait_for_one_question() {
    let world = braked();
    let task = |n| ("Agent", json!({"description": format!("Kite {n}"), "prompt": "Fly."}));
    let mut script = Script::main([FakeReply::calls((0..20).map(task))]);
    let respond = move |sent: &Received| match sent.class() {
        Class::Subagent => costing(3, bash("sleep 1")),
        _ => script.reply(sent),
    };
    let api = FakeApi::answering(respond).unwrap();
    let mut terminal = start(&world, "Fly.", &api);
    let screen = terminal.await_words(QUESTION);
    assert!(
        unwrapped(&screen)
            .contains("subagents, and $0.00 in the main conversation. The dearest is \"Kite"),
        "{screen}"
    );
    std::thread::sleep(LONG_THOUGHT);
    // The 34th request reaches a dollar, and each agent may have one more on its way.
    let held = count(&api, Class::Subagent);
    assert!((34..34 + 20).contains(&held), "{held}");

    go_on(&mut terminal);
    terminal.await_screen(|screen| unwrapped(screen).contains("since you last answered"));
    std::thread::sleep(Duration::from_secs(3));
    let held_again = count(&api, Class::Subagent);
    assert!((34..34 + 20).contains(&(held_again - held)), "{held_again}");
    let main_requests = count(&api, Class::Main);
    choose(&mut terminal, ESCAPE);
    terminal.await_words(STOPPED);
    terminal.await_quiet();
    assert!(!terminal.screen().contains(QUESTION));
    assert_eq!(
        [count(&api, Class::Subagent), count(&api, Class::Main)],
        [held_again, main_requests]
    );

    terminal.enter("What happened?");
    let request = await_main(&mut terminal.running, &api, main_requests + 1);
    crate::validity::assert_valid(&request);
    assert_each_extends_the_last(&of_class(&api.received(), Class::Main));
}

#[test]
fn a_loops_wake_ups_count_together() {
    let world = braked();
    let schedule = json!({"cron": "* * * * *", "prompt": "Check the wind.", "recurring": true});
    let mut script = Script::main([
        FakeReply::call("ToolSearch", json!({"query": "select:CronCreate"})),
        FakeReply::call("CronCreate", schedule),
        costing(105, FakeReply::text("Scheduled.")),
    ]);
    let api = FakeApi::answering(move |sent| script.reply(sent)).unwrap();
    let mut terminal = start(&world, "/loop 1m Check the wind.", &api);
    terminal.await_words("Scheduled.");
    terminal
        .running
        .wait_for(PATIENCE, |it| it.output().contains("another").then_some(()))
        .unwrap();
    let screen = terminal.await_words(QUESTION);
    assert!(unwrapped(&screen).contains("over 1 scheduled wake-up"), "{screen}");
    choose(&mut terminal, "\r");
    terminal.await_words(STOPPED);
    assert_eq!(count(&api, Class::Main), 3);
}

#[test]
fn a_typed_prompt_begins_a_new_count_and_without_the_binary_nothing_is_held() {
    let world = braked();
    let gone = world.path("gone");
    world.swap_binary(&format!("[ ! -e {} ] && exec {BINARY} \"$@\"", gone.display()));
    let turn = |cents, text| [costing(cents, echo("fly")), FakeReply::text(text)];
    let replies = [turn(60, "First."), turn(60, "Second."), turn(150, "Third.")].concat();
    let api = FakeApi::playing(Script::main(replies)).unwrap();
    let mut terminal = start(&world, "Fly.", &api);
    terminal.await_words("First.");
    terminal.enter("Again.");
    terminal.await_words("Second.");
    terminal.await_quiet();
    world.write("gone", "");
    terminal.enter("Once more.");
    terminal.await_words("Third.");
}

#[test]
fn where_nobody_can_be_asked_nothing_is_held() {
    let world = braked();
    let replies = || Script::main([costing(150, echo("fly")), FakeReply::text("Flown.")]);
    assert_eq!(
        classes(&world.talk("Fly.", replies(), &["--model", "claude-sonnet-4-6"])),
        ["main"; 2]
    );
    assert!(!world.read("debug.log").contains("turn.step"));

    let api = FakeApi::playing(replies()).unwrap();
    let launch = world.launch(Mode::Interactive, "Fly.").args(["--model", "claude-sonnet-4-6"]);
    let screen =
        Terminal::start(launch.args(["--permission-mode", "dontAsk"]), &api).await_words("Flown.");
    assert!(unwrapped(&screen).contains("nobody can be asked"), "{screen}");
    assert!(world.read("debug.log").contains("turn.step"));
}

#[test]
fn an_amount_that_is_typed_without_setup_says_that_the_brake_is_off() {
    let world = World::installed(NEWEST);
    world.write("home/.claude/trimtab.toml", "brake_usd = 1\n");
    let api = FakeApi::playing(Script::default()).unwrap();
    start(&world, "Fly.", &api).await_words("the brake is off.");
}

#[test]
fn with_the_brake_off_no_step_is_hooked() {
    let world = braked();
    world.trimtab(&["doctor"]).ok().says("The brake is set at $1.00");
    world.setup(&["--without", "brake"]).says("the brake goes off");
    let api =
        FakeApi::playing(Script::main([costing(150, echo("fly")), FakeReply::text("Flown.")]))
            .unwrap();
    start(&world, "Fly.", &api).await_words("Flown.");
    assert!(!world.read("debug.log").contains("turn.step"));
}

#[test]
fn on_the_first_host_that_can_hold_a_stop_outlasts_the_binary_and_a_hook_that_blocks_stopping() {
    let world = World::new(trimtab::host::FIRST_WITH_STEP_HOOKS);
    world.write("home/.claude/trimtab.toml", "brake_usd = 1\n");
    world.setup(&[]);
    let hook = json!([{"hooks": [{"type": "command", "command": "echo >> ../blocked; echo Go on. >&2; exit 2"}]}]);
    world.set_key(crate::setup::SETTINGS, &["hooks", "Stop"], hook);
    let api = FakeApi::playing(Script::main([costing(150, echo("fly"))])).unwrap();
    let gone = world.path("gone");
    world.swap_binary(&format!(
        "while IFS= read -r line; do [ ! -e {} ] || exit 1; printf %s \"$line\" | {BINARY} hook; done",
        gone.display()
    ));
    let mut terminal = start(&world, "Fly.", &api);
    terminal.await_words(QUESTION);
    world.write("gone", "");
    choose(&mut terminal, "\r");
    terminal.await_screen(|_| world.path("blocked").exists());
    terminal.await_quiet();
    assert_eq!(count(&api, Class::Main), 1);
    assert!(world.read("blocked").len() < 20);
}
