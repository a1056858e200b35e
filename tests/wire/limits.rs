//! `limits`, against a fake API that keeps a subscription's meter.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use trimtab::host::Running;
use trimtab::host::api::Received;
use trimtab::host::api::fake::{FakeApi, FakeReply};
use trimtab::request::origin::{Class, Mode};

use crate::screen::written;
use crate::support::*;
use crate::terminal::*;

/// So 10,000 tokens cost a dollar.
const PRICES: &str =
    "[prices.claude-opus-5-5]\ninput = 100\noutput = 0\ncache_write_5m = 100\ncache_read = 10";
const MODEL: [&str; 2] = ["--model", "claude-opus-5-5"];
const LOG: &str = "/trimtab/events.log";

/// A dollar uses two points of the 5-hour limit, and half a point of the weekly one.
#[derive(Default)]
struct Meter {
    five_hour: f64,
    weekly: f64,
    resets: i64,
    /// By session, the true points of each window.
    shares: BTreeMap<String, [f64; 2]>,
}

impl Meter {
    fn add(&mut self, session: &str, usd: f64) {
        self.five_hour += 2.0 * usd;
        self.weekly += 0.5 * usd;
        let [five_hour, weekly] = self.shares.entry(session.into()).or_default();
        *five_hour += 2.0 * usd;
        *weekly += 0.5 * usd;
    }

    fn reset_five_hours(&mut self) {
        self.five_hour = 0.0;
        self.resets += 1;
        self.shares.values_mut().for_each(|share| share[0] = 0.0);
    }
}

pub fn with_limits(reply: FakeReply, five_hour: f64, weekly: f64, resets: i64) -> FakeReply {
    static NOW: std::sync::LazyLock<i64> =
        std::sync::LazyLock::new(|| jiff::Timestamp::now().as_second());
    reply.with_headers(vec![
        ("anthropic-ratelimit-unified-status", "allowed".into()),
        ("anthropic-ratelimit-unified-5h-utilization", (five_hour / 100.0).to_string()),
        ("anthropic-ratelimit-unified-5h-reset", (*NOW + 3600 * (2 + resets)).to_string()),
        ("anthropic-ratelimit-unified-7d-utilization", (weekly / 100.0).to_string()),
        ("anthropic-ratelimit-unified-7d-reset", (*NOW + 300_000).to_string()),
    ])
}

fn session(number: u8) -> String {
    format!("{}{number}", &SESSION[..SESSION.len() - 1])
}

/// A turn is a call, a subagent and an answer. Conversation 1 pays $0.50 for each request, 2 twice that, and so on.
fn metered(meter: &Arc<Mutex<Meter>>) -> FakeApi {
    let meter = Arc::clone(meter);
    let mut steps: BTreeMap<String, usize> = BTreeMap::new();
    let respond = move |sent: &Received| {
        let id = sent.header("x-claude-code-session-id").unwrap();
        let step = steps.entry(id.into()).or_default();
        *step += 1;
        let reply = match *step % 4 {
            1 => bash("sleep 0.5"),
            2 => FakeReply::delegate("Look."),
            _ => FakeReply::text("Done."),
        };
        let tokens = 5000 * id[id.len() - 1..].parse::<u32>().unwrap();
        let mut meter = meter.lock().unwrap();
        meter.add(id, f64::from(tokens) / 10_000.0);
        let reply = reply.billed(json!({"input_tokens": tokens, "output_tokens": 1}));
        with_limits(reply, meter.five_hour, meter.weekly, meter.resets)
    };
    FakeApi::answering(respond).unwrap()
}

fn subscriber() -> World {
    let mut world = World::installed(NEWEST);
    world.write("home/.claude/trimtab.toml", PRICES);
    world.log_in();
    world
}

/// One turn of each of these conversations, all at once.
fn turns(world: &World, api: &FakeApi, numbers: &[u8]) {
    let start = |&number: &u8| {
        let is_new = world.stored(&format!("{}.jsonl", session(number))).is_empty();
        let flag = if is_new { "--session-id" } else { "--resume" };
        let launch = world.launch(Mode::Print, "Fly.").args(MODEL).args([flag, &session(number)]);
        launch.args(["--allowedTools=Bash"]).start_offline(&api.url()).unwrap()
    };
    for mut running in numbers.iter().map(start).collect::<Vec<Running>>() {
        assert_eq!(running.wait_for_exit(PATIENCE).unwrap(), 0, "{}", running.output());
    }
}

