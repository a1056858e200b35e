//! Keep-warm's pings, as the fake API gets them. The engine's own tests have each reason to send none.

use serde_json::{Value, json};
use trimtab::host::Launch;
use trimtab::host::api::Received;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::origin::{Class, Mode};
use trimtab::request::{Request, blocks};

use crate::support::*;

/// The reply, with the usage of a context of 100,000 tokens that was nearly all in the cache.
pub fn warm(reply: FakeReply) -> FakeReply {
    reply.billed(json!({
        "input_tokens": 0, "output_tokens": 1,
        "cache_read_input_tokens": 99_000, "cache_creation_input_tokens": 1000,
    }))
}

/// A call during which the clock jumps to each of these seconds.
pub fn slow_call(seconds: &[u32]) -> FakeReply {
    let jump = |second| format!("echo {second} > ../next; mv ../next ../ahead; sleep 2");
    warm(bash(&format!("sleep 1; {}", seconds.iter().map(jump).collect::<Vec<_>>().join("; "))))
}

pub fn is_ping(received: &Received) -> bool {
    received.request.body()["max_tokens"] == 1
}

fn with_keep_warm(version: &str) -> World {
    let world = World::new(version);
    world.setup(&["--with", "keep-warm"]);
    world
}

fn launch(world: &World) -> Launch<'_> {
    world.launch(Mode::Print, "Fly.").args(["--session-id", SESSION, "--allowedTools=Bash"])
}

/// Every request of a run in which each ping gets `answer`.
fn play_with(launch: Launch<'_>, replies: Vec<FakeReply>, answer: FakeReply) -> Vec<Received> {
    let mut script = Script::main(replies);
    let respond =
        move |sent: &Received| if is_ping(sent) { answer.clone() } else { script.reply(sent) };
    let api = FakeApi::answering(respond).unwrap();
    let mut running = launch.start_offline(&api.url()).unwrap();
    assert_eq!(running.wait_for_exit(4 * PATIENCE).unwrap(), 0, "{}", running.output());
    api.received()
}

fn play_fast(world: &World, replies: Vec<FakeReply>, answer: FakeReply) -> Vec<Received> {
    play_with(launch(world).args([world.clock_flag()]), replies, answer)
}

fn hit() -> FakeReply {
    warm(FakeReply::text("ok"))
}

fn order(received: &[Received]) -> String {
    let name = |sent| if is_ping(sent) { "ping" } else { class_header(sent) };
    received.iter().map(name).collect::<Vec<_>>().join(" ")
}

/// What the API would cache of a request: all up to its last marker.
fn marked_prefix(request: &Request) -> Vec<String> {
    let all: Vec<_> = request.messages().iter().flat_map(|m| blocks(m.get("content"))).collect();
    let unmarked = all.iter().rev().position(|block| block.get("cache_control").is_some()).unwrap();
    let mut key = cache_key(request);
    key.truncate(key.len() - unmarked);
    key
}

/// The run is two requests, a ping and a third request.
#[track_caller]
fn assert_one_ping_with_the_cached_prefix(received: &[Received]) {
    assert_eq!(order(received), "main main ping main");
    let [first, second, ping, third] = [0, 1, 2, 3].map(|index| &received[index].request);
    let renewed = marked_prefix(ping);
    assert!(renewed.starts_with(&marked_prefix(first)));
    assert!(cache_key(second).starts_with(&renewed) && cache_key(third).starts_with(&renewed));
    let parameters = |request: &Request| {
        let mut body = request.body().clone();
        body.retain(|key, _| !["max_tokens", "messages", "system"].contains(&key.as_str()));
        Value::Object(body)
    };
    assert_eq!(parameters(ping), parameters(second));
    assert_each_extends_the_last(&of_class(received, Class::Main));
}

#[test]
fn a_five_minute_call_gets_one_ping_which_is_recorded_and_none_by_default() {
    let replies = || vec![warm(echo("one")), slow_call(&[255, 275, 305])];
    let world = with_keep_warm(NEWEST);
    let received = play_fast(&world, replies(), hit());
    assert_one_ping_with_the_cached_prefix(&received);

    let tokens = &world.trimtab(&["cache", "--json"]).ok().json()["pings"];
    assert_eq!([&tokens["cache_read"], &tokens["cache_write_5m"]], [99_000, 1000], "{tokens}");
    world.trimtab(&["cache"]).ok().says("1 ping");

    assert_eq!(order(&play_fast(&World::installed(NEWEST), replies(), hit())), "main main main");
}

