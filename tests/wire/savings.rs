//! `savings` against the real difference between two bills: one script, played stock and trimmed
//! against a fake API that bills by the cache model.

use std::sync::{Arc, Mutex};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use trimtab::host::api::fake::{Billing, FakeApi, FakeReply, Script};
use trimtab::policy::stock_sizes;
use trimtab::request::json_length;
use trimtab::request::origin::{Class, Mode};
use trimtab::request::usage::Tokens;
use trimtab::support::terminal;

use crate::clock;
use crate::keep_warm::{is_ping, slow_call};
use crate::references::{MAY_LOAD, load_skill, read_key};
use crate::support::*;

const OWN_RULES: &str = r#"
[tools]
Write = "hide"
Edit = "defer"
[skills]
"kite-*" = "collapse"
[sections]
memory = "drop"
[append]
kites = "Speak of kites only when asked."
"#;

/// The list price of `claude-opus-5-5`. Each reply is billed five tokens of output.
fn dollars(tokens: Tokens) -> f64 {
    let prompt = 4.0 * tokens.input as f64
        + 0.2 * tokens.cache_read as f64
        + 5.0 * tokens.cache_write_5m as f64;
    (prompt + 20.0 * 5.0) / 1e6
}

struct Payer {
    world: World,
    /// With the dollars billed so far.
    billing: Arc<Mutex<(Billing, f64)>>,
}

impl Payer {
    fn new(world: World) -> Self {
        Self { world, billing: Arc::new(Mutex::new((Billing::new(1), 0.0))) }
    }

    fn talk(&self, prompt: &str, mut script: Script, args: &[&str]) {
        let billing = Arc::clone(&self.billing);
        let clock = self.world.path(clock::FILE);
        let mut waited = 0;
        let api = FakeApi::answering(move |received| {
            let (billing, bill) = &mut *billing.lock().unwrap();
            let ahead =
                fs_err::read_to_string(&clock).map_or(0, |text| text.trim().parse().unwrap());
            billing.wait(ahead - std::mem::replace(&mut waited, ahead));
            let reply =
                if is_ping(received) { FakeReply::text("ok") } else { script.reply(received) };
            let (tokens, reply) = billing.bill(received, reply);
            *bill += dollars(tokens);
            reply
        });
        let launch = self.world.launch(Mode::Print, prompt).args(["--model", "claude-opus-5-5"]);
        play(launch.args(args).env("MCP_CONNECTION_NONBLOCKING", "false"), &api.unwrap());
    }

    fn bill(&self) -> f64 {
        self.billing.lock().unwrap().1
    }

    /// Returns what `savings` prints.
    #[track_caller]
    fn assert_saves_as_it_says(&self, stock: &Self) -> Value {
        let savings = self.world.trimtab(&["savings", "--json"]).ok().json();
        let real = stock.bill() - self.bill();
        let said = savings["saved_usd"].as_f64().unwrap();
        terminal::print(&format!("`savings` says ${said:.4} for a real ${real:.4}\n")).unwrap();
        assert!((said / real - 1.0).abs() < 0.1, "really saved {real}: {savings:#}");
        assert!((savings["bill_usd"].as_f64().unwrap() / self.bill() - 1.0).abs() < 0.01);
        savings
    }
}

/// A subagent, and a tool that trimtab defers.
fn task(tools_to_load: &[&str]) -> Script {
    let load = |tool| FakeReply::call("ToolSearch", json!({"query": format!("select:{tool}")}));
    let mut script = Script::main(tools_to_load.iter().map(load));
    script.main.extend([
        bash("seq 600"),
        FakeReply::delegate("Count."),
        bash("git status"),
        FakeReply::call("ListAgents", json!({})),
        echo("one"),
    ]);
    script.subagent.extend([echo("two"), echo("three")]);
    script
}

fn play_with_compaction(world: World, tools_to_load: &[&str]) -> Payer {
    let payer = Payer::new(world);
    payer.talk("Start.", task(tools_to_load), &[]);
    payer.talk("/compact", Script::default(), &["--continue"]);
    payer.talk("Go on.", Script::main([echo("four"), echo("five")]), &["--continue"]);
    payer
}

#[test]
fn savings_is_the_difference_between_the_bills_of_a_conversation() {
    let stock = play_with_compaction(World::new(NEWEST), &[]);
    assert_eq!(stock.world.trimtab(&["savings", "--json"]).ok().json()["saved_usd"], 0.0);

    let lean = play_with_compaction(World::installed(NEWEST), &["ListAgents"]);
    let savings = lean.assert_saves_as_it_says(&stock);
    for cost in ["deferred_tools", "notes"] {
        assert!(savings["own_costs"][cost].as_f64() > Some(0.0), "{cost}: {savings:#}");
    }
    assert_eq!(savings["causes"]["own_rules"], 0.0);

    let world = World::new(NEWEST);
    world.setup(&["--profile", "minimal"]);
    play_with_compaction(world, &["Agent", "ListAgents"]).assert_saves_as_it_says(&stock);
}