#[track_caller]
fn assert_true_shares(world: &World, meter: &Meter) -> Value {
    let report = world.trimtab(&["limits", "--json"]).ok().json();
    let near = |figure: &Value, truth: f64| (figure.as_f64().unwrap_or(0.0) - truth).abs() < 0.3;
    for (index, (kind, used)) in
        [("five_hour", meter.five_hour), ("seven_day", meter.weekly)].iter().enumerate()
    {
        let window = &report["windows"][index];
        assert!(window["kind"] == *kind && near(&window["percent_used"], *used), "{window:#}");
        for (id, share) in &meter.shares {
            let mut conversations = window["conversations"].as_array().unwrap().iter();
            let figure = match conversations.find(|it| it["session"] == *id) {
                _ if id == "elsewhere" => &window["unexplained_percent"],
                found => found.map_or(&Value::Null, |it| &it["percent"]),
            };
            assert!(near(figure, share[index]), "{id} has {}: {window:#}", share[index]);
        }
        let causes =
            window["causes"].as_array().unwrap().iter().map(|it| it["percent"].as_f64().unwrap());
        assert!(near(&window["unexplained_percent"], used - causes.sum::<f64>()), "{window:#}");
    }
    report
}

#[test]
fn three_conversations_get_their_true_shares_at_once_across_a_reset_and_beside_another_device() {
    let world = subscriber();
    let meter = Arc::new(Mutex::new(Meter::default()));
    let api = metered(&meter);
    meter.lock().unwrap().add("elsewhere", 6.0);
    turns(&world, &api, &[1]);
    turns(&world, &api, &[2, 3]);
    meter.lock().unwrap().add("elsewhere", 4.0);
    turns(&world, &api, &[1]);
    assert_true_shares(&world, &meter.lock().unwrap());

    meter.lock().unwrap().reset_five_hours();
    turns(&world, &api, &[3, 1]);
    let report = assert_true_shares(&world, &meter.lock().unwrap());
    assert_eq!(api.received().len(), 6 * 4);
    let dearest = &report["windows"][0]["conversations"][0];
    assert!((dearest["subagents"][0]["percent"].as_f64().unwrap() - 3.0).abs() < 0.2, "{dearest}");

    let text = world.trimtab(&["limits", "--html", "limits.html"]).ok();
    let text = text.says("The 5-hour limit is 16.0% used").says("1% has cost you about $2.0");
    assert!(text.says("estimate").stdout.lines().all(|line| line.chars().count() <= 100));
    assert!(world.read("project/limits.html").contains("The weekly limit, by cause"));
    world.trimtab(&["savings"]).ok().says("of a weekly limit");
    world.trimtab(&["advise", "--only", "minimal"]).ok().says("of a weekly limit");
    for log in world.stored(LOG) {
        assert_eq!(log.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    world.trimtab(&["uninstall", "--yes"]).ok();
    assert!(world.stored(LOG).is_empty());
}

#[test]
fn the_pane_and_the_line_give_a_share_of_the_week() {
    let world = subscriber();
    let mut weekly = 0.0;
    let respond = move |sent: &Received| {
        let is_main = sent.class() == Class::Main;
        weekly += if is_main { 5.0 } else { 0.0 };
        let reply = written(&format!("At {weekly}."), if is_main { 100_000 } else { 0 });
        with_limits(reply, 10.0, weekly, 0)
    };
    let api = FakeApi::answering(respond).unwrap();
    let launch = world.launch(Mode::Interactive, "Fly.").args(MODEL).args([world.clock_flag()]);
    let mut terminal = Terminal::sized(launch.env("FORCE_PROMPT_CACHING_5M", "1"), &api, 70, 80);
    terminal.await_words("At 5.");
    terminal.enter("Again.");
    terminal.await_words("At 10.");
    terminal.await_quiet();
    world.put_clock_ahead(305);
    terminal
        .await_words("trimtab: cache expired. Next message: ~5.0% of the week. New task? /clear.");
    terminal.enter("/trimtab");
    let pane = unwrapped(&terminal.await_words("Of the weekly limit: about 10% used"));
    assert!(pane.contains("5.0% at stake"), "{pane}");
}

#[test]
fn without_readings_it_says_why_and_without_a_transcript_nothing_is_noted() {
    let mut world = World::new(NEWEST);
    world.trimtab(&["limits"]).ok().says("`trimtab setup`");
    world.setup(&[]);
    let api = FakeApi::answering(|_| with_limits(FakeReply::text("ok"), 1.0, 1.0, 0)).unwrap();
    let with_key = world.host.clone();
    world.log_in();
    play(world.launch(Mode::Print, "Fly.").args(["--no-session-persistence"]), &api);
    assert!(world.stored(LOG).is_empty());
    world.trimtab(&["limits"]).ok().says("Start a new conversation");

    world.host = with_key;
    play(world.launch(Mode::Print, "Fly."), &api);
    assert_eq!(
        world.trimtab(&["limits", "--json"]).ok().says("An API key has none").json()["windows"],
        json!([])
    );
}