#[test]
#[ignore = "waits out five real minutes"]
fn so_it_does_on_the_real_clock() {
    let play = |world: World| {
        let call = FakeReply::call("Bash", json!({"command": ": ; sleep 300", "timeout": 400_000}));
        play_with(launch(&world), vec![warm(echo("one")), warm(call)], hit())
    };
    let by_default = std::thread::spawn(move || play(World::installed(NEWEST)));
    let received = play(with_keep_warm(NEWEST));
    assert_one_ping_with_the_cached_prefix(&received);
    let wait = received[2].at.duration_since(received[1].at).unwrap();
    assert!((265..280).contains(&wait.as_secs()), "{wait:?}");
    assert_eq!(order(&by_default.join().unwrap()), "main main main");
}

#[test]
fn the_first_call_gets_no_ping_and_one_that_fails_is_the_last() {
    let replies = vec![slow_call(&[275]), slow_call(&[550]), slow_call(&[825])];
    let refusal = FakeReply::Error { status: 400, message: "No.".into() };
    let received = play_fast(&with_keep_warm(NEWEST), replies, refusal);
    assert_eq!(order(&received), "main main ping main main");
}

#[test]
fn a_ping_that_is_told_to_wait_is_not_sent_again_after_the_expiry() {
    let busy = FakeReply::Error { status: 429, message: "Busy.".into() };
    let busy = busy.with_headers(vec![("retry-after", "8".into())]);
    let call = warm(bash("sleep 1; echo 294 > ../ahead; sleep 12"));
    let received = play_fast(&with_keep_warm(NEWEST), vec![warm(echo("one")), call], busy);
    assert_eq!(order(&received), "main main ping main");
}

#[test]
fn a_login_gets_none() {
    let mut world = with_keep_warm(NEWEST);
    world.log_in();
    let received = play_fast(&world, vec![warm(echo("one")), slow_call(&[275])], hit());
    assert_eq!(order(&received), "main main main");
}

#[test]
fn a_key_from_a_helper_gets_its_ping() {
    let world = with_keep_warm(NEWEST);
    world.set_key(crate::setup::SETTINGS, &["apiKeyHelper"], json!("echo dummy-key"));
    let mut script = Script::main([warm(echo("one")), slow_call(&[275])]);
    let api =
        FakeApi::answering(move |it| if is_ping(it) { hit() } else { script.reply(it) }).unwrap();
    let mut host = world.command(world.host.path());
    host.args(launch(&world).args([world.clock_flag()]).args).env("ANTHROPIC_BASE_URL", api.url());
    Ran::run(host.env("CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1")).ok();
    assert_eq!(order(&api.received()), "main main ping main");
}

#[test]
fn the_pings_of_two_processes_on_one_conversation_all_count() {
    let world = with_keep_warm(NEWEST);
    play_fast(&world, vec![hit()], hit());
    let api = FakeApi::answering(|_| hit()).unwrap();
    let resume = |_| {
        let launch = world.launch(Mode::Interactive, "Again.").args(["--resume", SESSION]);
        launch.args([world.clock_flag()]).start_offline(&api.url()).unwrap()
    };
    let mut both = [0, 1].map(resume);
    await_main(&mut both[0], &api, 2);
    for (second, pings) in [(272, 2), (544, 4)] {
        both.iter().for_each(await_quiet);
        world.put_clock_ahead(second);
        let sent = || api.received().into_iter().filter(is_ping).count();
        both[0].wait_for(PATIENCE / 4, |_| (sent() == pings).then_some(())).unwrap();
    }
    both.iter().for_each(await_quiet);
    world.trimtab(&["cache"]).ok().says("4 pings");
}

#[test]
fn on_the_first_host_that_can_ping_setup_says_so() {
    let world = World::new(trimtab::host::FIRST_WITH_STEP_HOOKS);
    world.setup(&["--with", "keep-warm"]).says("keep-warm spends money");
    let received = play_fast(&world, vec![warm(echo("one")), slow_call(&[275])], hit());
    assert_eq!(order(&received), "main main ping main");
}

#[test]
fn on_an_old_host_setup_says_so_and_the_trim_goes_on() {
    let world = World::new(OLDEST);
    world.setup(&["--with", "keep-warm"]).says("too old for keep-warm");
    let received = world.talk("Fly.", Script::main([warm(echo("one"))]), &[]);
    assert_eq!(order(&received), "main main");
    assert!(received[0].request.bytes().total < 30_000);
}