#[test]
fn savings_tells_own_rules_from_the_trim_and_knows_what_conversations_share() {
    let play = |config: Option<&str>| {
        let world = World::new(NEWEST);
        world.furnish();
        if let Some(config) = config {
            world.write("home/.claude/trimtab.toml", config);
            world.setup(&[]);
        }
        let payer = Payer::new(world);
        for prompt in ["One.", "Two."] {
            payer.talk(prompt, Script::main([echo("one")]), &[]);
        }
        payer
    };
    let stock = play(None);
    let lean = play(Some(""));
    let ruled = play(Some(OWN_RULES));
    lean.assert_saves_as_it_says(&stock);
    let savings = ruled.assert_saves_as_it_says(&stock);

    // A rule gets all that its text lost, so also what the trim would have taken of it.
    let beyond_the_trim = lean.bill() - ruled.bill();
    let own_rules = savings["causes"]["own_rules"].as_f64().unwrap();
    assert!((1.0..2.0).contains(&(own_rules / beyond_the_trim)), "{beyond_the_trim} {savings:#}");
}

#[test]
fn references_save_what_savings_says_net_of_reading_them() {
    let play = |world: World, keys: &[&str]| {
        let mut script = Script::main([load_skill()]);
        script.main.extend(keys.iter().map(|key| read_key(&world, key)));
        script.main.extend([echo("one"), echo("two")]);
        let payer = Payer::new(world);
        payer.talk("Add a hook.", script, &[MAY_LOAD, "--session-id", SESSION]);
        payer
    };
    let stock = play(World::new(NEWEST), &[]);
    let [unread, read] = [&[][..], &["hooks", "sandbox", "permissions"]].map(|keys| {
        let lean = play(World::installed(NEWEST), keys);
        let said = lean.assert_saves_as_it_says(&stock)["causes"]["references"].as_f64().unwrap();
        (lean.bill(), said)
    });
    let (paid_for_reading, said_for_reading) = (read.0 - unread.0, unread.1 - read.1);
    assert!((said_for_reading / paid_for_reading - 1.0).abs() < 0.25, "{unread:?} {read:?}");
}

#[test]
fn savings_needs_no_recorded_requests() {
    let stock = Payer::new(World::new(OLDEST));
    stock.talk("Start.", task(&[]), &[]);
    let lean = Payer::new(World::installed(OLDEST));
    lean.talk("Start.", task(&["ListAgents"]), &[]);
    lean.assert_saves_as_it_says(&stock);
}

#[test]
fn the_sizes_on_file_are_those_of_the_stock_tools() {
    let world = World::new(NEWEST);
    let api = FakeApi::playing(Script::main([FakeReply::delegate("Count.")])).unwrap();
    let mut running = world.launch(Mode::Interactive, "Start.").start_offline(&api.url()).unwrap();
    let main = await_main(&mut running, &api, 1);
    let subagent = running.wait_for(PATIENCE, |_| api.first(Class::Subagent)).unwrap().request;
    for (name, size) in &stock_sizes::shipped().tools {
        let real = json_length(main.tool(name).expect(name));
        let on_file = size.description + size.schema;
        assert!(real.abs_diff(on_file) < real / 10, "{name} has {real} bytes");
        assert!(!size.is_main_only || subagent.tool(name).is_none(), "{name}");
    }
}

/// The test's clock does not reach the transcript, so its last reply is moved by hand.
fn delay_last_reply(world: &World, pause: SignedDuration) {
    let mut projects = fs_err::read_dir(world.path("home/.claude/projects")).unwrap();
    let path = projects.next().unwrap().unwrap().path().join(format!("{SESSION}.jsonl"));
    let text = fs_err::read_to_string(&path).unwrap();
    let mut rows: Vec<Value> =
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let request = rows.iter_mut().rfind(|row| row["type"] == "api-request").unwrap();
    let time: Timestamp = request["timestamp"].as_str().unwrap().parse().unwrap();
    request["timestamp"] = json!(time.checked_add(pause).unwrap());
    fs_err::write(path, rows.iter().map(|row| format!("{row}\n")).collect::<String>()).unwrap();
}

#[test]
fn a_real_ping_is_in_the_bill_once_and_saves_what_savings_says() {
    let play = |world: World| {
        let clock = world.clock_flag();
        let pause = slow_call(&[275, 277, 279, 330]);
        let script =
            Script::main([bash("seq 10000 14500"), bash("seq 20000 24500"), echo("one"), pause]);
        let payer = Payer::new(world);
        payer.talk("Start.", script, &[&clock, "--session-id", SESSION, "--allowedTools=Bash"]);
        delay_last_reply(&payer.world, SignedDuration::from_secs(330));
        payer
    };
    let stock = play(World::new(NEWEST));
    let world = World::new(NEWEST);
    world.setup(&["--with", "keep-warm"]);
    let kept = play(world);
    let savings = kept.assert_saves_as_it_says(&stock);
    assert!(savings["causes"]["keep_warm"].as_f64() > Some(0.1), "{savings:#}");

    let cache = kept.world.trimtab(&["cache", "--json", "--by", "conversation"]).ok().json();
    assert_eq!(cache["pings"]["requests"], 1);
    for total in [&cache["totals"]["cost_usd"], &cache["groups"][0]["host_cost_usd"]] {
        assert!((total.as_f64().unwrap() - kept.bill()).abs() < 1e-6, "{cache:#}");
    }
}
